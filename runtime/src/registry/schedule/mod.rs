//! Which of a turn's calls is reviewed or started next. It has no I/O, clock or user code.
//!
//! docs/architecture.md has the state diagram.

#[cfg(feature = "agent-core")]
mod recovery;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{
    limits::Limits,
    request::{CallRequest, CallResult, DecodedCall, Review, Verdict},
};
use crate::message::{Outcome, OutcomeKind, Status, Turn};

/// Each unfinished call of a turn is in one of these lists, in the order of the turn.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Schedule {
    unreviewed: VecDeque<Entry>,
    /// These need no slot, and are executed only for their hooks.
    refused: VecDeque<Entry>,
    /// These wait for a slot, for approval, or for an earlier call.
    queued: VecDeque<Entry>,
    running: VecDeque<Entry>,
    /// Whether a call can wait for its approval. If not, it is refused.
    can_pause: bool,
    has_fatal_result: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// The call's position in the turn.
    index: usize,
    is_exclusive: bool,
    is_read_only: bool,
    refusal: Option<Outcome>,
    /// The status that the start replaced.
    status_before: Option<Status>,
    #[serde(skip)]
    decoded: DecodedCall,
}

pub(crate) enum Action {
    Review(Box<CallRequest>),
    Execute(Vec<CallRequest>),
    /// Nothing can start until a running call finishes.
    Wait,
    /// Nothing can start until a call is approved or denied.
    Pause,
    Done,
}

impl Schedule {
    pub fn new(turn: &Turn, can_pause: bool) -> Self {
        let mut schedule = Self { can_pause, ..Self::default() };
        for (index, call) in turn.calls.iter().enumerate() {
            match call.outcome() {
                Some(outcome) => schedule.has_fatal_result |= outcome.kind() == OutcomeKind::Fatal,
                None => schedule.unreviewed.push_back(Entry { index, ..Entry::default() }),
            }
        }
        schedule
    }

    /// All calls are reviewed before any starts, and one at a time, since each counts toward the
    /// limits of the next.
    pub fn next(&self, turn: &Turn, limits: &Limits) -> Action {
        let request = |entry| self.request(entry, turn, limits);
        if let Some(first) = self.unreviewed.front().and_then(request) {
            return Action::Review(Box::new(first));
        }
        let mut startable = self.startable(turn, limits.concurrency as usize);
        startable.extend(&self.refused);
        startable.sort_by_key(|entry| entry.index);
        let requests: Vec<_> = startable.into_iter().filter_map(request).collect();
        if !requests.is_empty() {
            Action::Execute(requests)
        } else if !self.running.is_empty() {
            Action::Wait
        } else if !self.queued.is_empty() {
            Action::Pause
        } else {
            Action::Done
        }
    }

    /// The queued calls that have a slot. An exclusive call runs after all that come before it, and
    /// before all that come after it.
    fn startable(&self, turn: &Turn, slots: usize) -> Vec<&Entry> {
        let mut startable = Vec::new();
        if self.running.iter().any(|entry| entry.is_exclusive) {
            return startable;
        }
        let taken = self.running.iter().filter(|entry| entry.refusal.is_none()).count();
        for (place, entry) in self.queued.iter().enumerate() {
            if taken + startable.len() >= slots {
                break;
            }
            let is_pending =
                turn.calls.get(entry.index).is_some_and(|call| call.status.pending().is_some());
            let is_next_alone = place == 0 && taken == 0;
            if !is_pending && (!entry.is_exclusive || is_next_alone) {
                startable.push(entry);
            }
            if entry.is_exclusive {
                break;
            }
        }
        startable
    }

