//! Shows us each line that rmcp reads from a pipe, since rmcp drops one that is not JSON.

use std::{
    io, mem,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::io::{AsyncBufRead, AsyncRead, BufReader, ReadBuf};

/// Passes its input on. No read goes past the end of a line, so the message that rmcp gives is
/// always that of the last line.
pub(crate) struct WatchedLines<R> {
    input: BufReader<R>,
    max_bytes: usize,
    line: Vec<u8>,
    on_line: Box<OnLine>,
}

type OnLine = dyn FnMut(&[u8]) + Send + Sync;

impl<R: AsyncRead> WatchedLines<R> {
    /// `on_line` gets each line trimmed. One over `max_bytes`, which rmcp refuses, comes empty.
    pub fn new(
        input: R,
        max_bytes: usize,
        on_line: impl FnMut(&[u8]) + Send + Sync + 'static,
    ) -> Self {
        Self {
            input: BufReader::new(input),
            max_bytes,
            line: Vec::new(),
            on_line: Box::new(on_line),
        }
    }

    fn end_line(&mut self) {
        let line = mem::take(&mut self.line);
        let line = if line.len() <= self.max_bytes { &line[..] } else { &[] };
        (self.on_line)(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii());
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for WatchedLines<R> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        let waiting = ready!(Pin::new(&mut this.input).poll_fill_buf(context))?;
        // rmcp would drop a last line that has no line break.
        let is_cut_off = waiting.is_empty() && !this.line.is_empty();
        let waiting = if is_cut_off { b"\n" } else { waiting };
        let fitting = &waiting[..waiting.len().min(buffer.remaining())];
        let piece = fitting.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
        let (length, ends_line) = (piece.len(), piece.ends_with(b"\n"));
        buffer.put_slice(piece);
        if this.line.len() <= this.max_bytes {
            this.line.extend_from_slice(piece);
        }
        Pin::new(&mut this.input).consume(if is_cut_off { 0 } else { length });
        if ends_line {
            this.end_line();
        }
        Poll::Ready(Ok(()))
    }
}
