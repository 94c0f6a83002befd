//! A model: a backend, and the options of its requests.

pub(crate) mod backend;
pub(super) mod body;
mod builders;
pub(super) mod cost;
pub(super) mod custom;
mod fallback;
pub(crate) mod request;
mod scripted;

use std::{fmt, sync::Arc};

use futures_util::future::BoxFuture;
use serde_json::Value;

use self::{
    backend::{Backend, EventSink},
    custom::CustomBackend,
    request::{GenerationOptions, ModelRequest},
};
use super::requests::files::check_documents;
use crate::{
    agent::message::{Input, Message},
    error::Error,
    message::Turn,
};

#[cfg(feature = "agent")]
use super::http::HttpBackend;

/// A model, and how to reach it. Clones are cheap, and share their connections.
///
/// With the feature `agent`, it can be behind a provider's HTTP API. Only `from_env` reads the
/// environment. A setting that is not valid is an [`ErrorKind::Config`](crate::ErrorKind::Config)
/// at the first request. A [scripted](Self::scripted) or [custom](Self::custom) model ignores the
/// HTTP settings.
///
/// ```
/// # #[cfg(feature = "agent")]
/// let model = toolwright::Model::chat("local").base_url("http://localhost:8080/v1").stream(true);
/// ```
#[derive(Clone)]
pub struct Model {
    pub(super) backend: ModelBackend,
    options: Arc<GenerationOptions>,
    fallbacks: Arc<Vec<Self>>,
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
        Self { backend, options: Arc::default(), fallbacks: Arc::default() }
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

    /// Whether the model may make several calls in one turn. Gemini, Converse and Ollama have no such setting.
    #[must_use]
    pub fn parallel_calls(self, on: bool) -> Self {
        self.with_options(|options| options.parallel_calls = Some(on))
    }

    /// The most tokens in one response. For Claude, on Anthropic and on Bedrock, the default is 8,192.
    #[must_use]
    pub fn max_output_tokens(self, tokens: u32) -> Self {
        self.with_options(|options| options.max_output_tokens = Some(tokens))
    }

    /// The sampling temperature. None is sent by default, since many models refuse one.
    #[must_use]
    pub fn temperature(self, temperature: f64) -> Self {
        self.with_options(|options| options.temperature = Some(temperature))
    }

    /// The size of Ollama's context, in tokens. By default the server decides, and often takes 4,096.
    /// Other providers have no such setting.
    #[must_use]
    pub fn context_tokens(self, tokens: u32) -> Self {
        self.with_options(|options| options.context_tokens = Some(tokens))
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
        self.boxed(request, events).await
    }
}

impl Model {
    /// A boxed future, since a model asks its fallbacks, which are models.
    fn boxed<'a>(
        &'a self,
        request: &'a ModelRequest,
        events: &'a EventSink,
    ) -> BoxFuture<'a, Result<Turn, Error>> {
        Box::pin(async move {
            self.check_request(request)?;
            let mut own = request.clone();
            own.options.override_with(&self.options);
            let answer = match &self.backend {
                #[cfg(feature = "agent")]
                ModelBackend::Http(backend) => backend.ask(&own, events).await,
                ModelBackend::Custom(backend) => backend.ask(own, events).await,
            };
            self.ask_fallbacks(answer, request, events).await
        })
    }

    /// A document in an earlier message becomes a note, or the conversation could never go on.
    fn check_request(&self, request: &ModelRequest) -> Result<(), Error> {
        match request.history().last() {
            Some(Message::User(prompt)) => self.check_prompt(prompt),
            _ => Ok(()),
        }
    }

    /// Whether the model can be sent each document of the prompt.
    pub(super) fn check_prompt(&self, prompt: &Input) -> Result<(), Error> {
        let refuses_pdf = !prompt.documents().is_empty() && !self.takes_pdf();
        check_documents(prompt, refuses_pdf.then(|| self.provider()))
    }

    fn takes_pdf(&self) -> bool {
        match &self.backend {
            #[cfg(feature = "agent")]
            ModelBackend::Http(backend) => backend.takes_pdf(),
            ModelBackend::Custom(_) => true,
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
