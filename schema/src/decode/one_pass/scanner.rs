//! The tokens of JSON text. serde_json's own parser cannot peek, and parses each key before it can
//! be compared. Escapes, and values that are only skipped, are still left to it.

use std::borrow::Cow;

use serde_core::de::{DeserializeOwned, IgnoredAny};

use super::{GaveUp, failure::Result};

/// A place in the text. Copy it to look ahead.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'de> {
    text: &'de str,
    at: usize,
}

pub(super) enum Numeral<'de> {
    Integer(i128),
    /// The text of a number with a fraction or an exponent, or of `-0`.
    Float(&'de str),
}

impl<'de> Scanner<'de> {
    #[inline]
    pub fn new(text: &'de str) -> Self {
        Self { text, at: 0 }
    }

    /// The byte at this place, or 0 at the end.
    #[inline(always)]
    fn byte(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn rest(&self) -> &'de [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Skips white space, and gives the first byte of the next token.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.byte() {
                byte @ b'!'.. => return byte,
                b' ' | b'\n' | b'\t' | b'\r' => self.at += 1,
                other => return other,
            }
        }
    }

    #[inline(always)]
    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.byte() != mark && self.peek() != mark {
            return Err(GaveUp);
        }
        self.at += 1;
        Ok(())
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        self.peek();
        if !self.rest().starts_with(word.as_bytes()) {
            return Err(GaveUp);
        }
        self.at += word.len();
        Ok(())
    }

    #[inline]
    pub fn expect_end(&mut self) -> Result<()> {
        self.peek();
        if self.at == self.text.len() { Ok(()) } else { Err(GaveUp) }
    }

    /// Whether an item comes before the mark `close`. It takes the comma, and leaves that mark.
    #[inline(always)]
    pub fn has_item(&mut self, close: u8, is_first: bool) -> Result<bool> {
        match self.peek() {
            b',' if !is_first => self.at += 1,
            next if next == close => return Ok(false),
            _ if is_first => {}
            _ => return Err(GaveUp),
        }
        Ok(true)
    }

    #[inline]
    pub fn boolean(&mut self) -> Result<bool> {
        match self.peek() {
            b't' => self.expect_word("true").map(|()| true),
            _ => self.expect_word("false").map(|()| false),
        }
    }

    /// Takes the next token if it is `text` in quotes, letter for letter.
    #[inline(always)]
    pub fn take_quoted(&mut self, text: &str) -> bool {
        if self.byte() != b'"' && self.peek() != b'"' {
            return false;
        }
        let token = self.text.as_bytes().get(self.at + 1..self.at + text.len() + 2);
        let is_next = matches!(token, Some([inside @ .., b'"']) if same(inside, text.as_bytes()));
        if is_next {
            self.at += text.len() + 2;
        }
        is_next
    }

    #[inline(always)]
    pub fn string(&mut self) -> Result<Cow<'de, str>> {
        self.expect(b'"')?;
        let start = self.at;
        self.at += plain_length(self.rest());
        if self.byte() != b'"' {
            self.at = start - 1;
            return self.parse().map(Cow::Owned);
        }
        self.at += 1;
        self.text.get(start..self.at - 1).map(Cow::Borrowed).ok_or(GaveUp)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Result<Numeral<'de>> {
        let is_negative = self.peek() == b'-';
        let start = self.at;
        self.at += usize::from(is_negative);
        let has_leading_zero = self.byte() == b'0';
        let (count, whole) = self.digits()?;
        if has_leading_zero && count > 1 {
            return Err(GaveUp);
        }
        if matches!(self.byte(), b'.' | b'e' | b'E') || is_negative && has_leading_zero {
            return self.rest_of_float(start).map(Numeral::Float);
        }
        Ok(Numeral::Integer(match (count, is_negative) {
            (..=19, false) => whole.into(),
            (..=19, true) => -i128::from(whole),
            _ => self.since(start)?.parse().map_err(|_| GaveUp)?,
        }))
    }

    #[inline]
    fn rest_of_float(&mut self, start: usize) -> Result<&'de str> {
        if self.byte() == b'.' {
            self.at += 1;
            self.digits()?;
        }
        if matches!(self.byte(), b'e' | b'E') {
            self.at += 1;
            self.at += usize::from(matches!(self.byte(), b'+' | b'-'));
            self.digits()?;
        }
        self.since(start)
    }

    /// Takes one or more digits. Gives their count and their value, which is right for up to 19.
    #[inline(always)]
    fn digits(&mut self) -> Result<(usize, u64)> {
        let (mut count, mut value) = (0, 0_u64);
        for byte in self.rest().iter().take_while(|byte| byte.is_ascii_digit()) {
            value = value.wrapping_mul(10).wrapping_add((byte - b'0').into());
            count += 1;
        }
        self.at += count;
        if count > 0 { Ok((count, value)) } else { Err(GaveUp) }
    }

    #[inline]
    fn since(&self, start: usize) -> Result<&'de str> {
        self.text.get(start..self.at).ok_or(GaveUp)
    }

    /// Gives the number of bytes that it skipped.
    pub fn skip_value(&mut self) -> Result<usize> {
        let start = self.at;
        self.parse::<IgnoredAny>().map(|_| self.at - start)
    }

    #[inline(never)]
    fn parse<T: DeserializeOwned>(&mut self) -> Result<T> {
        let rest = self.text.get(self.at..).ok_or(GaveUp)?;
        let mut values = serde_json::Deserializer::from_str(rest).into_iter();
        let value = values.next().and_then(std::result::Result::ok).ok_or(GaveUp)?;
        self.at += values.byte_offset();
        Ok(value)
    }
}

