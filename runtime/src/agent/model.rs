use std::{fmt, sync::Arc, time::Duration};

use serde_json::{Map, Value};
use tokio::sync::OnceCell;

use crate::{
    Error, Event, Format, Message, ToolCall, ToolChoice, Turn, formats::api::Api,
    wire::request::Request,
};

type Script = dyn Fn(&[Message]) -> Option<Turn> + Send + Sync;

/// A model at a provider, and how to reach it. Clones are cheap, and share their connections.
///
/// Only [`from_env`](Self::from_env) reads the environment. A setting that is not valid is an
/// [`ErrorKind::Config`](crate::ErrorKind::Config) at the first request.
///
/// ```
/// let model = toolwright::Model::chat("qwen3:4b").base_url("http://localhost:11434/v1").stream(true);
/// ```
#[derive(Clone)]
pub struct Model(pub(super) Arc<Settings>);

#[derive(Clone)]
pub(super) struct Settings {
    pub format: Format,
    pub name: String,
    pub provider: Option<String>,
    pub base_url: String,
    pub api_key: Option<String>,
    pub headers: Vec<(String, String)>,
    pub connection: Connection,
    /// Built at the first request. A change to `connection` starts a new one.
    pub client: Arc<OnceCell<reqwest::Client>>,
    pub stream: bool,
    pub idle_timeout: Option<Duration>,
    pub timeout: Duration,
    pub max_retries: u32,
    pub max_retry_wait: Duration,
    pub max_event_bytes: Option<usize>,
    pub max_response_bytes: Option<usize>,
    strict: bool,
    parallel_calls: Option<bool>,
    max_output_tokens: Option<u32>,
    temperature: Option<f64>,
    extra: Map<String, Value>,
    script: Option<Arc<Script>>,
}

#[derive(Clone, Default)]
pub(super) struct Connection {
    pub proxy: Option<String>,
    pub system_proxy: bool,
    pub root_certificates: Vec<Vec<u8>>,
    pub timeout: Duration,
}

impl Model {
    pub(super) fn new(format: Format, name: String) -> Self {
        Self(Arc::new(Settings {
            format,
            name,
            provider: None,
            base_url: format.spec().api.as_ref().map_or("", |api| api.base_url).to_owned(),
            api_key: None,
            headers: Vec::new(),
            connection: Connection { timeout: Duration::from_secs(10), ..Connection::default() },
            client: Arc::default(),
            stream: false,
            idle_timeout: None,
            timeout: Duration::from_secs(600),
            max_retries: 2,
            max_retry_wait: Duration::from_secs(60),
            max_event_bytes: None,
            max_response_bytes: None,
            strict: true,
            parallel_calls: None,
            max_output_tokens: None,
            temperature: None,
            extra: Map::new(),
            script: None,
        }))
    }

    /// A model behind Chat Completions. For OpenAI's own, prefer [`responses`](Self::responses):
    /// its newer models refuse tools together with reasoning here.
    pub fn chat(name: impl Into<String>) -> Self {
        Self::new(Format::Chat, name.into())
    }

    /// A model behind OpenAI's Responses.
    pub fn responses(name: impl Into<String>) -> Self {
        Self::new(Format::Responses, name.into())
    }

    /// A model behind Anthropic's Messages.
    pub fn anthropic(name: impl Into<String>) -> Self {
        Self::new(Format::Anthropic, name.into())
    }

    /// A model behind Gemini's `generateContent`.
    pub fn gemini(name: impl Into<String>) -> Self {
        Self::new(Format::Gemini, name.into())
    }

    /// A stand-in for tests, which gives each conversation these turns in order, with no network.
    ///
    /// ```
    /// use serde_json::json;
    /// use toolwright::{Model, Turn};
    ///
    /// let model = Model::scripted([
    ///     Turn::calling([("get_weather", json!({"city": "Oslo"}))]),
    ///     Turn::saying("It is cold."),
    /// ]);
    /// ```
    pub fn scripted(turns: impl IntoIterator<Item = Turn>) -> Self {
        let turns: Vec<_> = turns.into_iter().collect();
        Self::following(move |history| {
            turns.get(history.iter().filter_map(Message::turn).count()).cloned()
        })
    }

