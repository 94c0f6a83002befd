//! The future of a call, and the catching of its panic.

use std::{
    fmt,
    future::poll_fn,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::Arc,
    task::Poll,
};

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::arguments::Arguments;
use crate::message::Outcome;

/// A decoded call that has not started. Nothing of the tool runs until it is polled.
pub type Work = BoxFuture<'static, Outcome>;

/// The rest of a call, as a [hook](crate::Registry::wrap) sees it.
pub struct Next {
    pub(crate) work: Work,
    pub(crate) arguments: Option<Arc<Arguments>>,
}

impl Next {
    /// The validated arguments as natural JSON, or `None` if the name or arguments were refused.
    ///
    /// The first hook that asks pays for building them.
    pub fn arguments(&self) -> Option<&Value> {
        self.arguments.as_deref().map(Arguments::get)
    }

    /// Runs the inner hooks and the tool, or gives the refusal.
    pub async fn run(self) -> Outcome {
        self.work.await
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}

/// The future's value, or the outcome of its panic.
#[inline]
pub(crate) fn catch_panic<F: Future + ?Sized>(
    mut future: Pin<&mut F>,
) -> impl Future<Output = Result<F::Output, Outcome>> {
    poll_fn(move |context| match catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(context))) {
        Ok(poll) => poll.map(Ok),
        Err(panic) => Poll::Ready(Err(Outcome::panicked(panic))),
    })
}
