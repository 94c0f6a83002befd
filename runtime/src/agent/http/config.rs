//! Where a provider is, and the limits of talking to it.

use std::{sync::Arc, time::Duration};

use reqwest::{
    Client, Url,
    header::{HeaderMap, HeaderName, HeaderValue},
};
use tokio::sync::OnceCell;

use super::{client::Connection, refusals::KnownRefusals, secrets::Secrets};
use crate::{
    agent::model::body::api_of, error::Error, format::Format, formats::api::Endpoint,
    hash::fingerprint, wire::request::Recipient,
};

#[derive(Clone)]
pub(super) struct HttpConfig {
    pub format: Format,
    pub name: String,
    pub provider: Option<String>,
    pub base_url: String,
    pub api_key: Option<String>,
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

impl HttpConfig {
    pub fn new(format: Format, name: String) -> Self {
        Self {
            format,
            name,
            provider: None,
            base_url: api_of(format).map_or("", |api| api.base_url).to_owned(),
            api_key: None,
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

    /// The provider's name as OpenTelemetry has it.
    pub fn provider(&self) -> &str {
        match self.provider.as_deref() {
            Some("mistral") => "mistral_ai",
            Some("openai-chat" | "gemini") | None => {
                api_of(self.format).map_or("", |api| api.provider)
            }
            Some(provider) => provider,
        }
    }

    pub fn endpoint(&self, stream: bool) -> Result<Url, Error> {
        let invalid =
            || Error::config("the base URL must begin with http:// or https:// and a host");
        let mut url = Url::parse(self.base_url.trim()).map_err(|_| invalid())?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(invalid());
        }
        let Endpoint { version, path, query } = (api_of(self.format)?.endpoint)(&self.name, stream);
        let base = url.path().trim_end_matches('/').to_owned();
        let version = version.filter(|own| !base.ends_with(&format!("/{own}")));
        url.set_path(&base);
        url.path_segments_mut()
            .map_err(|()| invalid())?
            .pop_if_empty()
            .extend(version)
            .extend(path);
        if let Some((name, value)) = query {
            url.query_pairs_mut().append_pair(name, value);
        }
        Ok(url)
    }

    pub fn recipient<'a>(&'a self, url: &'a Url, origin: &'a str) -> Recipient<'a> {
        Recipient {
            format: self.format,
            model: &self.name,
            provider: self.provider.as_deref().unwrap_or_default(),
            host: url.host_str().unwrap_or_default(),
            origin,
        }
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

    pub fn headers(&self) -> Result<HeaderMap, Error> {
        let of_format = (api_of(self.format)?.headers)(self.api_key.as_deref());
        let own = [("content-type", "application/json".to_owned())].into_iter().chain(of_format);
        let mut headers = HeaderMap::new();
        for (name, value) in
            own.chain(self.headers.iter().map(|(name, value)| (&**name, value.clone())))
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
        self.api_key.iter().for_each(|key| secrets.add_key(key));
        self.headers.iter().for_each(|(name, value)| secrets.add_header(name, value));
        self.connection.proxy.iter().for_each(|url| secrets.add_url(url));
        secrets.add_url(&self.base_url);
        secrets
    }
}
