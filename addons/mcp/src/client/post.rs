//! Posts a message over streamable HTTP. rmcp's own function parses a response before we can make it
//! [`readable`].

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use futures_util::{StreamExt, TryStreamExt};
use http::{
    StatusCode,
    header::{ACCEPT, CONTENT_TYPE},
};
use reqwest::{RequestBuilder, Response};
use rmcp::{
    ErrorData,
    model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, ServerJsonRpcMessage},
    transport::{
        common::{client_side_sse::BoxedSseResponse, http_header::HEADER_SESSION_ID},
        streamable_http_client::{HttpStatusError, StreamableHttpPostResponse as Answer},
    },
};
use sse_stream::SseStream;

use super::{
    failure::HttpError,
    message::{MAX_MESSAGE_BYTES, readable},
};

pub(super) async fn post(
    mut request: RequestBuilder,
    message: &ClientJsonRpcMessage,
    session: Option<&str>,
) -> Result<Answer, HttpError> {
    if let Some(session) = session {
        request = request.header(HEADER_SESSION_ID, session);
    }
    let request = request.header(ACCEPT, "text/event-stream, application/json").json(message);
    let response = request.send().await?;
    let status = response.status();
    match status {
        StatusCode::ACCEPTED | StatusCode::NO_CONTENT => return Ok(Answer::Accepted),
        StatusCode::NOT_FOUND if session.is_some() => return Err(HttpError::SessionExpired),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS => {
            return Err(failure(status));
        }
        _ => {}
    }
    let sent = match message {
        JsonRpcMessage::Request(sent) => sent,
        _ if status.is_success() => return Ok(Answer::Accepted),
        _ => return Err(failure(status)),
    };
    let header = |name| response.headers().get(name)?.to_str().ok();
    let new_session = header(HEADER_SESSION_ID).map(str::to_owned);
    let media_type = header(CONTENT_TYPE.as_str()).and_then(|value| value.split(';').next());
    let answer = match media_type.map(|name| name.trim().to_ascii_lowercase()).as_deref() {
        Some("text/event-stream") if status.is_success() => {
            return Ok(Answer::Sse(readable_events(events(response)), new_session));
        }
        Some("application/json") => serde_json::from_str(&readable(&body(response).await?)).ok(),
        _ => None,
    };
    // An older server refuses the probe in any way it likes, and rmcp then sends `initialize`.
    let is_refused_probe =
        status.is_client_error() && matches!(sent.request, ClientRequest::DiscoverRequest(_));
    let error = match answer {
        // A restarted server may refuse its old session like this.
        Some(JsonRpcMessage::Error(refusal)) if refusal.id.is_none() && session.is_some() => {
            return Err(HttpError::ReinitializationFailed(refusal.error));
        }
        Some(JsonRpcMessage::Error(refusal)) => refusal.error,
        Some(answer) if status.is_success() => return Ok(Answer::Json(answer, new_session)),
        None if status.is_success() => return Err(HttpError::UnexpectedContentType(None)),
        _ if is_refused_probe => ErrorData::invalid_request(format!("HTTP {status}"), None),
        _ => return Err(failure(status)),
    };
    // rmcp would drop an error without the request's id, and leave the call waiting.
    Ok(Answer::Json(ServerJsonRpcMessage::error(error, Some(sent.id.clone())), new_session))
}

fn failure(status: StatusCode) -> HttpError {
    HttpStatusError::new(status.as_u16(), None).into()
}

async fn body(mut response: Response) -> Result<Vec<u8>, HttpError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_MESSAGE_BYTES {
            return Err(HttpError::ResponseBodyTooLarge { max_size: MAX_MESSAGE_BYTES });
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

fn events(response: Response) -> BoxedSseResponse {
    // The parser has no limit of its own, so we count the bytes since its last event.
    let unparsed = Arc::new(AtomicUsize::new(0));
    let counter = unparsed.clone();
    let bytes = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|cause| io::Error::other(cause.without_url()))?;
        match counter.fetch_add(chunk.len(), Ordering::Relaxed) > MAX_MESSAGE_BYTES {
            true => Err(io::Error::other(format!("an event is over {MAX_MESSAGE_BYTES} bytes"))),
            false => Ok(chunk),
        }
    });
    let events = SseStream::from_bytes_stream(bytes);
    events.inspect_ok(move |_| unparsed.store(0, Ordering::Relaxed)).boxed()
}

pub(super) fn readable_events(events: BoxedSseResponse) -> BoxedSseResponse {
    let mended = events.map_ok(|mut event| {
        event.data = event.data.map(|data| readable(data.as_bytes()));
        event
    });
    mended.boxed()
}
