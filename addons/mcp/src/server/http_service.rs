//! Streamable HTTP, with no sessions.

use std::{
    convert::Infallible,
    fmt, io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::{Buf, Bytes};
use http::{Request, Response};
use http_body::{Body, Frame, SizeHint};
use http_body_util::{BodyExt, combinators::BoxBody};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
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
            .with_max_request_body_bytes(MAX_REQUEST_BYTES)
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

    fn call(&mut self, mut request: Request<B>) -> Self::Future {
        let raw = RawRequest::default();
        request.extensions_mut().insert(raw.clone());
        // The copy grows as rmcp reads, so its checks and its size limit still come first.
        let copy = move |frame: Frame<B::Data>| {
            frame.map_data(|mut data| {
                let bytes = data.copy_to_bytes(data.remaining());
                raw.append(&bytes);
                bytes
            })
        };
        let response = self.0.call(request.map(|body| body.map_frame(copy)));
        Box::pin(async { Ok(response.await?.map(ResponseBody)) })
    }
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
