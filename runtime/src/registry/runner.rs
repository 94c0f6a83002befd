//! Runs the calls of a turn: approval first, then side by side, each result kept as it comes.

use std::{collections::VecDeque, mem, sync::Arc};

use futures_util::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Registry, Tool, approval::Asked, job::Job};
use crate::{Error, Outcome, OutcomeKind, ToolCall, Turn, message::Status};

/// How many calls past the limit of a turn are kept and answered.
const MAX_REFUSED_CALLS: usize = 128;

/// Whoever keeps the turn while it runs.
pub(crate) trait Ledger<'r>: Send {
    fn calls(&self) -> &[ToolCall];

    /// Each use counts as a change.
    fn call_mut(&mut self, index: usize) -> &mut ToolCall;

    fn registry(&self) -> &'r Registry;

    fn prepare(&mut self, index: usize) -> Job<'r>;

    /// A call of this tool was prepared, and then refused.
    fn withdraw(&mut self, _tool: &Tool) {}

    /// Whether a call can wait for its approval. If not, it is refused.
    fn can_pause(&self) -> bool {
        false
    }

    /// Stores the state as it is now, where there is a store.
    fn save(&mut self) -> Option<BoxFuture<'static, Result<u64, Error>>> {
        None
    }

    fn saved(&mut self, _revision: u64) {}

    fn finished(&mut self, _index: usize) {}
}

struct Plain<'r>(&'r Registry, &'r mut Turn);

impl<'r> Ledger<'r> for Plain<'r> {
    fn calls(&self) -> &[ToolCall] {
        &self.1.calls
    }

    fn call_mut(&mut self, index: usize) -> &mut ToolCall {
        &mut self.1.calls[index]
    }

    fn registry(&self) -> &'r Registry {
        self.0
    }

    fn prepare(&mut self, index: usize) -> Job<'r> {
        let call = &self.1.calls[index];
        self.0.prepare(self.1.format, &call.name, &call.arguments, Some(call))
    }
}

impl Registry {
    /// Runs each call of `turn` that has no result, concurrently, and writes the results into it.
    ///
    /// A call that needs a yes and has none gets an error result. After a
    /// [fatal](crate::ToolError::fatal) result no further call starts. If this future is dropped,
    /// the turn keeps the results so far and can be run again: a call that had started is then
    /// reported as interrupted, or repeated if it is read-only.
    pub async fn run(&self, turn: &mut Turn) {
        self.drop_excess_calls(turn);
        // Only a save can fail, and this ledger has none.
        let _ = Runner::new(self).run(&mut Plain(self, turn)).await;
    }

    /// Bounds what is kept of a turn with far too many calls. The last that stays tells the model.
    pub(crate) fn drop_excess_calls(&self, turn: &mut Turn) {
        let limit = self.limits.calls_per_turn;
        let kept = limit.saturating_add(MAX_REFUSED_CALLS);
        let Some(excess) = turn.calls.get(kept..).filter(|excess| !excess.is_empty()) else {
            return;
        };
        // A turn that ran under a higher limit keeps its results.
        if turn.calls[kept - 1..].iter().any(|call| !matches!(call.status, Status::New)) {
            return;
        }
        let reason = format!(
            "the limit is {limit} calls in one turn, and {} more were dropped",
            excess.len()
        );
        turn.truncate_calls(kept);
        turn.calls[kept - 1].finish(Outcome::not_run(reason));
    }
}

/// The limits on turns. One runner can serve many, so that a slot stays taken between them.
pub(crate) struct Runner {
    slots: Arc<Semaphore>,
    all_slots: u32,
    calls_per_turn: usize,
}

struct Task<'r> {
    index: usize,
    job: Job<'r>,
    slot: Option<Arc<OwnedSemaphorePermit>>,
    /// The status to go back to if the save fails.
    before: Status,
}

