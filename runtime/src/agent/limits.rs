//! The limits that count calls in the conversation.

use std::{
    cell::LazyCell,
    hash::{Hash, Hasher},
};

use serde_json::Value;
use toolwright_schema::Fnv;

use super::{
    conversation::Conversation,
    message::Message,
    run::{REMINDER, Run},
    settings::Agent,
    toolset::ANSWER,
};
use crate::{
    message::{Outcome, OutcomeKind, ToolCall, Turn},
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
        let accepted = run.progress.schedule.accepted_calls(turn);
        let calls = calls_that_ran(run.conversation.messages()).chain(accepted);
        let skipped = run.conversation.skipped.calls.iter().map(|(name, count)| (&**name, *count));
        let cut = run.conversation.state().cut_effects.iter().map(|call| &*call.tool);
        let all = calls.map(ToolCall::tool_name).chain(cut).map(|name| (name, 1)).chain(skipped);
        let counted: Vec<_> = all.filter(|(name, _)| !self.is_answer_tool(name)).collect();
        let count = |tool: Option<&str>| {
            let of_tool = counted.iter().filter(|(name, _)| tool.is_none_or(|tool| tool == *name));
            of_tool.fold(0, |sum: usize, (_, count)| sum.saturating_add(*count))
        };

        let mut reached = Vec::new();
        if let Some(most) = settings.max_calls.filter(|most| count(None) >= *most) {
            let reason = format!("the limit is {most} calls in this conversation");
            reached.push(ReachedLimit { tool: None, reason });
        }
        for (tool, most) in &settings.max_calls_of {
            if count(Some(tool)) >= *most {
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
        let earlier = &conversation.skipped.failures;
        let all = LazyCell::new(|| failures_since_prompt(earlier, conversation.messages()));
        let mut latest = conversation.last_turn().into_iter().flat_map(failures);
        latest.any(|failure| all.iter().filter(|other| **other == failure).count() >= most)
    }
}

pub(super) fn calls_that_ran(messages: &[Message]) -> impl Iterator<Item = &ToolCall> {
    messages.iter().filter_map(Message::turn).flat_map(Turn::calls).filter(|call| has_run(call))
}

/// `earlier` is what this gave for the messages before these.
pub(super) fn failures_since_prompt(earlier: &[u64], messages: &[Message]) -> Vec<u64> {
    let is_prompt = |message: &Message| message.turn().is_none() && message.text() != REMINDER;
    let (earlier, since) = match messages.iter().rposition(is_prompt) {
        Some(prompt) => (&[][..], &messages[prompt..]),
        None => (earlier, messages),
    };
    earlier
        .iter()
        .copied()
        .chain(since.iter().filter_map(Message::turn).flat_map(failures))
        .collect()
}

pub(super) fn has_run(call: &ToolCall) -> bool {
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

/// A hash of the tool and the arguments of each failed call. Arguments that are not JSON stay text.
fn failures(turn: &Turn) -> impl Iterator<Item = u64> {
    let failed = turn.calls.iter().filter(|call| call.outcome().is_some_and(Outcome::is_error));
    failed.map(|call| {
        let arguments = serde_json::from_str::<Value>(&call.arguments).or(Err(&call.arguments));
        let mut hash = Fnv::default();
        (call.tool_name(), arguments).hash(&mut hash);
        hash.finish()
    })
}
