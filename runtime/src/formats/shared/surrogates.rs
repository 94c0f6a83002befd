//! Joins a surrogate pair that a server split over two events. Neither half is valid JSON alone.

use std::borrow::Cow;

use super::payload::invalid;
use crate::error::Error;

const ESCAPE_BYTES: usize = r"\ud83d".len();

#[derive(Default)]
pub(crate) struct SurrogateJoiner {
    /// The escape of a first half that ended a string.
    held: Option<String>,
}

impl SurrogateJoiner {
    /// The event's JSON, with a first half at the end of a string moved to before the second.
    pub fn join<'a>(&mut self, json: &'a str) -> Result<Cow<'a, str>, Error> {
        let (mut joined, mut copied) = (String::new(), 0);
        let (mut was_used, mut next) = (false, None);
        let mut position = 0;
        while let Some(found) = json.get(position..).and_then(|rest| rest.find('\\')) {
            let start = position + found;
            position = start + 2;
            let Some(escape) = json.get(start..start + ESCAPE_BYTES) else { continue };
            let unit = escape.strip_prefix(r"\u").and_then(|hex| u16::from_str_radix(hex, 16).ok());
            match (unit, &self.held) {
                (Some(0xD800..0xDC00), _) if json[start + ESCAPE_BYTES..].starts_with('"') => {
                    joined.push_str(&json[copied..start]);
                    copied = start + ESCAPE_BYTES;
                    if next.replace(escape).is_some_and(|other| other != escape) {
                        return Err(unpaired());
                    }
                }
                (Some(0xDC00..0xE000), Some(first_half)) if json[..start].ends_with('"') => {
                    joined.push_str(&json[copied..start]);
                    joined.push_str(first_half);
                    copied = start;
                    was_used = true;
                }
                _ => {}
            }
        }
        if was_used {
            self.held = None;
        }
        if let Some(first_half) = next {
            self.finish()?;
            self.held = Some(first_half.to_owned());
        }
        Ok(if copied == 0 { json.into() } else { (joined + &json[copied..]).into() })
    }

    /// Fails if a first half still waits for its second.
    pub fn finish(&self) -> Result<(), Error> {
        if self.held.is_some() { Err(unpaired()) } else { Ok(()) }
    }
}

fn unpaired() -> Error {
    invalid("a string ends in half a surrogate pair")
}