    /// A stand-in for tests, which computes each turn from the history so far.
    pub fn from_fn(answer: impl Fn(&[Message]) -> Turn + Send + Sync + 'static) -> Self {
        Self::following(move |history| Some(answer(history)))
    }

    fn following(script: impl Fn(&[Message]) -> Option<Turn> + Send + Sync + 'static) -> Self {
        Self::new(Format::SCRIPTED, "scripted".to_owned())
            .edit(|model| model.script = Some(Arc::new(script)))
    }

    pub(super) fn edit(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    fn reconnect(self, change: impl FnOnce(&mut Connection)) -> Self {
        self.edit(|model| {
            change(&mut model.connection);
            model.client = Arc::default();
        })
    }

    /// Where the API is, written as for the provider's own SDK: with `/v1` for Chat and Responses,
    /// and with no version for Anthropic and Gemini.
    #[must_use]
    pub fn base_url(self, url: impl Into<String>) -> Self {
        self.edit(|model| model.base_url = url.into())
    }

    /// The key. It goes in a header, and to the base URL's origin alone.
    #[must_use]
    pub fn api_key(self, key: impl Into<String>) -> Self {
        let key = Some(key.into().trim().to_owned()).filter(|key| !key.is_empty());
        self.edit(|model| model.api_key = key)
    }

    /// Whether responses are streamed. They are not by default.
    #[must_use]
    pub fn stream(self, on: bool) -> Self {
        self.edit(|model| model.stream = on)
    }

    /// Whether the provider is asked to enforce schemas. It is by default. The decoder checks every
    /// call either way.
    #[must_use]
    pub fn strict(self, on: bool) -> Self {
        self.edit(|model| model.strict = on)
    }

    /// Whether the model may make several calls in one turn. Gemini has no such setting.
    #[must_use]
    pub fn parallel_calls(self, on: bool) -> Self {
        self.edit(|model| model.parallel_calls = Some(on))
    }

    /// The most tokens in one response. Anthropic demands a limit, so its default is 8,192.
    #[must_use]
    pub fn max_output_tokens(self, tokens: u32) -> Self {
        self.edit(|model| model.max_output_tokens = Some(tokens))
    }

    /// The sampling temperature. None is sent by default, since many models refuse one.
    #[must_use]
    pub fn temperature(self, temperature: f64) -> Self {
        self.edit(|model| model.temperature = Some(temperature))
    }

    /// Sets a header on every request. A value of 12 bytes or more is kept out of errors, like the key.
    #[must_use]
    pub fn header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.edit(|model| model.headers.push((name.into(), value.into())))
    }

    /// Sets a field of every request's body. An object merges with ours, `null` removes ours, and
    /// `tools` come after the registry's.
    #[must_use]
    pub fn body_field(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.edit(|model| _ = model.extra.insert(name.into(), value.into()))
    }

    /// Sends every request through this HTTP proxy.
    #[must_use]
    pub fn proxy(self, url: impl Into<String>) -> Self {
        self.reconnect(|connection| connection.proxy = Some(url.into()))
    }

    /// Trusts these PEM certificates as well as the system's.
    #[must_use]
    pub fn root_certificate(self, pem: impl AsRef<[u8]>) -> Self {
        self.reconnect(|connection| connection.root_certificates.push(pem.as_ref().to_vec()))
    }

    /// The time allowed to connect. The default is 10 seconds.
    #[must_use]
    pub fn connect_timeout(self, limit: Duration) -> Self {
        self.reconnect(|connection| connection.timeout = limit)
    }

    /// The longest silence from the server. The default is 300 seconds for a stream; a response
    /// that is not streamed may be silent for its whole [`timeout`](Self::timeout).
    #[must_use]
    pub fn idle_timeout(self, limit: Duration) -> Self {
        self.edit(|model| model.idle_timeout = Some(limit))
    }

