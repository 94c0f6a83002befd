//! The body of a request in each format.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Map, Value, json, value::RawValue};

use super::{
    anthropic, chat, gemini,
    history::Past,
    payload::{append, take},
    responses, turn_messages,
};
use crate::{Format, Input, Message, ToolCall};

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

/// The Chat servers that need a request of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Vendor {
    OpenAi,
    Mistral,
    Other,
}

pub(crate) struct Request<'a> {
    pub format: Format,
    pub vendor: Vendor,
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
    pub fn body(&self) -> serde_json::Result<String> {
        /// The tools stay text, which keeps their properties in order.
        #[derive(Serialize)]
        struct Body<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            tools: Option<&'a RawValue>,
            #[serde(flatten)]
            rest: Value,
        }
        let mut rest = match self.format {
            Format::Chat | Format::Mcp => self.chat(),
            Format::Responses => self.responses(),
            Format::Anthropic => self.anthropic(),
            Format::Gemini => self.gemini(),
        };
        self.extra.iter().for_each(|(key, value)| patch(&mut rest, key, value));
        // Extra tools, such as a provider's own search, come after ours.
        let joined = match take(&mut rest, "tools") {
            Value::Array(more) if !more.is_empty() => {
                let ours: Vec<&RawValue> =
                    serde_json::from_str(self.tools.map_or("[]", RawValue::get))?;
                let all =
                    ours.iter().map(ToString::to_string).chain(more.iter().map(Value::to_string));
                Some(RawValue::from_string(format!("[{}]", all.collect::<Vec<_>>().join(",")))?)
            }
            _ => None,
        };
        serde_json::to_string(&Body { tools: joined.as_deref().or(self.tools), rest })
    }

    fn instructions(&self) -> Option<&str> {
        Some(self.instructions).filter(|text| !text.trim().is_empty())
    }

    /// A setting about tools, which is refused where there are none.
    fn if_tools(&self, setting: impl Into<Value>) -> Value {
        self.tools.map(|_| setting.into()).unwrap_or_default()
    }

    fn messages(&self, user: impl Fn(&Input) -> Value) -> Vec<Value> {
        let (mut messages, mut ids) = (Vec::new(), HashSet::new());
        for message in self.history {
            match message {
                Message::User(input) => messages.push(user(input)),
                Message::Assistant(turn) => {
                    let is_own = turn.origin.as_deref() == Some(self.origin);
                    // Anthropic wants each id once in the whole history.
                    let mut id = |call: &ToolCall| {
                        let keeps = is_own
                            && (self.format != Format::Anthropic || ids.insert(call.id.clone()));
                        if keeps { call.id.clone() } else { call.portable_id() }
                    };
                    messages.extend(turn_messages(self.format, &Past::new(turn, is_own, &mut id)));
                }
            }
        }
        messages
    }

    fn openai_choice(&self, named: impl Fn(&str) -> Value) -> Value {
        self.if_tools(match self.choice {
            ToolChoice::Auto => Value::Null,
            ToolChoice::None => "none".into(),
            ToolChoice::Required => "required".into(),
            ToolChoice::Tool(name) => named(name),
        })
    }

    fn chat(&self) -> Value {
        let mut messages = Vec::from_iter(
            self.instructions().map(|text| json!({"role": "system", "content": text})),
        );
        for message in self.messages(|input| chat::user(input.text(), input.images())) {
            // Mistral refuses a user's message straight after a result.
            if self.vendor == Vendor::Mistral
                && message["role"] == "user"
                && messages.last().is_some_and(|last| last["role"] == "tool")
            {
                messages.push(json!({"role": "assistant", "content": "OK."}));
            }
            messages.push(message);
        }
        let cap =
            if self.vendor == Vendor::OpenAi { "max_completion_tokens" } else { "max_tokens" };
        let asks_usage = self.stream && self.vendor != Vendor::Mistral;
        object([
            ("model", self.model.into()),
            ("messages", messages.into()),
            (
                "tool_choice",
                self.openai_choice(|name| json!({"type": "function", "function": {"name": name}})),
            ),
            ("parallel_tool_calls", self.if_tools(self.parallel_calls)),
            (cap, self.max_output_tokens.into()),
            ("temperature", self.temperature.into()),
            ("stream", self.stream.then_some(true).into()),
            ("stream_options", asks_usage.then(|| json!({"include_usage": true})).into()),
        ])
    }

    fn responses(&self) -> Value {
        let user = |input: &Input| json!({"role": "user", "content": responses::content(input.text(), input.images())});
        object([
            ("model", self.model.into()),
            ("instructions", self.instructions().into()),
            ("input", self.messages(user).into()),
            ("store", false.into()),
            ("include", json!(["reasoning.encrypted_content"])),
            ("tool_choice", self.openai_choice(|name| json!({"type": "function", "name": name}))),
            ("parallel_tool_calls", self.if_tools(self.parallel_calls)),
            ("max_output_tokens", self.max_output_tokens.into()),
            ("temperature", self.temperature.into()),
            ("stream", self.stream.then_some(true).into()),
        ])
    }

    fn anthropic(&self) -> Value {
        let user = |input: &Input| json!({"role": "user", "content": anthropic::content(input.text(), input.images())});
        let one_call = self.parallel_calls == Some(false);
        let mut choice = match self.choice {
            ToolChoice::Auto => one_call.then(|| json!({"type": "auto"})).into(),
            ToolChoice::None => json!({"type": "none"}),
            ToolChoice::Required => json!({"type": "any"}),
            ToolChoice::Tool(name) => json!({"type": "tool", "name": name}),
        };
        if one_call && *self.choice != ToolChoice::None {
            append(&mut choice, "disable_parallel_tool_use", true.into());
        }
        // The top-level mark follows the history. The one on the instructions lets other
        // conversations share the tools and instructions.
        let mark = json!({"type": "ephemeral"});
        let system_mark = self.extra.get("cache_control").unwrap_or(&mark).clone();
        let system = self.instructions().map(|text| {
            json!([object([
                ("type", "text".into()),
                ("text", text.into()),
                ("cache_control", system_mark)
            ])])
        });
        object([
            ("model", self.model.into()),
            ("max_tokens", self.max_output_tokens.unwrap_or(8192).into()),
            ("system", system.into()),
            ("cache_control", mark),
            ("messages", alternating(self.messages(user), "content")),
            ("tool_choice", self.if_tools(choice)),
            ("temperature", self.temperature.into()),
            ("stream", self.stream.then_some(true).into()),
        ])
    }

    fn gemini(&self) -> Value {
        let user = |input: &Input| json!({"role": "user", "parts": gemini::parts(input.text(), input.images())});
        let calling = match self.choice {
            ToolChoice::Auto => json!({"mode": if self.strict { "VALIDATED" } else { "AUTO" }}),
            ToolChoice::None => json!({"mode": "NONE"}),
            ToolChoice::Required => json!({"mode": "ANY"}),
            ToolChoice::Tool(name) => json!({"mode": "ANY", "allowedFunctionNames": [name]}),
        };
        let generation = object([
            ("maxOutputTokens", self.max_output_tokens.into()),
            ("temperature", self.temperature.into()),
        ]);
        object([
            (
                "systemInstruction",
                self.instructions().map(|text| json!({"parts": [{"text": text}]})).into(),
            ),
            ("contents", alternating(self.messages(user), "parts")),
            ("toolConfig", self.if_tools(json!({"functionCallingConfig": calling}))),
            ("generationConfig", (generation != json!({})).then_some(generation).into()),
        ])
    }
}

/// An object of the members that are not null.
fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    members.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// Joins neighbours of one role, whose content is the array under `key`.
fn alternating(messages: Vec<Value>, key: &str) -> Value {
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
        _ => super::payload::set(target, key, change.clone()),
    }
}
