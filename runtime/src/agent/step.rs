//! Decides the next step of a run. It has no I/O, clock, randomness or user code.

use std::sync::Arc;

use super::{
    compaction::summary::SummaryRequest,
    conversation::Conversation,
    message::{Input, Message},
    model::request::ModelRequest,
    run::{REMINDER, Run, schedule::Action},
    settings::Agent,
    toolset::ANSWER,
};
use crate::{
    agent::requests::request::ToolChoice,
    error::Error,
    message::{Outcome, Stop, Turn},
    registry::request::CallRequest,
};

/// What a [`Run`] needs next. [`Agent::run`] is a loop over these, and you can write your own:
///
/// ```
/// use toolwright::{Agent, Error, Run, Step, Stop};
///
/// async fn drive(agent: &Agent, run: &mut Run) -> Result<Stop, Error> {
///     loop {
///         let step = match agent.next_step(run)? {
///             Step::Stop(stop) => return Ok(stop),
///             Step::Execute(keys) => {
///                 let Some(call) = run.start_call(&keys[0]) else { continue };
///                 // Save the run here, and no crash can repeat the call.
///                 Step::Call(Box::new(call))
///             }
///             // This driver runs one call at a time, so a call can be running only after a crash.
///             Step::Wait => {
///                 run.running_calls().iter().for_each(|call| run.record_lost(call));
///                 continue;
///             }
///             step => step,
///         };
///         let report = agent.perform(run, step).await;
///         if let Some(event) = run.record(report)? {
///             agent.emit(&event);
///         }
///     }
/// }
/// ```
///
/// Give every step that you do not match to [`Agent::perform`], and your driver also takes the steps
/// that a later release adds.
#[derive(Debug)]
#[non_exhaustive]
pub enum Step {
    /// Choose the tools for this query.
    Route(String),
    /// Send this request to the model.
    Ask(Box<ModelRequest>),
    /// Have the earlier messages summarised. This needs a [policy](Agent::compaction), and can follow
    /// a request that did not fit. A long summary takes several of these steps.
    Compact(Box<SummaryRequest>),
    /// Find out whether this call can run, needs approval, or is refused.
    Review(Box<CallRequest>),
    /// The keys of one or more calls that can run side by side. For any of them, take the request
    /// from [`Run::start_call`], save the run, and perform a [`Call`](Self::Call).
    Execute(Vec<String>),
    /// Run a call that has [started](Run::start_call). [`Agent::next_step`] never gives this step.
    Call(Box<CallRequest>),
    /// Nothing can start until a [running](Run::running_calls) call has its result or is
    /// [lost](Run::record_lost).
    Wait,
    /// The run is over, or goes on after [`Run::decide`].
    Stop(Stop),
}

impl Agent {
    /// A [`Run`] that adds this prompt to a copy of the conversation. Nothing is sent yet.
    ///
    /// # Errors
    /// For missing state, calls that wait, a blank prompt, and settings that cannot work.
    pub fn start_run(
        &self,
        conversation: &Conversation,
        input: impl Into<Input>,
    ) -> Result<Run, Error> {
        let prompt = Some(input.into());
        self.check_start(conversation, prompt.as_ref())?;
        Ok(self.begin(conversation.clone(), prompt))
    }

    /// A [`Run`] that goes on with a copy of the conversation, as [`resume`](Self::resume) does.
    ///
    /// # Errors
    /// For missing state, an empty conversation, and settings that cannot work.
    pub fn start_resumed_run(&self, conversation: &Conversation) -> Result<Run, Error> {
        self.check_start(conversation, None)?;
        Ok(self.begin(conversation.clone(), None))
    }

    pub(super) fn begin(&self, mut conversation: Conversation, prompt: Option<Input>) -> Run {
        if let Some(prompt) = prompt {
            conversation.add_prompt(prompt);
        }
        // Only a run that the application began can be resumed.
        let can_pause = self.settings.caller.is_none();
        Run::new(conversation, self.settings.answer_tool.is_some(), can_pause)
    }

    pub(super) fn check_start(
        &self,
        conversation: &Conversation,
        prompt: Option<&Input>,
    ) -> Result<(), Error> {
        let settings = &self.settings;
        if let Some(prompt) = prompt {
            conversation.check_prompt(prompt)?;
            self.model.check_prompt(prompt)?;
        } else if conversation.messages().is_empty() {
            return Err(Error::config("an empty conversation cannot be resumed; use `run`"));
        }
        self.registry.check()?;
        if let Some(tool) = &settings.answer_tool {
            tool.check()?;
            if settings.choice == ToolChoice::None {
                return Err(Error::config(
                    "a typed answer comes through a tool call, which `ToolChoice::None` forbids",
                ));
            }
        }
        if settings.more_tools.is_some() && settings.ranker.is_none() {
            return Err(Error::config("`more_tools` needs `route` or `route_with`"));
        }
        // A limit on a misspelt name would limit nothing. Tools that come later cannot be checked.
        if settings.more_tools.is_none() {
            self.registry.only(settings.max_calls_of.iter().map(|(name, _)| name))?;
        }
        if let ToolChoice::Tool(name) = &settings.choice
            && name != ANSWER
        {
            self.registry.only([name])?;
        }
        self.check_reserved_names(&self.registry)
    }

