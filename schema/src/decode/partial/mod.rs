//! Reads arguments while they arrive, for display.
//!
//! The reader is a recursive descent that can pause in the middle of the text. It is written as
//! `async` functions, which [`PartialReader::push`] polls by hand. No executor is involved.
//!
//! It shows only what no later text can change, and stops at anything unusual. The decoder then
//! reads the whole text, and [`PartialReader::finish`] gives what is still missing.

mod change;
mod shown;
mod source;
mod walk;

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Waker},
};

use serde_json::Value;

use self::{source::Exchange, walk::Walk};
use crate::{DecodeSettings, Lowered};

pub use self::change::ArgumentChange;

/// Turns pieces of text in a format's wire forms into changes to a natural value.
pub struct PartialReader {
    exchange: Arc<Exchange>,
    /// `None` once it has stopped.
    walk: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
}

impl PartialReader {
    /// A reader for one value of this schema.
    pub fn new(
        lowered: impl AsRef<Lowered> + Send + Sync + 'static,
        settings: DecodeSettings,
    ) -> Self {
        let exchange = Arc::new(Exchange::default());
        let shared = exchange.clone();
        let walk = async move {
            let schema = lowered.as_ref().schema();
            _ = Walk::new(schema, settings, &shared).value(&schema.root).await;
        };
        let mut reader = Self { exchange, walk: Some(Box::pin(walk)) };
        // The walk runs to its first pause, where it waits for text.
        reader.push("");
        reader
    }

    /// Takes the next piece of the text, and gives what it makes certain.
    pub fn push(&mut self, piece: &str) -> Vec<ArgumentChange> {
        let Some(walk) = &mut self.walk else { return Vec::new() };
        self.exchange.lock().unread.push_str(piece);
        if walk.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready() {
            self.walk = None;
        }
        self.exchange.lock().shown.take_changes()
    }

    /// The changes that lead from what was shown to the decoded value.
    pub fn finish(self, decoded: &Value) -> Vec<ArgumentChange> {
        self.exchange.lock().shown.missing_from(decoded)
    }
}
