//! Keeps a conversation's last turn while its calls run: limits, events and saves.

use std::collections::HashMap;

use futures_util::future::BoxFuture;

use super::{Agent, Conversation, meter::Meter, routing::Toolset, run::ANSWER};
use crate::{
    Error, ErrorKind, Event, Message, Outcome, OutcomeKind, Tool, ToolCall, ToolChoice, Turn,
    message::Status,
    registry::{Job, Ledger},
};

pub(super) struct Keeper<'r> {
    agent: &'r Agent,
    tools: &'r Toolset,
    meter: &'r Meter,
    conversation: &'r mut Conversation,
    can_pause: bool,
    /// How often each tool has run, or is about to.
    runs: HashMap<String, usize>,
    pub over_limit: bool,
    pub fatal: Option<Error>,
}

impl<'r> Keeper<'r> {
    pub fn new(
        agent: &'r Agent,
        tools: &'r Toolset,
        meter: &'r Meter,
        conversation: &'r mut Conversation,
        can_pause: bool,
    ) -> Self {
        let mut runs = HashMap::new();
        if agent.settings.max_calls.is_some() || !agent.settings.max_calls_of.is_empty() {
            let is_answer = |call: &ToolCall| call.tool_name() == ANSWER && !tools.has_own(ANSWER);
            let calls =
                conversation.messages().iter().filter_map(Message::turn).flat_map(Turn::calls);
            for call in calls.filter(|call| has_run(call) && !is_answer(call)) {
                *runs.entry(call.tool_name().to_owned()).or_default() += 1;
            }
        }
        Self { agent, tools, meter, conversation, can_pause, runs, over_limit: false, fatal: None }
    }

    /// Counts one more run of the tool, or names the limit that it would pass.
    fn count(&mut self, tool: &str) -> Result<(), String> {
        let settings = &self.agent.settings;
        if let Some(most) =
            settings.max_calls.filter(|most| self.runs.values().sum::<usize>() >= *most)
        {
            return Err(format!("the limit is {most} calls in this conversation"));
        }
        let runs = self.runs.entry(tool.to_owned()).or_default();
        match settings.max_calls_of.iter().find(|(name, most)| name == tool && *runs >= *most) {
            Some((_, most)) => {
                Err(format!("the limit is {most} calls of {tool} in this conversation"))
            }
            None => {
                *runs += 1;
                Ok(())
            }
        }
    }
}

fn has_run(call: &ToolCall) -> bool {
    use OutcomeKind::{Denied, InvalidArguments, NotRun, UnknownTool};
    !matches!(call.result().kind(), UnknownTool | InvalidArguments | Denied | NotRun)
}

impl<'r> Ledger<'r> for Keeper<'r> {
    fn calls(&self) -> &[ToolCall] {
        self.conversation.last_calls()
    }

    fn call_mut(&mut self, index: usize) -> &mut ToolCall {
        &mut self.conversation.last_turn_mut().map_or(&mut [][..], |turn| &mut turn.calls)[index]
    }

    fn registry(&self) -> &'r crate::Registry {
        &self.tools.shown
    }

    fn prepare(&mut self, index: usize) -> Job<'r> {
        let format = self.conversation.last_turn().map_or(crate::Format::Mcp, |turn| turn.format);
        let call = &self.conversation.last_calls()[index];
        let mut job = self.tools.prepare(format, call);
        let Some(tool) = job.tool().filter(|tool| !tool.0.is_builtin || tool.name() != ANSWER)
        else {
            return job;
        };
        match call.status {
            // These are settled, and a started call has been counted.
            Status::Denied(ref reason) => job.refuse(Outcome::denied(reason)),
            Status::Started if !tool.is_read_only() => job.refuse(Outcome::interrupted()),
            Status::Started => {}
            // A server may ignore the choice.
            _ if self.agent.settings.choice == ToolChoice::None => {
                job.refuse(Outcome::not_run("tools are switched off"))
            }
            _ => {
                if let Err(limit) = self.count(tool.name()) {
                    self.over_limit = true;
                    job.refuse(Outcome::not_run(limit));
                }
            }
        }
        job
    }

    fn withdraw(&mut self, tool: &Tool) {
        self.runs.entry(tool.name().to_owned()).and_modify(|runs| *runs = runs.saturating_sub(1));
    }

    fn can_pause(&self) -> bool {
        self.can_pause
    }

    fn save(&mut self) -> Option<BoxFuture<'static, Result<u64, Error>>> {
        save(self.agent, self.conversation)
    }

    fn saved(&mut self, revision: u64) {
        self.conversation.stored = revision;
    }

    fn finished(&mut self, index: usize) {
        self.conversation.edit().usage += self.meter.take_unbooked();
        let call = &self.conversation.last_calls()[index];
        if let Some(outcome) = call.outcome().filter(|outcome| outcome.kind() == OutcomeKind::Fatal)
            && let Some(cause) = outcome.shared_error()
        {
            let what = format!("tool `{}` ended the run", call.tool_name());
            self.fatal
                .get_or_insert_with(|| Error::caused_by(ErrorKind::Fatal, &what, cause.clone()));
        }
        if !self.agent.settings.listeners.is_empty() {
            self.agent.emit(&Event::CallFinished { index, call: Box::new(call.clone()) });
        }
    }
}

/// Hands the conversation to the save hook, if there is one. The future gives the saved revision.
pub(super) fn save(
    agent: &Agent,
    conversation: &Conversation,
) -> Option<BoxFuture<'static, Result<u64, Error>>> {
    let (hook, revision) = (agent.settings.save.as_ref()?, conversation.revision());
    let mut snapshot = conversation.clone();
    let replaces = std::mem::replace(&mut snapshot.stored, revision);
    let saving = hook(snapshot, replaces);
    Some(Box::pin(async move {
        let failed = |cause: crate::error::BoxError| {
            Error::caused_by(ErrorKind::Save, "the conversation was not saved", cause.into())
        };
        saving.await.map(|()| revision).map_err(failed)
    }))
}
