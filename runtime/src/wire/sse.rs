//! Server-sent events, fed as bytes. Only the data of each event matters to any format.

use super::reader::{Framing, Sink};
use crate::error::{Error, ErrorKind};

#[derive(Default)]
struct Parser {
    line: Vec<u8>,
    data: Vec<u8>,
    /// The last line ended in a carriage return, so a line feed now ends nothing.
    after_return: bool,
}

pub(crate) fn framing() -> Box<dyn Framing> {
    Box::<Parser>::default()
}

impl Framing for Parser {
    fn feed(&mut self, bytes: &[u8], limit: usize, sink: Sink<'_>) -> Result<(), Error> {
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            if std::mem::replace(&mut self.after_return, piece.ends_with(b"\r")) && piece == b"\n" {
                continue;
            }
            let ended = piece.strip_suffix(b"\n").or(piece.strip_suffix(b"\r"));
            let content = ended.unwrap_or(piece);
            if self.data.len() + self.line.len() + content.len() > limit {
                let message = format!("an event of the stream is over the limit of {limit} bytes");
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
            self.line.extend_from_slice(content);
            if ended.is_some() {
                self.end_line(sink)?;
            }
        }
        Ok(())
    }

    /// Some servers close the stream without the blank line after their last event.
    fn finish(&mut self, sink: Sink<'_>) -> Result<(), Error> {
        self.end_line(sink).and_then(|()| self.end_line(sink))
    }

    fn can_begin_with(&self, start: &[u8]) -> bool {
        let fields = ["data:", "event:", "id:", "retry:", ":"].map(str::as_bytes);
        fields.iter().any(|field| start.starts_with(field) || field.starts_with(start))
    }
}

impl Parser {
    fn end_line(&mut self, sink: Sink<'_>) -> Result<(), Error> {
        if let Some(data) = self.line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        } else if self.line.is_empty() && !self.data.is_empty() {
            sink(self.data.trim_ascii())?;
            self.data.clear();
        }
        self.line.clear();
        Ok(())
    }
}
