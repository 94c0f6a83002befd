//! Lets us read and change each line of a pipe before rmcp parses it.

use std::{
    io::{self, BufRead, Cursor},
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::io::{AsyncBufRead, AsyncRead, BufReader, ReadBuf};

/// No read goes past the end of a line, so the message that rmcp gives is always that of the last
/// line that was mapped.
pub(crate) struct MappedLines<R> {
    input: BufReader<R>,
    max_bytes: usize,
    line: Vec<u8>,
    /// The line is over `max_bytes`. It passes unchanged and in pieces, for rmcp to refuse.
    is_too_long: bool,
    output: Cursor<Vec<u8>>,
    map: Box<MapLine>,
}

type MapLine = dyn FnMut(&[u8]) -> Vec<u8> + Send + Sync;

impl<R: AsyncRead> MappedLines<R> {
    /// `map` gets each line that is not blank, trimmed. It gives the line that rmcp reads, which
    /// may be empty.
    pub fn new(
        input: R,
        max_bytes: usize,
        map: impl FnMut(&[u8]) -> Vec<u8> + Send + Sync + 'static,
    ) -> Self {
        Self {
            input: BufReader::new(input),
            max_bytes,
            line: Vec::new(),
            is_too_long: false,
            output: Cursor::default(),
            map: Box::new(map),
        }
    }

    fn end_line(&mut self) {
        let mut line = mem::take(&mut self.line);
        if !mem::take(&mut self.is_too_long) {
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            line = if text.is_empty() { Vec::new() } else { (self.map)(text) };
        }
        if !line.ends_with(b"\n") {
            line.push(b'\n');
        }
        self.output = Cursor::new(line);
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for MappedLines<R> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        while this.output.fill_buf()?.is_empty() {
            let waiting = ready!(Pin::new(&mut this.input).poll_fill_buf(context))?;
            if waiting.is_empty() && this.line.is_empty() {
                return Poll::Ready(Ok(()));
            }
            let piece = waiting.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
            // The last line may have no line break.
            let (length, ends_line) = (piece.len(), piece.is_empty() || piece.ends_with(b"\n"));
            this.line.extend_from_slice(piece);
            Pin::new(&mut this.input).consume(length);
            this.is_too_long |= this.line.len() > this.max_bytes;
            if ends_line {
                this.end_line();
            } else if this.is_too_long {
                this.output = Cursor::new(mem::take(&mut this.line));
            }
        }
        Pin::new(&mut this.output).poll_read(context, buffer)
    }
}
