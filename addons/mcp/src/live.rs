//! Tools that change over time.

use std::fmt;

use tokio::sync::watch;
use toolwright::Registry;

/// A registry that can be replaced while it is in use. Clones share it.
///
/// `Server::live` serves one, and `Remote::into_live` gives one that follows a server's list.
///
/// ```
/// use toolwright::Registry;
///
/// let tools = toolwright_mcp::LiveRegistry::new(Registry::new([])?);
/// tools.replace(tools.current().merge(Registry::new([/* a plugin's tools */])?)?);
/// # Ok::<(), toolwright::Error>(())
/// ```
#[derive(Clone)]
pub struct LiveRegistry {
    pub(crate) sender: watch::Sender<Registry>,
    /// A task that holds the sender alone learns from this when the last handle has gone.
    receiver: watch::Receiver<Registry>,
}

impl LiveRegistry {
    /// Begins with these tools.
    pub fn new(registry: Registry) -> Self {
        let (sender, receiver) = watch::channel(registry);
        Self { sender, receiver }
    }

    /// The tools as they are now. A later change does not reach the copy.
    pub fn current(&self) -> Registry {
        self.receiver.borrow().clone()
    }

    /// Replaces the tools, with their state and hooks, for every clone.
    pub fn replace(&self, registry: Registry) {
        self.sender.send_replace(registry);
    }
}

impl fmt::Debug for LiveRegistry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LiveRegistry").field(&self.current()).finish()
    }
}
