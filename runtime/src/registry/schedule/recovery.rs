//! What only a run that can pause or crash needs of its schedule.

use super::{Effect, Entry, Schedule, take};
use crate::{
    message::{Status, ToolCall, Turn},
    registry::request::CallRequest,
};

impl Schedule {
    /// Takes back the start of a call that was never executed.
    pub fn undo_start(&mut self, turn: &mut Turn, request: &CallRequest) -> Effect {
        let Some(mut entry) = self.take_attempt(turn, request) else { return Effect::Ignored };
        if entry.is_answered_later && matches!(turn.calls[entry.index].status, Status::Answered(_))
        {
            self.reset(&entry);
            return Effect::ChangedSchedule;
        }
        if let Some(status) = entry.status_before.take() {
            turn.calls[entry.index].status = status;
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
        let is_it =
            |entry: &Entry| entry.has_key(turn, request.key()) && entry.attempt == request.attempt;
        self.running.remove(self.running.iter().position(is_it)?)
    }

    pub fn has_running_calls(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn running_calls(&self, turn: &Turn) -> Vec<CallRequest> {
        self.running.iter().filter_map(|entry| self.request(entry, turn)).collect()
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
