use futures_util::future::BoxFuture;

use crate::message::Event;

/// The run that a session's calls belong to.
pub(crate) trait Observer: Send + Sync {
    fn emit(&self, event: &Event);

    fn is_cancelled(&self) -> bool;

    /// Waits until the run is cancelled.
    fn cancelled(&self) -> BoxFuture<'_, ()>;
}
