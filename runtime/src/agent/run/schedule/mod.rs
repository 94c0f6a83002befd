//! What only a run that can pause or crash needs of its schedule.

#[cfg(test)]
mod tests;

use crate::{
    message::{OutcomeKind, Status, ToolCall, Turn, key::Key},
    registry::{
        limits::Limits,
        request::{CallRequest, CallResult, RequestRef},
        schedule::{Effect, Entry, Schedule, insert, take},
    },
};

pub(crate) enum Action {
    Review(Box<CallRequest>),
    /// The keys of the calls that can start.
    Execute(Vec<String>),
    /// Nothing can start until a running call finishes.
    Wait,
    /// Nothing can start until a call is approved, denied or answered.
    Pause,
    Done,
}

impl Schedule {
    pub fn next(&self, turn: &Turn, limits: &Limits) -> Action {
        if let Some(request) = self.next_review(turn, limits)
            && let Some(request) = self.unreviewed.front().and_then(|entry| owned(request, entry))
        {
            return Action::Review(Box::new(request));
        }
        match self.startable_keys(turn, limits) {
            keys if !keys.is_empty() => {
                Action::Execute(keys.iter().map(|key| key.to_string()).collect())
            }
            _ if !self.running.is_empty() => Action::Wait,
            _ if !self.queued.is_empty() => Action::Pause,
            _ => Action::Done,
        }
    }

    /// Gives the request to execute, or `None` if the call is waiting, running or finished.
    pub fn start(&mut self, turn: &mut Turn, key: &str) -> Option<CallRequest> {
        let key = &Key::from(key);
        self.mark_started(turn, key)?;
        let entry = self.running.iter().find(|entry| entry.has_key(turn, key))?;
        self.reviewed_request(entry, turn)
    }

    fn reviewed_request(&self, entry: &Entry, turn: &Turn) -> Option<CallRequest> {
        owned(RequestRef { is_reviewed: true, ..self.request(entry, turn)? }, entry)
    }

    /// Gives the call's position, or `None` if the call has not started or has its result.
    pub fn record_result(&mut self, turn: &mut Turn, result: CallResult) -> Option<usize> {
        let entry = take(&mut self.running, turn, &result.key)
            .or_else(|| self.take_lost(turn, &result.key))?;
        let index = entry.index;
        if matches!(turn.calls[index].status, Status::Answered(_)) {
            // The answer came before the function returned. It has yet to pass the hooks.
            if entry.is_answered_later && result.outcome.kind() != OutcomeKind::Fatal {
                self.reset(&entry);
                return Some(index);
            }
            // The answer is passing the hooks, and this is the function's late report.
            if result.suspended.is_some() {
                insert(&mut self.running, entry);
                return None;
            }
        }
        if let Some(shown) = result.suspended {
            turn.calls[index].status = Status::Suspended(shown);
            self.enqueue(Entry { is_suspended: true, refusal: None, status_before: None, ..entry });
            return Some(index);
        }
        insert(&mut self.running, entry);
        self.record_outcome(turn, result);
        Some(index)
    }

    /// A call that started and was given up for lost. Its late result is better than none.
    fn take_lost(&mut self, turn: &Turn, key: &Key) -> Option<Entry> {
        turn.calls
            .iter()
            .find(|call| call.key == *key && matches!(call.status, Status::Started))?;
        let lists = [&mut self.unreviewed, &mut self.refused, &mut self.queued];
        lists.into_iter().find_map(|list| take(list, turn, key))
    }

    /// Has the call reviewed again.
    fn reset(&mut self, entry: &Entry) {
        let Entry { index, attempt, is_answered_later, .. } = *entry;
        let unreviewed = Entry { index, attempt, is_answered_later, ..Entry::default() };
        insert(&mut self.unreviewed, unreviewed);
    }

    /// Takes back the start of a call that was never executed.
    pub fn undo_start(&mut self, turn: &mut Turn, request: &CallRequest) -> Effect {
        let Some(mut entry) = self.take_attempt(turn, request) else { return Effect::Ignored };
        if entry.is_answered_later && matches!(turn.calls[entry.index].status, Status::Answered(_))
        {
            self.reset(&entry);
            return Effect::ChangedSchedule;
        }
        if let Some(status) = entry.status_before.take() {
            turn.calls[entry.index].status = *status;
        }
        self.enqueue(entry);
        Effect::ChangedTurn
    }

