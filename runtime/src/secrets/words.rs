//! What the finders of secrets share.

use std::ops::Range;

pub(super) const REDACTED: &str = "[redacted]";

/// The start of `text` whose bytes all pass.
pub(super) fn take_while(text: &[u8], passes: impl Fn(u8) -> bool) -> &[u8] {
    &text[..text.iter().position(|byte| !passes(*byte)).unwrap_or(text.len())]
}

pub(super) fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(&byte)
}

/// `text` from the byte `done` on, with [`REDACTED`] in each place that begins there or later. Places
/// that overlap become one, so that a secret inside another leaves no part of either.
pub(super) fn without(text: &str, mut places: Vec<Range<usize>>, mut done: usize) -> String {
    places.sort_unstable_by_key(|place| place.start);
    let mut clean = String::new();
    for place in places {
        let start = text.floor_char_boundary(place.start);
        if start >= done {
            clean.extend([&text[done..start], REDACTED]);
        }
        done = done.max(text.ceil_char_boundary(place.end));
    }
    clean + &text[done..]
}
