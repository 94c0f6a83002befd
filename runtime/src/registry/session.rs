//! Reviews and executes single calls.

use std::{
    fmt,
    future::pending,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Either, select},
};
use tracing::Span;

use super::{
    Registry,
    decode::DecodedCall,
    request::{CallRequest, CallResult, RequestRef, Review, Verdict},
    run::stop_on,
    slots::{SlotPool, Slots, SlotsNeeded},
};
use crate::{
    formats::Format,
    message::{Outcome, OutcomeKind, ToolCall},
    target::timed,
    tool::Tool,
};

/// How many sessions this process has made.
static SESSIONS: AtomicUsize = AtomicUsize::new(0);

/// Runs single calls of a registry, for a server or a loop of your own.
///
/// Its calls share [`max_concurrency`](Registry::max_concurrency) slots, and an
/// [exclusive](Tool::exclusive) call takes them all. Clones share the slots.
///
/// ```
/// use toolwright::{CallRequest, Format, Registry, tool};
///
/// /// Refund an order.
/// #[tool(confirm)]
/// async fn refund(order: u32) -> String {
///     format!("Order {order} is refunded.")
/// }
///
/// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
/// let session = Registry::new([refund_tool()])?.session();
/// let mut request = CallRequest::new(Format::Mcp, "refund", r#"{"order": 7}"#);
/// if let Some(pending) = session.review(&request).await.pending() {
///     request.approve(pending); // once a person has seen `pending`
/// }
/// assert_eq!(session.execute(&request).await.outcome().text(), "Order 7 is refunded.");
/// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Session {
    /// A call that another session decoded has that session's state and hooks, so it is not reused.
    pub(crate) number: usize,
    registry: Registry,
    pub(crate) owner: Option<Arc<dyn SessionOwner>>,
    pub(crate) slots: SlotPool,
    max_wait: Option<Duration>,
}

/// A loop that takes part in the calls of its session.
pub(crate) trait SessionOwner: Send + Sync {
    /// Decodes a call under a registry of the owner's choice.
    fn decode(&self, format: Format, call: &ToolCall) -> DecodedCall;

    /// Does [`DecodedCall::run`], which the owner can watch and cancel.
    fn run<'a>(&'a self, call: &'a mut DecodedCall, span: Span) -> BoxFuture<'a, Outcome>;
}

impl Registry {
    /// A new [`Session`], with slots of its own.
    pub fn session(&self) -> Session {
        Session {
            number: SESSIONS.fetch_add(1, Ordering::Relaxed),
            registry: self.clone(),
            owner: None,
            slots: SlotPool::new(self.limits.concurrency),
            max_wait: None,
        }
    }
}

impl Session {
    /// Takes its slots from `pool`, so that an exclusive call runs alone among all the pool's
    /// sessions. Use it where each request has a registry of its own.
    #[must_use]
    pub fn sharing_slots(self, pool: &SlotPool) -> Self {
        Self { slots: self.slots.shared_with(pool), ..self }
    }

    /// Refuses a call that has waited this long for a slot. By default a call waits without limit.
    /// With a limit and without tokio's timers, no call runs.
    #[must_use]
    pub fn max_wait(self, limit: Duration) -> Self {
        Self { max_wait: Some(limit), ..self }
    }

    /// Decodes the call, and asks the choices, the guards, the preview and the approval callback. The
    /// tool does not run.
    pub async fn review(&self, request: &CallRequest) -> Review {
        self.review_borrowed(&request.borrowed()).await
    }

    pub(crate) async fn review_borrowed(&self, request: &RequestRef<'_>) -> Review {
        let mut decoded = self.decode(request);
        let verdict = decoded.review(request).await;
        let (tool, to_run) = (decoded.tool.as_ref(), decoded.tool_to_run());
        // A suspended call keeps its place in the order of the turn.
        let unfinished = if matches!(verdict, Verdict::NeedsAnswer) { tool } else { to_run };
        let review = Review {
            key: decoded.call.shared_key().clone(),
            tool: tool.map(Tool::name).filter(|name| *name != request.name).map(str::to_owned),
            is_exclusive: unfinished.is_some_and(Tool::is_exclusive),
            is_read_only: to_run.is_some_and(Tool::is_read_only),
            is_answered_later: decoded.will_suspend(),
            edited_arguments: decoded.edited_arguments.clone(),
            vouched: decoded.vouched(),
            reasons: decoded.clearance.asks.iter().map(|(reason, _)| reason.clone()).collect(),
            skip_decoding: request.skip_decoding,
            verdict,
            is_plain_json: decoded.is_plain_json,
        };
        request.keep_decoded(self.number, decoded);
        review
    }

