//! One attempt at a request. No secret leaves this module in an error.

use std::time::{Duration, SystemTime};

use reqwest::{Client, Response, header::HeaderMap};
use toolwright_schema::text::clip;

use super::{
    config::HttpConfig, credentials::HttpRequest, failed_generation::recover, ollama,
    stall::StallClock,
};
use crate::{
    agent::model::{backend::EventSink, custom::emit_whole},
    error::{Details, Error, ErrorKind, causes::with_causes},
    formats::{assembler::Assembler, shared::payload::is_json},
    message::{Event, Turn},
    secrets::Secrets,
};

const MAX_ERROR_BYTES: usize = 64 << 10;
const REQUEST_IDS: [&str; 4] =
    ["x-request-id", "request-id", "x-amzn-requestid", "apim-request-id"];
const WHOLE_RESPONSE: Duration = Duration::from_secs(600);
const SILENCE_IN_STREAM: Duration = Duration::from_secs(300);
/// An error's body comes with its head. That of a server's failure only explains it, while that of
/// any other can change what happens next, as when it tells of an overflow.
const BODY_OF_SERVER_ERROR: Duration = Duration::from_secs(1);
const BODY_OF_OTHER_ERROR: Duration = Duration::from_secs(5);

/// What an attempt showed, apart from its result.
#[derive(Default)]
pub(super) struct Attempt {
    pub status: Option<u16>,
    pub headers: HeaderMap,
    /// Part of the answer, and not only of its reasoning, reached the listeners.
    pub has_emitted: bool,
    /// The stream stayed open for its whole limit with nothing in it.
    pub has_stalled: bool,
    /// The headers that the credentials hook gave.
    credentials: Vec<(String, String)>,
}

impl Attempt {
    pub async fn send(
        &mut self,
        config: &HttpConfig,
        client: &Client,
        body: String,
        stream: bool,
        events: &EventSink,
    ) -> Result<Turn, Error> {
        let exchange = self.exchange(config, client, body, stream, events);
        let answer = match config.timeout.or((!stream).then_some(WHOLE_RESPONSE)) {
            Some(limit) => within(limit, "did not finish", exchange).await.flatten(),
            None => exchange.await,
        };
        answer.or_else(|error| {
            let turn = recover(&error, config.format);
            let error = self.explain(error, config);
            let Some(turn) = turn else { return Err(error) };
            if self.has_emitted {
                events.emit(&Event::retry(error.to_string()));
            }
            emit_whole(&turn, events);
            Ok(turn)
        })
    }

    async fn exchange(
        &mut self,
        config: &HttpConfig,
        client: &Client,
        body: String,
        stream: bool,
        events: &EventSink,
    ) -> Result<Turn, Error> {
        let usual =
            if stream { SILENCE_IN_STREAM } else { config.timeout.unwrap_or(WHOLE_RESPONSE) };
        let idle = config.idle_timeout.unwrap_or(usual);
        let url = config.endpoint(stream)?;
        if let Some(hook) = &config.credentials {
            let asked = hook(HttpRequest { url: url.to_string(), body: body.clone() });
            let given =
                tokio::time::timeout(idle, asked).await.unwrap_or_else(|late| Err(late.into()));
            self.credentials = given.map_err(|cause| {
                Error::caused_by(
                    ErrorKind::Authentication,
                    "the credentials hook failed",
                    cause.into(),
                )
            })?;
        }
        let sent = client.post(url).headers(config.headers(&self.credentials)?).body(body).send();
        let mut response = within(idle, "sent nothing", sent).await?.map_err(transport)?;
        self.status = Some(response.status().as_u16());
        self.headers = response.headers().clone();
        if !response.status().is_success() {
            return Err(read_error(response, idle).await);
        }
        let is_ollama = config.is_ollama();
        let mut assembler =
            if is_ollama { ollama::assembler(stream) } else { Assembler::new(config.format) };
        if let Some(bytes) = config.max_event_bytes {
            assembler = assembler.max_event_bytes(bytes);
        }
        if let Some(bytes) = config.max_response_bytes {
            assembler = assembler.max_response_bytes(bytes);
        }
        let mut clock = StallClock::start(idle);
        while !assembler.is_complete() {
            let next = within(idle, "sent nothing", response.chunk()).await;
            let chunk = match next.and_then(|chunk| chunk.map_err(transport)) {
                Ok(Some(chunk)) => chunk,
                Err(error) if !assembler.lacks_only_usage() => return Err(error),
                _ => break,
            };
            let new_events = assembler.feed(&chunk)?;
            for event in &new_events {
                self.has_emitted |= !matches!(event, Event::Reasoning(_));
                events.emit(event);
            }
            match clock.check(&new_events, &assembler) {
                Err(_) if assembler.lacks_only_usage() => break,
                Err(error) if stream => {
                    self.has_stalled = true;
                    return Err(error);
                }
                _ => {}
            }
        }
        let (mut turn, last_events) = assembler.finish_with_events()?;
        if is_ollama {
            ollama::deny_rounded_numbers(&mut turn);
        }
        last_events.iter().for_each(|event| events.emit(event));
        Ok(turn)
    }

