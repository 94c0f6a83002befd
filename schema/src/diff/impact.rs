//! How much a difference matters, and words for it.

use serde::Serialize;
use serde_json::Value;

use crate::{json::Digits, text::clip};

/// What a change does to the calls that worked before it, and to what a model can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Impact {
    /// A call is now refused, or means something else.
    Breaking,
    /// The diff cannot tell, as with two patterns. This counts as breaking.
    Unknown,
    /// A model can do more than before, as after a looser bound or a dropped guard. This counts as
    /// breaking.
    Widening,
    /// Every call still works, and a model gains no power.
    Safe,
    /// The same calls work, as after a change to a description.
    Note,
}

impl Impact {
    pub(super) fn breaks_calls(self) -> bool {
        matches!(self, Self::Breaking | Self::Unknown)
    }
}

/// Words for a setting that was added, removed or changed.
pub fn describe(what: &str, old: Option<impl ToString>, new: Option<impl ToString>) -> String {
    let short = |text: String| clip(&text, 200).into_owned();
    match (old.map(|old| old.to_string()), new.map(|new| new.to_string())) {
        (Some(old), Some(new)) if old.len().max(new.len()) > 200 => {
            describe_texts(what, &old, &new)
        }
        (Some(old), Some(new)) => format!("{what} changed from {old} to {new}"),
        (Some(old), None) => format!("{what} {} was removed", short(old)),
        (None, new) => format!("{what} {} was added", short(new.unwrap_or_default())),
    }
}

/// Words for a changed text, with both versions. Of long ones it shows the part that differs.
pub fn describe_texts(what: &str, old: &str, new: &str) -> String {
    const CONTEXT: usize = 150;
    let same_bytes = |(a, b): &(u8, u8)| a == b;
    let start = old.bytes().zip(new.bytes()).take_while(same_bytes).count();
    let end = old.bytes().skip(start).rev().zip(new.bytes().skip(start).rev());
    let end = end.take_while(same_bytes).count();
    let [old, new] = [old, new].map(|text| {
        let from = text.floor_char_boundary(start.saturating_sub(CONTEXT));
        let to = text.ceil_char_boundary(text.len() - end + CONTEXT);
        let [before, after] =
            [from > 0, to < text.len()].map(|is_cut| if is_cut { "…" } else { "" });
        Value::from(format!("{before}{}{after}", clip(&text[from..to], 4000)))
    });
    format!("{what} changed from {old} to {new}")
}

/// Plain digits, unless that would take many zeros.
pub(super) fn readable(digits: &Digits) -> String {
    let scientific = digits.scientific();
    let exponent = scientific.rsplit('e').next().and_then(|it| it.parse::<i64>().ok());
    if exponent.is_some_and(|it| it.abs() > 30) { scientific } else { digits.to_string() }
}
