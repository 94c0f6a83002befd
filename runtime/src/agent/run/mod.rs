//! The state of a run, and how a driver reports to it.

mod decisions;
mod saved;

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{
    compaction::{is_overflow, state::CompactionState, summary::SummaryResult},
    conversation::Conversation,
};
use crate::{
    cause::SharedError,
    error::{Error, ErrorKind},
    message::{Event, Message, ModelUsage, OutcomeKind, Status, Turn, Usage, UsageByModel},
    registry::{
        request::{CallRequest, CallResult, Review, Verdict},
        schedule::{Effect, Schedule},
    },
};

pub(super) const REMINDER: &str = "Give your answer by calling final_answer.";

/// One run of an [`Agent`](crate::Agent) as plain data: the conversation, and how far each call is.
///
/// [`Agent::next_step`](crate::Agent::next_step) says what to do, and the `record_` methods take the
/// result. One that comes twice or too late changes nothing. A run can be saved as JSON between any
/// two steps, and goes on in another process or a later release. [`Step`](crate::Step) shows a
/// whole driver.
#[derive(Clone, Debug)]
pub struct Run {
    pub(super) conversation: Conversation,
    pub(super) progress: Progress,
}

/// What a run knows beyond its conversation. Its serde form is part of the saved format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Progress {
    revision: u64,
    pub steps: usize,
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "UsageByModel::is_empty")]
    pub usage_by_model: UsageByModel,
    pub wants_typed_answer: bool,
    /// The unfinished calls of the last turn.
    pub schedule: Schedule,
    /// A call of the last turn finished in this run, and not in one before it.
    pub has_new_results: bool,
    pub is_over_call_limit: bool,
    pub fatal: Option<FatalCall>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cancelled: bool,
    #[serde(default, skip_serializing_if = "CompactionState::is_idle")]
    pub compaction: CompactionState,
}

impl Run {
    pub(super) fn new(
        conversation: Conversation,
        wants_typed_answer: bool,
        can_pause: bool,
    ) -> Self {
        let schedule = Schedule::new(conversation.last_calls(), can_pause);
        Self {
            conversation,
            progress: Progress { wants_typed_answer, schedule, ..Progress::default() },
        }
    }

    /// The conversation, with all that has been reported so far.
    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    /// Takes the [conversation](Self::conversation), for the next run.
    pub fn into_conversation(self) -> Conversation {
        self.conversation.after_run()
    }

    /// How many times this run has asked the model.
    pub fn steps(&self) -> usize {
        self.progress.steps
    }

    /// The tokens of this run, with those of its sub-agents.
    pub fn usage(&self) -> Usage {
        self.progress.usage
    }

    /// [`usage`](Self::usage) for each model.
    pub fn usage_by_model(&self) -> Vec<ModelUsage> {
        self.progress.usage_by_model.adding_up_to(self.usage())
    }

    /// A number that starts at 0 and grows with every change to the run, for a compare-and-swap.
    pub fn revision(&self) -> u64 {
        self.progress.revision
    }

    /// The calls that have [started](Self::start_call), and have no result yet.
    pub fn running_calls(&self) -> Vec<CallRequest> {
        let turn = self.conversation.last_turn();
        turn.map(|turn| self.progress.schedule.running_calls(turn)).unwrap_or_default()
    }

    /// Takes the tools chosen for [`Step::Route`](crate::Step::Route), for the whole conversation.
    pub fn record_route(&mut self, tools: Vec<String>) {
        if self.conversation.state().offered.is_none() {
            self.conversation.edit().offered = Some(tools);
            self.count_change(Effect::ChangedSchedule);
        }
    }

    /// Takes the model's turn for the request with this [id](crate::ModelRequest::id). It gives
    /// `false`, and changes nothing, if the run no longer waits for that request.
    pub fn record_turn(&mut self, request_id: u64, mut turn: Turn) -> bool {
        if !self.end_request(request_id, &turn.cost(), Some(&mut turn)) {
            return false;
        }
        self.progress.schedule = Schedule::new(&turn.calls, self.progress.schedule.can_pause);
        self.progress.has_new_results = false;
        self.progress.compaction.record_turn();
        self.conversation.push(Message::Assistant(turn));
        true
    }