    /// A running call will never report. Its review decides whether it may run again.
    pub fn record_lost(&mut self, turn: &Turn, request: &CallRequest) -> Effect {
        match self.take_attempt(turn, request) {
            Some(entry) if entry.refusal.is_some() && !entry.is_answered_later => {
                self.enqueue(entry)
            }
            Some(entry) => self.reset(&entry),
            None => return Effect::Ignored,
        }
        Effect::ChangedSchedule
    }

    /// For a waiting call that was approved, denied or answered.
    pub fn review_again(&mut self, turn: &Turn, key: &str) {
        let key = &Key::from(key);
        let entry =
            take(&mut self.queued, turn, key).or_else(|| take(&mut self.refused, turn, key));
        if let Some(entry) = entry {
            self.reset(&entry);
        }
    }

    /// Whether the result of the call at this position comes from the application.
    pub fn is_answered_later(&self, index: usize) -> bool {
        let lists = [&self.unreviewed, &self.refused, &self.queued, &self.running];
        lists.into_iter().flatten().any(|entry| entry.index == index && entry.is_answered_later)
    }

    /// The schedule of a turn that has only the running call at this position.
    pub fn of_running_call(&self, index: usize) -> Option<Self> {
        let entry = self.running.iter().find(|entry| entry.index == index)?;
        let running = [Entry { index: 0, ..entry.clone() }].into();
        Some(Self { running, can_pause: self.can_pause, ..Self::default() })
    }

    fn take_attempt(&mut self, turn: &Turn, request: &CallRequest) -> Option<Entry> {
        let is_it = |entry: &Entry| {
            entry.has_key(turn, &request.call.key) && entry.attempt == request.attempt
        };
        self.running.remove(self.running.iter().position(is_it)?)
    }

    pub fn has_running_calls(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn running_calls(&self, turn: &Turn) -> Vec<CallRequest> {
        self.running.iter().filter_map(|entry| self.reviewed_request(entry, turn)).collect()
    }

    /// The calls that have passed their review, and have never started.
    pub fn accepted_calls<'a>(&'a self, turn: &'a Turn) -> impl Iterator<Item = &'a ToolCall> {
        let queued = self.queued.iter().filter_map(|entry| turn.calls.get(entry.index));
        queued.filter(|call| !call.status.has_started())
    }

    /// Whether it lists each unfinished call once, and nothing else.
    pub fn fits(&self, calls: &[ToolCall]) -> bool {
        let lists = [&self.unreviewed, &self.refused, &self.queued, &self.running];
        let mut listed: Vec<_> = lists.into_iter().flatten().map(|entry| entry.index).collect();
        listed.sort_unstable();
        listed.into_iter().eq((0..calls.len()).filter(|index| calls[*index].outcome().is_none()))
    }
}

/// The request for an entry, in the form that can be saved and sent to another host.
fn owned(request: RequestRef<'_>, entry: &Entry) -> Option<CallRequest> {
    let mut call = request.saved?.clone();
    if let Some(status) = &entry.status_before {
        call.status = Status::clone(status);
    }
    // An approval is used once, so even a read-only call cannot be repeated with it.
    let uses_approval = matches!(call.status, Status::Approved(_));
    Some(CallRequest {
        format: request.format,
        call,
        refusal: request.refusal.map(|refusal| *refusal),
        skip_decoding: request.skip_decoding,
        reached_limits: Vec::new(),
        is_repeatable: entry.refusal.is_some() || entry.is_read_only && !uses_approval,
        attempt: entry.attempt,
        can_pause: request.can_pause,
        is_reviewed: request.is_reviewed,
        has_company: request.has_company,
        decoded: entry.decoded.clone(),
    })
}

/// With the feature `agent-core`.
impl CallRequest {
    /// Whether a run has found that executing this twice does no harm: the call is refused, or is
    /// read-only and uses no approval. Save the run before you execute any other call.
    pub fn is_repeatable(&self) -> bool {
        self.is_repeatable
    }
}
