//! The trait that a model implements.

use std::{fmt, sync::Arc};

use futures_util::future::BoxFuture;

use super::request::ModelRequest;
use crate::{
    error::Error,
    message::{Event, Turn},
};

/// A model that you bring: another SDK, a local library, a cache or a wrapper around a
/// [`Model`](crate::Model). Give it to [`Model::custom`](crate::Model::custom).
///
/// ```
/// use toolwright::{Backend, Error, EventSink, Format, Model, ModelRequest, Turn};
///
/// struct Gateway;
/// # impl Gateway { async fn post(&self, _: String) -> Result<String, Error> { todo!() } }
///
/// impl Backend for Gateway {
///     fn provider(&self) -> &str {
///         "gateway"
///     }
///
///     async fn ask(&self, request: &ModelRequest, _: &EventSink) -> Result<Turn, Error> {
///         let response = self.post(request.to_json(Format::Chat, "qwen3:4b")?).await?;
///         Turn::read(Format::Chat, &response)
///     }
/// }
///
/// let model = Model::custom(Gateway);
/// ```
pub trait Backend: Send + Sync + 'static {
    /// Who answers, for traces. Signatures and reasoning go back only to a backend of this name.
    fn provider(&self) -> &str;

    /// Asks the model once. Retries are the backend's own concern.
    ///
    /// The turn's format must be the one in which the tools were defined. If no text or call is
    /// emitted to `events`, the listeners get them from the finished turn.
    ///
    /// # Errors
    /// Any failure, and any response that was cut off, refused or filtered: the calls of a
    /// returned turn will run.
    fn ask(
        &self,
        request: &ModelRequest,
        events: &EventSink,
    ) -> impl Future<Output = Result<Turn, Error>> + Send;
}

/// [`Backend`] as a trait object.
pub(super) trait BoxedBackend: Send + Sync {
    fn boxed_provider(&self) -> &str;

    fn boxed_ask<'a>(
        &'a self,
        request: &'a ModelRequest,
        events: &'a EventSink,
    ) -> BoxFuture<'a, Result<Turn, Error>>;
}

impl<B: Backend> BoxedBackend for B {
    fn boxed_provider(&self) -> &str {
        self.provider()
    }

    fn boxed_ask<'a>(
        &'a self,
        request: &'a ModelRequest,
        events: &'a EventSink,
    ) -> BoxFuture<'a, Result<Turn, Error>> {
        Box::pin(self.ask(request, events))
    }
}

/// Where a [`Backend`] sends events while a response arrives.
#[derive(Clone)]
pub struct EventSink(Arc<dyn Fn(&Event) + Send + Sync>);

impl EventSink {
    /// A sink that hands each event to `listener`.
    pub fn new(listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(listener))
    }

    /// Hands the event to the listeners.
    pub fn emit(&self, event: &Event) {
        (self.0)(event);
    }

    /// Warns both the listeners and `tracing`.
    pub(in crate::agent) fn warn(&self, message: String) {
        tracing::warn!("{message}");
        self.emit(&Event::warning(message));
    }
}

impl fmt::Debug for EventSink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventSink").finish_non_exhaustive()
    }
}
