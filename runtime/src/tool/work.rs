//! The future of a call, as its tool and its hooks see it.

use std::{
    any::Any,
    fmt,
    future::poll_fn,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
    task::Poll,
};

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::message::Outcome;

/// A decoded call that has not started. Nothing of the tool runs until it is polled.
pub type Work = BoxFuture<'static, Outcome>;

/// The validated arguments of a call as natural JSON. They are built when they are first read.
#[derive(Clone)]
pub(crate) struct Arguments(Arc<LazyLock<Value, Box<dyn FnOnce() -> Value + Send>>>);

impl Arguments {
    pub fn lazy(build: impl FnOnce() -> Value + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(build))))
    }

    pub fn of(value: Value) -> Self {
        Self::lazy(|| value)
    }

    pub fn get(&self) -> &Value {
        &self.0
    }

    pub fn into_value(mut self) -> Value {
        match Arc::get_mut(&mut self.0) {
            Some(only_owner) => only_owner.take(),
            None => self.get().clone(),
        }
    }
}

/// The rest of a call, as a [hook](crate::Registry::wrap) sees it.
pub struct Next {
    pub(crate) work: Work,
    pub(crate) arguments: Option<Arguments>,
    /// The flag that withholds the call's output, unless this hook has allowed that.
    pub(crate) withholds_output: Option<Arc<AtomicBool>>,
}

impl Next {
    /// The validated arguments as natural JSON, or `None` if the name or arguments were refused.
    ///
    /// The first hook that asks pays for building them.
    pub fn arguments(&self) -> Option<&Value> {
        self.arguments.as_ref().map(Arguments::get)
    }

    /// Lets the tool's [output](crate::Call::write_output) reach the listeners. By default a hook
    /// withholds it, since the output may hold what the hook takes out of the result.
    #[must_use]
    pub fn allow_output(self) -> Self {
        Self { withholds_output: None, ..self }
    }

    /// Runs the inner hooks and the tool, or gives the refusal.
    pub async fn run(self) -> Outcome {
        self.withholds_output.inspect(|flag| flag.store(true, Ordering::SeqCst));
        self.work.await
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}

/// The future's value, or the payload of its panic.
#[inline]
pub(crate) fn catch_panic<F: Future + ?Sized>(
    mut future: Pin<&mut F>,
) -> impl Future<Output = Result<F::Output, Box<dyn Any + Send>>> {
    poll_fn(move |context| match catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(context))) {
        Ok(poll) => poll.map(Ok),
        Err(panic) => Poll::Ready(Err(panic)),
    })
}
