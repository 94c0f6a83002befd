//! Says why a request failed, in words fit for a model and a saved conversation: no secret, no URL,
//! no response body and no Rust type name.

use std::{error::Error, io};

use rmcp::{
    ErrorData, ServiceError,
    service::ClientInitializeError,
    transport::{DynamicTransportError, streamable_http_client::StreamableHttpError},
};

const CLOSED: &str = "the connection closed";
const NOT_MCP: &str = "the server's answer is not MCP";

/// The values of a connection's headers and URL, which a server may repeat in an error.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(url: &str, headers: &[(String, String)]) -> Self {
        let tokens = headers.iter().filter_map(|(_, value)| value.split_whitespace().last());
        let mut values: Vec<String> = tokens.map(str::to_owned).collect();
        if let Ok(url) = reqwest::Url::parse(url) {
            let pairs = url.query().unwrap_or_default().split('&');
            let encoded = pairs.flat_map(|pair| [pair, pair.split_once('=').unwrap_or_default().1]);
            values.extend(encoded.map(str::to_owned));
            values.extend(url.query_pairs().map(|(_, decoded)| decoded.into_owned()));
            values.push(url.password().unwrap_or(url.username()).to_owned());
        }
        // A shorter value would match ordinary words.
        values.retain(|value| value.len() >= 5);
        let escaped: Vec<_> = values.iter().map(|value| value.replace('/', "\\/")).collect();
        Self([values, escaped].concat())
    }

    pub fn remove_from(&self, text: String) -> String {
        self.0.iter().fold(text, |text, secret| text.replace(secret, "[redacted]"))
    }

    pub fn connecting(&self, error: &ClientInitializeError) -> io::Error {
        io::Error::other(self.remove_from(connecting(error)))
    }

    pub fn requesting(&self, error: &ServiceError) -> io::Error {
        io::Error::other(self.remove_from(requesting(error)))
    }
}

fn connecting(error: &ClientInitializeError) -> String {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => connecting(fallback),
        ClientInitializeError::TransportError { error, .. } => transport(error),
        ClientInitializeError::JsonRpcError(error) => refused(error),
        ClientInitializeError::ConnectionClosed(_) => CLOSED.to_owned(),
        ClientInitializeError::NoCompatibleProtocolVersion { .. } => {
            "the server supports none of this client's protocol versions".to_owned()
        }
        ClientInitializeError::ResponseTooLarge { max_line_length } => too_large(*max_line_length),
        _ => NOT_MCP.to_owned(),
    }
}

fn requesting(error: &ServiceError) -> String {
    match error {
        ServiceError::McpError(error) => refused(error),
        ServiceError::TransportSend(error) => transport(error),
        ServiceError::TransportClosed => CLOSED.to_owned(),
        ServiceError::Cancelled { .. } => "the request was cancelled".to_owned(),
        _ => NOT_MCP.to_owned(),
    }
}

fn refused(error: &ErrorData) -> String {
    let data = error.data.as_ref().map(|data| format!(" ({data})")).unwrap_or_default();
    format!("the server answered with error {}: {}{data}", error.code.0, error.message)
}

fn transport(error: &DynamicTransportError) -> String {
    let Some(http) = error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() else {
        return CLOSED.to_owned();
    };
    let status = |code: &dyn std::fmt::Display| format!("the server answered HTTP {code}");
    match http {
        StreamableHttpError::Client(error) => match (error.status(), innermost_cause(error)) {
            (Some(code), _) => status(&code),
            (None, Some(cause)) => format!("the connection failed: {cause}"),
            (None, None) => "the connection failed".to_owned(),
        },
        StreamableHttpError::HttpStatus(error) => status(&error.status),
        StreamableHttpError::AuthRequired(_) => status(&"401 Unauthorized"),
        StreamableHttpError::InsufficientScope(_) => status(&"403 Forbidden"),
        StreamableHttpError::SessionExpired => "the session expired".to_owned(),
        StreamableHttpError::ResponseBodyTooLarge { max_size } => too_large(*max_size),
        StreamableHttpError::UnexpectedServerResponse(text) => {
            let code = text.strip_prefix("HTTP ").and_then(|rest| rest.split(':').next());
            code.map_or(NOT_MCP.to_owned(), |code| status(&code))
        }
        StreamableHttpError::UnexpectedContentType(_) | StreamableHttpError::Deserialize(_) => {
            NOT_MCP.to_owned()
        }
        _ => CLOSED.to_owned(),
    }
}

/// reqwest's own message holds the URL, and its causes do not.
fn innermost_cause(error: &reqwest::Error) -> Option<&(dyn Error + 'static)> {
    std::iter::successors(error.source(), |&cause| cause.source()).last()
}

fn too_large(limit: usize) -> String {
    format!("the server's answer is over the limit of {limit} bytes")
}
