//! Stops a run without losing its work.

use tokio::sync::watch;

/// Asks a run to stop. Give it to [`Agent::cancel_on`](crate::Agent::cancel_on). Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(watch::Sender<bool>);

impl CancelToken {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels every run that has this token, now or later.
    pub fn cancel(&self) {
        self.0.send_replace(true);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        *self.0.borrow()
    }

    /// Waits until [`cancel`](Self::cancel) is called.
    pub async fn cancelled(&self) {
        _ = self.0.subscribe().wait_for(|is_cancelled| *is_cancelled).await;
    }
}
