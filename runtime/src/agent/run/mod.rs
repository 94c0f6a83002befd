//! The state of a run.

mod decisions;
mod record;
mod saved;
pub(super) mod schedule;
mod sessions;

use std::fmt;

use serde::{Deserialize, Serialize};

use self::sessions::Sessions;
use super::{compaction::state::CompactionState, conversation::Conversation};
use crate::{
    error::{Error, ErrorKind},
    message::{ModelUsage, SharedError, Usage, UsageByModel},
    registry::{
        request::CallRequest,
        schedule::{Effect, Schedule},
    },
};

pub(super) const REMINDER: &str = "Give your answer by calling final_answer.";

/// One run of an [`Agent`](crate::Agent) as plain data: the conversation, and how far each call is.
///
/// [`Agent::next_step`](crate::Agent::next_step) says what to do,
/// [`Agent::perform`](crate::Agent::perform) does it, and [`record`](Self::record) takes the report. A run can be saved as JSON between any
/// two steps, and goes on in another process or a later release. [`Step`](crate::Step) shows a
/// whole driver.
#[derive(Clone, Debug)]
pub struct Run {
    pub(super) conversation: Conversation,
    pub(super) progress: Progress,
    pub(super) sessions: Sessions,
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
    /// The conversation has only [one call](Run::for_call), and none of the history.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_excerpt: bool,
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
        Self::of(conversation, Progress { wants_typed_answer, schedule, ..Progress::default() })
    }

    fn of(conversation: Conversation, progress: Progress) -> Self {
        Self { conversation, progress, sessions: Sessions::default() }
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