    /// The time allowed for each attempt at a request. The default is 600 seconds.
    #[must_use]
    pub fn timeout(self, limit: Duration) -> Self {
        self.edit(|model| model.timeout = limit)
    }

    /// How often a failed request is sent again. The default is 2.
    #[must_use]
    pub fn max_retries(self, retries: u32) -> Self {
        self.edit(|model| model.max_retries = retries)
    }

    /// The longest wait before a retry. A server that asks for longer gets none, and
    /// [`Error::retry_after`] has what it asked. The default is 60 seconds.
    #[must_use]
    pub fn max_retry_wait(self, limit: Duration) -> Self {
        self.edit(|model| model.max_retry_wait = limit)
    }

    /// Refuses a longer event in a stream. The default is 16 MiB.
    #[must_use]
    pub fn max_event_bytes(self, bytes: usize) -> Self {
        self.edit(|model| model.max_event_bytes = Some(bytes))
    }

    /// Refuses a longer response. The default is 64 MiB.
    #[must_use]
    pub fn max_response_bytes(self, bytes: usize) -> Self {
        self.edit(|model| model.max_response_bytes = Some(bytes))
    }

    pub(super) fn format(&self) -> Format {
        self.0.format
    }

    pub(super) fn api(&self) -> &'static Api {
        let api = |format: Format| format.spec().api.as_ref();
        api(self.0.format).or(api(Format::Chat)).expect("Chat has an API")
    }

    pub(super) fn wants_strict(&self) -> bool {
        self.0.strict
    }

    /// The provider's name as OpenTelemetry has it.
    pub(super) fn provider(&self) -> &str {
        match (self.0.provider.as_deref(), self.0.format) {
            (_, Format::SCRIPTED) => "scripted",
            (Some("mistral"), _) => "mistral_ai",
            (Some("openai-chat" | "gemini") | None, _) => self.api().provider,
            (Some(provider), _) => provider,
        }
    }

    /// The extra body fields that come before the history, and that thinking is bound to.
    pub(super) fn extra_prefix(&self) -> Value {
        ["tools", "system"].iter().filter_map(|key| self.0.extra.get(*key).cloned()).collect()
    }

    /// A request with no instructions or tools yet.
    pub(super) fn request<'a>(
        &'a self,
        origin: &'a str,
        host: &'a str,
        history: &'a [Message],
    ) -> Request<'a> {
        let Settings { name, provider, extra, .. } = &*self.0;
        Request {
            provider: provider.as_deref().unwrap_or_default(),
            host,
            origin,
            model: name,
            instructions: "",
            history,
            tools: None,
            choice: &ToolChoice::Auto,
            strict: false,
            stream: self.0.stream,
            parallel_calls: self.0.parallel_calls,
            max_output_tokens: self.0.max_output_tokens,
            temperature: self.0.temperature,
            extra,
        }
    }

    /// The next turn of a stand-in, or `None` for a real model.
    pub(super) fn scripted_turn(
        &self,
        history: &[Message],
        emit: &dyn Fn(&Event),
    ) -> Option<Result<Turn, Error>> {
        let Some(mut turn) = self.0.script.as_ref()?(history) else {
            return Some(Err(Error::config("the scripted model has no more turns")));
        };
        if !turn.text.is_empty() {
            emit(&Event::Text(turn.text.clone()));
        }
        for (index, call) in turn.calls.iter_mut().enumerate() {
            *call = ToolCall::new(call.name.clone(), call.arguments.clone());
            emit(&Event::CallStarted { index, name: call.name.clone() });
            emit(&Event::CallArguments { index, fragment: call.arguments.clone() });
        }
        Some(Ok(turn))
    }
}

/// Shows no key, header or proxy, and of the URL only its origin.
impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = self.endpoint().ok().map(|url| url.origin().ascii_serialization());
        f.debug_struct("Model")
            .field("format", &self.0.format)
            .field("name", &self.0.name)
            .field("origin", &origin.unwrap_or_default())
            .finish_non_exhaustive()
    }
}
