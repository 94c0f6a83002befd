//! The kinds of lint, each with its name and its usual severity.

use std::{fmt, str::FromStr};

use toolwright_schema::text::quote;

use crate::error::Error;

/// What a [`Lint`](crate::Lint) is about. It is displayed and parsed as a name such as `not-strict`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LintKind {
    /// The provider refuses a request with this many tools.
    ProviderLimit,
    /// The provider cannot enforce this tool's schema.
    NotStrict,
    /// A model will confuse this tool with another.
    Alike,
    /// There are more tools than a model chooses among well.
    TooManyTools,
    /// A tool has no description.
    NoDescription,
    /// The provider does not take a constraint, so only the decoder enforces it.
    DecoderOnly,
    /// The doc comment describes a parameter that the function does not have.
    UnknownParameterInDocs,
    /// The only parameter is a struct, so the model must nest every argument inside it.
    LoneStruct,
    /// serde refuses the JSON type that the schema advertises.
    SchemaMismatch,
    /// The result has bytes, which the model reads as a list of numbers.
    BytesResult,
    /// An enum's values are integers, and nothing tells the model what they mean.
    BareNumbers,
    /// A tool with effects and no guard takes any JSON, any path or any URL.
    UnguardedInput,
    /// A parameter has no description.
    NoParameterDescription,
}

/// The name and the usual severity of each kind, in the order of the variants.
const KINDS: [(LintKind, &str, Severity); 13] = [
    (LintKind::ProviderLimit, "provider-limit", Severity::Error),
    (LintKind::NotStrict, "not-strict", Severity::Warning),
    (LintKind::Alike, "alike", Severity::Warning),
    (LintKind::TooManyTools, "too-many-tools", Severity::Warning),
    (LintKind::NoDescription, "no-description", Severity::Warning),
    (LintKind::DecoderOnly, "decoder-only", Severity::Note),
    (LintKind::UnknownParameterInDocs, "unknown-parameter-in-docs", Severity::Note),
    (LintKind::LoneStruct, "lone-struct", Severity::Note),
    (LintKind::SchemaMismatch, "schema-mismatch", Severity::Note),
    (LintKind::BytesResult, "bytes-result", Severity::Note),
    (LintKind::BareNumbers, "bare-numbers", Severity::Note),
    (LintKind::UnguardedInput, "unguarded-input", Severity::Warning),
    (LintKind::NoParameterDescription, "no-parameter-description", Severity::Note),
];

impl fmt::Display for LintKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(KINDS[*self as usize].1)
    }
}

impl FromStr for LintKind {
    type Err = Error;

    /// Takes `not-strict`, `not_strict` and `NotStrict` alike.
    fn from_str(text: &str) -> Result<Self, Error> {
        let letters = |name: &str| name.trim().replace(['-', '_'], "").to_lowercase();
        let found = KINDS.iter().find(|(_, name, _)| letters(name) == letters(text));
        found.map(|(kind, ..)| *kind).ok_or_else(|| {
            let names = KINDS.map(|(_, name, _)| name).join(", ");
            Error::config(format!("{} is not a kind of lint; use one of {names}", quote(text)))
        })
    }
}

impl LintKind {
    pub(super) fn usual_severity(self) -> Severity {
        KINDS[self as usize].2
    }
}

/// How much a [`Lint`](crate::Lint) matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Good to know. A well-written toolbox may have these.
    Note,
    /// It works, but the model will make more mistakes.
    Warning,
    /// The provider will refuse the request, or no call of the tool can work.
    Error,
}