    fn request(&self, entry: &Entry, turn: &Turn, limits: &Limits) -> Option<CallRequest> {
        let call = turn.calls.get(entry.index)?;
        let mut request = CallRequest::of(turn.format, call.clone(), entry.decoded.clone());
        request.refusal = entry.refusal.clone();
        if entry.index >= limits.calls_per_turn && !matches!(call.status, Status::Started) {
            let reason = format!("the limit is {} calls in one turn", limits.calls_per_turn);
            request.refusal = Some(Outcome::not_run(reason));
            request.skip_decoding = true;
        } else if self.has_fatal_result {
            request.refusal.get_or_insert_with(Outcome::after_fatal);
        }
        // An approval is used once, so even a read-only call cannot be repeated with it.
        let uses_approval = matches!(call.status, Status::Approved(_));
        request.is_repeatable = request.refusal.is_some() || entry.is_read_only && !uses_approval;
        Some(request)
    }

    /// Gives `None` if the call was not waiting for a review, and else whether the turn changed.
    pub fn reviewed(&mut self, turn: &mut Turn, review: Review) -> Option<bool> {
        let mut entry = take(&mut self.unreviewed, turn, &review.key)?;
        let call = turn.calls.get_mut(entry.index)?;
        let tool = review.tool.filter(|name| *name != call.name);
        let mut has_changed = call.tool != tool || call.three_states != review.three_states;
        call.tool = tool;
        call.three_states = review.three_states;
        match review.verdict {
            Verdict::Ready => {}
            Verdict::ApprovedByCallback(shown) => {
                call.status = Status::Approved(Some(Box::new(shown)));
                has_changed = true;
            }
            Verdict::NeedsApproval(shown) => {
                has_changed |= call.status.pending() != Some(&shown);
                call.status = Status::Pending(Box::new(shown));
                if !self.can_pause {
                    entry.refusal = Some(Outcome::unapproved());
                }
            }
            Verdict::Refused(refusal) | Verdict::OverCallLimit(refusal) => {
                entry.refusal = Some(refusal)
            }
        }
        entry.is_exclusive = review.is_exclusive;
        entry.is_read_only = review.is_read_only;
        self.enqueue(entry);
        Some(has_changed)
    }

    fn enqueue(&mut self, mut entry: Entry) {
        if self.has_fatal_result {
            entry.refusal.get_or_insert_with(Outcome::after_fatal);
        }
        if entry.refusal.is_some() {
            entry.is_exclusive = false;
            insert(&mut self.refused, entry);
        } else {
            insert(&mut self.queued, entry);
        }
    }

    /// Gives `None` if the call was not ready to start, and else whether the turn changed.
    pub fn started(&mut self, turn: &mut Turn, key: &str) -> Option<bool> {
        let mut entry =
            take(&mut self.refused, turn, key).or_else(|| take(&mut self.queued, turn, key))?;
        let runs_tool = entry.refusal.is_none();
        if runs_tool {
            let status = &mut turn.calls.get_mut(entry.index)?.status;
            if status.pending().is_some() {
                insert(&mut self.queued, entry);
                return None;
            }
            entry.status_before = Some(std::mem::replace(status, Status::Started));
        }
        insert(&mut self.running, entry);
        Some(runs_tool)
    }

    /// Gives the call's position, or `None` if the call was not running.
    pub fn finished(&mut self, turn: &mut Turn, result: CallResult) -> Option<usize> {
        let entry = take(&mut self.running, turn, &result.key)?;
        if result.outcome.kind() == OutcomeKind::Fatal {
            self.has_fatal_result = true;
            for queued in std::mem::take(&mut self.queued) {
                self.enqueue(queued);
            }
        }
        turn.calls.get_mut(entry.index)?.finish(result.outcome);
        Some(entry.index)
    }
}

fn take(list: &mut VecDeque<Entry>, turn: &Turn, key: &str) -> Option<Entry> {
    let has_key = |entry: &Entry| turn.calls.get(entry.index).is_some_and(|call| call.key == key);
    list.remove(list.iter().position(has_key)?)
}

fn insert(list: &mut VecDeque<Entry>, entry: Entry) {
    list.insert(list.partition_point(|earlier| earlier.index < entry.index), entry);
}
