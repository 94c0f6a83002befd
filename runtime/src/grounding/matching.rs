//! Finds out whether a value stands whole in a text.

/// Stands between the keys and values of a JSON text.
pub(super) const SEPARATOR: char = '\0';
/// More punctuation than this around a value makes a longer token of it.
const MAX_PUNCTUATION: usize = 16;

/// How well a value stands in a text, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    /// It is nowhere, or only in the middle of a word.
    None,
    /// It is a part of something longer, or has another case.
    Loose,
    Whole,
}

/// The best match of `value` in `text`. In JSON, only a whole key or value is whole.
pub(crate) fn find(text: &str, value: &str, is_json: bool) -> Match {
    let (Some(first), Some(last)) = (value.chars().next(), value.chars().next_back()) else {
        return Match::None;
    };
    let at = |(start, _): (usize, &str)| {
        let (before, after) = (&text[..start], &text[start + value.len()..]);
        let found = border(first, before.chars().rev()).min(border(last, after.chars()));
        let is_whole = match is_json {
            true => before.ends_with(SEPARATOR) && after.starts_with(SEPARATOR),
            // These make another number, path or name, as in `-5`, `./build` and `_bob`.
            false => {
                !before.ends_with(['-', '+', '.', '/', '\\', '~', '_']) && !after.starts_with('_')
            }
        };
        if is_whole { found } else { found.min(Match::Loose) }
    };
    text.match_indices(value).map(at).max().unwrap_or(Match::None)
}

/// Judges one end of a value: its character `edge`, and the text that leads away from it.
fn border(edge: char, beside: impl Iterator<Item = char>) -> Match {
    let mut punctuation = None;
    for (count, next) in beside.enumerate() {
        if next.is_whitespace() || next == SEPARATOR {
            break;
        } else if count == MAX_PUNCTUATION {
            return Match::Loose;
        } else if !next.is_alphanumeric() {
            punctuation = Some(next);
        } else if is_unspaced(next) {
            // Such a script puts no space around a Latin id.
            let ends_here = !is_unspaced(edge) && punctuation.is_none_or(|it| !it.is_ascii());
            return if ends_here && edge.is_alphanumeric() { Match::Whole } else { Match::Loose };
        } else {
            let is_one_word = punctuation.is_none() && edge.is_alphanumeric() && !is_unspaced(edge);
            return if is_one_word { Match::None } else { Match::Loose };
        }
    }
    Match::Whole
}

/// Thai, Lao, Burmese, Khmer, Japanese and Chinese, and Korean with its attached particles.
fn is_unspaced(letter: char) -> bool {
    matches!(letter as u32, 0xE00..=0xEFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3040..=0x9FFF | 0xAC00..=0xD7AF)
}
