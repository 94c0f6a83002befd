//! Lets a backend build what it returns: turns, usage, events and errors.

use std::time::Duration;

use serde_json::Value;

use crate::{
    cause::{SharedError, with_causes},
    error::{Error, ErrorKind},
    formats::Format,
    message::{Event, ToolCall, Turn, Usage},
};

/// With the feature `agent-core`.
impl Turn {
    /// A turn with this text, for a [`Backend`](crate::Backend) whose SDK has already read the
    /// response. `format` is the one in which the model was given the tools.
    ///
    /// ```
    /// use toolwright::{Format, Turn, Usage};
    ///
    /// let turn = Turn::new(Format::Chat, "Let me look.")
    ///     .with_call("call_1", "get_weather", r#"{"city": "Oslo"}"#)
    ///     .with_usage(Usage::new(120, 18));
    /// assert_eq!(turn.calls()[0].id(), "call_1");
    /// ```
    pub fn new(format: Format, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::empty(format) }
    }

    /// Adds a call, with its arguments as the model wrote them. An empty or repeated id is replaced.
    #[must_use]
    pub fn with_call(
        mut self,
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<String>,
    ) -> Self {
        let (id, mut call) = (id.into(), ToolCall::new(name.into(), arguments.into()));
        if !id.is_empty() && self.calls.iter().all(|earlier| earlier.id != id) {
            call.id = id;
        }
        self.calls.push(call);
        self
    }

    /// Sets the tokens that the response used.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    /// Sets the [model](Self::model) that answered.
    #[must_use]
    pub fn with_model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Attaches data that a backend needs back with this turn, such as signed reasoning. It is saved
    /// with the turn, in format version 2, and no other backend sends it.
    #[must_use]
    pub fn with_opaque(mut self, owner: impl Into<String>, data: Value) -> Self {
        self.opaque.insert(owner.into(), data);
        self
    }

    /// The data that was [attached](Self::with_opaque) under this name.
    pub fn opaque(&self, owner: &str) -> Option<&Value> {
        self.opaque.get(owner)
    }

    /// The format in which the arguments of its calls are written.
    pub fn format(&self) -> Format {
        self.format
    }
}

/// With the feature `agent-core`.
impl Usage {
    /// All input tokens, cached ones included, and all output tokens, reasoning included.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input: input_tokens, output: output_tokens, ..Self::default() }
    }

    /// Says how many of the input tokens were read from the cache.
    #[must_use]
    pub fn with_cache_read_tokens(self, tokens: u64) -> Self {
        Self { cache_read: tokens, ..self }
    }

    /// Says how many of the input tokens were written to the cache.
    #[must_use]
    pub fn with_cache_write_tokens(self, tokens: u64) -> Self {
        Self { cache_write: tokens, ..self }
    }

    /// Says how many of the output tokens were reasoning.
    #[must_use]
    pub fn with_reasoning_tokens(self, tokens: u64) -> Self {
        Self { reasoning: tokens, ..self }
    }
}

/// With the feature `agent-core`.
impl Event {
    /// An [`Event::CallStarted`]. The agent gives it the call's key.
    pub fn call_started(index: usize, name: impl Into<String>) -> Self {
        Self::CallStarted { index, key: String::new(), name: name.into() }
    }

    /// An [`Event::CallArguments`]. The agent gives it the call's key.
    pub fn call_arguments(index: usize, fragment: impl Into<String>) -> Self {
        Self::CallArguments { index, key: String::new(), fragment: fragment.into() }
    }

    /// An [`Event::Retry`].
    pub fn retry(reason: impl Into<String>) -> Self {
        Self::Retry { reason: reason.into() }
    }

    /// An [`Event::Warning`].
    pub fn warning(message: impl Into<String>) -> Self {
        Self::Warning { message: message.into() }
    }
}

/// With the feature `agent-core`.
impl Error {
    /// Sets the [`status`](Self::status).
    #[must_use]
    pub fn with_status(mut self, status: u16) -> Self {
        self.0.status = Some(status);
        self
    }

    /// Sets the [`code`](Self::code).
    #[must_use]
    pub fn with_code(mut self, code: impl Into<String>) -> Self {
        self.0.code = Some(code.into());
        self
    }

    /// Sets the [`request_id`](Self::request_id).
    #[must_use]
    pub fn with_request_id(mut self, id: impl Into<String>) -> Self {
        self.0.request_id = Some(id.into());
        self
    }

    /// Sets [`retry_after`](Self::retry_after).
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.0.retry_after = Some(wait);
        self
    }

    /// Sets the [`turn`](Self::turn) that had arrived. A run counts its usage.
    #[must_use]
    pub fn with_turn(mut self, turn: Turn) -> Self {
        self.0.turn = Some(turn);
        self
    }

    /// Sets the [`source`](std::error::Error::source), and adds its text to the message.
    #[must_use]
    pub fn with_source(self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        self.with_shared_source(source.into().into())
    }

    pub(crate) fn caused_by(kind: ErrorKind, what: &str, source: SharedError) -> Self {
        Self::new(kind, what).with_shared_source(source)
    }

    fn with_shared_source(self, source: SharedError) -> Self {
        self.with_cause(&with_causes(&*source), Some(source))
    }

    /// Adds `text` to the message, as all that may be shown of `source`.
    pub(crate) fn with_cause(mut self, text: &str, source: Option<SharedError>) -> Self {
        let headline = self.0.add_to_message(text);
        // A boxed string has no type to downcast to, so it is only part of the message.
        let has_type = |it: &SharedError| format!("{it:?}") != format!("{:?}", it.to_string());
        if let Some(source) = source.filter(has_type) {
            self.0.headline = Some(headline);
            self.0.source = Some(source);
        }
        self
    }
}
