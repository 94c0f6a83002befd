//! Streamable HTTP, with no sessions.

use std::{
    convert::Infallible,
    fmt, io,
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll},
};

use bytes::{Buf, BufMut, Bytes};
use http::{HeaderValue, Request, Response, StatusCode, header::CONTENT_TYPE};
use http_body::{Body, Frame, SizeHint};
use http_body_util::{BodyExt, Full, combinators::BoxBody};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use rmcp::{ErrorData, model::ServerJsonRpcMessage};
use serde_json::json;
use tower_service::Service;

use super::{Server, arguments::RawRequest, handler::Handler};

/// Room for the 4 MiB that arguments may have by default, so that the tool's own limit speaks first.
const MAX_REQUEST_BYTES: usize = 16 << 20;

/// A tower service for one path of your router. It keeps no session, so several processes can
/// serve one URL. For approvals, they need [`Server::share_approvals`].
///
/// ```
/// # let registry = toolwright::Registry::new([]).unwrap();
/// let service = toolwright_mcp::Server::new(registry).into_service();
/// let router: axum::Router = axum::Router::new().route_service("/mcp", service);
/// ```
#[derive(Clone)]
pub struct HttpService(StreamableHttpService<Handler, NeverSessionManager>);

/// The body of a response of [`HttpService`].
#[derive(Debug)]
pub struct ResponseBody(BoxBody<Bytes, Infallible>);

impl Server {
    /// The server as a tower service.
    pub fn into_service(self) -> HttpService {
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_allowed_hosts(self.hosts.clone())
            .with_allowed_origins(self.origins.clone());
        let server = Arc::new(self);
        let handler = move || Ok(Handler::over_http(server.clone()));
        HttpService(StreamableHttpService::new(handler, Arc::default(), config))
    }

    /// Listens on this port of loopback, or on any free one for 0. Gives the URL for clients, and
    /// the future that serves them. To listen elsewhere, mount [the service](Self::into_service).
    ///
    /// # Errors
    /// If the port is taken, or a tool's state is missing and there is no
    /// [`per_request`](Self::per_request) to supply it.
    pub async fn listen(
        self,
        port: u16,
    ) -> io::Result<(String, impl Future<Output = io::Result<()>> + Send)> {
        if self.per_request.is_none() {
            self.tools.current().check().map_err(io::Error::other)?;
        }
        let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
        let url = format!("http://{}/mcp", listener.local_addr()?);
        let router = axum::Router::new().route_service("/mcp", self.into_service());
        Ok((url, axum::serve(listener, router).into_future()))
    }
}

impl<B> Service<Request<B>> for HttpService
where
    B: Body<Data: Send, Error: fmt::Display> + Send + 'static,
{
    type Response = Response<ResponseBody>;
    type Error = Infallible;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, Infallible>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let mut service = self.0.clone();
        Box::pin(async move {
            let (mut parts, body) = request.into_parts();
            let raw = match read(body).await {
                Ok(raw) => raw,
                Err((status, reason)) => {
                    let error = ErrorData::invalid_request(reason, None);
                    return Ok(refusal(status, &ServerJsonRpcMessage::error(error, None)));
                }
            };
            let body = match raw.for_rmcp() {
                Ok(body) => Full::new(body),
                Err(error) => return Ok(refusal(StatusCode::BAD_REQUEST, &error)),
            };
            parts.extensions.insert(raw);
            Ok(service.call(Request::from_parts(parts, body)).await?.map(ResponseBody))
        })
    }
}

async fn read(body: impl Body<Error: fmt::Display>) -> Result<RawRequest, (StatusCode, String)> {
    let (mut body, mut bytes) = (pin!(body), Vec::new());
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|cause| {
            (StatusCode::BAD_REQUEST, format!("The request's body cannot be read: {cause}"))
        })?;
        let Ok(data) = frame.into_data() else { continue };
        if data.remaining() > MAX_REQUEST_BYTES - bytes.len() {
            let reason = format!("The request is over the limit of {MAX_REQUEST_BYTES} bytes");
            return Err((StatusCode::PAYLOAD_TOO_LARGE, reason));
        }
        bytes.put(data);
    }
    Ok(RawRequest(bytes.into()))
}

fn refusal(status: StatusCode, error: &ServerJsonRpcMessage) -> Response<ResponseBody> {
    let mut response = Response::new(ResponseBody(Full::from(json!(error).to_string()).boxed()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

impl Body for ResponseBody {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        Pin::new(&mut self.0).poll_frame(context)
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}

impl fmt::Debug for HttpService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpService").finish_non_exhaustive()
    }
}
