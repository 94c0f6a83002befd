//! A provider's errors, in the many shapes that servers give them.

use std::time::Duration;

use serde_json::Value;
use toolwright_schema::text::clip;

use super::{blocks::set, payload::Payload};
use crate::{
    error::{Error, ErrorKind},
    formats::format::Format,
};

const MAX_MESSAGE_BYTES: usize = 8000;
/// A body that is not JSON is usually a proxy's web page, whose start says enough.
const MAX_PAGE_BYTES: usize = 500;

/// Codes that no wait can cure, though they may come with the status 429.
#[rustfmt::skip]
const OUT_OF_QUOTA: &[&str] = &[
    "insufficient_quota", "credit_balance_exhausted", "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded", "organization_usage_limit_exceeded",
    "enforced_spend_limit_reached", "billing_error",
];
#[rustfmt::skip]
const BAD_KEY: &[&str] = &[
    "invalid_api_key", "authentication_error", "API_KEY_INVALID", "UNAUTHENTICATED",
    "UnrecognizedClientException", "ExpiredTokenException", "InvalidSignatureException",
    "IncompleteSignatureException", "MissingAuthenticationTokenException",
];
const BAD_KEY_WORDS: &[&str] = &[
    "incorrect api key",
    "invalid api key format",
    "api key is valid",
    "bearer token has expired",
];
/// Lowercase parts of a code, such as that of `rate_limit_exceeded` or `ThrottlingException`.
const TOO_FAST: &[&str] =
    &["rate_limit", "ratelimit", "resource_exhausted", "throttling", "too_many_requests", "429"];
const FILTERED: &[&str] = &["content_filter", "content_policy_violation"];
const OVERFLOW: &[&str] =
    &["context_length_exceeded", "exceed_context_size_error", "model_max_prompt_tokens_exceeded"];
/// Most servers give an overflow no code of its own. Its message names one of these sizes, and says
/// that it is too large.
#[rustfmt::skip]
const SIZES: &[&str] = &[
    "prompt is too", "prompt too", "input is too", "prompt length", "input length", "prompt token",
    "input token", "model length", "context length", "context limit", "context size",
    "context window", "exceeds the context", "model's context", "available context", "model token limit",
    "maximum number of tokens", "length of the messages", "`inputs`", "for the context",
    "prompt exceeds", "tokens in the prompt", "message tokens",
];
#[rustfmt::skip]
const TOO_LARGE: &[&str] = &[
    "exceed", "too long", "too large", "too many", "maximum", "longer than", "greater than",
    "larger than", "range of", "less than", "reduce the", "token count is", "overflow",
];

impl Error {
    /// The typed error in a response whose status is not a success, for use with any HTTP client.
    ///
    /// ```
    /// use toolwright::{Error, ErrorKind};
    ///
    /// let error = Error::from_response(429, r#"{"error": {"message": "Slow down."}}"#);
    /// assert_eq!((error.kind(), error.message()), (ErrorKind::RateLimited, "Slow down."));
    /// ```
    pub fn from_response(status: u16, body: &str) -> Self {
        Self::from_response_with_code(status, body, None)
    }

    /// AWS has the error's code in a header.
    pub(crate) fn from_response_with_code(status: u16, body: &str, code: Option<&str>) -> Self {
        let (mut value, max_bytes) = match serde_json::from_str(body) {
            Ok(value) => (value, MAX_MESSAGE_BYTES),
            Err(_) => (body.trim().into(), MAX_PAGE_BYTES),
        };
        code.into_iter().for_each(|code| set(&mut value, "code", code));
        read(Some(status), &value, max_bytes)
    }
}

/// Gives the error inside a body or an event that came with a successful status, if it has one.
pub(crate) fn check_carried(payload: &Payload<'_>) -> Result<(), Error> {
    let first = payload.items().first().unwrap_or(payload);
    let has_error = first["error"].is_object() || !first["error"].text().is_empty();
    if has_error || first["type"].text() == "error" || first["object"].text() == "error" {
        return Err(read(None, &payload.to_value()?, MAX_MESSAGE_BYTES));
    }
    Ok(())
}