    /// Takes the failure of a request, as [`record_turn`](Self::record_turn) takes its turn. That
    /// counts as a step, with any tokens that it used, and the run asks again if you go on.
    pub fn record_model_error(&mut self, request_id: u64, error: &Error) -> bool {
        let is_awaited =
            self.end_request(request_id, &error.cost(), error.turn().cloned().as_mut());
        if is_awaited {
            self.progress.compaction.has_overflowed = is_overflow(error);
        }
        is_awaited
    }

    /// Takes the result for [`Step::Compact`](crate::Step::Compact), and gives an
    /// [`Event::Compacted`], or an [`Event::Warning`] if the summary failed. A part of a summary
    /// gives no event. A summary that was cancelled [cancels](Self::cancel) the run.
    pub fn record_summary(&mut self, result: SummaryResult) -> Option<Event> {
        let SummaryResult { revision, outcome, cost } = result;
        if revision != self.conversation.revision() {
            return None;
        }
        self.add_usage(&cost);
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

    /// Takes the review for [`Step::Review`](crate::Step::Review), and gives an
    /// [`Event::CallNeedsApproval`] or [`Event::CallNeedsAnswer`] if the call waits.
    pub fn record_review(&mut self, review: Review) -> Option<Event> {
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

    /// Marks a call of [`Step::Execute`](crate::Step::Execute) as started, and gives the request to
    /// execute. It gives `None` if the call has already been started or waits, or the run is cancelled.
    ///
    /// Save the run before you execute the request, unless it
    /// [is repeatable](CallRequest::is_repeatable). Then no crash can run the call twice.
    #[must_use]
    pub fn start_call(&mut self, key: &str) -> Option<CallRequest> {
        if self.progress.is_cancelled {
            return None;
        }
        let request = self.progress.schedule.start(self.conversation.last_turn_mut()?, key)?;
        self.count_change(if request.refusal.is_some() {
            Effect::ChangedSchedule
        } else {
            Effect::ChangedTurn
        });
        Some(request)
    }

    /// Takes back [`start_call`](Self::start_call) for a request that was never executed, as after a
    /// failed save.
    pub fn undo_start(&mut self, request: &CallRequest) {
        let Some(turn) = self.conversation.last_turn_mut() else { return };
        let effect = self.progress.schedule.undo_start(turn, request);
        self.count_change(effect);
    }

    /// Gives up on a [running](Self::running_calls) call, as after a crash. It runs again only if it
    /// is read-only and needs no approval. Otherwise the model is told that its outcome is unknown,
    /// unless the call is [answered later](crate::Tool::answered_later): that one waits for its answer.
    pub fn record_lost(&mut self, request: &CallRequest) {
        let Some(turn) = self.conversation.last_turn() else { return };
        let effect = self.progress.schedule.record_lost(turn, request);
        self.count_change(effect);
    }

    /// Takes the result of a call that has started, and gives its [`Event::CallFinished`], or an
    /// [`Event::CallNeedsAnswer`] if it is suspended. The first result of a call counts, even if the
    /// call was [lost](Self::record_lost); any other gives `None`. So does a call whose
    /// [answer](Self::answer) came first, which is then reviewed again.
    pub fn record_result(&mut self, mut result: CallResult) -> Option<Event> {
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

    /// The conversation's revision stays unless it changed, or an approver's save would fail.
    fn count_change(&mut self, effect: Effect) {
        if effect == Effect::ChangedTurn {
            self.conversation.raise_revision();
        }
        if effect != Effect::Ignored {
            self.progress.revision = self.progress.revision.saturating_add(1);
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FatalCall {
    tool: String,
    cause: String,
    /// The tool's own error, which stays in the process that ran it.
    #[serde(skip)]
    source: Option<SharedError>,
}

impl fmt::Debug for FatalCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_error().fmt(f)
    }
}

impl FatalCall {
    pub fn to_error(&self) -> Error {
        let what = format!("tool `{}` ended the run", self.tool);
        Error::new(ErrorKind::Fatal, what).with_cause(&self.cause, self.source.clone())
    }
}
