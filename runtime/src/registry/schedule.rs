//! Which of a turn's calls is reviewed or started next. It has no I/O, clock or user code.
//!
//! docs/architecture.md has the state diagram.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{
    limits::Limits,
    request::{CallResult, DecodedCache, RequestRef, Review, Verdict},
    slots::SlotsNeeded,
};
use crate::message::{Outcome, OutcomeKind, Status, ToolCall, Turn, key::Key};

/// Each unfinished call of a turn is in one of these lists, in the order of the turn.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Schedule {
    pub unreviewed: VecDeque<Entry>,
    /// These need no slot, and are executed only for their hooks.
    pub refused: VecDeque<Entry>,
    /// These wait for a slot, for approval, for an answer, or for an earlier call.
    pub queued: VecDeque<Entry>,
    pub running: VecDeque<Entry>,
    /// Whether a call can wait for its approval or its answer. If not, it is refused.
    pub can_pause: bool,
    pub has_fatal_result: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    /// The call's position in the turn.
    pub index: usize,
    pub is_exclusive: bool,
    pub is_read_only: bool,
    /// Its function only starts the work, so its answer can come while it runs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_answered_later: bool,
    /// Its tool has run, so nothing may refuse it now.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_suspended: bool,
    pub refusal: Option<Box<Outcome>>,
    pub skip_decoding: bool,
    /// How often the call has been started in this run, which tells a late report from a new one.
    pub attempt: u32,
    /// The status that the start replaced.
    pub status_before: Option<Box<Status>>,
    #[serde(skip)]
    pub decoded: DecodedCache,
}

/// What a report did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    /// It came late or twice.
    Ignored,
    ChangedSchedule,
    ChangedTurn,
}

impl Schedule {
    pub fn new(calls: &[ToolCall], can_pause: bool) -> Self {
        let [unreviewed, queued] = [calls.len(); 2].map(VecDeque::with_capacity);
        let mut schedule = Self { unreviewed, queued, can_pause, ..Self::default() };
        for (index, call) in calls.iter().enumerate() {
            match call.outcome() {
                Some(outcome) => schedule.has_fatal_result |= outcome.kind() == OutcomeKind::Fatal,
                None => schedule.unreviewed.push_back(Entry { index, ..Entry::default() }),
            }
        }
        schedule
    }

    /// The next call to review. All calls are reviewed before any starts. They are reviewed one at
    /// a time, since each counts toward the limits of the next.
    pub fn next_review<'a>(&'a self, turn: &'a Turn, limits: &Limits) -> Option<RequestRef<'a>> {
        let entry = self.unreviewed.front()?;
        let mut request = self.request(entry, turn)?;
        if entry.index >= limits.calls_per_turn && !request.status.has_started() {
            let reason = format!("the limit is {} calls in one turn", limits.calls_per_turn);
            request.refusal = Some(Box::new(Outcome::not_run(reason)));
            request.skip_decoding = true;
        } else if self.has_fatal_result {
            request.refusal = Some(Box::new(Outcome::after_fatal()));
        }
        Some(request)
    }