/// The error for a body that is no response of this format.
pub(crate) fn unexpected(format: Format, body: &[u8]) -> Error {
    let value: Value = serde_json::from_slice(body).unwrap_or_default();
    if value["message"].is_string() || value["Message"].is_string() || !value["detail"].is_null() {
        return read(None, &value, MAX_MESSAGE_BYTES);
    }
    let start = String::from_utf8_lossy(&body[..body.len().min(MAX_MESSAGE_BYTES)]);
    let what = format!("not a response in the {format} format: ");
    let max_bytes = what.len() + MAX_PAGE_BYTES;
    Error::clipped(ErrorKind::InvalidResponse, what + start.trim(), max_bytes)
}

fn read(status: Option<u16>, body: &Value, max_bytes: usize) -> Error {
    let body = body.get(0).unwrap_or(body);
    let inner = if body["error"].is_object() { &body["error"] } else { body };
    let said = [&inner["message"], &inner["Message"], &inner["error"], &inner["detail"], inner]
        .into_iter();
    let mut message = match said.into_iter().find(|value| !value.is_null()).unwrap_or(inner) {
        Value::String(message) if message.is_empty() => "the provider gave no reason".to_owned(),
        Value::String(message) => message.clone(),
        other => other.to_string(),
    };
    // OpenRouter has the words of the provider behind it here.
    if let Some(upstream) = inner["metadata"]["raw"].as_str() {
        message = format!("{message}: {upstream}");
    }
    let details = || inner["details"].as_array().into_iter().flatten();
    let own = [&inner["details"]["error_code"], &inner["code"], &inner["status"], &inner["type"]];
    let codes: Vec<_> =
        details().map(|d| &d["reason"]).chain(own).filter_map(Value::as_str).collect();
    let has = |known: &[&str]| codes.iter().any(|code| known.contains(code));
    let status = status.or_else(|| {
        let inside = inner["code"].as_u64().or(inner["status_code"].as_u64())?;
        u16::try_from(inside).ok().filter(|status| (400..600).contains(status))
    });
    let kind = match status {
        _ if has(OUT_OF_QUOTA) || message.contains("credit balance is too low") => {
            ErrorKind::QuotaExhausted
        }
        Some(402) => ErrorKind::QuotaExhausted,
        _ if has(BAD_KEY) || mentions(&message, BAD_KEY_WORDS) => ErrorKind::Authentication,
        Some(401) => ErrorKind::Authentication,
        Some(429) => ErrorKind::RateLimited,
        _ if codes.iter().any(|code| mentions(code, TOO_FAST)) => ErrorKind::RateLimited,
        None if mentions(&message, &["rate limit"]) => ErrorKind::RateLimited,
        Some(413) => ErrorKind::ContextOverflow,
        _ if has(OVERFLOW) || tells_of_overflow(&message) => ErrorKind::ContextOverflow,
        _ if has(FILTERED) => ErrorKind::Filtered,
        _ if has(&["tool_use_failed"]) => ErrorKind::MalformedCall,
        _ if message.starts_with("error parsing tool call") => ErrorKind::MalformedCall,
        _ => ErrorKind::Provider,
    };
    let mut error = Error::clipped(kind, message, max_bytes);
    error.0.status = status;
    error.0.failed_generation = inner["failed_generation"].as_str().map(str::to_owned);
    error.0.code = codes.first().map(|code| clip(code, 200).into_owned());
    error.0.request_id = body["request_id"].as_str().map(|id| clip(id, 200).into_owned());
    error.0.retry_after = details().find_map(|detail| {
        let seconds = detail["retryDelay"].as_str()?.strip_suffix('s')?.parse().ok()?;
        Duration::try_from_secs_f64(seconds).ok()
    });
    error
}

/// A limit on tokens for each minute and a deadline of Go's `context` sound much like an overflow.
fn tells_of_overflow(message: &str) -> bool {
    let is_other_limit = mentions(message, &["per min", "per day", "rate limit", "deadline"]);
    // vLLM subtracts the prompt from the context, and then refuses its own limit on output.
    let has_no_room = message.contains("max_tokens must be at least 1, got -");
    has_no_room || mentions(message, SIZES) && mentions(message, TOO_LARGE) && !is_other_limit
}

/// Whether `message` has any of these lowercase words.
pub(crate) fn mentions(message: &str, words: &[&str]) -> bool {
    let message = message.to_lowercase();
    words.iter().any(|word| message.contains(word))
}
