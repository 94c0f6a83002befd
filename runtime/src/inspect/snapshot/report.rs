//! A diff as data, and as a report.

use std::fmt;

use serde::Serialize;
use toolwright_schema::{diff::Impact, text::clip};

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
    pub(super) tool: Option<String>,
    pub(super) path: String,
    pub(super) impact: Impact,
    pub(super) message: String,
    pub(super) formats: Vec<Format>,
    pub(super) example: Option<String>,
    /// False where the example is still accepted, with another meaning.
    #[serde(skip)]
    pub(super) example_is_refused: bool,
}

impl Diff {
    pub(super) fn new(mut changes: Vec<Change>) -> Self {
        changes.sort_by_key(|change| change.impact as u8);
        Self { breaking: changes.iter().any(Change::is_breaking), changes }
    }

    /// The changes: first those that break, then the safe ones, then the notes.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Whether any change [is breaking](Change::is_breaking).
    pub fn is_breaking(&self) -> bool {
        self.breaking
    }
}

impl Change {
    pub(super) fn new(tool: Option<&str>, impact: Impact, message: impl Into<String>) -> Self {
        Self {
            tool: tool.map(str::to_owned),
            path: String::new(),
            impact,
            message: message.into(),
            formats: Vec::new(),
            example: None,
            example_is_refused: true,
        }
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

    /// What it does to the calls that worked before.
    pub fn impact(&self) -> Impact {
        self.impact
    }

    /// Whether it breaks something, or the diff cannot tell.
    pub fn is_breaking(&self) -> bool {
        matches!(self.impact, Impact::Breaking | Impact::Unknown)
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

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.impact {
            Impact::Breaking => "breaking",
            Impact::Unknown => "cannot tell, so breaking",
            Impact::Safe => "safe",
            _ => "note",
        };
        let dot = if self.path.is_empty() { "" } else { "." };
        let place = self.tool.as_ref().map(|tool| format!("{tool}{dot}{}: ", self.path));
        let mut lines = vec![format!("{label}: {}{}", place.unwrap_or_default(), self.message)];
        if !self.formats.is_empty() {
            let names: Vec<_> = self.formats.iter().map(|format| format.name()).collect();
            lines.push(format!("  in: {}", names.join(", ")));
        }
        if let Some(example) = &self.example {
            let fate =
                if self.example_is_refused { "is now refused" } else { "now means something else" };
            lines.push(format!("  worked before, and {fate}: {}", clip(example, 1000)));
        }
        // A name from a remote server must not forge a line of the report, or steer a terminal.
        let lines: Vec<_> =
            lines.iter().map(|line| line.replace(char::is_control, "\u{fffd}")).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.changes.is_empty() {
            return writeln!(f, "No changes.");
        }
        self.changes.iter().try_for_each(|change| writeln!(f, "{change}"))?;
        let count = |impact| self.changes.iter().filter(|change| change.impact == impact).count();
        let breaking = count(Impact::Breaking) + count(Impact::Unknown);
        writeln!(
            f,
            "\nBreaking: {breaking}. Safe: {}. Notes: {}.",
            count(Impact::Safe),
            count(Impact::Note)
        )
    }
}
