//! Serving a registry.

mod approval;
mod arguments;
mod content;
mod context;
mod handler;
mod http_service;
mod progress;
mod stdio;
mod structured;

use std::{error::Error, fmt, sync::Arc, time::Duration};

use http::request::Parts;
use toolwright::{Registry, SlotPool};

use crate::LiveRegistry;

pub use self::http_service::{HttpService, ResponseBody};

type PerRequest = dyn Fn(Registry, &Parts) -> Registry + Send + Sync;

/// Serves a registry to clients of MCP 2026-07-28, and of 2025-11-25 and earlier.
///
/// A call that needs approval goes to the registry's approval callback if it has one, and otherwise to
/// the client's user. Where neither can be asked, it is refused.
///
/// ```no_run
/// #[tokio::main]
/// async fn main() -> Result<(), Box<dyn std::error::Error>> {
///     let registry = toolwright::Registry::new([])?;
///     Ok(toolwright_mcp::Server::new(registry).serve_stdio().await?)
/// }
/// ```
#[derive(Clone)]
pub struct Server {
    tools: LiveRegistry,
    announces_changes: bool,
    output_schemas: bool,
    name: String,
    version: String,
    trusts_client: bool,
    shared_approvals: Option<Arc<approval::SharedRecord>>,
    per_request: Option<Arc<PerRequest>>,
    hosts: Vec<String>,
    origins: Vec<String>,
    /// The sessions of all requests share these slots, and each brings its registry's limit.
    slots: SlotPool,
    max_wait: Duration,
}

impl Server {
    /// A server of these tools, with their state and hooks. The calls of all its clients share
    /// the registry's [`max_concurrency`](Registry::max_concurrency), and an exclusive call runs alone.
    pub fn new(registry: Registry) -> Self {
        Self { announces_changes: false, ..Self::live(LiveRegistry::new(registry)) }
    }

    /// A server of tools that can change. Clients hear of each change, except those of 2025-11-25
    /// and earlier over HTTP. A call that is running ends with the tools that it began with.
    pub fn live(tools: LiveRegistry) -> Self {
        let loopback = ["localhost", "127.0.0.1", "[::1]"];
        Self {
            slots: SlotPool::default(),
            max_wait: Duration::from_secs(30),
            tools,
            announces_changes: true,
            output_schemas: true,
            name: "toolwright".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            trusts_client: false,
            shared_approvals: None,
            per_request: None,
            hosts: loopback.map(str::to_owned).into(),
            origins: ["http", "https"]
                .iter()
                .flat_map(|scheme| loopback.map(|host| format!("{scheme}://{host}:*")))
                .collect(),
        }
    }

    /// The name and version that clients are told.
    #[must_use]
    pub fn identity(self, name: impl Into<String>, version: impl Into<String>) -> Self {
        Self { name: name.into(), version: version.into(), ..self }
    }

    /// How long a call may wait for other calls to end. It then gets an error result, and does not
    /// run. The default is 30 seconds.
    #[must_use]
    pub fn max_wait(self, limit: Duration) -> Self {
        Self { max_wait: limit, ..self }
    }

    /// Takes each call as approved, for a client that asks its user before every call by itself.
    #[must_use]
    pub fn trust_client(self) -> Self {
        Self { trusts_client: true, ..self }
    }

    /// Lets one process take the answer to a question that another has asked. By default a yes counts
    /// only in the process that asked, and any other process asks again.
    ///
    /// `record` gets the id of an answered question. It must store the id where all your processes
    /// see it, for at least two hours, and say in the same atomic step whether the id was new. Redis
    /// does this with `SET id 1 NX EX 7200`. If `record` fails, the call does not run.
    ///
    /// ```
    /// # async fn insert_if_absent(_: &str) -> std::io::Result<bool> { Ok(true) }
    /// # let server = toolwright_mcp::Server::new(toolwright::Registry::new([]).unwrap());
    /// let server = server.share_approvals(|id| async move { Ok(insert_if_absent(&id).await?) });
    /// ```
    #[must_use]
    pub fn share_approvals<F, R>(self, record: F) -> Self
    where
        F: Fn(String) -> R + Send + Sync + 'static,
        R: Future<Output = Result<bool, Box<dyn Error + Send + Sync>>> + Send + 'static,
    {
        Self { shared_approvals: Some(Arc::new(move |id| Box::pin(record(id)))), ..self }
    }

    /// Whether tools have an `outputSchema`, and results `structuredContent`. They do by default.
    /// Turn this off if a [hook](Registry::wrap) rewrites results into another form, since a result
    /// that does not fit its schema reaches the client as an error.
    #[must_use]
    pub fn output_schemas(self, enabled: bool) -> Self {
        Self { output_schemas: enabled, ..self }
    }

    /// Adapts the registry to each HTTP request: add state from the request's extensions, or narrow
    /// it to what this user may call. Authenticate in a layer in front of the service.
    #[must_use]
    pub fn per_request(
        self,
        adapt: impl Fn(Registry, &Parts) -> Registry + Send + Sync + 'static,
    ) -> Self {
        Self { per_request: Some(Arc::new(adapt)), ..self }
    }

    /// Also answers HTTP requests for this `Host`, such as `tools.example.com`. Only loopback names
    /// are answered by default, which stops DNS rebinding.
    #[must_use]
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.push(host.into());
        self
    }

    /// Also answers web pages of this `Origin`, such as `https://app.example.com:443`. Only pages on
    /// loopback, and clients that send no `Origin`, are answered by default. A browser also
    /// needs a CORS layer in your router.
    #[must_use]
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("registry", &self.tools.current()).finish_non_exhaustive()
    }
}
