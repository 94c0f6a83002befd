//! A model: a backend, and the options of its requests.

pub(crate) mod backend;
pub(super) mod body;
mod builders;
mod custom;
pub(crate) mod request;
mod scripted;

use std::{fmt, sync::Arc};

use serde_json::Value;

use self::{
    backend::{Backend, EventSink},
    custom::CustomBackend,
    request::{GenerationOptions, ModelRequest},
};
#[cfg(feature = "agent")]
use super::http::HttpBackend;
use crate::{error::Error, message::Turn};

/// A model, and how to reach it. Clones are cheap, and share their connections.
///
/// With the feature `agent`, it can be behind a provider's HTTP API. Only `from_env` reads the
/// environment. A setting that is not valid is an [`ErrorKind::Config`](crate::ErrorKind::Config)
/// at the first request. A [scripted](Self::scripted) or [custom](Self::custom) model ignores the
/// HTTP settings.
///
/// ```
/// # #[cfg(feature = "agent")]
/// let model = toolwright::Model::chat("qwen3:4b").base_url("http://localhost:11434/v1").stream(true);
/// ```
#[derive(Clone)]
pub struct Model {
    pub(super) backend: ModelBackend,
    options: Arc<GenerationOptions>,
}

/// The HTTP backend is kept apart, since `Model`'s methods change its settings.
#[derive(Clone)]
pub(super) enum ModelBackend {
    #[cfg(feature = "agent")]
    Http(Arc<HttpBackend>),
    Custom(CustomBackend),
}

impl Model {
    /// A model behind a [`Backend`] of your own.
    pub fn custom(backend: impl Backend) -> Self {
        Self::new(ModelBackend::Custom(CustomBackend::new(backend)))
    }

    pub(super) fn new(backend: ModelBackend) -> Self {
        Self { backend, options: Arc::default() }
    }

    fn with_options(mut self, change: impl FnOnce(&mut GenerationOptions)) -> Self {
        change(Arc::make_mut(&mut self.options));
        self
    }

    /// Whether responses are streamed. They are not by default.
    #[must_use]
    pub fn stream(self, on: bool) -> Self {
        self.with_options(|options| options.stream = Some(on))
    }

    /// Whether the provider is asked to enforce schemas. It is by default. The decoder checks every
    /// call either way.
    #[must_use]
    pub fn strict(self, on: bool) -> Self {
        self.with_options(|options| options.strict = Some(on))
    }

    /// Whether the model may make several calls in one turn. Gemini has no such setting.
    #[must_use]
    pub fn parallel_calls(self, on: bool) -> Self {
        self.with_options(|options| options.parallel_calls = Some(on))
    }

    /// The most tokens in one response. Anthropic demands a limit, so its default is 8,192.
    #[must_use]
    pub fn max_output_tokens(self, tokens: u32) -> Self {
        self.with_options(|options| options.max_output_tokens = Some(tokens))
    }

    /// The sampling temperature. None is sent by default, since many models refuse one.
    #[must_use]
    pub fn temperature(self, temperature: f64) -> Self {
        self.with_options(|options| options.temperature = Some(temperature))
    }

    /// Sets a field of every request's body. An object merges with ours, `null` removes ours, and
    /// `tools` come after the registry's.
    #[must_use]
    pub fn body_field(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.with_options(|options| _ = options.body_fields.insert(name.into(), value.into()))
    }
}

/// So that a backend can wrap a model. The model's own options override those of the request.
impl Backend for Model {
    fn provider(&self) -> &str {
        match &self.backend {
            #[cfg(feature = "agent")]
            ModelBackend::Http(backend) => backend.provider(),
            ModelBackend::Custom(backend) => backend.provider(),
        }
    }

    async fn ask(&self, request: &ModelRequest, events: &EventSink) -> Result<Turn, Error> {
        let mut request = request.clone();
        request.options.override_with(&self.options);
        match &self.backend {
            #[cfg(feature = "agent")]
            ModelBackend::Http(backend) => Box::pin(backend.ask(&request, events)).await,
            ModelBackend::Custom(backend) => backend.ask(request, events).await,
        }
    }
}

/// Shows no key, header or proxy, and of the URL only its origin.
impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut model = f.debug_struct("Model");
        match &self.backend {
            #[cfg(feature = "agent")]
            ModelBackend::Http(backend) => backend.describe(&mut model),
            ModelBackend::Custom(backend) => _ = model.field("provider", &backend.provider()),
        }
        model.finish_non_exhaustive()
    }
}
