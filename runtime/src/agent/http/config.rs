//! Where a provider is, and the limits of talking to it.

use std::{sync::Arc, time::Duration};

use reqwest::{
    Client, Url,
    header::{HeaderMap, HeaderName, HeaderValue},
};
use tokio::sync::OnceCell;

use super::{client::Connection, credentials::CredentialsHook, known_refusals::KnownRefusals};
use crate::{
    agent::{
        fingerprint::fingerprint,
        requests::{
            api::{Api, Endpoint, bearer},
            api_of, ollama,
            request::Recipient,
            vendor::Vendor,
        },
    },
    error::Error,
    formats::Format,
    secrets::Secrets,
};

#[derive(Clone)]
pub(super) struct HttpConfig {
    pub format: Format,
    pub name: String,
    pub provider: Option<String>,
    pub base_url: String,
    /// Nothing is added to `base_url`.
    pub is_whole_url: bool,
    pub vertex: Option<Vertex>,
    /// What a constructor found wrong with its arguments.
    pub flaw: Option<String>,
    pub api_key: Option<String>,
    pub credentials: Option<CredentialsHook>,
    /// The server is a cloud's own, which is known to refuse a request without any.
    pub needs_credentials: bool,
    pub headers: Vec<(String, String)>,
    pub connection: Connection,
    /// Built at the first request. A change to `connection` starts a new one.
    pub client: Arc<OnceCell<Client>>,
    pub known_refusals: Arc<KnownRefusals>,
    pub idle_timeout: Option<Duration>,
    pub timeout: Option<Duration>,
    pub max_retries: u32,
    pub max_retry_wait: Duration,
    pub max_event_bytes: Option<usize>,
    pub max_response_bytes: Option<usize>,
}

#[derive(Clone)]
pub(super) struct Vertex {
    pub project: String,
    pub location: String,
}

impl Vertex {
    fn endpoint(&self, format: Format, model: &str, usual: Endpoint, stream: bool) -> Endpoint {
        let (version, publisher, method) = match (format == Format::Anthropic, stream) {
            (true, false) => ("v1", "anthropic", "rawPredict"),
            (true, true) => ("v1", "anthropic", "streamRawPredict"),
            (false, false) => ("v1beta1", "google", "generateContent"),
            (false, true) => ("v1beta1", "google", "streamGenerateContent"),
        };
        let Self { project, location } = self;
        let target = format!("{model}:{method}");
        let parts: Vec<_> = target.split('/').collect();
        let place = ["projects", project, "locations", location];
        // A name can be qualified to any of these degrees.
        let path = match parts[..] {
            ["projects", ..] => parts,
            ["publishers" | "endpoints", ..] => [&place, &parts[..]].concat(),
            ["models", name] | [name] => {
                [place, ["publishers", publisher, "models", name]].concat()
            }
            [own, name] => [place, ["publishers", own, "models", name]].concat(),
            _ => [&place, &parts[..]].concat(),
        };
        Endpoint { version: Some(version), query: usual.query, ..Endpoint::at(path) }
    }
}

impl HttpConfig {
    pub fn new(format: Format, name: String) -> Self {
        Self {
            format,
            name,
            provider: None,
            base_url: api_of(format).map_or("", |api| api.base_url).to_owned(),
            is_whole_url: false,
            vertex: None,
            flaw: None,
            api_key: None,
            credentials: None,
            needs_credentials: false,
            headers: Vec::new(),
            connection: Connection { timeout: Duration::from_secs(10), ..Connection::default() },
            client: Arc::default(),
            known_refusals: Arc::default(),
            idle_timeout: None,
            timeout: None,
            max_retries: 2,
            max_retry_wait: Duration::from_secs(60),
            max_event_bytes: None,
            max_response_bytes: None,
        }
    }

    pub fn move_to(&mut self, url: String, is_whole_url: bool) {
        self.base_url = url;
        self.is_whole_url = is_whole_url;
        self.flaw.take_if(|_| is_whole_url);
        self.needs_credentials = false;
        self.known_refusals = Arc::default();
    }

    pub fn check_credentials(&self) -> Result<(), Error> {
        let has_some =
            self.api_key.is_some() || self.credentials.is_some() || !self.headers.is_empty();
        if self.needs_credentials && !has_some {
            let provider = self.provider.as_deref().unwrap_or_default();
            let variables = key_variables(provider).join(" or ");
            return Err(Error::config(format!(
                "{provider} needs credentials: use `Model::credentials` or `Model::api_key`, or set {variables} for `from_env`"
            )));
        }
        Ok(())
    }

    /// Whether the server is asked through Ollama's own API. Its port gives Ollama away.
    pub fn is_ollama(&self) -> bool {
        self.format == Format::Chat
            && Url::parse(self.base_url.trim()).is_ok_and(|url| match self.is_whole_url {
                true => url.path().ends_with("/api/chat"),
                false => self.provider.as_deref() == Some("ollama") || url.port() == Some(11434),
            })
    }

