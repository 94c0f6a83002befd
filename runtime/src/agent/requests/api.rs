//! How a provider is asked in a format.

use serde_json::Value;

use super::request::{Recipient, Request, WriteHistory};

pub(crate) type Headers = Vec<(&'static str, String)>;

#[cfg_attr(not(feature = "agent"), expect(dead_code, reason = "only HTTP reads all of it"))]
pub(crate) struct Api {
    /// The request's body, without its tools and its history.
    pub body: fn(&Request<'_>) -> Value,
    pub history_key: &'static str,
    pub history: WriteHistory,
    /// The object that holds `tools`, where the body itself does not. Without it, none are sent.
    pub tools_inside: Option<&'static str>,
    /// The provider that defined the format, as OpenTelemetry names it.
    pub provider: &'static str,
    pub base_url: &'static str,
    pub endpoint: fn(model: &str, stream: bool) -> Endpoint,
    /// The headers of every request, with the key if there is one.
    pub headers: fn(key: Option<&str>) -> Headers,
    pub takes_pdf: fn(&Recipient<'_>) -> bool,
    /// The most PDFs that one request may have.
    pub max_pdfs: Option<usize>,
    /// Strict mode is a setting of the request, and not a flag on each tool.
    pub is_strict_as_a_whole: bool,
    /// Takes out the native blocks that are refused once anything before them has changed.
    pub drop_bound_thinking: fn(&mut Vec<Value>),
    /// Whether a change of instructions or tools drops them, as a compaction does.
    pub tracks_prefix: fn(&Recipient<'_>) -> bool,
}

pub(crate) fn bearer(key: Option<&str>) -> Headers {
    Vec::from_iter(key.map(|key| ("authorization", format!("Bearer {key}"))))
}

/// What is added to the base URL.
#[cfg_attr(not(feature = "agent"), expect(dead_code, reason = "only HTTP reads it"))]
pub(crate) struct Endpoint {
    /// Left out where the base URL already ends in it.
    pub version: Option<&'static str>,
    pub path: Vec<String>,
    pub query: Option<(&'static str, &'static str)>,
}

impl Endpoint {
    pub fn at<'a>(path: impl IntoIterator<Item = &'a str>) -> Self {
        Self { version: None, path: path.into_iter().map(str::to_owned).collect(), query: None }
    }
}
