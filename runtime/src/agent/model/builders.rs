//! Lets a backend build the events and the errors that it reports.

use std::time::Duration;

use crate::{
    error::{Error, ErrorKind, causes::with_causes},
    formats::Format,
    message::{Event, SharedError, Turn},
};

/// With the feature `agent-core`.
impl Event {
    /// An [`Event::CallStarted`]. The agent gives it the call's key.
    pub fn call_started(index: usize, name: impl Into<String>) -> Self {
        Self::CallStarted { index, key: String::new(), name: name.into(), format: None }
    }

    /// An [`Event::CallArguments`]. The agent gives it the call's key.
    pub fn call_arguments(index: usize, fragment: impl Into<String>) -> Self {
        Self::CallArguments {
            index,
            key: String::new(),
            fragment: fragment.into(),
            changes: Vec::new(),
        }
    }

    /// Says on a [`CallStarted`](Self::CallStarted) in which format the model writes the arguments.
    /// Listeners then get them decoded while they arrive, and otherwise once the response is complete.
    #[must_use]
    pub fn in_format(mut self, written_in: Format) -> Self {
        if let Self::CallStarted { format, .. } = &mut self {
            *format = Some(written_in);
        }
        self
    }

    /// The [`RunFailed`](Self::RunFailed) for this error, for a driver of your own to emit.
    pub fn run_failed(error: &Error) -> Self {
        Self::RunFailed { kind: error.kind(), message: error.message().to_owned() }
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
}