/// How many bytes come before the first quote, backslash or control character.
#[inline(always)]
pub(super) fn plain_length(bytes: &[u8]) -> usize {
    const EACH: u64 = u64::MAX / 255;
    let (words, tail) = bytes.as_chunks::<8>();
    for (count, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        // The lowest byte of `word` that is below `limit` gets its high bit set, and none before it.
        let below = |word: u64, limit: u64| word.wrapping_sub(EACH * limit) & !word & (EACH << 7);
        let equal = |byte: u8| below(word ^ (EACH * u64::from(byte)), 1);
        let found = equal(b'"') | equal(b'\\') | below(word, 0x20);
        if found != 0 {
            return count * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    let is_plain = |byte: &&u8| !matches!(byte, b'"' | b'\\' | ..0x20);
    words.len() * 8 + tail.iter().take_while(is_plain).count()
}

/// `a == b` without a call of `memcmp`, which costs more than comparing a short name does.
#[inline(always)]
pub(super) fn same(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            4..=8 => same_ends::<4>(a, b),
            9..=16 => same_ends::<8>(a, b),
            2..=3 => same_ends::<2>(a, b),
            _ => a == b,
        }
}

#[cfg(test)]
mod tests {
    use serde_json::value::RawValue;

    use super::*;

    /// Every text of up to `length` of these pieces.
    fn texts(pieces: &[&str], length: usize) -> Vec<String> {
        let mut all = vec![String::new()];
        for _ in 0..length {
            all = all
                .iter()
                .flat_map(|text| pieces.iter().map(move |piece| format!("{text}{piece}")))
                .collect();
        }
        all
    }

    #[test]
    fn a_number_is_what_serde_json_calls_one() {
        for text in texts(&["", "-", "+", "0", "7", ".", "e", "E"], 5) {
            let mut scanner = Scanner::new(&text);
            let is_number = scanner.number().is_ok() && scanner.expect_end().is_ok();
            assert_eq!(is_number, serde_json::from_str::<&RawValue>(&text).is_ok(), "{text}");
        }
    }

    #[test]
    fn an_integer_keeps_every_digit() {
        let edges = [u64::MAX.into(), 10_i128.pow(19), 10_i128.pow(18), i128::MAX - 1];
        for value in edges.into_iter().flat_map(|edge| [edge - 1, edge, edge + 1, -edge]) {
            let text = value.to_string();
            assert!(
                matches!(Scanner::new(&text).number(), Ok(Numeral::Integer(read)) if read == value)
            );
        }
    }

    #[test]
    fn a_string_is_read_as_serde_json_reads_it() {
        let pieces = ["", "abc", "!#[]", "é日", "\u{7f} ", "\\", "\"", "\u{1f}", "\\n", "\\ud800"];
        for text in texts(&pieces, 4).iter().map(|inside| format!("\"{inside}\"")) {
            let mut scanner = Scanner::new(&text);
            let read = scanner.string().ok().filter(|_| scanner.expect_end().is_ok());
            assert_eq!(read.map(Cow::into_owned), serde_json::from_str(&text).ok(), "{text}");
        }
    }
}
