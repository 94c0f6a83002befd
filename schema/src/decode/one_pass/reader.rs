//! The state of one pass.

use std::{borrow::Cow, cell::OnceCell, hash::Hasher, mem};

use super::{GaveUp, failure::Result, scalar::Scalar, scanner::Scanner};
use crate::{
    decode::spelling::{is_wide, usual_spelling},
    hash::Fnv,
    shape::Schema,
};

pub(super) struct Reader<'de> {
    pub scanner: Scanner<'de>,
    pub schema: &'de Schema,
    depth_left: usize,
    /// How many more bytes may be skipped to find tags. Nested unions skip the same bytes again.
    pub lookahead_left: usize,
    /// The keys of each open map and the items of each open set, innermost last. Hashes are enough,
    /// since two that are equal only send the call to the checker.
    hashes: Vec<u64>,
    last_text: &'de Texts,
}

/// Keeps unescaped JSON text for as long as serde may borrow from it. A list can grow meanwhile.
#[derive(Default)]
pub(super) struct Texts(OnceCell<Box<(String, Texts)>>);

impl Drop for Texts {
    #[inline]
    fn drop(&mut self) {
        // In a loop, since recursion would overflow the stack on a long list.
        while let Some(mut link) = self.0.take() {
            mem::swap(self, &mut link.1);
        }
    }
}

impl<'de> Reader<'de> {
    #[inline]
    pub fn new(text: &'de str, schema: &'de Schema, max_depth: usize, texts: &'de Texts) -> Self {
        Self {
            scanner: Scanner::new(text),
            schema,
            depth_left: max_depth,
            lookahead_left: text.len().saturating_mul(4),
            hashes: Vec::new(),
            last_text: texts,
        }
    }

    pub fn can_open(&self) -> bool {
        self.depth_left > 0
    }

    #[inline(always)]
    pub fn open(&mut self, bracket: u8) -> Result<()> {
        self.depth_left = self.depth_left.checked_sub(1).ok_or(GaveUp)?;
        self.scanner.expect(bracket)
    }

    #[inline(always)]
    pub fn close(&mut self, bracket: u8) -> Result<()> {
        self.depth_left += 1;
        self.scanner.expect(bracket)
    }

    /// Goes on inside the JSON text of the next string, and gives the place to come back to.
    pub fn enter_text(&mut self) -> Result<Scanner<'de>> {
        let text = match self.scanner.string()? {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => {
                let (text, next) =
                    &**self.last_text.0.get_or_init(|| Box::new((text, Texts::default())));
                self.last_text = next;
                text
            }
        };
        Ok(mem::replace(&mut self.scanner, Scanner::new(text)))
    }

    pub fn leave_text(&mut self, outer: Scanner<'de>) -> Result<()> {
        mem::replace(&mut self.scanner, outer).expect_end()
    }

    /// Begins a map or a set. Give the result to `check_distinct` at its end.
    #[inline]
    pub fn begin_distinct(&self) -> usize {
        self.hashes.len()
    }

    #[inline]
    pub fn add_distinct(&mut self, value: &Scalar<'_>) -> Result<()> {
        let mut hash = Fnv::default();
        match value {
            Scalar::Text(text) if !self.schema.derived => hash.write(text.as_bytes()),
            // A Rust type may round a number, or read two spellings as one value.
            Scalar::Text(text) if is_wide(text) => return Err(GaveUp),
            Scalar::Text(text) => match usual_spelling(text) {
                Some((_, usual)) => hash.write(usual.as_bytes()),
                None => hash.write(text.as_bytes()),
            },
            Scalar::Integer(integer) => hash.write_i128(*integer),
            // Only the checker knows which other values are equal.
            _ => return Err(GaveUp),
        }
        self.hashes.push(hash.finish());
        Ok(())
    }

    pub fn check_distinct(&mut self, begin: usize) -> Result<()> {
        let hashes = self.hashes.get_mut(begin..).ok_or(GaveUp)?;
        hashes.sort_unstable();
        let are_distinct = hashes.is_sorted_by(|a, b| a < b);
        self.hashes.truncate(begin);
        if are_distinct { Ok(()) } else { Err(GaveUp) }
    }
}
