//! Sends a request: URL, headers, timeouts and retries. No secret leaves this module in an error.

use std::time::{Duration, SystemTime};

use reqwest::{
    Certificate, Client, Proxy, Response, Url,
    header::{HeaderMap, HeaderName, HeaderValue},
    redirect::Policy,
};
use tracing::{Instrument, field::Empty};

use super::{Model, model::Connection, secrets::Secrets};
use crate::{
    Assembler, Error, ErrorKind, Event, Turn,
    formats::api::Endpoint,
    hash::{fingerprint, random},
    text::{clip, with_causes},
    wire::request::Request,
};

const MAX_ERROR_BYTES: usize = 64 << 10;

type Emit<'a> = &'a (dyn Fn(&Event) + Sync);

/// What an attempt showed, apart from its result.
#[derive(Default)]
struct Attempt {
    status: Option<u16>,
    headers: HeaderMap,
    /// Part of the answer reached the listeners.
    shown: bool,
}

impl Model {
    pub(super) fn endpoint(&self) -> Result<Url, Error> {
        let invalid =
            || Error::config("the base URL must begin with http:// or https:// and a host");
        let mut url = Url::parse(self.0.base_url.trim()).map_err(|_| invalid())?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(invalid());
        }
        let Endpoint { version, path, query } = (self.api().endpoint)(&self.0.name, self.0.stream);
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

    /// Names whoever made a turn, so that only they see its signatures and reasoning again.
    pub(super) fn origin(&self) -> Result<String, Error> {
        let url = self.endpoint()?;
        let path = url.path().rsplit_once('/').map_or("", |(path, _)| path);
        // Behind a router, `vendor/model` shows who really answers.
        let vendor = self
            .0
            .name
            .trim_start_matches("models/")
            .split_once('/')
            .map_or("", |(vendor, _)| vendor);
        Ok(fingerprint(&format!(
            "{} {}{path} {vendor}",
            self.0.format,
            url.origin().ascii_serialization()
        )))
    }

    pub(super) async fn send(&self, request: &Request<'_>, emit: Emit<'_>) -> Result<Turn, Error> {
        let span = tracing::info_span!(
            "chat",
            otel.name = format!("chat {}", self.0.name),
            otel.kind = "client",
            gen_ai.operation.name = "chat",
            gen_ai.provider.name = self.provider(),
            gen_ai.request.model = self.0.name,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            "error.type" = Empty,
        );
        let body = request
            .to_json((self.api().body)(request))
            .map_err(|cause| Error::config(cause.to_string()))?;
        let answer = self.send_until_final(body, emit).instrument(span.clone()).await;
        match &answer {
            Ok(turn) => span
                .record("gen_ai.usage.input_tokens", turn.usage.input)
                .record("gen_ai.usage.output_tokens", turn.usage.output),
            Err(error) => span.record("error.type", tracing::field::debug(error.kind())),
        };
        answer.map(|turn| Turn { origin: Some(request.origin.to_owned()), ..turn })
    }