    pub fn api(&self) -> Result<&'static Api, Error> {
        if self.is_ollama() { Ok(&ollama::API) } else { api_of(self.format) }
    }

    /// The provider's name as OpenTelemetry has it.
    pub fn provider(&self) -> &str {
        match self.provider.as_deref() {
            Some("azure" | "azure-chat") => "azure.ai.openai",
            Some("vertex") => "gcp.vertex_ai",
            Some("mistral") => "mistral_ai",
            Some("openai-chat" | "gemini" | "bedrock") | None => {
                self.api().map_or("", |api| api.provider)
            }
            Some(provider) => provider,
        }
    }

    pub fn endpoint(&self, stream: bool) -> Result<Url, Error> {
        self.flaw.as_ref().map_or(Ok(()), |flaw| Err(Error::config(flaw)))?;
        let invalid =
            || Error::config("the base URL must begin with http:// or https:// and a host");
        let mut url = Url::parse(self.base_url.trim()).map_err(|_| invalid())?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(invalid());
        }
        if self.is_whole_url {
            return Ok(url);
        }
        let usual = (self.api()?.endpoint)(&self.name, stream);
        let Endpoint { version, path, query } = match &self.vertex {
            Some(vertex) => vertex.endpoint(self.format, &self.name, usual, stream),
            None => usual,
        };
        let mut base = url.path().trim_end_matches('/').to_owned();
        if self.is_ollama() {
            base.truncate(base.trim_end_matches("/v1").trim_end_matches("/api/chat").len());
        }
        let version = version.filter(|own| !base.ends_with(&format!("/{own}")));
        url.set_path(&base);
        url.path_segments_mut()
            .map_err(|()| invalid())?
            .pop_if_empty()
            .extend(version)
            .extend(path);
        // AWS's SDKs escape the colons in a model's id, and a signature is of the path as it is sent.
        if self.format == Format::Converse {
            url.set_path(&url.path().replace(':', "%3A"));
        }
        if let Some((name, value)) = query {
            url.query_pairs_mut().append_pair(name, value);
        }
        Ok(url)
    }

    pub fn recipient<'a>(&'a self, url: &'a Url, origin: &'a str) -> Recipient<'a> {
        let recipient = Recipient {
            format: self.format,
            model: &self.name,
            provider: self.provider.as_deref().unwrap_or_default(),
            host: url.host_str().unwrap_or_default(),
            origin,
            is_ollama: self.is_ollama(),
        };
        let is_open = self.format == Format::Chat && Vendor::of(&recipient) != Vendor::OpenAi;
        Recipient { format: if is_open { Format::OpenChat } else { self.format }, ..recipient }
    }

    /// Names whoever made a turn, so that only they see its signatures and reasoning again.
    pub fn origin(&self) -> Result<String, Error> {
        let url = self.endpoint(false)?;
        let path = url.path().rsplit_once('/').map_or("", |(path, _)| path);
        // Behind a router, `vendor/model` shows who really answers.
        let vendor = self
            .name
            .trim_start_matches("models/")
            .split_once('/')
            .map_or("", |(vendor, _)| vendor);
        Ok(fingerprint(&format!(
            "{} {}{path} {vendor}",
            self.format,
            url.origin().ascii_serialization()
        )))
    }

    /// `fresh` are those of the credentials hook.
    pub fn headers(&self, fresh: &[(String, String)]) -> Result<HeaderMap, Error> {
        let of_format = match &self.vertex {
            Some(_) => bearer(self.api_key.as_deref()),
            None => (api_of(self.format)?.headers)(self.api_key.as_deref()),
        };
        let own = [("content-type", "application/json".to_owned())].into_iter().chain(of_format);
        let mut headers = HeaderMap::new();
        for (name, value) in own
            .chain(self.headers.iter().chain(fresh).map(|(name, value)| (&**name, value.clone())))
        {
            let parsed =
                HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok());
            let (name, mut value) = parsed.ok_or_else(|| {
                Error::config(format!("the header {name:?} has a character that HTTP forbids"))
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(headers)
    }

    pub fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        self.api_key.iter().for_each(|key| secrets.add(key));
        self.headers.iter().for_each(|(name, value)| secrets.add_header(name, value));
        self.connection.proxy.iter().for_each(|url| secrets.add_url(url));
        secrets.add_url(&self.base_url);
        secrets
    }
}

/// The variables that may hold a cloud's key or token. `Model::credentials` can take their place.
pub(super) fn key_variables(cloud: &str) -> &'static [&'static str] {
    match cloud {
        "azure" | "azure-chat" => &["AZURE_OPENAI_AD_TOKEN", "AZURE_OPENAI_API_KEY"],
        "bedrock" => &["AWS_BEARER_TOKEN_BEDROCK"],
        _ => &["GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"],
    }
}
