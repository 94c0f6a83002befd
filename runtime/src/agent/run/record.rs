//! Records in a run what a step gave.

use super::{FatalCall, REMINDER, Run};
use crate::{
    agent::{
        compaction::summary::is_overflow,
        message::Message,
        report::{Performed, Report, SavedError, SummaryOutcome},
    },
    error::Error,
    message::{Event, OutcomeKind, Status, Turn, UsageByModel},
    registry::{
        request::{CallResult, Review, Verdict},
        schedule::{Effect, Schedule},
    },
};

impl Run {
    /// Takes what a step [gave](crate::Agent::perform), and gives the event to
    /// [emit](crate::Agent::emit), if there is one. A report that comes twice or too late changes
    /// nothing, and the [revision](Self::revision) stays.
    ///
    /// The first result of a call counts, even if the call was [lost](Self::record_lost).
    ///
    /// # Errors
    /// The error of a step that failed, which ends the run. A failed request counts as a step, with
    /// any tokens that it used, so save the run. If you go on all the same, the step is tried again.
    pub fn record(&mut self, report: Report) -> Result<Option<Event>, Error> {
        match *report.0 {
            Performed::Route(tools) => self.record_route(tools),
            Performed::Ask { request_id, answer: Ok(turn), .. } => {
                self.record_turn(request_id, turn)
            }
            Performed::Ask { request_id, answer: Err(SavedError(error)), can_compact } => {
                self.record_model_error(request_id, error, can_compact)?
            }
            Performed::Compact { revision, outcome, cost } => {
                return Ok(self.record_summary(revision, outcome, &cost));
            }
            Performed::Review(review) => return Ok(self.record_review(review)),
            Performed::Call(result) => return Ok(self.record_result(result)),
            Performed::Failed { error: SavedError(error), revision, call } => {
                let before = self.revision();
                call.iter().for_each(|call| self.undo_start(call));
                let is_current =
                    if call.is_some() { self.revision() != before } else { revision == before };
                if is_current {
                    return Err(error);
                }
            }
        }
        Ok(None)
    }

    fn record_route(&mut self, tools: Vec<String>) {
        if self.conversation.state().offered.is_none() {
            self.conversation.edit().offered = Some(tools);
            self.sessions.forget_session();
            self.count_change(Effect::ChangedSchedule);
        }
    }

    fn record_turn(&mut self, request_id: u64, mut turn: Turn) {
        if self.end_request(request_id, &turn.cost(), Some(&mut turn)) {
            self.progress.schedule = Schedule::new(&turn.calls, self.progress.schedule.can_pause);
            self.progress.has_new_results = false;
            self.progress.compaction.record_turn();
            self.conversation.push(Message::Assistant(turn));
            self.sessions.forget_session();
        }
    }

    /// A model's error ends the run, unless a summary can make the request fit.
    fn record_model_error(
        &mut self,
        request_id: u64,
        error: Error,
        can_compact: bool,
    ) -> Result<(), Error> {
        if !self.end_request(request_id, &error.cost(), error.turn().cloned().as_mut()) {
            return Ok(());
        }
        let compaction = &mut self.progress.compaction;
        compaction.has_overflowed = is_overflow(&error);
        if !compaction.has_overflowed || !can_compact {
            return Err(error);
        }
        compaction.overflow = Some(SavedError(error));
        Ok(())
    }

    fn record_summary(
        &mut self,
        revision: u64,
        outcome: Option<SummaryOutcome>,
        cost: &UsageByModel,
    ) -> Option<Event> {
        if revision != self.conversation.revision() {
            return None;
        }
        self.add_usage(cost);
        self.count_change(Effect::ChangedSchedule);
        let Some(outcome) = outcome else {
            self.cancel();
            return None;
        };
        let had_overflowed = self.progress.compaction.has_overflowed;
        let event = self.progress.compaction.record(outcome, &mut self.conversation);
        // The request that did not fit is made again, in the same step.
        if had_overflowed && matches!(event, Some(Event::Compacted { .. })) {
            self.progress.steps = self.progress.steps.saturating_sub(1);
        }
        event
    }

    /// A request's id is the conversation's revision, so any report makes the id stale.
    fn end_request(
        &mut self,
        request_id: u64,
        cost: &UsageByModel,
        turn: Option<&mut Turn>,
    ) -> bool {
        if request_id != self.conversation.revision() || self.conversation.has_open_calls() {
            return false;
        }
        if self.conversation.last_turn().is_some_and(Turn::is_final) {
            self.conversation.push(Message::User(REMINDER.into()));
        }
        self.progress.steps = self.progress.steps.saturating_add(1);
        self.add_usage(cost);
        if let Some(turn) = turn {
            self.conversation.remember_request(turn);
        }
        self.count_change(Effect::ChangedTurn);
        true
    }

    fn record_review(&mut self, review: Review) -> Option<Event> {
        let is_over_limit = matches!(review.verdict, Verdict::OverCallLimit(_));
        let pending = review.pending().filter(|_| self.progress.schedule.can_pause).cloned();
        let mut suspended =
            self.conversation.last_calls().iter().filter_map(|call| call.status.suspended());
        let waits = match pending {
            Some(call) => Some(Event::CallNeedsApproval(Box::new(call))),
            None => suspended
                .find(|call| call.key() == review.key())
                .map(|call| Event::CallNeedsAnswer(Box::new(call.clone()))),
        };
        let effect =
            self.progress.schedule.record_review(self.conversation.last_turn_mut()?, review);
        if effect == Effect::Ignored {
            return None;
        }
        self.progress.is_over_call_limit |= is_over_limit;
        self.count_change(effect);
        waits
    }

    /// A call whose answer came first gives no event, and is reviewed again.
    fn record_result(&mut self, mut result: CallResult) -> Option<Event> {
        let (usage, fatal_cause) = (result.usage.clone(), result.fatal_cause.take());
        let turn = self.conversation.last_turn_mut()?;
        let index = self.progress.schedule.record_result(turn, result)?;
        let call = Box::new(turn.calls.get(index)?.clone());
        self.add_usage(&usage);
        self.progress.has_new_results = true;
        if let Some(outcome) = call.outcome().filter(|outcome| outcome.kind() == OutcomeKind::Fatal)
        {
            self.progress.fatal.get_or_insert_with(|| FatalCall {
                tool: call.tool_name().to_owned(),
                cause: fatal_cause.unwrap_or_default(),
                source: outcome.shared_error().cloned(),
            });
        }
        self.count_change(Effect::ChangedTurn);
        match call.status {
            Status::Suspended(call) => Some(Event::CallNeedsAnswer(call)),
            Status::Answered(_) => None,
            _ => Some(Event::CallFinished { index, call }),
        }
    }

    fn add_usage(&mut self, cost: &UsageByModel) {
        self.progress.usage += cost.total();
        self.progress.usage_by_model.add_all(cost);
        let state = self.conversation.edit();
        state.usage += cost.total();
        state.usage_by_model.add_all(cost);
    }
}
