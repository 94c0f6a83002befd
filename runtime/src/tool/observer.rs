use futures_util::future::BoxFuture;

use crate::message::Event;

/// The run that a session's calls belong to.
pub(crate) trait Observer: Send + Sync {
    fn emit(&self, event: Event);

    /// Whether an event would reach anyone, here or in a run above.
    #[cfg(feature = "agent-core")]
    fn has_listeners(&self) -> bool;

    fn is_cancelled(&self) -> bool;

    /// Waits until the run is cancelled.
    fn cancelled(&self) -> BoxFuture<'_, ()>;
}
