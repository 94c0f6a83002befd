//! The limits that count calls in the conversation.

use std::cell::LazyCell;

use serde_json::Value;

use super::{
    Agent,
    conversation::Conversation,
    run::{REMINDER, Run},
    toolset::ANSWER,
};
use crate::{
    message::{Message, Outcome, OutcomeKind, ToolCall, Turn},
    registry::request::ReachedLimit,
};

impl Agent {
    /// The limits that `call` would pass. Which tool it reaches is known only after its review.
    pub(super) fn reached_limits(
        &self,
        run: &Run,
        turn: &Turn,
        call: &ToolCall,
    ) -> Vec<ReachedLimit> {
        let settings = &self.settings;
        let has_limits = settings.max_calls.is_some() || !settings.max_calls_of.is_empty();
        // A call that started before has been counted.
        if !has_limits || call.status.has_started() {
            return Vec::new();
        }
        let turns = run.conversation.messages().iter().filter_map(Message::turn);
        let past = turns.flat_map(Turn::calls).filter(|call| has_run(call));
        let names = past.chain(run.progress.schedule.accepted_calls(turn)).map(ToolCall::tool_name);
        let counted: Vec<_> = names.filter(|name| !self.is_answer_tool(name)).collect();

        let mut reached = Vec::new();
        if let Some(most) = settings.max_calls.filter(|most| counted.len() >= *most) {
            let reason = format!("the limit is {most} calls in this conversation");
            reached.push(ReachedLimit { tool: None, reason });
        }
        for (tool, most) in &settings.max_calls_of {
            if counted.iter().filter(|name| *name == tool).count() >= *most {
                let reason = format!("the limit is {most} calls of {tool} in this conversation");
                reached.push(ReachedLimit { tool: Some(tool.clone()), reason });
            }
        }
        reached
    }

    /// An application can have a tool of that name in runs without a typed answer.
    fn is_answer_tool(&self, name: &str) -> bool {
        let may_be_own =
            || self.registry.get(ANSWER).is_some() || self.settings.more_tools.is_some();
        name == ANSWER && (self.settings.answer_tool.is_some() || !may_be_own())
    }

    /// Whether a call that just failed has failed `max_repeated_failures` times since the prompt.
    pub(super) fn has_failed_too_often(&self, conversation: &Conversation) -> bool {
        let Some(most) = self.settings.max_repeated_failures else { return false };
        let newest_first = conversation.messages().iter().rev();
        let since_prompt =
            newest_first.filter(|message| message.text() != REMINDER).map_while(Message::turn);
        let all = LazyCell::new(|| since_prompt.flat_map(failures).collect::<Vec<_>>());
        let mut latest = conversation.last_turn().into_iter().flat_map(failures);
        latest.any(|failure| all.iter().filter(|other| **other == failure).count() >= most)
    }
}

fn has_run(call: &ToolCall) -> bool {
    use OutcomeKind as Kind;
    match call.result().kind() {
        Kind::Success
        | Kind::Suspended
        | Kind::Failed
        | Kind::Fatal
        | Kind::Panicked
        | Kind::TimedOut
        | Kind::Interrupted => true,
        Kind::UnknownTool | Kind::InvalidArguments | Kind::Denied | Kind::NotRun => false,
    }
}

/// The tool and the arguments of each failed call. Arguments that are not JSON stay text.
fn failures(turn: &Turn) -> impl Iterator<Item = (&str, Result<Value, &str>)> {
    let failed = turn.calls.iter().filter(|call| call.outcome().is_some_and(Outcome::is_error));
    failed.map(|call| {
        (call.tool_name(), serde_json::from_str(&call.arguments).or(Err(&*call.arguments)))
    })
}
