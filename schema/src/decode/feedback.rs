//! Problems and repairs. toolwright exports these types, so their public items are stable.

use std::fmt;

/// One reason why arguments were refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub(crate) kind: ProblemKind,
    pub(crate) path: String,
    pub(crate) message: String,
}

/// What kind of [`Problem`] was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProblemKind {
    /// The text is not one JSON value.
    Syntax,
    /// The JSON ends in the middle.
    CutOff,
    /// The text is too long or too deeply nested.
    Limit,
    /// A required property is absent.
    Missing,
    /// A property is not in the schema.
    Unknown,
    /// A property, a map key or an item of a set came twice.
    Repeated,
    /// A value has the wrong type or breaks a constraint.
    Invalid,
}

impl Problem {
    /// What kind of problem this is.
    pub fn kind(&self) -> ProblemKind {
        self.kind
    }

    /// Where it is, as the model wrote it, such as `guests[1].email`. Empty for the whole.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What was expected, and what arrived.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "{path}: {}", self.message),
        }
    }
}

/// A slip that had exactly one reading, and was read that way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    pub(crate) kind: RepairKind,
    pub(crate) path: String,
}

/// What kind of [`Repair`] was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RepairKind {
    /// The tool's name was in another case, behind `functions.` or `default_api.`, or before a special
    /// token such as `<|channel|>`.
    ToolName,
    /// Blank text or `null` stood for no arguments.
    EmptyArguments,
    /// A Markdown code fence enclosed the arguments.
    CodeFence,
    /// A string held a raw newline or another control character.
    ControlCharacter,
    /// A number, boolean, array or object came as JSON text in a string.
    Quoted,
    /// An integer was written like `5.0` or `5e0`.
    WholeNumber,
    /// An enum value was in another case.
    Case,
    /// A value came as serde writes it, where the format has another wire form for it.
    NaturalForm,
}

impl Repair {
    /// What kind of repair this is.
    pub fn kind(&self) -> RepairKind {
        self.kind
    }

    /// Where it was made, in the form of [`Problem::path`].
    pub fn path(&self) -> &str {
        &self.path
    }
}

/// A repair of the whole call. This is no method, so that toolwright's users do not get it.
pub fn repair_of_whole(kind: RepairKind) -> Repair {
    Repair { kind, path: String::new() }
}
