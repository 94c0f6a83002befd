//! A past turn, made fit to send to any provider.

use std::borrow::Cow;

use serde_json::Value;
use toolwright_schema::{sendable, text::safe_name};

use crate::message::{Outcome, ToolCall, Turn};

pub(crate) struct Past<'a> {
    pub text: &'a str,
    /// The provider's own blocks, if it is the one that made them.
    pub native: &'a [Value],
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
    pub fn new(turn: &'a Turn, is_own: bool, id: &mut dyn FnMut(&ToolCall) -> String) -> Self {
        let past = |call: &'a ToolCall| PastCall {
            id: id(call),
            name: safe_name(&call.name),
            arguments: sendable(&call.arguments),
            result: call.result(),
        };
        let native = if is_own { &*turn.native } else { &[] };
        Self { text: &turn.text, native, calls: turn.calls.iter().map(past).collect() }
    }

    /// The provider's own blocks with each call filled back in, or else blocks made afresh.
    pub fn blocks(
        &self,
        is_call: impl Fn(&Value) -> bool,
        text_block: impl Fn(&str) -> Value,
        call_block: impl Fn(Option<Value>, &PastCall<'_>) -> Value,
    ) -> Vec<Value> {
        if self.native.is_empty() {
            let text = (!self.text.trim().is_empty()).then(|| text_block(self.text));
            return text
                .into_iter()
                .chain(self.calls.iter().map(|c| call_block(None, c)))
                .collect();
        }
        let mut calls = self.calls.iter();
        let echo = |block: &Value| {
            if is_call(block) {
                calls.next().map(|call| call_block(Some(block.clone()), call))
            } else {
                Some(block.clone())
            }
        };
        self.native.iter().filter_map(echo).collect()
    }
}

impl PastCall<'_> {
    pub fn object(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap_or_default()
    }

    /// The result for a format that has no error flag.
    pub fn flagged_text(&self) -> String {
        format!("{}{}", if self.result.is_error() { "Error: " } else { "" }, self.result.text())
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
