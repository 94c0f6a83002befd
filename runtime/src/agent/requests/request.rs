//! A request, and what the formats share for writing its body.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashSet},
    iter,
};

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, value::RawValue};
use toolwright_schema::text::{before_token, safe_name};

use super::files;
use crate::{
    agent::message::{Input, Message},
    formats::{
        Format,
        shared::{
            blocks::{append, set, take},
            history::{Past, PastCall, sendable_arguments},
        },
    },
    message::{ToolCall, Turn},
};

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

/// Who a request is written for.
#[derive(Clone, Copy)]
pub(crate) struct Recipient<'a> {
    pub format: Format,
    pub model: &'a str,
    /// The provider's name, if it was given, and the server's host. Some need a request of their own.
    pub provider: &'a str,
    pub host: &'a str,
    /// Only turns from this origin have their native blocks echoed.
    pub origin: &'a str,
    /// The server is asked through Ollama's own API, in place of Chat.
    pub is_ollama: bool,
}

impl Recipient<'_> {
    /// Whether the native blocks of this turn are sent back.
    pub fn has_made(&self, turn: &Turn, omitted: &Omitted) -> bool {
        !omitted.reasoning && turn.origin.as_deref() == Some(self.origin)
    }
}

/// What a request leaves out, because the server refuses it.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Omitted {
    pub strict: bool,
    /// Every property is required, as OpenAI wants it.
    pub optional_properties: bool,
    /// The keywords of constraints. Their words stay.
    pub constraints: bool,
    /// The fields that only some models of a format take, such as cache marks.
    pub extras: bool,
    /// The output limit that Claude gets by default on Bedrock.
    pub default_output_limit: bool,
    /// The native blocks of all turns so far. They are sent as if another provider had made them.
    pub reasoning: bool,
    pub container: bool,
    pub tool_search: bool,
    /// The [keys](files) of the images and documents that become a note.
    pub attachments: Vec<String>,
}

pub(crate) struct Request<'a> {
    pub to: Recipient<'a>,
    pub instructions: &'a str,
    pub history: &'a [Message],
    /// `None` where there are no tools, since an empty list is refused.
    pub tools: Option<&'a RawValue>,
    pub tool_names: HashSet<&'a str>,
    pub choice: &'a ToolChoice,
    pub omitted: &'a Omitted,
    pub stream: bool,
    pub parallel_calls: Option<bool>,
    pub max_output_tokens: Option<u32>,
    pub temperature: Option<f64>,
    #[cfg_attr(not(feature = "agent"), expect(dead_code, reason = "only Ollama has it"))]
    pub context_tokens: Option<u32>,
    pub extra: &'a Map<String, Value>,
}

/// A history in one format. Each message is made as it is written, since a tree of them all is slow.
pub(crate) type Messages<'a> = Box<dyn Iterator<Item = Value> + 'a>;
pub(crate) type WriteHistory = for<'a> fn(&'a Request<'a>) -> Messages<'a>;

struct History<'a>(&'a Request<'a>, WriteHistory);

impl Serialize for History<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1(self.0))
    }
}

