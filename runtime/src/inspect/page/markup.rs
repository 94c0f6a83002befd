//! Writes a description as Markdown that cannot reach past its place on the page.

use toolwright_schema::Schema;

use super::{blocks::Document, plain::prose};

/// How a description is read. A doc comment is Markdown. Text from elsewhere is not trusted, and
/// stays plain.
#[derive(Clone, Copy)]
pub(super) enum Markup {
    Markdown,
    Plain,
}

impl Markup {
    pub fn of(schema: &Schema) -> Self {
        if schema.derived { Self::Markdown } else { Self::Plain }
    }

    pub fn blocks(self, text: &str) -> String {
        match self {
            Self::Markdown => Document::read(text).blocks(),
            Self::Plain => {
                let paragraphs = text.split("\n\n").filter(|text| !text.trim().is_empty());
                paragraphs.map(|text| prose(text, false)).collect::<Vec<_>>().join("\n\n")
            }
        }
    }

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
