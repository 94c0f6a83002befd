//! Serving on stdin and stdout. Each line is read here as well as by rmcp, which keeps no request's
//! text, and drops a line that is not JSON while its sender waits.

use std::io;

use rmcp::{
    RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, GetExtensions, JsonRpcMessage, RequestId, ServerJsonRpcMessage},
    service::ServerInitializeError,
    transport::{
        Transport,
        async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH},
    },
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use tokio::{
    io::{Stdin, Stdout},
    sync::{mpsc, watch},
    task::JoinHandle,
};

use super::{
    Server,
    arguments::{RawRequest, unreadable},
    handler::Handler,
};
use crate::lines::MappedLines;

impl Server {
    /// Serves one client on stdin and stdout, until stdin closes and the running calls have ended.
    /// A call that still runs then is cancelled, and has 20 seconds to finish. Tools must not print to stdout.
    ///
    /// # Errors
    /// If a tool's state is missing, or the client does not speak MCP.
    pub async fn serve_stdio(self) -> io::Result<()> {
        self.tools.current().check().map_err(io::Error::other)?;
        let (open, connection) = watch::channel(());
        let (errors, parse_errors) = mpsc::unbounded_channel();
        let (lines, last_line) = watch::channel(RawRequest::default());
        let input = MappedLines::new(tokio::io::stdin(), DEFAULT_MAX_LINE_LENGTH, move |line| {
            let raw = RawRequest(line.to_vec().into());
            let checked = raw.for_rmcp().and_then(|line| check_syntax(&line).map(|()| line));
            lines.send_replace(raw);
            checked.map(Vec::from).unwrap_or_else(|refusal| {
                let _ = errors.send(*refusal);
                Vec::new()
            })
        });
        let inner = AsyncRwTransport::new(input, tokio::io::stdout());
        let transport = Stdio { inner, last_line, parse_errors, writing: None, open: Some(open) };
        let handler = Handler::over_stdio(self, connection);
        let calls = handler.running.clone();
        let served = match handler.serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        };
        calls.closed().await;
        served
    }
}

struct Stdio {
    inner: AsyncRwTransport<RoleServer, MappedLines<Stdin>, Stdout>,
    last_line: watch::Receiver<RawRequest>,
    parse_errors: mpsc::UnboundedReceiver<ServerJsonRpcMessage>,
    /// A task, since rmcp may drop `receive` at any point.
    writing: Option<JoinHandle<io::Result<()>>>,
    /// Dropped at the end of stdin.
    open: Option<watch::Sender<()>>,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(writing) = &mut self.writing {
                let _ = writing.await;
                self.writing = None;
            }
            if self.open.is_none() && self.parse_errors.is_empty() {
                return None;
            }
            tokio::select! {
                biased;
                Some(error) = self.parse_errors.recv() => {
                    self.writing = Some(tokio::spawn(self.inner.send(error)));
                }
                message = self.inner.receive(), if self.open.is_some() => match message {
                    Some(mut message) => {
                        if let JsonRpcMessage::Request(heard) = &mut message {
                            heard.request.extensions_mut().insert(self.last_line.borrow().clone());
                        }
                        return Some(message);
                    }
                    None => self.open = None,
                },
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.inner.close().await
    }
}

fn check_syntax(line: &[u8]) -> Result<(), Box<ServerJsonRpcMessage>> {
    /// Skipping a value is more lenient than reading it: half a surrogate pair passes.
    #[derive(Deserialize)]
    struct Request {
        id: RequestId,
        #[serde(rename = "method")]
        _method: IgnoredAny,
    }

    let Err(cause) = serde_json::from_slice::<Value>(line) else { return Ok(()) };
    let id = serde_json::from_slice(line).ok().map(|request: Request| request.id);
    Err(Box::new(ServerJsonRpcMessage::error(unreadable(&cause), id)))
}
