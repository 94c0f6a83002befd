//! Reaching a server, and sending it requests.

use std::{collections::HashMap, fmt, io, process::Command, time::Duration};

use http::{HeaderName, HeaderValue};
use rmcp::{
    RoleClient,
    model::{ClientRequest, ProtocolVersion},
    service::{
        ClientLifecycleMode, ClientServiceExt, PeerRequestOptions, RequestHandle, RunningService,
    },
    transport::{
        IntoTransport, StreamableHttpClientTransport, TokioChildProcess,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde_json::{Value, json};

use crate::{Remote, failure::Secrets};

const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// Loads the tools of an MCP server, from a child process or a URL.
///
/// ```no_run
/// #[tokio::main]
/// async fn main() -> std::io::Result<()> {
///     let remote = toolwright_mcp::Client::new().connect("http://127.0.0.1:8000/mcp").await?;
///     for (name, reason) in remote.skipped() {
///         eprintln!("{name} was left out: {reason}");
///     }
///     let registry = remote.into_registry();
///     Ok(())
/// }
/// ```
#[derive(Clone)]
pub struct Client {
    timeout: Duration,
    headers: Vec<(String, String)>,
    trusts_hints: bool,
}

/// An open connection. It closes, and a child process ends, when the last tool is dropped.
pub(crate) struct Connection {
    service: RunningService<RoleClient, ()>,
    timeout: Duration,
    pub secrets: Secrets,
}

impl Default for Client {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(60), headers: Vec::new(), trusts_hints: false }
    }
}

impl Client {
    /// A client that waits 60 seconds for the server, and ignores its hints.
    pub fn new() -> Self {
        Self::default()
    }

    /// The time allowed to load the tools, and for each call.
    #[must_use]
    pub fn timeout(self, limit: Duration) -> Self {
        Self { timeout: limit, ..self }
    }

    /// Sets a header, such as `Authorization`, on each HTTP request. No redirect is followed.
    #[must_use]
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Believes the server's annotations: `readOnlyHint` makes a tool read-only. Any other tool
    /// needs approval unless `destructiveHint` is false, since the protocol's default is true.
    #[must_use]
    pub fn trust_hints(self) -> Self {
        Self { trusts_hints: true, ..self }
    }

    /// Starts a server that speaks on its stdin and stdout, and loads its tools.
    ///
    /// # Errors
    /// If the program cannot be started, does not speak MCP, or does not answer in time.
    pub async fn spawn(&self, command: Command) -> io::Result<Remote> {
        let program = command.get_program().display().to_string();
        let named = |error: io::Error| io::Error::new(error.kind(), format!("{program}: {error}"));
        let mut command = tokio::process::Command::from(command);
        command.kill_on_drop(true);
        let (child, _) = TokioChildProcess::builder(command)
            .max_line_length(MAX_MESSAGE_BYTES)
            .spawn()
            .map_err(named)?;
        self.load(child, Secrets::default()).await.map_err(named)
    }

    /// Connects to a server over streamable HTTP, and loads its tools.
    ///
    /// # Errors
    /// If a header is invalid, or the server cannot be reached, does not speak MCP, or does not
    /// answer in time.
    pub async fn connect(&self, url: impl Into<String>) -> io::Result<Remote> {
        let mut headers = HashMap::new();
        for (name, value) in &self.headers {
            let invalid =
                || io::Error::new(io::ErrorKind::InvalidInput, format!("invalid header {name:?}"));
            let mut value = HeaderValue::try_from(value.trim()).map_err(|_| invalid())?;
            value.set_sensitive(true);
            headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
        }
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let http = http
            .default_headers(headers.into_iter().collect())
            .build()
            .map_err(io::Error::other)?;
        let url = url.into();
        let secrets = Secrets::new(&url, &self.headers);
        let config = StreamableHttpClientTransportConfig::with_uri(url);
        self.load(StreamableHttpClientTransport::with_client(http, config), secrets).await
    }

    async fn load<E, A>(
        &self,
        transport: impl IntoTransport<RoleClient, E, A>,
        secrets: Secrets,
    ) -> io::Result<Remote>
    where
        E: std::error::Error + Send + Sync + 'static,
    {
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        within(self.timeout, async {
            let service = ().serve_with_lifecycle(transport, lifecycle).await;
            let service = service.map_err(|error| secrets.connecting(&error))?;
            let connection = Connection { service, timeout: self.timeout, secrets };
            Remote::load(connection, self.trusts_hints).await
        })
        .await
    }
}

impl Connection {
    /// Results stay JSON, so that one malformed tool does not spoil a whole list.
    pub async fn request(&self, method: &str, params: Value) -> io::Result<Value> {
        let request: ClientRequest =
            serde_json::from_value(json!({"method": method, "params": params}))?;
        within(self.timeout, async {
            let sent =
                self.service.send_cancellable_request(request, PeerRequestOptions::no_options());
            let failed = |error| self.secrets.requesting(&error);
            let mut waiting = Waiting(Some(sent.await.map_err(failed)?));
            let Some(handle) = &mut waiting.0 else { return Ok(Value::Null) };
            let result =
                (&mut handle.rx).await.map_err(|_| io::Error::other("the connection closed"));
            waiting.0 = None;
            Ok(json!(result?.map_err(failed)?))
        })
        .await
    }
}

/// Tells the server when nobody waits for a request any more.
struct Waiting(Option<RequestHandle<RoleClient>>);

impl Drop for Waiting {
    fn drop(&mut self) {
        if let Some((handle, runtime)) =
            self.0.take().zip(tokio::runtime::Handle::try_current().ok())
        {
            runtime.spawn(handle.cancel(None));
        }
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let late = |_| {
        io::Error::new(io::ErrorKind::TimedOut, format!("the server did not answer in {limit:?}"))
    };
    tokio::time::timeout(limit, work).await.map_err(late)?
}

/// Shows no header, since one may hold a key.
impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
