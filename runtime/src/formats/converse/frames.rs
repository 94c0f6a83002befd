//! AWS's binary event stream. Each frame becomes the JSON object `{its event type: its payload}`.
//!
//! A frame is its length, the length of its headers and a checksum of those two, then the headers,
//! the payload, and a checksum of everything. The four numbers are 32 bits each, big-endian.

use serde_json::{Value, json};

use crate::{
    error::{Error, ErrorKind},
    formats::shared::{
        payload::{invalid, is_json},
        reader::{Framing, Sink},
    },
};

const PRELUDE_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 4;

#[derive(Default)]
pub(super) struct Frames {
    /// The frame that is arriving.
    frame: Vec<u8>,
    /// Its whole length, once its prelude has been checked.
    length: Option<usize>,
    has_frames: bool,
}

impl Framing for Frames {
    fn feed(&mut self, mut bytes: &[u8], limit: usize, sink: Sink<'_>) -> Result<(), Error> {
        while !bytes.is_empty() {
            let wanted = self.length.unwrap_or(PRELUDE_BYTES);
            let (taken, rest) = bytes.split_at(bytes.len().min(wanted - self.frame.len()));
            self.frame.extend_from_slice(taken);
            bytes = rest;
            if self.frame.len() < wanted || self.is_text() {
                break;
            }
            if self.length.take().is_none() {
                self.length = Some(read_prelude(&self.frame, limit)?);
                self.has_frames = true;
            } else {
                sink(read_frame(&self.frame)?.as_bytes())?;
                self.frame.clear();
            }
        }
        Ok(())
    }

    fn finish(&mut self, _: Sink<'_>) -> Result<(), Error> {
        if self.frame.is_empty() || self.is_text() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Incomplete, "the response ended in the middle of a frame"))
    }

    fn can_begin_with(&self, _: &[u8]) -> bool {
        !self.is_text()
    }

    fn is_checksummed(&self) -> bool {
        true
    }
}

impl Frames {
    /// A body such as a proxy's HTML page, which is reported by its words and not by its checksum.
    /// The length of any frame's headers has a zero byte.
    fn is_text(&self) -> bool {
        !self.has_frames
            && self.frame.first().is_some_and(|first| *first >= b' ')
            && !self.frame.contains(&0)
    }
}

/// The length of the whole frame.
fn read_prelude(prelude: &[u8], limit: usize) -> Result<usize, Error> {
    without_checksum(prelude)?;
    let (length, header_length) = (number(&prelude[..4]), number(&prelude[4..8]));
    if length > limit {
        let message = format!("a frame of {length} bytes is over the limit of {limit} bytes");
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    if length < header_length.saturating_add(PRELUDE_BYTES + CHECKSUM_BYTES) {
        return Err(invalid("a frame is shorter than its headers"));
    }
    Ok(length)
}

/// Takes a frame whose prelude has been checked.
fn read_frame(frame: &[u8]) -> Result<String, Error> {
    let (headers, payload) =
        without_checksum(frame)?[PRELUDE_BYTES..].split_at(number(&frame[4..8]));
    let headers = read_headers(headers).ok_or_else(|| invalid("a frame's headers are damaged"))?;
    let header = |name: &str| {
        let found = headers.iter().find(|(own, _)| *own == name.as_bytes());
        found.map(|(_, value)| String::from_utf8_lossy(value))
    };
    let payload = str::from_utf8(payload).map_err(invalid)?;
    if header(":message-type").as_deref() != Some("event") {
        let body: Value = serde_json::from_str(payload).unwrap_or_default();
        let said = body["message"].as_str().or(body["Message"].as_str()).unwrap_or(payload);
        let code = header(":exception-type").or(header(":error-code"));
        let message = header(":error-message").unwrap_or(said.into());
        return Ok(json!({"error": {"code": code, "message": message}}).to_string());
    }
    let payload = if payload.is_empty() { "{}" } else { payload.trim() };
    match header(":event-type") {
        Some(name) if is_json(payload) => Ok(format!("{{{}:{payload}}}", json!(name))),
        Some(_) => Err(invalid("a frame's payload is not JSON")),
        None => Err(invalid("a frame has no event type")),
    }
}

/// The name and the value of each header.
fn read_headers(mut bytes: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    let mut headers = Vec::new();
    while let Some(name_length) = bytes.split_off_first() {
        let name = bytes.split_off(..usize::from(*name_length))?;
        // By type: true, false, integers of four sizes, bytes, a string, a time and a UUID.
        let length = match bytes.split_off_first()? {
            0 | 1 => 0,
            2 => 1,
            3 => 2,
            4 => 4,
            5 | 8 => 8,
            6 | 7 => number(bytes.split_off(..2)?),
            9 => 16,
            _ => return None,
        };
        headers.push((name, bytes.split_off(..length)?));
    }
    Some(headers)
}

fn number(big_endian: &[u8]) -> usize {
    big_endian.iter().fold(0, |number, byte| number << 8 | usize::from(*byte))
}

fn without_checksum(bytes: &[u8]) -> Result<&[u8], Error> {
    match bytes.split_last_chunk() {
        Some((content, checksum)) if crc32(content) == u32::from_be_bytes(*checksum) => Ok(content),
        _ => Err(invalid("a frame's checksum is wrong")),
    }
}

/// The CRC-32 of gzip. A crate for it would add two to every build of the bare runtime.
fn crc32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| if crc & 1 == 1 { crc >> 1 ^ 0xedb8_8320 } else { crc >> 1 };
    !bytes.iter().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(*byte), shift))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checksum_has_the_standard_check_value() {
        assert_eq!(crc32(b"123456789"), 0xcbf4_3926);
    }

    #[test]
    fn headers_of_other_types_are_stepped_over() {
        let bytes = b"\x01a\x00\x01b\x04\0\0\0\x07\x01c\x08\0\0\0\0\0\0\0\0\x01d\x07\0\x02hi";
        assert_eq!(read_headers(bytes).unwrap()[3], (&b"d"[..], &b"hi"[..]));
    }
}
