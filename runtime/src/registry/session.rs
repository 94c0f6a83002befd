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
    future::{Either, select},
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{
    Registry,
    prepared::PreparedCall,
    request::{CallRequest, CallResult, Review, Verdict},
};
use crate::{
    formats::Format,
    message::{Event, Outcome, OutcomeKind, Pending, Status, ToolCall},
    tool::{Call, Tool, observer::Observer, work::Work},
};

const CANCELLED: &str = "it was cancelled";

/// How many sessions this process has made.
static SESSIONS: AtomicUsize = AtomicUsize::new(0);

/// Decodes a call under a registry of its own choice, as routing does.
pub(crate) type Router = Arc<dyn Fn(Format, &ToolCall) -> PreparedCall + Send + Sync>;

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
    number: usize,
    registry: Registry,
    router: Option<Router>,
    observer: Option<Arc<dyn Observer>>,
    slots: Arc<Semaphore>,
    permits_per_call: u32,
    max_wait: Option<Duration>,
}

/// A call takes its share of these, so that sessions with different limits can have one semaphore.
const ALL_PERMITS: u32 = 1 << 28;

#[derive(Clone, Copy)]
pub(crate) enum SlotsNeeded {
    /// The call is refused, so only its hooks run.
    None,
    One,
    All,
}

/// The slots of one call. Blocking code shares them, and holds them until it really ends.
pub(crate) type Slots = Option<Arc<OwnedSemaphorePermit>>;

impl Registry {
    /// A new [`Session`], with slots of its own.
    pub fn session(&self) -> Session {
        Session {
            number: SESSIONS.fetch_add(1, Ordering::Relaxed),
            registry: self.clone(),
            router: None,
            observer: None,
            slots: Arc::new(Semaphore::new(ALL_PERMITS as usize)),
            permits_per_call: ALL_PERMITS / self.limits.concurrency,
            max_wait: None,
        }
    }
}

impl Session {
    #[cfg(feature = "agent-core")]
    pub(crate) fn for_agent(self, router: Router, observer: Option<Arc<dyn Observer>>) -> Self {
        Self { router: Some(router), observer, ..self }
    }

    /// Takes its slots from `other`, so that an exclusive call runs alone in both. Use it where each
    /// request has a registry of its own. Its calls keep to the lower of the two limits.
    #[must_use]
    pub fn sharing_slots(self, other: &Self) -> Self {
        let permits_per_call = self.permits_per_call.max(other.permits_per_call);
        Self { slots: other.slots.clone(), permits_per_call, ..self }
    }

    /// Refuses a call that has waited this long for a slot. By default a call waits without limit.
    #[must_use]
    pub fn max_wait(self, limit: Duration) -> Self {
        Self { max_wait: Some(limit), ..self }
    }

