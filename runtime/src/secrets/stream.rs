//! Scrubs text that comes in pieces, where a secret can lie across two of them.

use super::{escapes::find_at_each_level, shapes, words::without};

/// How much of the text that has gone out is read again, since it can name the secret that follows.
const CONTEXT_BYTES: usize = 256;
/// A word that is longer goes out unfinished.
const MAX_WORD_BYTES: usize = 8 << 10;

#[derive(Default)]
pub(crate) struct StreamScrubber {
    /// The end of the text that has gone out, unscrubbed.
    context: String,
    /// The last word, which may still turn out to be a secret.
    held: String,
    /// The context ends inside a secret, whose mark has gone out.
    is_in_secret: bool,
}

impl StreamScrubber {
    /// Takes the next piece, and gives the text that is now safe to show.
    pub fn push(&mut self, piece: &str) -> String {
        // Chinese and Japanese have no spaces, and no credential is written in them.
        let last_break =
            piece.char_indices().rfind(|(_, it)| it.is_whitespace() || *it >= '\u{2e80}');
        let end = last_break.map(|(place, it)| self.held.len() + place + it.len_utf8());
        self.held.push_str(piece);
        match end {
            _ if self.held.len() - end.unwrap_or(0) > MAX_WORD_BYTES => self.finish(),
            Some(end) => self.release(end),
            None => String::new(),
        }
    }

    /// Gives the rest.
    pub fn finish(&mut self) -> String {
        if self.held.is_empty() { String::new() } else { self.release(self.held.len()) }
    }

    fn release(&mut self, end: usize) -> String {
        let known = self.context.len();
        let mut text = std::mem::take(&mut self.context);
        text.extend(self.held.drain(..end));
        let mut places = find_at_each_level(text.as_bytes(), &shapes::find);
        // A secret that reaches the end may go on, as the lines of a private key do.
        let open =
            places.iter().filter(|place| place.end >= text.len()).map(|place| place.start).min();
        places.retain(|place| place.end > known);
        if !self.is_in_secret {
            places.iter_mut().for_each(|place| place.start = place.start.max(known));
        }
        let clean = without(&text, places, known);
        let from =
            text.floor_char_boundary(open.unwrap_or(text.len()).saturating_sub(CONTEXT_BYTES));
        self.context = text[from..text.floor_char_boundary(from + 2 * CONTEXT_BYTES)].to_owned();
        self.is_in_secret = open.is_some();
        clean
    }
}