    /// Adds what the response's head said, and takes out any secret that the server repeated.
    fn explain(&self, mut error: Error, config: &HttpConfig) -> Error {
        let header = |name: &str| self.headers.get(name)?.to_str().ok().map(str::trim);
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
        let id = REQUEST_IDS.into_iter().find_map(header).map(|id| clip(id, 200).into_owned());
        details.request_id = id.or(details.request_id.take());
        details.status = details.status.or(self.status);
        let said = || seconds(wait_in_words(&details.message)?, 1.0);
        details.retry_after = asked.or(details.retry_after).or_else(said);
        let mut secrets = config.secrets();
        // Whatever its name, a header from the credentials hook is as secret as a key.
        self.credentials.iter().for_each(|(_, value)| secrets.add_header("authorization", value));
        details.remove(&secrets);
        // OpenAI quotes both ends of a wrong key, with stars between.
        if details.kind == ErrorKind::Authentication {
            let hide = |word| if str::contains(word, "***") { "[redacted]" } else { word };
            details.message = details.message.split(' ').map(hide).collect::<Vec<_>>().join(" ");
        }
        if let Some(advice) = ollama::advice(&error, config) {
            error.0.message = format!("{}; {advice}", error.message());
        }
        error
    }
}

/// The number in "Try again in 20 seconds". An error inside a stream has no header for it.
fn wait_in_words(message: &str) -> Option<&str> {
    let words = Vec::from_iter(message.split_whitespace());
    words.windows(4).find_map(|words| {
        let asks = matches!(words[..2], ["again", "in"] | ["retry" | "Retry", "after"]);
        (asks && words[3].starts_with("second")).then_some(words[2])
    })
}

async fn read_error(mut response: Response, idle: Duration) -> Error {
    let (status, mut body) = (response.status(), Vec::new());
    let limit = if status.is_server_error() { BODY_OF_SERVER_ERROR } else { BODY_OF_OTHER_ERROR };
    let reading = async {
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
    };
    let is_late = tokio::time::timeout(limit.min(idle), reading).await.is_err();
    if is_late && !is_json(&String::from_utf8_lossy(&body)) {
        // The last word may be half of a secret, which would not be recognised.
        body.truncate(body.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0));
    }
    if status.is_redirection() {
        let advice = "the server redirects elsewhere, and the key stays here; correct the base URL";
        return Error::from_response(status.as_u16(), advice);
    }
    let kind = response.headers().get("x-amzn-errortype").and_then(|value| value.to_str().ok());
    let code = kind.and_then(|kind| kind.split(':').next());
    Error::from_response_with_code(status.as_u16(), &String::from_utf8_lossy(&body), code)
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

impl Details {
    /// Takes out the secrets that a server was sent.
    fn remove(&mut self, secrets: &Secrets) {
        self.message = match self.original_message.take() {
            Some((text, max_bytes)) => clip(&secrets.scrub(&text), max_bytes).into_owned(),
            None => secrets.scrub(&self.message).into_owned(),
        };
        for text in self.code.iter_mut().chain(&mut self.request_id) {
            *text = secrets.scrub(text).into_owned();
        }
    }
}