    /// Decodes the call, and asks the approval rules, the preview and the approval callback. The
    /// tool does not run.
    pub async fn review(&self, request: &CallRequest) -> Review {
        let mut prepared = self.prepare(request);
        let verdict = verdict(&mut prepared, request).await;
        // A suspended call keeps its place in the order of the turn.
        let unfinished_tool = match verdict {
            Verdict::NeedsAnswer => prepared.tool.as_ref(),
            _ => prepared.tool_to_run(),
        };
        let review = Review {
            key: request.key().to_owned(),
            tool: prepared.tool.as_ref().map(|tool| tool.name().to_owned()),
            is_exclusive: unfinished_tool.is_some_and(Tool::is_exclusive),
            is_read_only: prepared.tool_to_run().is_some_and(Tool::is_read_only),
            is_answered_later: prepared.will_suspend(),
            _retired: false,
            edited_arguments: prepared.edited_arguments.clone(),
            skip_decoding: request.skip_decoding,
            verdict,
        };
        request.decoded.replace(Some((self.number, prepared)));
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
    /// not started then does not run. A running tool [is told](Call::is_cancelled), and can finish.
    pub async fn execute_or_cancel(
        &self,
        request: &CallRequest,
        cancel: impl Future<Output = ()>,
    ) -> CallResult {
        let mut prepared = self.prepare(request);
        verdict(&mut prepared, request).await;
        let needed = match prepared.tool_to_run().filter(|_| !prepared.needs_approval()) {
            Some(tool) if tool.is_exclusive() => SlotsNeeded::All,
            Some(_) => SlotsNeeded::One,
            None => SlotsNeeded::None,
        };
        let mut cancel = pin!(cancel.fuse());
        let reserved = match select(&mut cancel, pin!(self.reserve_in_time(needed))).await {
            Either::Left(_) => Err(Outcome::not_run(CANCELLED)),
            Either::Right((reserved, _)) => reserved,
        };
        let slots = reserved.unwrap_or_else(|refusal| {
            if prepared.refusal.is_none() {
                prepared.refuse(refusal);
            }
            None
        });
        let call = prepared.call.clone();
        prepared.work = prepared.work.take().map(|work| unless_cancelled(work, call.clone()));
        match select(cancel, pin!(self.run(prepared, request, slots))).await {
            Either::Left(((), running)) => {
                call.ask_to_stop();
                running.await
            }
            Either::Right((result, _)) => result,
        }
    }

    async fn reserve_in_time(&self, needed: SlotsNeeded) -> Result<Slots, Outcome> {
        let Some(limit) = self.max_wait else { return Ok(self.reserve(needed).await) };
        tokio::time::timeout(limit, self.reserve(needed)).await.map_err(|_| {
            Outcome::not_run(format!("it waited {limit:?} for other calls to end. Try again later"))
        })
    }

    /// How many slots the call would take: none if it is refused, and all if it is exclusive.
    pub fn slots_needed(&self, request: &CallRequest) -> usize {
        let prepared = self.prepare(request);
        let all = (ALL_PERMITS / self.permits_per_call) as usize;
        let of = |tool: &Tool| if tool.is_exclusive() { all } else { 1 };
        let needed = prepared.tool_to_run().map_or(0, of);
        request.decoded.replace(Some((self.number, prepared)));
        needed
    }

    /// How many slots no call has. Blocking code that has timed out keeps its slots until it ends.
    pub fn free_slots(&self) -> usize {
        self.slots.available_permits() / self.permits_per_call as usize
    }

    /// Waits for slots. Our own drivers do this first, so that a call which waits is not yet started.
    pub(crate) async fn reserve(&self, needed: SlotsNeeded) -> Slots {
        let count = match needed {
            SlotsNeeded::None => return None,
            SlotsNeeded::One => self.permits_per_call,
            SlotsNeeded::All => ALL_PERMITS,
        };
        self.slots.clone().acquire_many_owned(count).await.ok().map(Arc::new)
    }

    /// Executes a call that this session has reviewed, in slots that are already reserved.
    pub(crate) async fn execute_in(self, slots: Slots, request: CallRequest) -> CallResult {
        self.run(self.prepare(&request), &request, slots).await
    }

    fn prepare(&self, request: &CallRequest) -> Box<PreparedCall> {
        let CallRequest { format, call, .. } = request;
        let mut prepared = match (request.decoded.replace(None), &self.router) {
            (Some((number, prepared)), _) if number == self.number => prepared,
            _ if request.skip_decoding => Box::new(self.registry.undecoded(
                self.registry.get(&call.name),
                &call.name,
                Some(call),
            )),
            (_, Some(router)) => Box::new(router(*format, call)),
            (_, None) => {
                Box::new(self.registry.prepare(*format, &call.name, &call.arguments, Some(call)))
            }
        };
        prepared.apply_status(call);
        if let Some(refusal) = request.refusal.as_ref().filter(|_| prepared.refusal.is_none()) {
            prepared.refuse(refusal.clone());
        }
        if !request.can_pause {
            prepared.refuse_to_suspend();
        } else if call.is_started() {
            prepared.suspend_if_lost();
        }
        prepared
    }

    async fn run(
        &self,
        mut prepared: Box<PreparedCall>,
        request: &CallRequest,
        slots: Slots,
    ) -> CallResult {
        if let Some(slots) = &slots {
            prepared.call.occupy(slots);
        }
        let will_run = prepared.tool_to_run().is_some() && !prepared.needs_approval();
        let outcome = match self.observer.as_ref().filter(|_| will_run) {
            Some(observer) => run_observed(&mut prepared, observer).await,
            None => prepared.run().await,
        };
        let fatal_cause =
            (outcome.kind() == OutcomeKind::Fatal).then(|| outcome.cause().to_owned());
        let usage = prepared.call.usage().clone();
        let suspended = prepared.suspended(&outcome).map(Box::new);
        CallResult { key: request.key().to_owned(), outcome, usage, fatal_cause, suspended }
    }
}

/// A cancelled run tells its calls, and still waits for their results.
async fn run_observed(prepared: &mut PreparedCall, observer: &Arc<dyn Observer>) -> Outcome {
    let call = prepared.call.clone();
    call.report_to(observer);
    prepared.work =
        prepared.work.take().map(|work| announced(work, call.clone(), observer.clone()));
    match select(pin!(prepared.run()), observer.cancelled()).await {
        Either::Left((outcome, _)) => outcome,
        Either::Right(((), running)) => {
            call.ask_to_stop();
            running.await
        }
    }
}

/// This is inside the hooks, which may refuse the call, or still be waiting when a cancel comes.
fn announced(work: Work, call: Call, observer: Arc<dyn Observer>) -> Work {
    Box::pin(async move {
        if observer.is_cancelled() {
            return Outcome::not_run("the run was cancelled");
        }
        call.emit(|key| Event::CallRunning { key, name: call.name().to_owned() });
        work.await
    })
}

/// A hook may still be waiting when a cancel comes.
fn unless_cancelled(work: Work, call: Call) -> Work {
    Box::pin(
        async move { if call.is_cancelled() { Outcome::not_run(CANCELLED) } else { work.await } },
    )
}

/// Applies the limits, and then asks for approval, so that nobody is asked about a refused call.
async fn verdict(prepared: &mut PreparedCall, request: &CallRequest) -> Verdict {
    if request.can_pause && request.call.status.suspended().is_some() {
        return Verdict::NeedsAnswer;
    }
    if let Some(tool) = prepared.tool_to_run().filter(|tool| tool.0.is_counted)
        && let Some(limit) = request
            .reached_limits
            .iter()
            .find(|limit| limit.tool.as_ref().is_none_or(|name| name == tool.name()))
    {
        let refusal = Outcome::not_run(&limit.reason);
        prepared.refuse(refusal.clone());
        return Verdict::OverCallLimit(refusal);
    }
    let mut edit_error = None;
    if request.call.edited_arguments.is_some() {
        edit_error = Box::pin(prepared.apply_stored_edit(&request.call)).await;
    }
    let shown = match &request.call.status {
        // Asking again could change the preview, and so the conversation under its approver.
        Status::Pending(shown)
            if prepared.is_as_shown(&request.call) && !prepared.has_approver() =>
        {
            Some((**shown).clone())
        }
        // A callback must not approve the arguments that a person wanted changed.
        _ if edit_error.is_some() => {
            prepared.approval_request().await.map(|shown| Pending { edit_error, ..shown })
        }
        _ => prepared.ask_approver().await,
    };
    match (&prepared.refusal, shown) {
        (Some(refusal), _) => Verdict::Refused(refusal.clone()),
        (None, Some(shown)) if prepared.needs_approval() => Verdict::NeedsApproval(shown),
        (None, Some(shown)) => Verdict::ApprovedByCallback(shown),
        (None, None) => Verdict::Ready,
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("registry", &self.registry).finish_non_exhaustive()
    }
}