    async fn send_until_final(&self, body: String, emit: Emit<'_>) -> Result<Turn, Error> {
        let client = self.client().await?;
        let (mut retries, mut wasted) = (0, crate::Usage::default());
        loop {
            let mut attempt = Attempt::default();
            let sent = self.attempt(client, body.clone(), &mut attempt, emit);
            let mut error = match within(self.0.timeout, "did not finish", sent).await.flatten() {
                Ok(mut turn) => {
                    turn.usage += wasted;
                    return Ok(turn);
                }
                Err(error) => self.completed(error, &attempt),
            };
            if let Some(turn) = &mut error.0.turn {
                turn.usage += wasted;
                wasted = turn.usage;
            }
            let wait =
                error.retry_after().unwrap_or_else(|| backoff(retries).min(self.0.max_retry_wait));
            if retries >= self.0.max_retries
                || wait > self.0.max_retry_wait
                || !attempt.may_repeat(&error)
            {
                return Err(error);
            }
            tracing::warn!(%error, ?wait, "the request failed and will be sent again");
            emit(&Event::Retry { reason: error.to_string() });
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    /// Building a client reads the system's certificates, which would stall the runtime's thread.
    async fn client(&self) -> Result<&Client, Error> {
        let build = || async {
            let connection = self.0.connection.clone();
            let built = tokio::task::spawn_blocking(move || client(&connection)).await;
            built.map_err(|cause| Error::config(format!("no HTTP client: {cause}")))?
        };
        self.0.client.get_or_try_init(build).await
    }

    async fn attempt(
        &self,
        client: &Client,
        body: String,
        attempt: &mut Attempt,
        emit: Emit<'_>,
    ) -> Result<Turn, Error> {
        let settings = &*self.0;
        let usual = if settings.stream { Duration::from_secs(300) } else { settings.timeout };
        let idle = settings.idle_timeout.unwrap_or(usual);
        let sent = client.post(self.endpoint()?).headers(self.headers()?).body(body).send();
        let mut response = within(idle, "sent nothing", sent).await?.map_err(transport)?;
        (attempt.status, attempt.headers) =
            (Some(response.status().as_u16()), response.headers().clone());
        if !response.status().is_success() {
            return Err(self.refusal(response, idle).await);
        }
        let mut assembler = Assembler::new(settings.format);
        if let Some(bytes) = settings.max_event_bytes {
            assembler = assembler.max_event_bytes(bytes);
        }
        if let Some(bytes) = settings.max_response_bytes {
            assembler = assembler.max_response_bytes(bytes);
        }
        while !assembler.is_complete() {
            let next = within(idle, "sent nothing", response.chunk()).await;
            let chunk = match next.and_then(|chunk| chunk.map_err(transport)) {
                Ok(Some(chunk)) => chunk,
                Err(error) if !assembler.lacks_only_usage() => return Err(error),
                _ => break,
            };
            for event in assembler.feed(&chunk)? {
                attempt.shown = true;
                emit(&event);
            }
        }
        let (turn, last_events) = assembler.finish_with_events()?;
        last_events.iter().for_each(emit);
        Ok(turn)
    }

    async fn refusal(&self, mut response: Response, idle: Duration) -> Error {
        let (status, mut body) = (response.status(), Vec::new());
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Ok(Some(chunk))) = tokio::time::timeout(idle, response.chunk()).await
        {
            body.extend_from_slice(&chunk);
        }
        let body = match status.is_redirection() {
            true => "the server redirects elsewhere, and the key stays here; correct the base URL"
                .into(),
            false => String::from_utf8_lossy(&body),
        };
        Error::from_response(status.as_u16(), &body)
    }

    fn headers(&self) -> Result<HeaderMap, Error> {
        let of_format = (self.api().headers)(self.0.api_key.as_deref());
        let own = [("content-type", "application/json".to_owned())].into_iter().chain(of_format);
        let mut headers = HeaderMap::new();
        for (name, value) in
            own.chain(self.0.headers.iter().map(|(name, value)| (&**name, value.clone())))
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

    /// Adds what the response's head said, and takes out any secret that the server repeated.
    fn completed(&self, mut error: Error, attempt: &Attempt) -> Error {
        let header = |name: &str| attempt.headers.get(name)?.to_str().ok().map(str::trim);
        let seconds = |text: &str, scale: f64| {
            Duration::try_from_secs_f64((text.parse::<f64>().ok()? * scale).clamp(0.0, 1e9)).ok()
        };
        let until = |date| {
            Some(
                httpdate::parse_http_date(date)
                    .ok()?
                    .duration_since(SystemTime::now())
                    .unwrap_or_default(),
            )
        };
        let asked =
            (header("retry-after-ms").and_then(|text| seconds(text, 0.001))).or_else(|| {
                header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text)))
            });
        let details = &mut *error.0;
        let id =
            header("x-request-id").or(header("request-id")).map(|id| clip(id, 200).into_owned());
        details.request_id = id.or(details.request_id.take());
        details.status = details.status.or(attempt.status);
        details.retry_after = asked.or(details.retry_after);
        let secrets = self.secrets();
        for text in
            details.code.iter_mut().chain(&mut details.request_id).chain([&mut details.message])
        {
            secrets.remove_from(text);
        }
        // OpenAI quotes both ends of a wrong key, with stars between.
        if details.kind == ErrorKind::Authentication {
            let hide = |word| if str::contains(word, "***") { "[redacted]" } else { word };
            details.message = details.message.split(' ').map(hide).collect::<Vec<_>>().join(" ");
        }
        error
    }

    fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        self.0.api_key.iter().for_each(|key| secrets.add_key(key));
        self.0.headers.iter().for_each(|(name, value)| secrets.add_header(name, value));
        self.0.connection.proxy.iter().for_each(|url| secrets.add_url(url));
        secrets.add_url(&self.0.base_url);
        secrets
    }
}

