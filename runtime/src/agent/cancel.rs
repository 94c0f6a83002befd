//! Stops a run without losing its work.

use std::{future::pending, pin::pin};

use futures_util::future::{Either, select, select_all};
use tokio::sync::watch;

use super::{Agent, settings::AgentSettings};

/// Asks a run to stop. Give it to [`Agent::cancel_on`]. Clones share one state.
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

impl Agent {
    /// Ends a run with [`Stop::Cancelled`](crate::Stop::Cancelled) once `token` is cancelled.
    ///
    /// The request to the model is abandoned, and no further call starts. Running calls can
    /// [notice](crate::Call::is_cancelled); the run waits for their results, and saves. A token stays
    /// cancelled, so give each run its own.
    ///
    /// ```
    /// # async fn example(agent: toolwright::Agent, mut conversation: toolwright::Conversation) -> Result<(), toolwright::Error> {
    /// let stop_button = toolwright::CancelToken::new();
    /// let agent = agent.clone().cancel_on(stop_button.clone());
    /// let reply = agent.run(&mut conversation, "Find my order.").await?; // elsewhere: stop_button.cancel()
    /// # Ok(()) }
    /// ```
    #[must_use]
    pub fn cancel_on(self, token: CancelToken) -> Self {
        self.edit(|settings| settings.cancel_tokens.push(token))
    }
}

impl AgentSettings {
    pub fn is_cancelled(&self) -> bool {
        self.cancel_tokens.iter().any(CancelToken::is_cancelled)
    }

    pub async fn until_cancelled(&self) {
        if self.cancel_tokens.is_empty() {
            return pending().await;
        }
        select_all(self.cancel_tokens.iter().map(|token| Box::pin(token.cancelled()))).await;
    }

    /// The work's value, or `None` if the run is cancelled first. The work is then dropped.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        match select(pin!(work), pin!(self.until_cancelled())).await {
            Either::Left((value, _)) => Some(value),
            Either::Right(_) => None,
        }
    }
}
