//! The way to one server, which outlasts its connections.

use std::{io, process::Command, sync::Arc, time::Duration};

use rmcp::transport::{
    StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig,
};
use serde_json::Value;
use tokio::sync::{Mutex, watch};

use super::{
    bearer::{FetchToken, HttpClient},
    connection::{Connection, within},
    elicitation::{AskUser, User},
    process::Program,
    secrets::ServerSecrets,
};

const MAX_OPEN_REQUESTS: usize = 1024;

/// Where a server is.
pub(super) struct Endpoint {
    /// What the user knows the server by.
    name: String,
    pub secrets: ServerSecrets,
    route: Route,
}

enum Route {
    Process { path: String, program: Box<Program> },
    Http { url: String, client: HttpClient },
}

/// Shared by a server's tools, so the connection closes with the last of them.
pub(super) struct Link {
    /// Locked while a connection opens, so that calls which wait for it start one process.
    endpoint: Mutex<Endpoint>,
    pub current: watch::Sender<Arc<Connection>>,
    pub timeout: Duration,
    pub secrets: ServerSecrets,
    pub user: User,
}

impl Endpoint {
    pub fn process(command: Command) -> Self {
        let secrets = ServerSecrets::of_command(&command);
        let path = command.get_program().display().to_string();
        let program = Box::new(Program::new(command));
        Self { name: path.clone(), secrets, route: Route::Process { path, program } }
    }

    pub fn http(
        url: String,
        headers: &[(String, String)],
        fetch_token: Option<FetchToken>,
    ) -> io::Result<Self> {
        let secrets = ServerSecrets::of_http(&url, headers);
        let client = HttpClient::new(headers, fetch_token, secrets.clone())?;
        let host = reqwest::Url::parse(&url).ok().and_then(|url| url.host_str().map(str::to_owned));
        Ok(Self { name: host.unwrap_or_default(), secrets, route: Route::Http { url, client } })
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Every connection lists the tools: that is how rmcp learns which arguments go in headers.
    async fn connect(&mut self, user: &User) -> io::Result<(Connection, Vec<Value>)> {
        let (user, secrets) = (user.clone(), self.secrets.clone());
        let connection = match &mut self.route {
            Route::Process { program, .. } => {
                Connection::open(|| program.start(), user, secrets).await?
            }
            Route::Http { url, client } => {
                // The registry limits how many calls run. In rmcp's queue they would time out unsent.
                let config = StreamableHttpClientTransportConfig::with_uri(url.clone())
                    .max_concurrent_requests(MAX_OPEN_REQUESTS);
                let transport = || {
                    Ok(StreamableHttpClientTransport::with_client(client.clone(), config.clone()))
                };
                Connection::open(transport, user, secrets).await?
            }
        };
        let listed = connection.list_tools().await?;
        Ok((connection, listed))
    }

    fn explain(&self, error: io::Error) -> io::Error {
        match &self.route {
            Route::Process { path, .. } => io::Error::new(error.kind(), format!("{path}: {error}")),
            Route::Http { .. } => error,
        }
    }
}

impl Link {
    /// Connects for the first time, and lists the tools.
    pub async fn open(
        mut endpoint: Endpoint,
        timeout: Duration,
        ask_user: Option<AskUser>,
    ) -> io::Result<(Arc<Self>, Vec<Value>)> {
        let user = User::new(endpoint.name.clone(), ask_user, endpoint.secrets.clone());
        let connected = within(timeout, endpoint.connect(&user)).await;
        let (connection, listed) = connected.map_err(|error| endpoint.explain(error))?;
        let link = Self {
            secrets: endpoint.secrets.clone(),
            endpoint: Mutex::new(endpoint),
            current: watch::Sender::new(Arc::new(connection)),
            timeout,
            user,
        };
        Ok((Arc::new(link), listed))
    }

    /// The connection for the next call: a new one, if the last has ended.
    pub async fn connection(&self) -> io::Result<Arc<Connection>> {
        within(self.timeout, async {
            let mut endpoint = self.endpoint.lock().await;
            if self.current.borrow().has_ended() {
                let (connection, _) = endpoint.connect(&self.user).await?;
                self.current.send_replace(Arc::new(connection));
            }
            Ok(self.current.borrow().clone())
        })
        .await
    }
}