    /// The keys of the reviewed calls that can start, in the order of the turn.
    pub fn startable_keys(&self, turn: &Turn, limits: &Limits) -> Vec<Key> {
        let mut startable = self.startable(turn, limits.concurrency as usize);
        startable.extend(&self.refused);
        startable.sort_by_key(|entry| entry.index);
        let calls = startable.into_iter().filter_map(|entry| turn.calls.get(entry.index));
        calls.map(|call| call.key.clone()).collect()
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
            let is_waiting =
                turn.calls.get(entry.index).is_some_and(|call| call.status.is_waiting());
            let is_next_alone = place == 0 && taken == 0;
            if !is_waiting && (!entry.is_exclusive || is_next_alone) {
                startable.push(entry);
            }
            if entry.is_exclusive {
                break;
            }
        }
        startable
    }

    pub fn slots_needed(&self, turn: &Turn, key: &Key) -> SlotsNeeded {
        match self.queued.iter().find(|entry| entry.has_key(turn, key)) {
            Some(entry) if entry.is_exclusive => SlotsNeeded::All,
            Some(_) => SlotsNeeded::One,
            None => SlotsNeeded::None,
        }
    }

    pub fn record_review(&mut self, turn: &mut Turn, review: Review) -> Effect {
        let Some(mut entry) = take(&mut self.unreviewed, turn, &review.key) else {
            return Effect::Ignored;
        };
        let call = &mut turn.calls[entry.index];
        entry.is_suspended = matches!(review.verdict, Verdict::NeedsAnswer);
        // The answer came while the call was reviewed.
        if entry.is_suspended && call.status.suspended().is_none() {
            insert(&mut self.unreviewed, entry);
            return Effect::Ignored;
        }
        let tool = review.tool.filter(|name| *name != call.name);
        let mut has_changed = call.tool != tool || call.edited_arguments != review.edited_arguments;
        call.tool = tool;
        if !review.vouched.is_empty() && call.vouched.is_empty() {
            (call.vouched, has_changed) = (review.vouched, true);
        }
        // A call that is already denied or has started is not judged.
        if matches!(call.status, Status::New) || !review.reasons.is_empty() {
            call.failed_review = matches!(review.verdict, Verdict::Refused(_));
            call.asked_for = Some(review.reasons);
        }
        call.is_read_only = review.is_read_only;
        call.is_plain_json = review.is_plain_json;
        call.edited_arguments = review.edited_arguments;
        match review.verdict {
            Verdict::Ready | Verdict::NeedsAnswer => {}
            Verdict::ApprovedByCallback(shown) => {
                call.status = Status::Approved(Some(Box::new(shown)));
                has_changed = true;
            }
            Verdict::NeedsApproval(shown) => {
                has_changed |= call.status.pending() != Some(&shown);
                call.status = Status::Pending(Box::new(shown));
                if !self.can_pause {
                    entry.refusal = Some(Box::new(Outcome::unapproved()));
                }
            }
            Verdict::Refused(refusal) | Verdict::OverCallLimit(refusal) => {
                entry.refusal = Some(Box::new(refusal))
            }
        }
        entry.is_exclusive = review.is_exclusive;
        entry.is_read_only = review.is_read_only;
        entry.is_answered_later = review.is_answered_later;
        entry.skip_decoding = review.skip_decoding;
        self.enqueue(entry);
        if has_changed { Effect::ChangedTurn } else { Effect::ChangedSchedule }
    }

    pub fn enqueue(&mut self, mut entry: Entry) {
        if self.has_fatal_result && !entry.is_suspended {
            entry.refusal.get_or_insert_with(|| Box::new(Outcome::after_fatal()));
        }
        if entry.refusal.is_some() {
            entry.is_exclusive = false;
            insert(&mut self.refused, entry);
        } else {
            insert(&mut self.queued, entry);
        }
    }

    /// Gives the request to execute, or `None` if the call is waiting, running or finished.
    pub fn mark_started<'a>(&'a mut self, turn: &'a mut Turn, key: &Key) -> Option<RequestRef<'a>> {
        let mut entry =
            take(&mut self.refused, turn, key).or_else(|| take(&mut self.queued, turn, key))?;
        let status = &mut turn.calls[entry.index].status;
        if entry.refusal.is_none() {
            if status.is_waiting() {
                insert(&mut self.queued, entry);
                return None;
            }
            entry.status_before = Some(Box::new(std::mem::replace(status, Status::Started)));
        }
        entry.attempt = entry.attempt.saturating_add(1);
        let place = insert(&mut self.running, entry);
        self.request(&self.running[place], turn)
    }

    /// Gives a running call its outcome. After a fatal one, no further tool starts.
    pub fn record_outcome(&mut self, turn: &mut Turn, result: CallResult) {
        let Some(entry) = take(&mut self.running, turn, &result.key) else { return };
        if result.outcome.kind() == OutcomeKind::Fatal {
            self.has_fatal_result = true;
            for queued in std::mem::take(&mut self.queued) {
                self.enqueue(queued);
            }
        }
        turn.calls[entry.index].finish(result.outcome);
    }

    pub fn request<'a>(&self, entry: &'a Entry, turn: &'a Turn) -> Option<RequestRef<'a>> {
        let call = turn.calls.get(entry.index)?;
        Some(RequestRef {
            status: entry.status_before.as_deref().unwrap_or(&call.status),
            refusal: entry.refusal.clone(),
            skip_decoding: entry.skip_decoding,
            can_pause: self.can_pause,
            has_company: turn.calls.len() > 1,
            decoded: Some(&entry.decoded),
            ..RequestRef::of(turn.format, call)
        })
    }
}

impl Entry {
    pub fn has_key(&self, turn: &Turn, key: &Key) -> bool {
        turn.calls.get(self.index).is_some_and(|call| call.key == *key)
    }
}

/// An entry that this gives has a call at its index.
pub(crate) fn take(list: &mut VecDeque<Entry>, turn: &Turn, key: &Key) -> Option<Entry> {
    list.remove(list.iter().position(|entry| entry.has_key(turn, key))?)
}

/// Gives the entry's place in the list.
pub(crate) fn insert(list: &mut VecDeque<Entry>, entry: Entry) -> usize {
    let place = list.partition_point(|earlier| earlier.index < entry.index);
    list.insert(place, entry);
    place
}
