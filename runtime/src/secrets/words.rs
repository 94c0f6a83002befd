//! What the finders of secrets share.

pub(super) const REDACTED: &str = "[redacted]";

/// The start of `text` whose bytes all pass.
pub(super) fn take_while(text: &[u8], passes: impl Fn(u8) -> bool) -> &[u8] {
    &text[..text.iter().position(|byte| !passes(*byte)).unwrap_or(text.len())]
}

pub(super) fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(&byte)
}
