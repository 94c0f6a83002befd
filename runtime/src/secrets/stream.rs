//! Scrubs text that comes in pieces, where a secret can lie across two of them.

use super::{escapes::find_at_each_level, shapes, words::without};

/// How much of the text that has gone out is read again, since it can name the secret that follows.
const CONTEXT_BYTES: usize = 256;
/// A word that is longer goes out unfinished.
const MAX_WORD_BYTES: usize = 8 << 10;
/// Some secrets show only by what follows them: the end of an XML element, or a URL's host. Each
/// pair has what such a secret comes after, and what would end it.
const LATE_ENDINGS: [(&str, &str); 2] = [(">", "</"), ("://", "@")];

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
        // Chinese and Japanese have no spaces.
        let last_break =
            piece.char_indices().rfind(|(_, it)| it.is_whitespace() || *it >= '\u{2e80}');
        let end = last_break.map(|(place, it)| self.held.len() + place + it.len_utf8());
        self.held.push_str(piece);
        match end {
            _ if self.held.len() - end.unwrap_or(0) > MAX_WORD_BYTES => {
                self.release(self.held.len(), &LATE_ENDINGS)
            }
            Some(end) => self.release(end, &LATE_ENDINGS),
            None => String::new(),
        }
    }

    /// Gives the rest.
    pub fn finish(&mut self) -> String {
        if self.held.is_empty() { String::new() } else { self.release(self.held.len(), &[]) }
    }

    fn release(&mut self, end: usize, endings: &[(&str, &str)]) -> String {
        let known = self.context.len();
        let mut text = std::mem::take(&mut self.context);
        text.extend(self.held.drain(..end));
        let mut places = find_at_each_level(text.as_bytes(), &shapes::find);
        for (_, ending) in endings.iter().filter(|(opening, _)| text.contains(opening)) {
            let found = find_at_each_level(format!("{text}{ending}").as_bytes(), &shapes::find);
            places.extend(found.into_iter().filter(|it| it.end == text.len() && !it.is_empty()));
        }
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