enum Progress<'r> {
    GotSlot(Box<Task<'r>>),
    Saved(Vec<Task<'r>>, Result<u64, Error>),
    Finished(usize, Outcome),
}

impl Runner {
    pub fn new(registry: &Registry) -> Self {
        let all_slots = registry.limits.concurrency;
        let slots = Arc::new(Semaphore::new(all_slots as usize));
        Self { slots, all_slots, calls_per_turn: registry.limits.calls_per_turn }
    }

    pub async fn run<'r>(&self, ledger: &mut dyn Ledger<'r>) -> Result<(), Error> {
        let mut fatal = ledger.calls().iter().any(|call| call.outcome().is_some_and(is_fatal));
        let (mut queue, mut held) = self.admit(ledger, fatal).await;
        let mut running = FuturesUnordered::<BoxFuture<'r, Progress<'r>>>::new();
        let (mut unsaved, mut failure) = (Vec::<Task<'r>>::new(), None);
        let (mut queueing, mut saving, mut changed) = (false, false, false);
        loop {
            // Nothing may be left to wait for approval in a run that has ended.
            queue.extend(held.drain(..if fatal { held.len() } else { 0 }));
            if !queueing && let Some(task) = queue.pop_front() {
                queueing = true;
                running.push(self.wait_for_slot(task));
            }
            // Saves go one at a time, since each names the revision that it replaces.
            if !saving && failure.is_none() && mem::take(&mut changed) {
                let tasks = mem::take(&mut unsaved);
                match ledger.save() {
                    Some(save) => {
                        saving = true;
                        running.push(Box::pin(async { Progress::Saved(tasks, save.await) }));
                    }
                    None => running.extend(tasks.into_iter().map(launch)),
                }
            }
            match running.next().await {
                None => return failure.map_or(Ok(()), Err),
                Some(Progress::GotSlot(_)) if failure.is_some() => {}
                Some(Progress::GotSlot(mut task)) => {
                    queueing = false;
                    task.stop_if(fatal);
                    let Some(tool) = task.job.tool() else {
                        running.push(launch(*task));
                        continue;
                    };
                    let call = ledger.call_mut(task.index);
                    task.before = mem::replace(&mut call.status, Status::Started);
                    // An approval is used once, so its use is saved even for a read-only tool.
                    if tool.is_read_only() && !matches!(task.before, Status::Approved(_)) {
                        running.push(launch(*task));
                    } else {
                        unsaved.push(*task);
                        changed = true;
                    }
                }
                Some(Progress::Saved(mut tasks, Ok(revision))) => {
                    saving = false;
                    tasks.iter_mut().for_each(|task| task.stop_if(fatal));
                    ledger.saved(revision);
                    running.extend(tasks.into_iter().map(launch));
                }
                Some(Progress::Saved(tasks, Err(error))) => {
                    for task in tasks.into_iter().chain(unsaved.drain(..)) {
                        ledger.call_mut(task.index).status = task.before;
                    }
                    failure = Some(error);
                }
                Some(Progress::Finished(index, outcome)) => {
                    fatal |= is_fatal(&outcome);
                    ledger.call_mut(index).finish(outcome);
                    ledger.finished(index);
                    changed = true;
                }
            }
        }
    }

    /// Decodes the open calls and settles their approval. Gives those that can start now, and those
    /// that wait for a yes or behind one that does.
    async fn admit<'r>(
        &self,
        ledger: &mut dyn Ledger<'r>,
        fatal: bool,
    ) -> (VecDeque<Task<'r>>, Vec<Task<'r>>) {
        let (mut queue, mut held, mut exclusive_waits) = (VecDeque::new(), Vec::new(), false);
        for index in 0..ledger.calls().len() {
            if ledger.calls()[index].outcome().is_some() {
                continue;
            }
            let can_pause = ledger.can_pause();
            let call = &ledger.calls()[index];
            let job = if index < self.calls_per_turn || matches!(call.status, Status::Started) {
                ledger.prepare(index)
            } else {
                let reason = format!("the limit is {} calls in one turn", self.calls_per_turn);
                ledger.registry().refuse_undecoded(call, Outcome::not_run(reason))
            };
            let (prepared, mut task) =
                (job.tool(), Task { index, job, slot: None, before: Status::New });
            let call = &ledger.calls()[index];
            Self::apply_status(&mut task.job, call);
            task.stop_if(fatal);
            let job = &mut task.job;
            let still_waits = call.status.pending().is_some()
                && job.is_as_shown(call)
                && job.approver().is_none();
            let reached = job.site.tool.map(Tool::name).filter(|name| *name != call.name);
            let is_news = (call.tool.as_deref(), call.three_states) != (reached, job.three_states);
            let status = match if still_waits { Asked::Settled } else { job.ask().await } {
                Asked::Approved(shown) => Some(Status::Approved(Some(shown.into()))),
                Asked::Waiting(shown) => Some(Status::Pending(shown.into())),
                Asked::Settled => None,
            };
            if is_news || status.is_some() {
                let call = ledger.call_mut(index);
                call.tool = reached.map(str::to_owned);
                call.three_states = job.three_states;
                if let Some(status) = status {
                    call.status = status;
                }
            }
            let is_pending =
                ledger.calls()[index].status.pending().is_some() && job.tool().is_some();
            if is_pending && !can_pause {
                task.job.refuse_unapproved();
            }
            match (task.job.tool(), prepared) {
                (Some(tool), _)
                    if is_pending || exclusive_waits || tool.is_exclusive() && !held.is_empty() =>
                {
                    exclusive_waits |= tool.is_exclusive();
                    held.push(task);
                    continue;
                }
                (None, Some(tool)) => ledger.withdraw(tool),
                _ => {}
            }
            queue.push_back(task);
        }
        (queue, held)
    }

    fn apply_status(job: &mut Job<'_>, call: &ToolCall) {
        match &call.status {
            // Its approval, if it needs one, was used up by the first start.
            Status::Started
                if job.tool().is_some_and(Tool::is_read_only) && !job.needs_approval() => {}
            Status::Started => job.refuse(Outcome::interrupted()),
            Status::Denied(reason) => job.refuse(Outcome::denied(reason)),
            Status::Approved(_) | Status::Pending(_) => job.apply_approval(call),
            Status::New | Status::Done(_) => {}
        }
    }

    fn wait_for_slot<'r>(&self, mut task: Task<'r>) -> BoxFuture<'r, Progress<'r>> {
        let wanted = task.job.tool().map_or(0, |tool| match tool.is_exclusive() {
            true => self.all_slots,
            false => 1,
        });
        let slots = self.slots.clone();
        Box::pin(async move {
            task.slot = slots.acquire_many_owned(wanted).await.ok().map(Arc::new);
            Progress::GotSlot(Box::new(task))
        })
    }
}

impl Task<'_> {
    fn stop_if(&mut self, fatal: bool) {
        if fatal && self.job.tool().is_some() {
            self.job.refuse(Outcome::not_run("another call ended the run"));
        }
    }
}

fn is_fatal(outcome: &Outcome) -> bool {
    outcome.kind() == OutcomeKind::Fatal
}

fn launch<'r>(Task { index, mut job, slot, .. }: Task<'r>) -> BoxFuture<'r, Progress<'r>> {
    Box::pin(async move {
        slot.iter().for_each(|slot| job.site.occupy(slot));
        Progress::Finished(index, job.run().await)
    })
}
