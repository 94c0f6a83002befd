//! A past turn, made fit to send to any provider.

use std::{borrow::Cow, mem};

use serde_json::Value;
use toolwright_schema::{
    sendable,
    text::{before_token, safe_name},
};

use crate::message::{Outcome, Status, ToolCall, Turn};

pub(crate) struct Past<'a> {
    pub text: Cow<'a, str>,
    /// The provider's own blocks, if it is the one that made them.
    pub native: Vec<Value>,
    pub calls: Vec<PastCall<'a>>,
}

pub(crate) struct PastCall<'a> {
    pub id: String,
    pub name: String,
    /// Always the text of a JSON object.
    pub arguments: Cow<'a, str>,
    pub result: Cow<'a, Outcome>,
}

impl<'a> Past<'a> {
    /// Takes the turn apart, so that long arguments and results are not copied.
    pub fn owning(turn: Turn) -> Self {
        let past = |mut call: ToolCall| {
            let result = match mem::replace(&mut call.status, Status::New) {
                Status::Done(outcome) => outcome,
                status => ToolCall { status, ..call.clone() }.result().into_owned(),
            };
            let rewritten = match sendable_arguments(&call) {
                Cow::Borrowed(same) if same.len() == call.arguments.len() => None,
                other => Some(other.into_owned()),
            };
            let arguments = rewritten.unwrap_or(call.arguments).into();
            // A name that reached its tool without a repair is a valid one.
            let is_valid = call.is_plain_json && call.tool.is_none();
            let name = if is_valid { call.name } else { safe_name(before_token(&call.name)) };
            PastCall { id: call.id, name, arguments, result: Cow::Owned(result) }
        };
        let calls = turn.calls.into_iter().map(past).collect();
        Self { text: turn.text.into(), native: turn.native, calls }
    }

    /// The provider's own blocks with each call filled back in, or else blocks made afresh.
    pub fn blocks(
        &mut self,
        is_call: impl Fn(&Value) -> bool,
        text_block: impl Fn(&str) -> Value,
        call_block: impl Fn(Option<Value>, &PastCall<'_>) -> Value,
    ) -> Vec<Value> {
        if self.native.is_empty() {
            let text = (!self.text.trim().is_empty()).then(|| text_block(&self.text));
            let calls = self.calls.iter().map(|call| call_block(None, call));
            return text.into_iter().chain(calls).collect();
        }
        let mut calls = self.calls.iter();
        let echo = |block: Value| match is_call(&block) {
            true => calls.next().map(|call| call_block(Some(block), call)),
            false => Some(block),
        };
        mem::take(&mut self.native).into_iter().filter_map(echo).collect()
    }
}

/// The arguments as the text of a JSON object, which every provider demands.
pub(crate) fn sendable_arguments(call: &ToolCall) -> Cow<'_, str> {
    if call.is_plain_json { call.arguments.as_str().into() } else { sendable(&call.arguments) }
}

impl PastCall<'_> {
    pub fn object(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap_or_default()
    }

    /// Takes the text of the result, for a format that has no error flag.
    pub fn take_flagged_text(&mut self) -> String {
        match &mut self.result {
            result if result.is_error() => format!("Error: {}", result.text()),
            Cow::Owned(result) => mem::take(&mut result.text),
            Cow::Borrowed(result) => result.text.clone(),
        }
    }
}

/// How many of `blocks` reach up to the call with the number `calls`, counted from 1.
pub(crate) fn blocks_up_to_call(
    blocks: &[Value],
    calls: usize,
    is_call: fn(&Value) -> bool,
) -> usize {
    let places = blocks.iter().enumerate().filter(|(_, block)| is_call(block));
    places.take(calls).last().map_or(0, |(place, _)| place + 1)
}
