//! Writes an iterator or a stream as a JSON list, up to the limit on a result's size.

use std::{
    ops::ControlFlow,
    pin::{Pin, pin},
    task::{Context, Poll},
};

use futures_util::{
    FutureExt, Stream, StreamExt,
    future::{Either, select},
};
use tokio::runtime::Handle;
use toolwright_schema::cut_json;

use crate::{
    message::{Outcome, ToolError},
    target::{BoxFuture, Send},
    tool::Call,
};

/// One item as JSON, or the outcome of the call that it fails.
pub type Item = Result<String, Outcome>;

/// When to stop reading a list.
#[derive(Clone, Copy)]
pub struct Limit<'a> {
    bytes: usize,
    /// The call of a plain `fn`, whose thread nothing else could stop.
    call: Option<&'a Call>,
}

impl<'a> Limit<'a> {
    #[inline]
    pub fn of_future(call: &Call) -> Self {
        Self { bytes: call.result_limit(), call: None }
    }

    #[inline]
    pub fn of_thread(call: &'a Call) -> Self {
        Self { bytes: call.result_limit(), call: Some(call) }
    }
}

/// The outcome of a call whose function has returned. That of a stream has yet to arrive.
pub enum Sending<'a> {
    Done(Option<Outcome>),
    Streaming(BoxFuture<'a, Outcome>),
}

impl<'a> Sending<'a> {
    pub(super) fn of_iterator<T: IntoIterator>(
        items: T,
        limit: Limit<'_>,
        write: impl Fn(T::Item) -> Item,
    ) -> Outcome {
        let mut list = List::default();
        let stopped =
            items.into_iter().try_for_each(|item| match limit.call.is_some_and(Call::is_over) {
                true => ControlFlow::Break(Outcome::interrupted()),
                false => list.add(write(item), limit.bytes),
            });
        stopped.break_value().unwrap_or_else(|| list.outcome())
    }

    pub(super) fn of_stream<T: Stream + Send + 'a>(
        items: T,
        limit: Limit<'_>,
        write: impl Fn(T::Item) -> Item + Send + 'a,
    ) -> Self {
        let limit = limit.bytes;
        Self::Streaming(Box::pin(async move {
            let (mut list, mut items) = (List::default(), pin!(items.map(write)));
            while let Some(item) = items.next().await {
                if let ControlFlow::Break(outcome) = list.add(item, limit) {
                    return outcome;
                }
                // A stream that is always ready would never let its timeout fire.
                if Handle::try_current().is_ok() {
                    tokio::task::yield_now().await;
                }
            }
            list.outcome()
        }))
    }

    /// For a function that is not async, on the thread where it ran.
    pub fn wait(mut self, call: &Call) -> Outcome {
        let runtime = Handle::try_current().ok().filter(|_| matches!(self, Self::Streaming(_)));
        let Some(runtime) = runtime else {
            let advice = "The tool's stream cannot be read here; make its function `async`.";
            return (&mut self).now_or_never().unwrap_or_else(|| ToolError::fatal(advice).into());
        };
        match runtime.block_on(select(self, pin!(call.cancelled()))) {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) => Outcome::interrupted(),
        }
    }
}

impl From<Outcome> for Sending<'_> {
    #[inline]
    fn from(outcome: Outcome) -> Self {
        Self::Done(Some(outcome))
    }
}

impl Future for Sending<'_> {
    type Output = Outcome;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Outcome> {
        match self.get_mut() {
            Self::Done(outcome) => Poll::Ready(outcome.take().unwrap_or_else(Outcome::interrupted)),
            Self::Streaming(stream) => stream.as_mut().poll(context),
        }
    }
}

#[derive(Default)]
struct List {
    items: Vec<String>,
    /// The length of the items, each with the comma or the bracket before it.
    bytes: usize,
}

impl List {
    /// Gives the call's outcome if the item fails it, or if the list is now over `limit` bytes.
    fn add(&mut self, item: Item, limit: usize) -> ControlFlow<Outcome> {
        let item = item.map_or_else(ControlFlow::Break, ControlFlow::Continue)?;
        self.bytes += item.len() + 1;
        self.items.push(item);
        if self.bytes < limit {
            return ControlFlow::Continue(());
        }
        let notice =
            format!("\"[The list stops here, at the limit of {limit} bytes. It may go on.]\"");
        // One item always stays. If that is too long, it is cut like any result.
        while self.items.len() > 1 && self.bytes + notice.len() + 1 >= limit {
            self.bytes -= self.items.pop().map_or(0, |last| last.len() + 1);
        }
        if let [only] = &mut self.items[..]
            && only.len() + notice.len() + 3 > limit
        {
            let cut = cut_json(&format!("[{only}]"), limit.saturating_sub(notice.len() + 1))
                .unwrap_or_default();
            *only = cut.get(1..cut.len().saturating_sub(1)).unwrap_or_default().to_owned();
        }
        self.items.push(notice);
        ControlFlow::Break(self.outcome())
    }

    fn outcome(&self) -> Outcome {
        Outcome::of_json(format!("[{}]", self.items.join(",")))
    }
}