impl Attempt {
    /// The rules of OpenAI's and Anthropic's own SDKs.
    fn may_repeat(&self, error: &Error) -> bool {
        let advice =
            self.headers.get("x-should-retry").and_then(|value| value.to_str().ok()?.parse().ok());
        match (error.kind(), self.status) {
            (ErrorKind::QuotaExhausted, _) => false,
            _ if error.code() == Some("schema_enforcement_failed") => true,
            (_, Some(status @ 300..)) => {
                advice.unwrap_or(matches!(status, 408 | 409 | 429 | 500..))
            }
            (ErrorKind::Connection | ErrorKind::Timeout, _) => !self.shown,
            _ => false,
        }
    }
}

/// Half a second, doubling up to eight, less up to a quarter.
fn backoff(retries: u32) -> Duration {
    let jitter = 1.0 - (random() % 1000) as f64 / 4000.0;
    Duration::from_millis(500 << retries.min(4)).mul_f64(jitter)
}

async fn within<T>(
    limit: Duration,
    what: &str,
    future: impl Future<Output = T>,
) -> Result<T, Error> {
    let late = |_| Error::new(ErrorKind::Timeout, format!("the provider {what} in {limit:?}"));
    tokio::time::timeout(limit, future).await.map_err(late)
}

fn transport(error: reqwest::Error) -> Error {
    let kind = if error.is_timeout() { ErrorKind::Timeout } else { ErrorKind::Connection };
    let place = error.url().map(|url| format!(" to {}", url.origin().ascii_serialization()));
    let cause = with_causes(&error.without_url());
    Error::new(kind, format!("the connection{} failed: {cause}", place.unwrap_or_default()))
}

fn client(connection: &Connection) -> Result<Client, Error> {
    // Other redirects would turn the POST into a GET, or carry the key to another host.
    let redirects = Policy::custom(|next| {
        let same_origin = next.previous().iter().all(|url| url.origin() == next.url().origin());
        let follows =
            same_origin && matches!(next.status().as_u16(), 307 | 308) && next.previous().len() < 5;
        if follows { next.follow() } else { next.stop() }
    });
    let mut builder = Client::builder()
        .user_agent(concat!("toolwright/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(connection.timeout)
        .redirect(redirects);
    builder = match &connection.proxy {
        Some(url) => {
            builder.proxy(Proxy::all(url).map_err(|_| Error::config("the proxy URL is not valid"))?)
        }
        None if connection.system_proxy => builder,
        None => builder.no_proxy(),
    };
    for pem in &connection.root_certificates {
        let roots = Certificate::from_pem_bundle(pem).ok().filter(|roots| !roots.is_empty());
        builder = builder.tls_certs_merge(
            roots.ok_or_else(|| Error::config("the root certificate is not PEM"))?,
        );
    }
    builder
        .build()
        .map_err(|cause| Error::config(format!("no HTTP client: {}", with_causes(&cause))))
}
