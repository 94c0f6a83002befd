//! What a failure means for the connection, and its cause in words fit for a model and a saved
//! conversation: no secret, no URL, no response body and no Rust type name.

use std::{error::Error, fmt, io};

use http::StatusCode;
use rmcp::{
    ErrorData, ServiceError,
    model::ErrorCode,
    service::ClientInitializeError,
    transport::{DynamicTransportError, streamable_http_client::StreamableHttpError},
};

use super::secrets::ServerSecrets;

pub(super) type HttpError = StreamableHttpError<reqwest::Error>;

const CLOSED: &str = "the connection closed";
const NOT_MCP: &str = "the server's answer is not MCP";

/// The bearer token could not be fetched. This holds no cause, since the callback's error may hold a secret that we do not know.
#[derive(Debug)]
pub(super) struct NoToken(pub &'static str);

impl NoToken {
    fn within(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }
}

impl fmt::Display for NoToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl Error for NoToken {}

impl ServerSecrets {
    pub fn connecting(&self, error: &ClientInitializeError) -> io::Error {
        io::Error::other(self.scrub(&connecting(error)))
    }

    pub fn requesting(&self, error: &ServiceError) -> io::Error {
        let kind = match error {
            ServiceError::McpError(error) if error.code == ErrorCode::METHOD_NOT_FOUND => {
                io::ErrorKind::Unsupported
            }
            ServiceError::McpError(_) => io::ErrorKind::InvalidInput,
            _ => io::ErrorKind::Other,
        };
        io::Error::new(kind, self.scrub(&requesting(error)))
    }
}

/// Some older servers exit on `server/discover`, or answer it with an empty result.
pub(super) fn may_be_upset_by_probe(error: &ClientInitializeError) -> bool {
    match error {
        ClientInitializeError::TransportError { error, .. } => error.error.is::<io::Error>(),
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => {
            may_be_upset_by_probe(fallback)
        }
        ClientInitializeError::JsonRpcError(_)
        | ClientInitializeError::NoCompatibleProtocolVersion { .. }
        | ClientInitializeError::ResponseTooLarge { .. } => false,
        _ => true,
    }
}

/// rmcp gives the probe 10 seconds. A newer server that starts more slowly then refuses `initialize`.
pub(super) fn may_have_missed_probe(error: &ClientInitializeError) -> bool {
    matches!(error, ClientInitializeError::JsonRpcError(error) if error.code == ErrorCode::UNSUPPORTED_PROTOCOL_VERSION)
}

/// Whether the next call needs a new connection. A busy server's does not: its session lives on.
pub(super) fn ends_connection(error: &ServiceError) -> bool {
    match error {
        ServiceError::TransportSend(error) => match error.error.downcast_ref::<HttpError>() {
            Some(HttpError::HttpStatus(error)) => !matches!(error.status, 401 | 403 | 429 | 500..),
            Some(HttpError::ResponseBodyTooLarge { .. }) => false,
            Some(HttpError::AuthRequired(_) | HttpError::InsufficientScope(_)) => false,
            Some(HttpError::Io(cause)) => NoToken::within(cause).is_none(),
            _ => true,
        },
        error => matches!(error, ServiceError::TransportClosed),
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
        ServiceError::ResponseTooLarge { max_line_length } => too_large(*max_line_length),
        ServiceError::Cancelled { .. } => "the request was cancelled".to_owned(),
        _ => NOT_MCP.to_owned(),
    }
}

fn refused(error: &ErrorData) -> String {
    let data = error.data.as_ref().map(|data| format!(" ({data})")).unwrap_or_default();
    format!("the server answered with error {}: {}{data}", error.code.0, error.message)
}

fn transport(error: &DynamicTransportError) -> String {
    let Some(http) = error.error.downcast_ref::<HttpError>() else {
        return CLOSED.to_owned();
    };
    let status = |code: &dyn std::fmt::Display| format!("the server answered HTTP {code}");
    match http {
        StreamableHttpError::Client(error) => match (error.status(), innermost_cause(error)) {
            (Some(code), _) => status(&code),
            (None, Some(cause)) => format!("the connection failed: {cause}"),
            (None, None) => "the connection failed".to_owned(),
        },
        StreamableHttpError::HttpStatus(error) => match StatusCode::from_u16(error.status) {
            Ok(code) => status(&code),
            Err(_) => status(&error.status),
        },
        StreamableHttpError::AuthRequired(_) => status(&"401 Unauthorized"),
        StreamableHttpError::InsufficientScope(_) => status(&"403 Forbidden"),
        StreamableHttpError::Io(cause) => {
            NoToken::within(cause).map_or(CLOSED.to_owned(), NoToken::to_string)
        }
        StreamableHttpError::SessionExpired => "the session expired".to_owned(),
        StreamableHttpError::ReinitializationFailed(error) => refused(error),
        StreamableHttpError::ResponseBodyTooLarge { max_size } => too_large(*max_size),
        StreamableHttpError::UnexpectedServerResponse(_)
        | StreamableHttpError::UnexpectedContentType(_)
        | StreamableHttpError::Deserialize(_) => NOT_MCP.to_owned(),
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