    /// What the run needs next. This changes nothing, and gives the same step until you report.
    ///
    /// # Errors
    /// [`ErrorKind::Fatal`](crate::ErrorKind::Fatal) once a call was fatal and all others have
    /// their results, the model's error if its request did not fit and no summary can help, the
    /// [summary's error](Self::compaction) once a summary
    /// that was needed has failed, and [`ErrorKind::Config`](crate::ErrorKind::Config) if the run and the agent
    /// differ in whether the answer is [typed](Self::with_answer_type).
    pub fn next_step(&self, run: &Run) -> Result<Step, Error> {
        let conversation = &run.conversation;
        if run.progress.wants_typed_answer != self.settings.answer_tool.is_some() {
            return Err(Error::config(
                "drive a run with the same `with_answer_type` that it began with",
            ));
        }
        if run.progress.is_cancelled {
            return step_after_cancel(run);
        }
        if self.settings.ranker.is_some() && conversation.state().offered.is_none() {
            let prompt = conversation.messages().iter().find(|message| message.turn().is_none());
            let query = prompt.map(Message::text).or(conversation.summary());
            return Ok(Step::Route(query.unwrap_or_default().to_owned()));
        }
        if let Some(step) = conversation.last_turn().and_then(|turn| self.step_for_calls(run, turn))
        {
            return Ok(step);
        }
        if let Some(fatal) = &run.progress.fatal {
            return Err(fatal.to_error());
        }
        // A request that did not fit is made again, even if it was the last that the limits allow.
        let stop = self.reason_to_stop(run);
        if (stop.is_none() || run.progress.compaction.has_overflowed)
            && let Some(request) = self.summary_needed(run)?
        {
            return Ok(Step::Compact(Box::new(request)));
        }
        if let Some(overflow) = &run.progress.compaction.overflow {
            return Err(overflow.0.clone());
        }
        match stop {
            Some(stop) => Ok(Step::Stop(stop)),
            None => Ok(Step::Ask(Box::new(self.request(run)?))),
        }
    }

    /// `None` once each call of the turn has its result.
    fn step_for_calls(&self, run: &Run, turn: &Turn) -> Option<Step> {
        match run.progress.schedule.next(turn, &self.registry.limits) {
            Action::Review(mut request) => {
                // A server may ignore the choice.
                if self.settings.choice == ToolChoice::None {
                    request
                        .refusal
                        .get_or_insert_with(|| Outcome::not_run("tools are switched off"));
                }
                request.reached_limits = self.reached_limits(run, turn, &request.call);
                Some(Step::Review(request))
            }
            Action::Execute(keys) => Some(Step::Execute(keys)),
            Action::Wait => Some(Step::Wait),
            // A fatal result ends the run, and a suspended call keeps waiting for its answer.
            Action::Pause if run.progress.fatal.is_some() => None,
            Action::Pause if run.conversation.pending().is_empty() => {
                Some(Step::Stop(Stop::NeedsAnswer))
            }
            Action::Pause => Some(Step::Stop(Stop::NeedsApproval)),
            Action::Done => None,
        }
    }

    fn reason_to_stop(&self, run: &Run) -> Option<Stop> {
        if run.progress.is_over_call_limit {
            Some(Stop::CallLimit)
        } else if is_answered(run) {
            Some(Stop::Done)
        } else if run.progress.has_new_results && self.has_failed_too_often(&run.conversation) {
            Some(Stop::RepeatedFailure)
        } else if run.progress.steps >= self.settings.max_steps {
            Some(Stop::StepLimit)
        } else if self
            .settings
            .max_tokens
            .is_some_and(|most| run.progress.usage.total_tokens() >= most)
        {
            Some(Stop::TokenLimit)
        } else {
            None
        }
    }

    fn request(&self, run: &Run) -> Result<ModelRequest, Error> {
        let state = run.conversation.state();
        let last_turn = run.conversation.last_turn();
        let mut request = ModelRequest::new(
            [],
            self.listed_tools(&self.registry, &self.registry, &run.conversation)?,
        );
        request.id = run.conversation.revision();
        request.instructions = self.settings.instructions.clone();
        request.history = run.conversation.history_to_send();
        let summarised = &state.messages[..run.conversation.summarised_count()];
        request.summarised_turns =
            run.conversation.skipped.turns + summarised.iter().filter_map(Message::turn).count();
        request.prefixes = state.prefixes.clone();
        request.refusals = state.refusals.clone();
        // The model answered in text where a typed answer is wanted.
        if last_turn.is_some_and(Turn::is_final) {
            Arc::make_mut(&mut request.history).push(Message::User(REMINDER.into()));
        }
        // A forced call is for the first step after a prompt, or the model could never answer.
        if last_turn.is_none() || self.settings.choice == ToolChoice::None {
            request.tool_choice = self.settings.choice.clone();
        }
        Ok(request)
    }
}

fn is_answered(run: &Run) -> bool {
    if run.progress.wants_typed_answer {
        run.conversation.accepted_answer().is_some()
    } else {
        run.conversation.last_turn().is_some_and(Turn::is_final)
    }
}

fn step_after_cancel(run: &Run) -> Result<Step, Error> {
    let has_open_calls = run.conversation.has_open_calls();
    match &run.progress.fatal {
        _ if run.progress.schedule.has_running_calls() => Ok(Step::Wait),
        Some(fatal) => Err(fatal.to_error()),
        None if is_answered(run) && !has_open_calls => Ok(Step::Stop(Stop::Done)),
        None => Ok(Step::Stop(Stop::Cancelled)),
    }
}
