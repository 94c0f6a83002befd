//! A request, and what the formats share for writing its body.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Map, Value, value::RawValue};

use super::{
    history::Past,
    payload::{append, set, take},
};
use crate::message::{Input, Message, ToolCall};

/// Whether the model may, must or must not call a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// The model decides.
    #[default]
    Auto,
    /// No calls, at any step. The tools are still sent, so that caches hold.
    None,
    /// At least one call in the first step after a prompt.
    Required,
    /// A call of this tool in the first step after a prompt.
    Tool(String),
}

/// How far a format wants the ids of calls to be unique.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ids {
    UniqueInTurn,
    UniqueInHistory,
}

pub(crate) struct Request<'a> {
    /// The provider's name, if it was given, and the server's host. Some need a request of their own.
    pub provider: &'a str,
    pub host: &'a str,
    /// Only turns from this origin have their native blocks echoed.
    pub origin: &'a str,
    pub model: &'a str,
    pub instructions: &'a str,
    pub history: &'a [Message],
    /// `None` where there are no tools, since an empty list is refused.
    pub tools: Option<&'a RawValue>,
    pub choice: &'a ToolChoice,
    pub strict: bool,
    pub stream: bool,
    pub parallel_calls: Option<bool>,
    pub max_output_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub extra: &'a Map<String, Value>,
}

impl Request<'_> {
    /// The JSON text of a format's `body`, with the tools and the extra fields added.
    pub fn to_json(&self, mut body: Value) -> serde_json::Result<String> {
        /// The tools stay text, which keeps their properties in order.
        #[derive(Serialize)]
        struct Body<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            tools: Option<&'a RawValue>,
            #[serde(flatten)]
            rest: Value,
        }
        self.extra.iter().for_each(|(key, value)| patch(&mut body, key, value));
        // Extra tools, such as a provider's own search, come after ours.
        let joined = match take(&mut body, "tools") {
            Value::Array(more) if !more.is_empty() => {
                let ours: Vec<&RawValue> =
                    serde_json::from_str(self.tools.map_or("[]", RawValue::get))?;
                let all =
                    ours.iter().map(ToString::to_string).chain(more.iter().map(Value::to_string));
                Some(RawValue::from_string(format!("[{}]", all.collect::<Vec<_>>().join(",")))?)
            }
            _ => None,
        };
        serde_json::to_string(&Body { tools: joined.as_deref().or(self.tools), rest: body })
    }

    pub fn instructions(&self) -> Option<&str> {
        Some(self.instructions).filter(|text| !text.trim().is_empty())
    }

    /// A setting about tools, which is refused where there are none.
    pub fn if_tools(&self, setting: impl Into<Value>) -> Value {
        self.tools.map(|_| setting.into()).unwrap_or_default()
    }

    /// The history, with each prompt written by `user` and each turn by `assistant`.
    pub fn messages(
        &self,
        user: impl Fn(&Input) -> Value,
        assistant: fn(&Past<'_>) -> Vec<Value>,
        ids: Ids,
    ) -> Vec<Value> {
        let mut messages = Vec::new();
        let mut used_ids = HashSet::new();
        for message in self.history {
            match message {
                Message::User(input) => messages.push(user(input)),
                Message::Assistant(turn) => {
                    let is_own = turn.origin.as_deref() == Some(self.origin);
                    let mut id = |call: &ToolCall| {
                        if is_own && (ids == Ids::UniqueInTurn || used_ids.insert(call.id.clone()))
                        {
                            call.id.clone()
                        } else {
                            call.portable_id()
                        }
                    };
                    messages.extend(assistant(&Past::new(turn, is_own, &mut id)));
                }
            }
        }
        messages
    }
}

/// An object of the members that are not null.
pub(crate) fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    members.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// Joins neighbours of one role, whose content is the array under `key`.
pub(crate) fn alternating(messages: Vec<Value>, key: &str) -> Value {
    let mut joined: Vec<Value> = Vec::new();
    for mut message in messages {
        match joined.last_mut().filter(|last| last["role"] == message["role"]) {
            Some(last) => append(last, key, take(&mut message, key)),
            None => joined.push(message),
        }
    }
    joined.into()
}

/// As in JSON Merge Patch: objects merge, null removes, and anything else replaces.
fn patch(target: &mut Value, key: &str, change: &Value) {
    match (target.get_mut(key), change) {
        (_, Value::Null) => _ = take(target, key),
        (Some(inner @ Value::Object(_)), Value::Object(changes)) => {
            changes.iter().for_each(|(key, change)| patch(inner, key, change));
        }
        _ => set(target, key, change.clone()),
    }
}