impl Request<'_> {
    /// The JSON text of a format's `body`, with the tools, the history and the extra fields added.
    pub fn to_json(
        &self,
        mut body: Value,
        tools_inside: Option<&str>,
        history_key: &str,
        history: WriteHistory,
    ) -> serde_json::Result<String> {
        /// The tools stay text, which keeps their properties in order.
        #[derive(Serialize)]
        struct Object<'a> {
            #[serde(flatten)]
            tools: BTreeMap<&'a str, &'a RawValue>,
            #[serde(flatten)]
            rest: Value,
            #[serde(flatten)]
            history: BTreeMap<&'a str, History<'a>>,
        }
        self.extra.iter().for_each(|(key, value)| patch(&mut body, key, value));
        let mut holder = tools_inside.map(|key| take(&mut body, key)).unwrap_or_default();
        let list = self.tools_and([take(&mut holder, "tools"), take(&mut body, "tools")])?;
        let mut tools = BTreeMap::from_iter(list.as_deref().map(|list| ("tools", list)));
        let nested;
        if let Some(key) = tools_inside {
            let is_sent = holder.is_object() || self.tools.is_none() && list.is_some();
            let inner = Object { tools, rest: holder, history: BTreeMap::new() };
            nested = serde_json::value::to_raw_value(&inner)?;
            tools = BTreeMap::from_iter(is_sent.then_some((key, &*nested)));
        }
        let mut history = BTreeMap::from([(history_key, History(self, history))]);
        history.retain(|key, _| !self.extra.contains_key(*key));
        serde_json::to_string(&Object { tools, rest: body, history })
    }

    /// Our tools, and then those in these lists, such as a provider's own search.
    fn tools_and(&self, lists: [Value; 2]) -> serde_json::Result<Option<Cow<'_, RawValue>>> {
        let more: Vec<_> =
            lists.iter().filter_map(Value::as_array).flatten().map(Value::to_string).collect();
        if more.is_empty() {
            return Ok(self.tools.map(Cow::Borrowed));
        }
        let ours: Vec<&RawValue> = serde_json::from_str(self.tools.map_or("[]", RawValue::get))?;
        let all: Vec<_> = ours.iter().map(ToString::to_string).chain(more).collect();
        Ok(Some(Cow::Owned(RawValue::from_string(format!("[{}]", all.join(",")))?)))
    }

    pub fn instructions(&self) -> Option<&str> {
        Some(self.instructions).filter(|text| !text.trim().is_empty())
    }

    /// A setting about tools, which is refused where there are none.
    pub fn if_tools(&self, setting: impl Into<Value>) -> Value {
        self.tools.map(|_| setting.into()).unwrap_or_default()
    }

    /// The history, with each prompt written by `user` and each turn by `assistant`.
    pub fn messages<'a>(
        &'a self,
        mut user: impl FnMut(&Input) -> Value + 'a,
        assistant: fn(Past<'_>) -> Vec<Value>,
        ids: Ids,
    ) -> Messages<'a> {
        let mut used_ids = HashSet::new();
        let latest_prompt = self.history.iter().rposition(|message| message.turn().is_none());
        let (refused, model) = (&self.omitted.attachments, self.to.model);
        // For each of these files, whether it is sent. `None` if all are.
        let sent_of = move |keys: Vec<String>| {
            let is_sent: Vec<_> = keys.iter().map(|key| !refused.contains(key)).collect();
            is_sent.contains(&false).then_some(is_sent)
        };
        Box::new(self.history.iter().enumerate().flat_map(move |(place, message)| match message {
            Message::User(input) if !refused.is_empty() && Some(place) != latest_prompt => {
                match sent_of(files::of_prompt(input, model)) {
                    Some(is_sent) => vec![user(&input.with_only_files(&is_sent))],
                    None => vec![user(input)],
                }
            }
            Message::User(input) => vec![user(input)],
            Message::Assistant(turn) => {
                let is_own = self.to.has_made(turn, self.omitted);
                let mut id = |call: &ToolCall| {
                    if is_own && (ids == Ids::UniqueInTurn || used_ids.insert(call.id.clone())) {
                        call.id.clone()
                    } else {
                        call.key.portable_id()
                    }
                };
                let mut past = Past::borrowing(turn, is_own, &mut id);
                for (sent, call) in past.calls.iter_mut().zip(&turn.calls) {
                    if let Some(is_sent) = sent_of(files::of_result(call, model)) {
                        sent.result = Cow::Owned(sent.result.with_only_files(&is_sent));
                    }
                }
                assistant(past)
            }
        }))
    }
}

/// Joins neighbours of one role, whose content is the array under `key`, unless the first `stands_alone`.
pub(crate) fn alternating<'a>(
    messages: Messages<'a>,
    key: &'static str,
    stands_alone: fn(&Value) -> bool,
) -> Messages<'a> {
    let mut messages = messages.peekable();
    Box::new(iter::from_fn(move || {
        let mut joined = messages.next()?;
        while let Some(mut next) =
            messages.next_if(|next| next["role"] == joined["role"] && !stands_alone(&joined))
        {
            append(&mut joined, key, take(&mut next, key));
        }
        Some(joined)
    }))
}

/// The same messages, after `change` to the last of them.
pub(crate) fn with_last<'a>(
    messages: Messages<'a>,
    change: impl Fn(&mut Value) + 'a,
) -> Messages<'a> {
    let mut messages = messages.peekable();
    Box::new(iter::from_fn(move || {
        let mut message = messages.next()?;
        if messages.peek().is_none() {
            change(&mut message);
        }
        Some(message)
    }))
}

/// Puts `filler`, an answer of the model, between a result and a user's message after it.
pub(crate) fn with_filler<'a>(
    messages: Messages<'a>,
    is_result: fn(&Value) -> bool,
    filler: Value,
) -> Messages<'a> {
    let mut follows_result = false;
    Box::new(messages.flat_map(move |message| {
        let filler = (follows_result && message["role"] == "user").then(|| filler.clone());
        follows_result = is_result(&message);
        filler.into_iter().chain([message])
    }))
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

impl<'a> Past<'a> {
    /// The provider's own blocks are kept only if `is_own`. `id` gives the id to send for a call.
    fn borrowing(turn: &'a Turn, is_own: bool, id: &mut dyn FnMut(&ToolCall) -> String) -> Self {
        let past = |call: &'a ToolCall| PastCall {
            id: id(call),
            name: safe_name(before_token(&call.name)),
            arguments: sendable_arguments(call),
            result: call.result(),
        };
        let native = if is_own { turn.native.clone() } else { Vec::new() };
        Self {
            text: turn.text.as_str().into(),
            native,
            calls: turn.calls.iter().map(past).collect(),
        }
    }
}
