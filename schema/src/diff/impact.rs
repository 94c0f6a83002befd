//! How much a difference matters, and words for it.

use serde::Serialize;

use crate::{json::Digits, text::clip};

/// What a change does to the calls that worked before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Impact {
    /// A call is now refused or means something else, or a safeguard was dropped.
    Breaking,
    /// The diff cannot tell, as with two patterns. This counts as breaking.
    Unknown,
    /// Every call still works, and more may.
    Safe,
    /// The same calls work, as after a change to a description.
    Note,
}

impl Impact {
    pub(super) fn is_breaking(self) -> bool {
        matches!(self, Self::Breaking | Self::Unknown)
    }
}

/// Words for a setting that was added, removed or changed.
pub fn describe(what: &str, old: Option<impl ToString>, new: Option<impl ToString>) -> String {
    let short = |text: String| clip(&text, 200).into_owned();
    match (old.map(|old| short(old.to_string())), new.map(|new| short(new.to_string()))) {
        (Some(old), Some(new)) => format!("{what} changed from {old} to {new}"),
        (Some(old), None) => format!("{what} {old} was removed"),
        (None, new) => format!("{what} {} was added", new.unwrap_or_default()),
    }
}

/// Plain digits, unless that would take many zeros.
pub(super) fn readable(digits: &Digits) -> String {
    let scientific = digits.scientific();
    let exponent = scientific.rsplit('e').next().and_then(|it| it.parse::<i64>().ok());
    if exponent.is_some_and(|it| it.abs() > 30) { scientific } else { digits.to_string() }
}
