//! Sends a request again after a failure that may pass.

use std::time::Duration;

use super::{attempt::Attempt, client::connect, config::HttpConfig, words::has_word};
use crate::{
    agent::model::backend::EventSink,
    error::{Error, ErrorKind},
    message::{Event, Turn, Usage},
};

pub(super) async fn send_with_retries(
    config: &HttpConfig,
    body: &str,
    stream: bool,
    events: &EventSink,
) -> Result<Turn, Error> {
    let url = config.endpoint(stream)?;
    let client = config.client.get_or_try_init(|| connect(config.connection.clone(), &url)).await?;
    let mut retries = 0;
    // The tokens of failed attempts were paid for too.
    let mut wasted = Usage::default();
    loop {
        let mut attempt = Attempt::default();
        let mut error = match attempt.send(config, client, body.to_owned(), stream, events).await {
            Ok(mut turn) => {
                turn.usage += wasted;
                return Ok(turn);
            }
            Err(error) => error,
        };
        if let Some(turn) = &mut error.0.turn {
            turn.usage += wasted;
            wasted = turn.usage;
        }
        let wait =
            error.retry_after().unwrap_or_else(|| backoff(retries).min(config.max_retry_wait));
        if retries >= config.max_retries
            || wait > config.max_retry_wait
            || !may_retry(&attempt, &error)
        {
            return Err(error);
        }
        tracing::warn!(%error, ?wait, "the request failed and will be sent again");
        events.emit(&Event::retry(error.to_string()));
        tokio::time::sleep(wait).await;
        retries += 1;
    }
}

/// The rules of OpenAI's and Anthropic's own SDKs, and the same for an error inside a stream.
fn may_retry(attempt: &Attempt, error: &Error) -> bool {
    let advice =
        attempt.headers.get("x-should-retry").and_then(|value| value.to_str().ok()?.parse().ok());
    match (error.kind(), attempt.status) {
        (ErrorKind::QuotaExhausted, _) => false,
        // Another attempt would take as long, and keep a fallback waiting.
        _ if attempt.has_stalled => false,
        _ if error.code() == Some("schema_enforcement_failed") => true,
        (_, Some(status @ 300..)) => advice.unwrap_or(matches!(status, 408 | 409 | 429 | 500..)),
        (ErrorKind::Connection | ErrorKind::Timeout, _) => !attempt.has_emitted,
        // Azure and Bedrock answer with a 200, and throttle inside the stream.
        (ErrorKind::RateLimited, _) => !attempt.has_emitted,
        (ErrorKind::Provider, _) => !attempt.has_emitted && is_outage(error),
        _ => false,
    }
}

/// Whether an error inside a stream is one that would have come with a 5xx.
fn is_outage(error: &Error) -> bool {
    let codes =
        ["server", "overloaded", "unavailable", "capacity", "api error", "stream error", "timeout"];
    matches!(error.status(), Some(500..))
        || error.code().is_some_and(|code| code == "failed" || has_word(code, &codes))
}

/// Half a second, doubling up to eight, less up to a quarter.
fn backoff(retries: u32) -> Duration {
    let jitter = 1.0 - f64::from(getrandom::u32().unwrap_or_default() as u8) / 1024.0;
    Duration::from_millis(500 << retries.min(4)).mul_f64(jitter)
}
