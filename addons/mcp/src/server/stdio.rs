//! Serving on stdin and stdout. Each line is read here as well as by rmcp, which keeps no request's
//! text, and drops a line that is not JSON while its sender waits.

use std::{
    io, mem,
    pin::Pin,
    task::{Context, Poll, ready},
};

use rmcp::{
    ErrorData, RoleServer, ServiceExt,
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
    io::{AsyncBufRead, AsyncRead, BufReader, ReadBuf, Stdin, Stdout},
    sync::{mpsc, watch},
    task::JoinHandle,
};

use super::{Server, arguments::RawRequest, handler::Handler};

impl Server {
    /// Serves one client on stdin and stdout, until stdin closes. Tools must not print to stdout.
    ///
    /// # Errors
    /// If a tool's state is missing, or the client does not speak MCP.
    pub async fn serve_stdio(self) -> io::Result<()> {
        self.tools.current().check().map_err(io::Error::other)?;
        let (open, connection) = watch::channel(());
        let (errors, parse_errors) = mpsc::unbounded_channel();
        let (lines, last_line) = watch::channel(RawRequest::default());
        let stdin = BufReader::new(tokio::io::stdin());
        let input = CheckedInput { stdin, line: Vec::new(), lines, errors };
        let inner = AsyncRwTransport::new(input, tokio::io::stdout());
        let transport = Stdio { inner, last_line, parse_errors, writing: None, open: Some(open) };
        match Handler::over_stdio(self, connection).serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    }
}

struct Stdio {
    inner: AsyncRwTransport<RoleServer, CheckedInput, Stdout>,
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

/// Passes stdin on, and reports each line that is not JSON. No read goes past the end of
/// a line, so the message that rmcp gives is always that of the last line.
struct CheckedInput {
    stdin: BufReader<Stdin>,
    line: Vec<u8>,
    lines: watch::Sender<RawRequest>,
    errors: mpsc::UnboundedSender<ServerJsonRpcMessage>,
}

impl AsyncRead for CheckedInput {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        let waiting = ready!(Pin::new(&mut this.stdin).poll_fill_buf(context))?;
        // rmcp would drop a last line that has no line break.
        let is_cut_off = waiting.is_empty() && !this.line.is_empty();
        let waiting = if is_cut_off { b"\n" } else { waiting };
        let fitting = &waiting[..waiting.len().min(buffer.remaining())];
        let piece = fitting.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
        let (length, ends_line) = (piece.len(), piece.ends_with(b"\n"));
        buffer.put_slice(piece);
        if this.line.len() <= DEFAULT_MAX_LINE_LENGTH {
            this.line.extend_from_slice(piece);
        }
        Pin::new(&mut this.stdin).consume(if is_cut_off { 0 } else { length });
        if ends_line {
            this.end_line();
        }
        Poll::Ready(Ok(()))
    }
}

impl CheckedInput {
    fn end_line(&mut self) {
        let (line, raw) = (mem::take(&mut self.line), RawRequest::default());
        // rmcp answers a line that is too long.
        if line.len() <= DEFAULT_MAX_LINE_LENGTH {
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            match parse_error(line) {
                Some(error) => drop(self.errors.send(error)),
                None => raw.append(line),
            }
        }
        self.lines.send_replace(raw);
    }
}

fn parse_error(line: &[u8]) -> Option<ServerJsonRpcMessage> {
    /// Skipping a value is more lenient than reading it: half a surrogate pair passes.
    #[derive(Deserialize)]
    struct Request {
        id: RequestId,
        #[serde(rename = "method")]
        _method: IgnoredAny,
    }

    let cause = serde_json::from_slice::<Value>(line).err().filter(|_| !line.is_empty())?;
    let id = serde_json::from_slice(line).ok().map(|request: Request| request.id);
    let error = ErrorData::parse_error(format!("Parse error: {cause}"), None);
    Some(ServerJsonRpcMessage::error(error, id))
}
