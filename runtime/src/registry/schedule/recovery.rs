//! What only a run that can pause or crash needs of its schedule.

use super::{Entry, Schedule, insert, take};
use crate::message::{Status, ToolCall, Turn};

impl Schedule {
    /// Takes back the start of a call that was never executed.
    pub fn not_started(&mut self, turn: &mut Turn, key: &str) -> Option<()> {
        let mut entry = take(&mut self.running, turn, key)?;
        if let Some(status) = entry.status_before.take() {
            turn.calls.get_mut(entry.index)?.status = status;
        }
        self.enqueue(entry);
        Some(())
    }

    /// A running call will never report. Its review decides whether it may run again.
    pub fn lost(&mut self, turn: &Turn, key: &str) {
        match take(&mut self.running, turn, key) {
            Some(entry) if entry.refusal.is_some() => self.enqueue(entry),
            Some(entry) => self.review_again(&entry),
            None => {}
        }
    }

    /// A pending call was approved or denied.
    pub fn answered(&mut self, turn: &Turn, key: &str) {
        if let Some(entry) = take(&mut self.queued, turn, key) {
            self.review_again(&entry);
        }
    }

    fn review_again(&mut self, entry: &Entry) {
        insert(&mut self.unreviewed, Entry { index: entry.index, ..Entry::default() });
    }

    pub fn running_calls<'a>(&'a self, turn: &'a Turn) -> impl Iterator<Item = &'a ToolCall> {
        self.running.iter().filter_map(|entry| turn.calls.get(entry.index))
    }

    /// The calls that have passed their review, and have never started.
    pub fn accepted_calls<'a>(&'a self, turn: &'a Turn) -> impl Iterator<Item = &'a ToolCall> {
        let queued = self.queued.iter().filter_map(|entry| turn.calls.get(entry.index));
        queued.filter(|call| !matches!(call.status, Status::Started))
    }
}
