//! The error that serde builds while it reads checked arguments.

use std::fmt::{self, Display};

use serde_core::de::{self, Expected, Unexpected};

use super::{
    ProblemKind,
    ask::{
        complaints::{self, Complaint},
        heard, swallowed,
    },
};
use crate::text::{clip, quote};

/// A problem that only the type's own `Deserialize` finds, worded without Rust's type names.
#[derive(Debug)]
pub struct Mismatch {
    pub(super) kind: ProblemKind,
    pub(super) message: String,
    pub(super) node: Option<usize>,
    pub(super) missing: Option<Missing>,
    /// The Rust type refuses this whole JSON type, and not only this value.
    pub(super) is_wrong_type: bool,
    /// Further problems that were found with it.
    pub(super) others: Vec<Mismatch>,
}

/// A field that serde calls missing.
#[derive(Clone, Copy, Debug)]
pub(super) enum Missing {
    Named(&'static str),
    /// An untagged enum does not say why its variants failed, so this is one possible cause.
    Unknown,
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Mismatch {}

impl Mismatch {
    pub(super) fn new(message: impl Display) -> Self {
        let message = clip(&message.to_string(), 300).into_owned();
        let (kind, others) = (ProblemKind::Invalid, Vec::new());
        Self { kind, message, node: None, missing: None, is_wrong_type: false, others }
    }

    /// The one-pass decoder has given up. Nobody reads this, because the checker takes over.
    #[cold]
    pub(super) fn needs_checker() -> Self {
        Self::new("")
    }

    /// serde's refusal of a value.
    fn refusal(message: impl Display) -> Self {
        let refusal = Self::new(message);
        complaints::note(|| Complaint::Refused(refusal.message.clone()));
        refusal
    }
}

impl de::Error for Mismatch {
    fn custom<T: Display>(message: T) -> Self {
        let text = message.to_string();
        let is_untagged = text.contains("any variant of untagged enum");
        if is_untagged || text.contains("no variant of enum") {
            let missing = is_untagged.then_some(Missing::Unknown);
            return Self { missing, ..Self::refusal("fits no allowed form") };
        }
        swallowed::note_refusal();
        Self::refusal(text)
    }

    fn duplicate_field(name: &'static str) -> Self {
        complaints::note(|| Complaint::Duplicate(name));
        swallowed::note_refusal();
        Self::new(format_args!("duplicate field `{name}`"))
    }

    fn unknown_field(name: &str, expected: &'static [&'static str]) -> Self {
        heard::note_fields(expected);
        Self::refusal(format_args!("unknown property {}", quote(name)))
    }

    fn missing_field(name: &'static str) -> Self {
        complaints::note_missing(name);
        let missing = Some(Missing::Named(name));
        Self { missing, ..Self::new(format_args!("missing field `{name}`")) }
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        complaints::note(|| Complaint::WrongType(expected.to_string()));
        Self { is_wrong_type: true, ..Self::new(format_args!("{found} is not allowed here")) }
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        heard::note_expected(expected);
        Self::custom(format_args!("{found} is outside the allowed values"))
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        heard::note_expected(expected);
        Self::refusal(format_args!("a length of {length} is not allowed"))
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        heard::note_variants(expected);
        let names: Vec<_> = expected.iter().map(|name| quote(name)).collect();
        Self::refusal(format_args!("expected one of {}", names.join(", ")))
    }
}
