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

#[cfg(test)]
mod tests {
    use super::*;

    fn events(pieces: &[&[u8]], limit: usize) -> Result<Vec<String>, ErrorKind> {
        let (mut parser, mut events) = (Parser::default(), Vec::new());
        let mut sink = |data: &[u8]| {
            events.push(String::from_utf8_lossy(data).into_owned());
            Ok(())
        };
        let fed = pieces.iter().try_for_each(|piece| parser.feed(piece, limit, &mut sink));
        fed.and_then(|()| parser.finish(&mut sink)).map_err(|error| error.kind())?;
        Ok(events)
    }

    const STREAMS: [(&str, &[&str]); 7] = [
        ("data: a\n\ndata:b\n\n", &["a", "b"]),
        ("data: a\r\n\r\ndata: b\r\rdata: c\n\r\n", &["a", "b", "c"]),
        ("data:a\r\ndata:b\r\n\r\n", &["a\nb"]),
        (": ping\n\nevent: x\nid: 1\ndata: é\nretry: 5\n\n", &["é"]),
        ("data: no blank line\n", &["no blank line"]),
        ("data: no line end", &["no line end"]),
        ("\n\n\nevent: empty\n\n", &[]),
    ];

    #[test]
    fn a_stream_gives_the_data_of_its_events_wherever_it_is_split() {
        for (stream, expected) in STREAMS {
            for at in 0..=stream.len() {
                let (first, second) = stream.as_bytes().split_at(at);
                assert_eq!(events(&[first, second], 100).unwrap(), expected, "{stream:?} at {at}");
            }
        }
    }

    #[test]
    fn the_limit_is_on_one_event_and_not_on_the_stream() {
        assert_eq!(events(&[b"data:12345\n\n".as_slice(); 9], 10).map(|all| all.len()), Ok(9));
    }

    #[test]
    fn an_event_over_the_limit_is_refused_before_it_ends() {
        for stream in ["data:123456", "data:1234\ndata:1234\n"] {
            assert_eq!(events(&[stream.as_bytes()], 10), Err(ErrorKind::TooLarge), "{stream:?}");
        }
    }
}
