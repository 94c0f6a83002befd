//! Writes a description as Markdown that cannot reach past its place on the page.

use super::{blocks::Document, plain::prose};
use crate::Schema;

/// How a description is read. A doc comment is Markdown. Text from elsewhere is not trusted, and
/// stays plain.
#[derive(Clone, Copy)]
pub enum Markup {
    /// Its Markdown renders.
    Markdown,
    /// Every character stays text.
    Plain,
}

impl Markup {
    /// How the descriptions of this schema are read.
    pub fn of(schema: &Schema) -> Self {
        if schema.derived { Self::Markdown } else { Self::Plain }
    }

    /// The text as paragraphs, lists and code blocks.
    pub fn blocks(self, text: &str) -> String {
        match self {
            Self::Markdown => Document::read(text).blocks(),
            Self::Plain => {
                let paragraphs = text.split("\n\n").filter(|text| !text.trim().is_empty());
                paragraphs.map(|text| prose(text, false)).collect::<Vec<_>>().join("\n\n")
            }
        }
    }

    /// The text for one cell of a table.
    pub fn cell(self, text: &str) -> String {
        match self {
            Self::Markdown => Document::read(text).cell(),
            Self::Plain => prose(text, true),
        }
    }

    /// The first paragraph, for a cell.
    pub fn summary(self, text: &str) -> String {
        match self {
            Self::Markdown => Document::read(text).summary(),
            Self::Plain => prose(text.trim().split("\n\n").next().unwrap_or_default(), true),
        }
    }
}
