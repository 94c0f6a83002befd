//! What a client has loaded.

use std::{fmt, io, sync::Arc};

use tokio::runtime::Handle;
use toolwright::Registry;

use super::{
    follow::follow,
    tools::{self, Source},
};
use crate::LiveRegistry;

/// The tools of an MCP server, or of all the servers in a file.
#[derive(Clone)]
pub struct Remote {
    registry: Registry,
    skipped: Vec<(String, String)>,
    failed_servers: Vec<(String, String)>,
    sources: Arc<[Source]>,
    trusts_hints: bool,
    /// The one that the connections run on.
    runtime: Handle,
}

impl Remote {
    /// The tools, with strict schemas and names that every provider takes. Arguments are checked
    /// here before the server sees them.
    ///
    /// If the server dies or hangs, the call gets an error result and is never sent again. The next
    /// call reconnects to a server that died.
    pub fn into_registry(self) -> Registry {
        self.registry
    }

    /// Like [`into_registry`](Self::into_registry), but listed again whenever a server announces a
    /// change or is reconnected. If listing fails, the last list stays.
    ///
    /// ```no_run
    /// # async fn example() -> std::io::Result<()> {
    /// let tools = toolwright_mcp::Client::new().connect("http://127.0.0.1:8000/mcp").await?.into_live();
    /// let for_more_tools = move || tools.current();
    /// # Ok(()) }
    /// ```
    pub fn into_live(self) -> LiveRegistry {
        let live = LiveRegistry::new(self.registry);
        self.runtime.spawn(follow(self.sources.to_vec(), self.trusts_hints, live.sender.clone()));
        live
    }

    /// The name of each tool that was left out, and why. Each is also a `tracing` warning.
    pub fn skipped(&self) -> impl Iterator<Item = (&str, &str)> {
        self.skipped.iter().map(|(name, reason)| (name.as_str(), reason.as_str()))
    }

    /// The name of each server in a [`ServerList`](crate::ServerList) that did not load, and why. Each is
    /// also a `tracing` warning.
    pub fn failed_servers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.failed_servers.iter().map(|(name, reason)| (name.as_str(), reason.as_str()))
    }

    pub(super) async fn new(
        sources: Vec<Source>,
        failed_servers: Vec<(String, String)>,
        trusts_hints: bool,
    ) -> io::Result<Self> {
        for (server, reason) in &failed_servers {
            tracing::warn!(server, reason, "an MCP server did not load");
        }
        let (registry, skipped) = tools::registry(&sources, trusts_hints).await?;
        let (sources, runtime) = (sources.into(), Handle::current());
        Ok(Self { registry, skipped, failed_servers, sources, trusts_hints, runtime })
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote")
            .field("registry", &self.registry)
            .field("skipped", &self.skipped)
            .field("failed_servers", &self.failed_servers)
            .finish_non_exhaustive()
    }
}
