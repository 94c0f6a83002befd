//! The tools of a request, in the form that its recipient takes.

use std::collections::HashSet;

use serde_json::value::RawValue;
use toolwright_schema::{Json, Rendering};

use super::request::{Omitted, Recipient};
use crate::{
    agent::message::Message,
    formats::Format,
    registry::{Registry, definitions::Definitions},
};

pub(crate) fn define(
    tools: &Registry,
    history: &[Message],
    to: &Recipient<'_>,
    omitted: &Omitted,
) -> Definitions {
    let format = match to.format {
        Format::OpenChat if omitted.optional_properties => Format::Chat,
        own => own,
    };
    let rendering = match (to.is_ollama, omitted.constraints) {
        // Ollama drops `$ref` and the keywords of constraints before the model sees a tool.
        (true, _) => Rendering::Inlined,
        (_, true) => Rendering::InWords,
        _ => Rendering::Usual,
    };
    let mut definitions = tools.define(format, !omitted.tool_search);
    let has_namespaces = format == Format::Responses && definitions.iter().any(|it| it.is_deferred);
    let in_full = match has_namespaces {
        true => called_without_namespace(history, to, omitted),
        false => HashSet::new(),
    };
    for definition in &mut definitions.items {
        definition.strict &= !omitted.strict && !to.is_ollama;
        definition.is_deferred &= !in_full.contains(definition.name());
        definition.rendering = rendering;
    }
    definitions
}

/// OpenAI puts a deferred tool into a namespace, and refuses an earlier call of it that names none.
fn called_without_namespace<'a>(
    history: &'a [Message],
    to: &Recipient<'_>,
    omitted: &Omitted,
) -> HashSet<&'a str> {
    let mut names = HashSet::new();
    for turn in history.iter().filter_map(Message::turn) {
        let items = if to.has_made(turn, omitted) { &turn.native[..] } else { &[] };
        let mut items = items.iter().filter(|item| item["type"] == "function_call");
        for call in &turn.calls {
            if !items.next().is_some_and(|item| item["namespace"].is_string()) {
                names.insert(&*call.name);
            }
        }
    }
    names
}

/// The request's `tools` as text, which keeps their properties in order.
///
/// Anthropic holds back each long argument until it is complete, unless the tool `streams_eagerly`.
pub(crate) fn to_text(definitions: &Definitions, streams_eagerly: bool) -> Option<Box<RawValue>> {
    let mut list = definitions.to_json();
    if streams_eagerly && let Json::Array(tools) = &mut list {
        // The provider's search tool comes last, and refuses the flag.
        for tool in tools.iter_mut().take(definitions.items.len()) {
            if let Json::Object(members) = tool {
                members.push(("eager_input_streaming".to_owned(), true.into()));
            }
        }
    }
    serde_json::value::to_raw_value(&list).ok()
}