    /// Waits for a slot, and runs the call inside its hooks. Dropping the future cancels the call.
    ///
    /// A call that needs approval runs only if the request or the approval callback gives it. A
    /// request that this session has reviewed is not decoded again. The session keeps no record of
    /// calls: executing a request twice runs the tool twice.
    pub async fn execute(&self, request: &CallRequest) -> CallResult {
        self.execute_or_cancel(request, pending()).await
    }

    /// Like [`execute`](Self::execute), but cancels the call once `cancel` is ready. A tool that has
    /// not started then does not run. A running tool [is told](crate::Call::is_cancelled), and can
    /// finish.
    pub async fn execute_or_cancel(
        &self,
        request: &CallRequest,
        cancel: impl Future<Output = ()>,
    ) -> CallResult {
        let cancelled = || Outcome::not_run("it was cancelled");
        let request = request.borrowed();
        let mut decoded = self.decode(&request);
        decoded.review(&request).await;
        let to_run = decoded.tool_to_run().filter(|_| !decoded.needs_approval());
        let needed = SlotsNeeded::to_run(to_run);
        let must_wait =
            self.slots.semaphore.available_permits() < self.slots.permits(needed) as usize;
        decoded.clearance.is_stale |= must_wait && decoded.can_be_refused_later();
        let reserving = pin!(self.reserve_in_time(needed));
        let mut cancel = pin!(cancel.fuse());
        let reserved = match select(&mut cancel, reserving).await {
            Either::Left(_) => Err(cancelled()),
            Either::Right((reserved, _)) => reserved,
        };
        let slots = reserved.unwrap_or_else(|refusal| {
            if decoded.refusal.is_none() {
                decoded.refuse(refusal);
            }
            None
        });
        decoded.check_before_start(move |call| call.is_cancelled().then(cancelled));
        let call = decoded.call.clone();
        stop_on(cancel, &call, self.start(decoded, request.id(), slots)).await
    }

    async fn reserve_in_time(&self, needed: SlotsNeeded) -> Result<Slots, Outcome> {
        let Some(limit) = self.max_wait else { return Ok(self.slots.reserve(needed).await) };
        timed("max_wait", limit, self.slots.reserve(needed))?.await.map_err(|_| {
            Outcome::not_run(format!("it waited {limit:?} for other calls to end. Try again later"))
        })
    }

    /// Decodes the call, unless the request has kept it from this session's review.
    pub(crate) fn decode(&self, request: &RequestRef<'_>) -> Box<DecodedCall> {
        let RequestRef { format, name, arguments, saved, .. } = *request;
        let mut decoded = request.take_decoded(self.number).unwrap_or_else(|| {
            Box::new(match (&self.owner, saved) {
                _ if request.skip_decoding => {
                    self.registry.undecoded(self.registry.get(name), name, saved)
                }
                (Some(owner), Some(saved)) => owner.decode(format, saved),
                _ => self.registry.decode(format, name, arguments, saved),
            })
        });
        decoded.apply_request(request);
        decoded
    }

    /// Runs a reviewed call in slots that are already reserved. `id` is the provider's id for it.
    pub(crate) fn start(
        &self,
        mut decoded: Box<DecodedCall>,
        id: Option<&str>,
        slots: Slots,
    ) -> impl Future<Output = CallResult> + use<> {
        let (owner, span) = (self.owner.clone(), decoded.span(id));
        async move {
            slots.iter().for_each(|slots| decoded.call.occupy(slots));
            let outcome = match owner {
                Some(owner) => owner.run(&mut decoded, span).await,
                None => decoded.run(span).await,
            };
            let text = || (!outcome.is_placeholder).then(|| outcome.text().to_owned());
            let is = |kind| outcome.kind() == kind;
            let suspended =
                is(OutcomeKind::Suspended).then(|| decoded.to_pending(text())).flatten();
            CallResult {
                key: decoded.call.shared_key().clone(),
                usage: decoded.call.usage().clone(),
                fatal_cause: is(OutcomeKind::Fatal).then(|| outcome.cause().to_owned()),
                suspended: suspended.map(Box::new),
                outcome,
            }
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("registry", &self.registry).finish_non_exhaustive()
    }
}
