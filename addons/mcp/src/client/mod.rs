//! Using another server's tools.

mod bearer;
mod call;
mod connection;
mod elicitation;
mod environment;
mod failure;
mod filter;
mod follow;
mod link;
mod message;
mod post;
mod process;
mod progress;
mod remote;
mod secrets;
mod server_list;
mod tools;

use std::{error::Error, fmt, io, process::Command, sync::Arc, time::Duration};

use futures_util::future::join_all;

use self::{
    bearer::FetchToken,
    elicitation::AskUser,
    link::{Endpoint, Link},
    tools::Source,
};

pub use self::{
    elicitation::{Elicitation, ElicitationAnswer},
    remote::Remote,
    server_list::ServerList,
};

/// Loads the tools of an MCP server, from a child process, a URL or an `mcpServers` file.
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
    fetch_token: Option<FetchToken>,
    ask_user: Option<AskUser>,
}

impl Default for Client {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            headers: Vec::new(),
            trusts_hints: false,
            fetch_token: None,
            ask_user: None,
        }
    }
}

impl Client {
    /// A client that waits 60 seconds for the server, and ignores its hints.
    pub fn new() -> Self {
        Self::default()
    }

    /// The time allowed to load the tools, and for each call. A call's time starts again with each
    /// report of progress and each answer of the user. For a limit on the whole call, use
    /// [`Registry::timeout`](toolwright::Registry::timeout).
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

    /// Sends `Authorization: Bearer` with a token from `fetch`. It is asked once, and again whenever
    /// the server answers 401. The refused request is then sent once more, with the new token.
    ///
    /// An error of `fetch` is a `tracing` warning, and the model does not see its text.
    ///
    /// ```
    /// let client = toolwright_mcp::Client::new()
    ///     .bearer_token(|| async { Ok(std::fs::read_to_string("/run/secrets/mcp-token")?) });
    /// ```
    #[must_use]
    pub fn bearer_token<F, R>(self, fetch: F) -> Self
    where
        F: Fn() -> R + Send + Sync + 'static,
        R: Future<Output = Result<String, Box<dyn Error + Send + Sync>>> + Send + 'static,
    {
        Self { fetch_token: Some(Arc::new(move || Box::pin(fetch()))), ..self }
    }

    /// Lets a server ask the user to fill in a form during a call. No call times out meanwhile.
    ///
    /// ```
    /// use toolwright_mcp::{Client, ElicitationAnswer};
    ///
    /// let client = Client::new().on_elicitation(|question| async move {
    ///     eprintln!("{} asks: {}", question.server(), question.message());
    ///     ElicitationAnswer::Decline
    /// });
    /// ```
    #[must_use]
    pub fn on_elicitation<F, R>(self, ask: F) -> Self
    where
        F: Fn(Elicitation) -> R + Send + Sync + 'static,
        R: Future<Output = ElicitationAnswer> + Send + 'static,
    {
        Self { ask_user: Some(Arc::new(move |question| Box::pin(ask(question)))), ..self }
    }

    /// Believes the server's annotations: `readOnlyHint` makes a tool read-only. Any other tool
    /// needs approval unless `destructiveHint` is false, since the protocol's default is true.
    #[must_use]
    pub fn trust_hints(self) -> Self {
        Self { trusts_hints: true, ..self }
    }

    /// Starts a server that speaks on its stdin and stdout, and loads its tools. If it dies, the
    /// next call starts it again.
    ///
    /// The server gets the variables that were set on the command. Of your environment it inherits
    /// only `HOME`, `LOGNAME`, `PATH`, `SHELL`, `TERM` and `USER`, or their like on Windows. To pass
    /// on everything, call `command.envs(std::env::vars_os())`.
    ///
    /// ```no_run
    /// # async fn example() -> std::io::Result<()> {
    /// let mut server = std::process::Command::new("files-server");
    /// server.arg("/srv/notes").env("LOG_LEVEL", "warn");
    /// let remote = toolwright_mcp::Client::new().spawn(server).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If the program cannot be started, does not speak MCP, or does not answer in time.
    pub async fn spawn(&self, command: Command) -> io::Result<Remote> {
        self.load_one(Endpoint::process(command)).await
    }

    /// Connects to a server over streamable HTTP, and loads its tools.
    ///
    /// # Errors
    /// If a header is invalid, or the server cannot be reached, does not speak MCP, or does not
    /// answer in time.
    pub async fn connect(&self, url: impl Into<String>) -> io::Result<Remote> {
        self.load_one(Endpoint::http(url.into(), &self.headers, self.fetch_token.clone())?).await
    }

    /// Loads every server of an `mcpServers` file, all at once. The tool `read` of the server
    /// `files` is named `files_read`. A server that does not load is in [`Remote::failed_servers`].
    ///
    /// A program gets a [minimal environment](Self::spawn) and its entry's `env`. A URL gets its
    /// entry's `headers`, and never this client's own headers or token.
    ///
    /// # Errors
    /// If the tools that loaded cannot form one registry in time.
    pub async fn load(&self, servers: &ServerList) -> io::Result<Remote> {
        let opening = servers.entries().map(|(name, entry)| async move {
            let opened = async {
                let entry = entry?;
                let (link, listed) = self.open(entry.endpoint.named(name)).await?;
                for tool in entry.filter.unknown_names(&listed) {
                    tracing::warn!(server = name, tool, "the MCP server has no tool of this name");
                }
                Ok(Source { prefix: tools::prefix(name), filter: entry.filter, link, listed })
            };
            opened.await.map_err(|error: io::Error| (name.to_owned(), error.to_string()))
        });
        let (mut sources, mut failed) = (Vec::new(), Vec::new());
        for opened in join_all(opening.collect::<Vec<_>>()).await {
            match opened {
                Ok(source) => sources.push(source),
                Err(failure) => failed.push(failure),
            }
        }
        connection::within(self.timeout, Remote::new(sources, failed, self.trusts_hints)).await
    }

    async fn open(&self, endpoint: Endpoint) -> io::Result<(Arc<Link>, Vec<serde_json::Value>)> {
        Link::open(endpoint, self.timeout, self.ask_user.clone()).await
    }

    async fn load_one(&self, endpoint: Endpoint) -> io::Result<Remote> {
        let (link, listed) = self.open(endpoint).await?;
        let source = Source { prefix: String::new(), filter: Default::default(), link, listed };
        let loading = Remote::new(vec![source], Vec::new(), self.trusts_hints);
        connection::within(self.timeout, loading).await
    }
}

/// Shows no header, since one may hold a key.
impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
