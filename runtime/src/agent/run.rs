//! The state of a run, and how a driver reports to it.

use serde::{Deserialize, Deserializer, Serialize, de::Error as _};

use super::conversation::Conversation;
use crate::{
    cause::SharedError,
    error::{Error, ErrorKind},
    message::{Event, Message, OutcomeKind, ToolCall, Turn, Usage},
    registry::{
        request::{CallResult, Review, Verdict},
        schedule::Schedule,
    },
};

/// The version of a run's saved form. Its conversation has a version of its own.
const VERSION: u64 = 1;

pub(super) const REMINDER: &str = "Give your answer by calling final_answer.";

/// One run of an [`Agent`](crate::Agent) as plain data: the conversation, and how far each call is.
///
/// [`Agent::next`](crate::Agent::next) says what to do, and the methods here take the result. A run
/// can be saved as JSON between any two steps, and goes on in another process or a later release.
/// Reporting on a call twice changes nothing. [`Step`](crate::Step) shows a whole driver.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    #[serde(deserialize_with = "refuse_newer")]
    version: u64,
    pub(super) conversation: Conversation,
    pub(super) steps: usize,
    pub(super) usage: Usage,
    pub(super) wants_typed_answer: bool,
    can_pause: bool,
    /// The unfinished calls of the last turn.
    pub(super) schedule: Schedule,
    /// A call of the last turn finished in this run, and not in one before it.
    pub(super) has_new_results: bool,
    pub(super) is_over_call_limit: bool,
    pub(super) fatal: Option<FatalCall>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FatalCall {
    tool: String,
    cause: String,
    /// The tool's own error, which stays in the process that ran it.
    #[serde(skip)]
    source: Option<SharedError>,
}

impl Run {
    pub(super) fn new(
        conversation: Conversation,
        wants_typed_answer: bool,
        can_pause: bool,
    ) -> Self {
        let schedule = conversation.last_turn().map(|turn| Schedule::new(turn, can_pause));
        Self {
            version: VERSION,
            conversation,
            steps: 0,
            usage: Usage::default(),
            wants_typed_answer,
            can_pause,
            schedule: schedule.unwrap_or_default(),
            has_new_results: false,
            is_over_call_limit: false,
            fatal: None,
        }
    }

    /// The conversation, with all that has been reported so far.
    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    /// Takes the [conversation](Self::conversation), for the next run.
    pub fn into_conversation(self) -> Conversation {
        self.conversation
    }

    /// How many times this run has asked the model.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// The tokens of this run, with those of its sub-agents.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// The calls that have [started](Self::started) and not reported.
    pub fn running(&self) -> Vec<&ToolCall> {
        let turn = self.conversation.last_turn();
        turn.into_iter().flat_map(|turn| self.schedule.running_calls(turn)).collect()
    }

    /// Reports the tools chosen for [`Step::Route`](crate::Step::Route). The first report holds for
    /// the whole conversation.
    pub fn routed(&mut self, tools: Vec<String>) {
        if self.conversation.state().offered.is_none() {
            self.conversation.edit().offered = Some(tools);
        }
    }

    /// Reports the model's turn for [`Step::Ask`](crate::Step::Ask).
    ///
    /// # Errors
    /// [`ErrorKind::Config`] if the run did not ask for a turn, or already has this one.
    pub fn answered(&mut self, mut turn: Turn) -> Result<(), Error> {
        let is_after_answer = self.conversation.last_turn().is_some_and(Turn::is_final);
        let is_in_the_way = |call: &ToolCall| {
            call.outcome().is_none() || turn.calls.first().is_some_and(|new| new.key == call.key)
        };
        if is_after_answer && !self.wants_typed_answer
            || self.conversation.last_calls().iter().any(is_in_the_way)
        {
            return Err(Error::config("the run does not wait for a turn of the model"));
        }
        if is_after_answer {
            self.conversation.push(Message::User(REMINDER.into()));
        }
        self.steps = self.steps.saturating_add(1);
        self.add_usage(turn.usage);
        self.conversation.remember_request(&mut turn);
        self.schedule = Schedule::new(&turn, self.can_pause);
        self.has_new_results = false;
        self.conversation.push(Message::Assistant(turn));
        Ok(())
    }

