//! A diff as data.

use std::hash::Hasher;

use serde::Serialize;
use toolwright_schema::{Fnv, diff::Impact};

use crate::formats::Format;

/// What changed between two [`Snapshot`](crate::Snapshot)s. It is displayed as a report for a
/// reviewer, and serialises as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diff {
    breaking: bool,
    changes: Vec<Change>,
}

/// One difference in a [`Diff`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub(super) name: String,
    pub(super) tool: Option<String>,
    pub(super) path: String,
    pub(super) impact: Impact,
    pub(super) message: String,
    pub(super) formats: Vec<Format>,
    pub(super) example: Option<String>,
    pub(super) reason: Option<&'static str>,
    pub(super) allowed: bool,
    /// What the name depends on, beyond the message.
    #[serde(skip)]
    pub(super) subject: String,
    /// False where the example is still accepted, with another meaning.
    #[serde(skip)]
    pub(super) example_is_refused: bool,
}

impl Diff {
    pub(super) fn new(mut changes: Vec<Change>) -> Self {
        changes.sort_by_key(|change| change.impact as u8);
        changes.iter_mut().for_each(Change::complete);
        Self { breaking: changes.iter().any(Change::is_breaking), changes }
    }

    /// The changes: first those that break, then those that widen, the safe ones and the notes.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Whether any change [is breaking](Change::is_breaking).
    pub fn is_breaking(&self) -> bool {
        self.breaking
    }

    /// Accepts the change with this [name](Change::name), and no other. A name that no change has
    /// accepts nothing.
    #[must_use]
    pub fn allow(mut self, name: impl AsRef<str>) -> Self {
        for change in &mut self.changes {
            change.allowed |= change.name == name.as_ref().trim();
        }
        Self { breaking: self.changes.iter().any(Change::is_breaking), ..self }
    }
}

impl Change {
    pub(super) fn new(tool: Option<&str>, impact: Impact, message: impl Into<String>) -> Self {
        Self {
            name: String::new(),
            tool: tool.map(str::to_owned),
            path: String::new(),
            impact,
            message: message.into(),
            formats: Vec::new(),
            example: None,
            reason: None,
            allowed: false,
            subject: String::new(),
            example_is_refused: true,
        }
    }

    /// Gives the change its name and, if it breaks a call and has no example, a reason.
    fn complete(&mut self) {
        let (place, mut hash) = (self.place(), Fnv::default());
        let subject = std::mem::take(&mut self.subject);
        hash.write(format!("{place}\0{:?}\0{}\0{subject}", self.impact, self.message).as_bytes());
        // The name is typed into a shell.
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || "_.-".contains(*c);
        let plain = String::from_iter(place.chars().filter(is_plain).take(60));
        self.name = format!("{plain}@{:012x}", hash.finish() >> 16);
        let usual_reason = match self.impact {
            _ if self.example.is_some() => None,
            Impact::Breaking => {
                Some("a call that relied on this is now refused, or is read differently")
            }
            Impact::Unknown => {
                Some("no call was found that this breaks, but none can be ruled out")
            }
            _ => None,
        };
        self.reason = self.reason.or(usual_reason);
    }

    /// Such as `book.guests[].email`.
    pub(super) fn place(&self) -> String {
        let dot = if self.path.is_empty() { "" } else { "." };
        format!("{}{dot}{}", self.tool.as_deref().unwrap_or("registry"), self.path)
    }

    /// The name by which [`Diff::allow`] accepts this change, such as `refund.euros@3f9a1c07b2e4`.
    /// Another change at the same place has another name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The tool's name, unless the change is to the whole registry.
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_deref()
    }

    /// The parameter, such as `guests[].email`. It is empty for the whole tool.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What changed.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What it does to the calls that worked before, and to what a model can do.
    pub fn impact(&self) -> Impact {
        self.impact
    }

    /// Whether it fails the gate: it breaks a call, may break one, or lets a model do more, and it
    /// was not [allowed](Diff::allow).
    pub fn is_breaking(&self) -> bool {
        matches!(self.impact, Impact::Breaking | Impact::Unknown | Impact::Widening)
            && !self.allowed
    }

    /// Why it breaks a call, where it has no [example](Self::example).
    pub fn reason(&self) -> Option<&str> {
        self.reason
    }

    /// The formats whose wire forms the change concerns. Empty where it shows in natural JSON.
    pub fn formats(&self) -> &[Format] {
        &self.formats
    }

    /// Arguments that the old tool accepted, and that the new one refuses or reads differently. They
    /// are in the first of the [`formats`](Self::formats), or else in natural JSON.
    pub fn example(&self) -> Option<&str> {
        self.example.as_deref()
    }
}
