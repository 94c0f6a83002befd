//! Shows the arguments of a call while a model writes them.

use std::{fmt, sync::Arc};

use serde_json::Value;
use toolwright_schema::{ArgumentChange, DecodeSettings, Lowered, PartialReader};

use super::Registry;
use crate::{
    formats::Format,
    tool::{
        Call,
        body::{Body, JsonView},
    },
};

/// Turns the fragments of one call's arguments into [changes](ArgumentChange) to their natural JSON.
/// An `Agent` does this in its events, so it is for a client of your own.
///
/// It is for display, and runs no tool. It never takes back what it has shown, so a number comes
/// when it is complete, and a union when its branch is certain. Its work is linear in the text.
///
/// ```
/// use serde_json::{Value, json};
/// use toolwright::{Format, Registry, tool};
///
/// /// Write a note.
/// #[tool]
/// async fn write(text: &str, #[arg(default = 1)] copies: u8) {}
///
/// let mut reader = Registry::new([write_tool()])?.argument_reader(Format::Chat, "write");
/// let mut shown = Value::Null;
/// reader.push(r#"{"text": "Caf\u00"#).iter().for_each(|change| change.apply(&mut shown));
/// assert_eq!(shown, json!({"text": "Caf"}));
///
/// reader.push(r#"e9", "copies": null}"#);
/// let (_, arguments) = reader.finish().unwrap();
/// assert_eq!(arguments, json!({"text": "Café", "copies": 1}));
/// # Ok::<(), toolwright::Error>(())
/// ```
pub struct ArgumentReader {
    /// `None` if the tool is unknown or the text is too long.
    reading: Option<(InFormat, PartialReader)>,
    pub(crate) text: String,
    settings: DecodeSettings,
}

#[derive(Clone)]
struct InFormat(Arc<Body>, Format);

impl AsRef<Lowered> for InFormat {
    fn as_ref(&self) -> &Lowered {
        self.0.lowered(self.1)
    }
}

impl Registry {
    /// A reader for one call of the tool `name`. Make it at [`Event::CallStarted`](crate::Event::CallStarted),
    /// and give it each fragment. For an unknown tool it shows nothing.
    pub fn argument_reader(&self, format: Format, name: &str) -> ArgumentReader {
        let settings = self.limits.decoding;
        let schema = self.resolve(name).map(|tool| InFormat(tool.0.body.clone(), format));
        let reading = schema.map(|schema| (schema.clone(), PartialReader::new(schema, settings)));
        ArgumentReader { reading, text: String::new(), settings }
    }
}

impl ArgumentReader {
    /// Takes the next fragment, and gives the changes that it makes certain.
    pub fn push(&mut self, fragment: &str) -> Vec<ArgumentChange> {
        self.reading.take_if(|_| self.text.len() + fragment.len() > self.settings.max_bytes);
        let Some((_, reader)) = &mut self.reading else { return Vec::new() };
        self.text.push_str(fragment);
        reader.push(fragment)
    }

    /// Decodes the whole text. It gives the last changes, such as defaults, and the arguments that all
    /// the changes add up to. It gives `None` if the arguments are refused: running the call then says why.
    pub fn finish(self) -> Option<(Vec<ArgumentChange>, Value)> {
        let ((InFormat(body, format), reader), call) = (self.reading?, Call::for_test(""));
        let decode = || body.decode(format, &self.text, self.settings, &call, JsonView::Now);
        let accepted = std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode)).ok()?.ok()?;
        let arguments = accepted.json?.into_value();
        Some((reader.finish(&arguments), arguments))
    }
}

impl fmt::Debug for ArgumentReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ArgumentReader").finish_non_exhaustive()
    }
}
