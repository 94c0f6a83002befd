//! The methods of [`Model`] that make and configure an HTTP backend.

use std::{sync::Arc, time::Duration};

use super::{
    HttpBackend,
    client::Connection,
    config::HttpConfig,
    credentials::{CredentialsHook, HttpRequest},
};
use crate::{
    agent::{
        model::{Model, ModelBackend},
        requests::ollama,
    },
    formats::Format,
};

/// With the feature `agent`.
impl Model {
    /// A model behind Chat Completions. For OpenAI's own, prefer [`responses`](Self::responses):
    /// its newer models refuse tools together with reasoning here.
    ///
    /// Any server but OpenAI's and Azure's gets the tools as [`Format::OpenChat`]. A server on port
    /// 11434 is taken for [Ollama](Self::ollama).
    pub fn chat(name: impl Into<String>) -> Self {
        Self::http(HttpConfig::new(Format::Chat, name.into()))
    }

    /// A model on Ollama, through its own API, at `http://localhost:11434` unless you set a
    /// [`base_url`](Self::base_url). A history that is over its [context](Self::context_tokens) is an
    /// [`ErrorKind::ContextOverflow`](crate::ErrorKind::ContextOverflow).
    pub fn ollama(name: impl Into<String>) -> Self {
        let (provider, base_url) = (Some("ollama".to_owned()), ollama::BASE_URL.to_owned());
        Self::http(HttpConfig { provider, base_url, ..HttpConfig::new(Format::Chat, name.into()) })
    }

    /// A model behind OpenAI's Responses.
    pub fn responses(name: impl Into<String>) -> Self {
        Self::http(HttpConfig::new(Format::Responses, name.into()))
    }

    /// A model behind Anthropic's Messages.
    pub fn anthropic(name: impl Into<String>) -> Self {
        Self::http(HttpConfig::new(Format::Anthropic, name.into()))
    }

    /// A model behind Gemini's `generateContent`.
    pub fn gemini(name: impl Into<String>) -> Self {
        Self::http(HttpConfig::new(Format::Gemini, name.into()))
    }

    /// Where the API is, written as for the provider's own SDK: with `/v1` for Chat and Responses,
    /// and with no version for the others.
    #[must_use]
    pub fn base_url(self, url: impl Into<String>) -> Self {
        self.with_config(|config| config.move_to(url.into(), false))
    }

    /// The whole URL of every request, streamed or not, for a gateway whose paths are its own.
    #[must_use]
    pub fn url(self, url: impl Into<String>) -> Self {
        self.with_config(|config| config.move_to(url.into(), true))
    }

    /// The key. It goes in a header, and to the base URL's origin alone.
    #[must_use]
    pub fn api_key(self, key: impl Into<String>) -> Self {
        let key = Some(key.into().trim().to_owned()).filter(|key| !key.is_empty());
        self.with_config(|config| config.api_key = key)
    }

    /// Sets a header on every request. A value of 12 bytes or more is kept out of errors, like the key.
    #[must_use]
    pub fn header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with_config(|config| config.headers.push((name.into(), value.into())))
    }

    /// Asks `hook` for headers before each attempt, retries included: for a token that expires, or a
    /// signature of the request. The hook does its own caching.
    ///
    /// The headers replace any of the same name, and are kept out of errors as a key is. If the hook
    /// fails, nothing is sent, and the error is
    /// [`ErrorKind::Authentication`](crate::ErrorKind::Authentication).
    ///
    /// ```
    /// # async fn current_token() -> std::io::Result<String> { Ok(String::new()) }
    /// let model = toolwright::Model::vertex_gemini("my-project", "global", "gemini-3.8-flash")
    ///     .credentials(|_request| async {
    ///         Ok([("authorization", format!("Bearer {}", current_token().await?))])
    ///     });
    /// ```
    #[must_use]
    pub fn credentials<F, R, H, N, V>(self, hook: F) -> Self
    where
        F: Fn(HttpRequest) -> R + Send + Sync + 'static,
        R: Future<Output = Result<H, Box<dyn std::error::Error + Send + Sync>>> + Send + 'static,
        H: IntoIterator<Item = (N, V)>,
        N: Into<String>,
        V: Into<String>,
    {
        let hook: CredentialsHook = Arc::new(move |request| {
            let headers = hook(request);
            Box::pin(async move {
                Ok(headers
                    .await?
                    .into_iter()
                    .map(|(name, value)| (name.into(), value.into()))
                    .collect())
            })
        });
        self.with_config(|config| config.credentials = Some(hook))
    }

    /// Sends every request through this HTTP proxy.
    #[must_use]
    pub fn proxy(self, url: impl Into<String>) -> Self {
        self.with_connection(|connection| connection.proxy = Some(url.into()))
    }

    /// Trusts these PEM certificates as well as the system's.
    #[must_use]
    pub fn root_certificate(self, pem: impl AsRef<[u8]>) -> Self {
        self.with_connection(|connection| connection.root_certificates.push(pem.as_ref().to_vec()))
    }

    /// The time allowed to connect. The default is 10 seconds.
    #[must_use]
    pub fn connect_timeout(self, limit: Duration) -> Self {
        self.with_connection(|connection| connection.timeout = limit)
    }

    /// The longest silence from the server. The default is 300 seconds for a stream; a response
    /// that is not streamed may be silent for its whole [`timeout`](Self::timeout).
    ///
    /// A stream that sends only pings or empty pieces ends after six times this limit, which is 30
    /// minutes by default. That leaves room for a model that thinks without showing it.
    #[must_use]
    pub fn idle_timeout(self, limit: Duration) -> Self {
        self.with_config(|config| config.idle_timeout = Some(limit))
    }

    /// The time allowed for each attempt at a request. The default is 600 seconds, but a stream has
    /// none: only [silence or a lack of progress](Self::idle_timeout) ends it.
    #[must_use]
    pub fn timeout(self, limit: Duration) -> Self {
        self.with_config(|config| config.timeout = Some(limit))
    }

    /// How often a failed request is sent again. The default is 2.
    #[must_use]
    pub fn max_retries(self, retries: u32) -> Self {
        self.with_config(|config| config.max_retries = retries)
    }

    /// The longest wait before a retry. A server that asks for longer gets none, and
    /// [`Error::retry_after`](crate::Error::retry_after) has what it asked. The default is 60 seconds.
    #[must_use]
    pub fn max_retry_wait(self, limit: Duration) -> Self {
        self.with_config(|config| config.max_retry_wait = limit)
    }

    /// Refuses a longer event in a stream. The default is 16 MiB.
    #[must_use]
    pub fn max_event_bytes(self, bytes: usize) -> Self {
        self.with_config(|config| config.max_event_bytes = Some(bytes))
    }

    /// Refuses a longer response. The default is 64 MiB.
    #[must_use]
    pub fn max_response_bytes(self, bytes: usize) -> Self {
        self.with_config(|config| config.max_response_bytes = Some(bytes))
    }

    pub(super) fn http(config: HttpConfig) -> Self {
        Self::new(ModelBackend::Http(Arc::new(HttpBackend(config))))
    }

    pub(super) fn with_config(mut self, change: impl FnOnce(&mut HttpConfig)) -> Self {
        if let ModelBackend::Http(backend) = &mut self.backend {
            change(&mut Arc::make_mut(backend).0);
        }
        self
    }

    fn with_connection(self, change: impl FnOnce(&mut Connection)) -> Self {
        self.with_config(|config| {
            change(&mut config.connection);
            config.client = Arc::default();
        })
    }
}