    /// Reports that [`Step::Ask`](crate::Step::Ask) failed. That counts as a step, with any tokens
    /// that it used, and the run asks again if you go on.
    pub fn failed(&mut self, error: &Error) {
        self.steps = self.steps.saturating_add(1);
        if let Some(mut turn) = error.turn().cloned() {
            self.add_usage(turn.usage);
            self.conversation.remember_request(&mut turn);
        }
    }

    /// Reports the review for [`Step::Review`](crate::Step::Review).
    pub fn reviewed(&mut self, review: Review) {
        let is_over_limit = matches!(review.verdict, Verdict::OverCallLimit(_));
        let Some(turn) = self.conversation.last_turn_mut() else { return };
        let Some(has_changed) = self.schedule.reviewed(turn, review) else { return };
        self.is_over_call_limit |= is_over_limit;
        if has_changed {
            self.conversation.edit();
        }
    }

    /// Reports that a call of [`Step::Execute`](crate::Step::Execute) is about to be executed.
    ///
    /// Save the run after this and before you execute the call, unless the call
    /// [is repeatable](crate::CallRequest::is_repeatable). Then no crash can run it twice.
    pub fn started(&mut self, key: &str) {
        let Some(turn) = self.conversation.last_turn_mut() else { return };
        if self.schedule.started(turn, key) == Some(true) {
            self.conversation.edit();
        }
    }

    /// Takes back [`started`](Self::started) for a call that was never executed, as after a failed save.
    pub fn not_started(&mut self, key: &str) {
        let Some(turn) = self.conversation.last_turn_mut() else { return };
        if self.schedule.not_started(turn, key).is_some() {
            self.conversation.edit();
        }
    }

    /// Reports that a running call will give no result, as after a crash. It runs again only if it
    /// is read-only and needs no approval. Otherwise the model is told that its outcome is unknown.
    pub fn lost(&mut self, key: &str) {
        if let Some(turn) = self.conversation.last_turn() {
            self.schedule.lost(turn, key);
        }
    }

    /// Reports the result of a running call, and gives its [`Event::CallFinished`]. For a call that
    /// is not running, this changes nothing and gives `None`.
    pub fn finished(&mut self, mut result: CallResult) -> Option<Event> {
        let (usage, fatal_cause) = (result.usage(), result.fatal_cause.take());
        let turn = self.conversation.last_turn_mut()?;
        let index = self.schedule.finished(turn, result)?;
        let call = Box::new(turn.calls.get(index)?.clone());
        self.add_usage(usage);
        self.has_new_results = true;
        if let Some(outcome) = call.outcome().filter(|outcome| outcome.kind() == OutcomeKind::Fatal)
        {
            self.fatal.get_or_insert_with(|| FatalCall {
                tool: call.tool_name().to_owned(),
                cause: fatal_cause.unwrap_or_default(),
                source: outcome.shared_error().cloned(),
            });
        }
        Some(Event::CallFinished { index, call })
    }

    /// [`Conversation::approve`] within the run, which then goes on with that call.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no pending call has this key.
    pub fn approve(&mut self, key: impl AsRef<str>) -> Result<(), Error> {
        self.conversation.approve(&key)?;
        self.review_again(key.as_ref());
        Ok(())
    }

    /// [`Conversation::deny`] within the run, which then goes on with that call.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no pending call has this key.
    pub fn deny(&mut self, key: impl AsRef<str>, reason: impl Into<String>) -> Result<(), Error> {
        self.conversation.deny(&key, reason)?;
        self.review_again(key.as_ref());
        Ok(())
    }

    fn review_again(&mut self, key: &str) {
        if let Some(turn) = self.conversation.last_turn() {
            self.schedule.answered(turn, key);
        }
    }

    fn add_usage(&mut self, usage: Usage) {
        self.usage += usage;
        self.conversation.edit().usage += usage;
    }
}

impl FatalCall {
    pub fn to_error(&self) -> Error {
        let what = format!("tool `{}` ended the run", self.tool);
        match &self.source {
            Some(source) => Error::caused_by(ErrorKind::Fatal, &what, source.clone()),
            None => Error::new(ErrorKind::Fatal, format!("{what}: {}", self.cause)),
        }
    }
}

fn refuse_newer<'de, D: Deserializer<'de>>(saved: D) -> Result<u64, D::Error> {
    match u64::deserialize(saved)? {
        ..=VERSION => Ok(VERSION),
        newer => Err(D::Error::custom(format!(
            "the run has format version {newer}, and this toolwright reads up to version {VERSION}; upgrade toolwright"
        ))),
    }
}
