//! A diff as a report for a reviewer: in plain text, and in Markdown.

use std::fmt::{self, Write};

use toolwright_schema::{describe::code, diff::Impact, text::clip};

use super::report::{Change, Diff};

impl Change {
    fn label(&self) -> &'static str {
        match self.impact {
            Impact::Breaking => "breaking",
            Impact::Unknown => "cannot tell, so breaking",
            Impact::Widening => "widening",
            Impact::Safe => "safe",
            _ => "note",
        }
    }

    /// The lines under the message, each as our own words and a text that a tool may have written.
    fn details(&self) -> Vec<(String, String)> {
        let mut details = Vec::new();
        if !self.formats.is_empty() {
            let names: Vec<_> = self.formats.iter().map(|format| format.name()).collect();
            details.push((format!("in: {}", names.join(", ")), String::new()));
        }
        if let Some(example) = &self.example {
            let fate =
                if self.example_is_refused { "is now refused" } else { "now means something else" };
            details.push((format!("worked before, and {fate}: "), clip(example, 1000).into()));
        }
        details.extend(self.reason.map(|reason| (format!("why: {reason}"), String::new())));
        if self.is_breaking() || self.allowed {
            let words = if self.allowed { "allowed: " } else { "name: " };
            details.push((words.to_owned(), self.name.clone()));
        }
        details
    }
}

/// A text from a remote server must not forge a line of the report, steer a terminal or reorder a line.
fn one_line(text: &str) -> String {
    let is_bidi = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|c: char| c.is_control() || is_bidi(c), "\u{fffd}")
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.tool.as_ref().map(|_| format!("{}: ", self.place())).unwrap_or_default();
        write!(f, "{}: {}", self.label(), one_line(&(place + &self.message)))?;
        self.details()
            .iter()
            .try_for_each(|(words, text)| write!(f, "\n  {words}{}", one_line(text)))
    }
}

impl Diff {
    fn counts(&self) -> String {
        let count = |impact| self.changes().iter().filter(|it| it.impact == impact).count();
        let breaking = count(Impact::Breaking) + count(Impact::Unknown);
        let [widening, safe, notes] = [Impact::Widening, Impact::Safe, Impact::Note].map(count);
        format!("Breaking: {breaking}. Widening: {widening}. Safe: {safe}. Notes: {notes}.")
    }

    /// The report in Markdown, for a pull request. Every text of a tool is inside a code span, so it
    /// can make no link, image or mention.
    pub fn markdown(&self) -> String {
        if self.changes().is_empty() {
            return "## Tools\n\nNo changes.\n".to_owned();
        }
        let span = |text: &str| code(&one_line(text), false);
        let (mut page, mut heading) = (format!("## Tools\n\n{}\n", self.counts()), "");
        for change in self.changes() {
            let own_heading = match change.impact {
                Impact::Breaking | Impact::Unknown => "Calls that may break",
                Impact::Widening => "What a model can now do",
                Impact::Safe => "Safe changes",
                _ => "Notes",
            };
            if std::mem::replace(&mut heading, own_heading) != own_heading {
                let _ = write!(page, "\n### {heading}\n\n");
            }
            let _ = writeln!(page, "- {}: {}", span(&change.place()), span(&change.message));
            for (words, text) in change.details() {
                let text = if text.is_empty() { text } else { span(&text) };
                let _ = writeln!(page, "  - {words}{text}");
            }
        }
        page
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.changes().is_empty() {
            return writeln!(f, "No changes.");
        }
        self.changes().iter().try_for_each(|change| writeln!(f, "{change}"))?;
        writeln!(f, "\n{}", self.counts())
    }
}
