//! A request to the Messages API.

use serde_json::{Value, json};

use super::{
    api::{Api, Endpoint, Headers},
    request::{Ids, Messages, Request, ToolChoice, alternating, with_last},
};
use crate::{
    agent::message::{Input, Message},
    formats::{
        anthropic::history::{self, is_thinking},
        shared::blocks::{append, object, text},
    },
};

/// Claude demands a limit, and without one Bedrock cuts it off at 4,096 tokens.
pub(super) const DEFAULT_OUTPUT_LIMIT: u32 = 8192;

pub(super) const API: Api = Api {
    body,
    history_key: "messages",
    history: messages,
    tools_inside: None,
    provider: "anthropic",
    base_url: "https://api.anthropic.com",
    endpoint: |_, _| Endpoint { version: Some("v1"), ..Endpoint::at(["messages"]) },
    headers,
    takes_pdf: |_| true,
    max_pdfs: None,
    is_strict_as_a_whole: false,
    tracks_prefix: |_| true,
    drop_bound_thinking: |blocks| blocks.retain(|block| !is_thinking(block)),
};

fn headers(key: Option<&str>) -> Headers {
    let mut headers = vec![("anthropic-version", "2023-06-01".to_owned())];
    if let Some(key) = key {
        headers.push(("x-api-key", key.to_owned()));
    }
    headers
}

fn messages<'a>(request: &'a Request<'a>) -> Messages<'a> {
    let user = |input: &Input| json!({"role": "user", "content": history::content(input.text(), input.attachments())});
    let messages = request.messages(user, history::messages, Ids::UniqueInHistory);
    let messages = Box::new(messages.map(|message| without_stale_references(message, request)));
    let messages = alternating(messages, "content", |_| false);
    if !is_on_vertex(request) {
        return messages;
    }
    // Vertex has no top-level cache mark, so the last block gets one.
    with_last(messages, |last| {
        let blocks = last.get_mut("content").and_then(Value::as_array_mut);
        if let Some(block) =
            blocks.and_then(|blocks| blocks.last_mut()).filter(|it| !is_thinking(it))
        {
            append(block, "cache_control", cache_mark(request));
        }
    })
}

/// Claude refuses a result of its tool search that names a tool which the request lacks.
fn without_stale_references(mut message: Value, request: &Request<'_>) -> Value {
    let is_sent = |name: &str| {
        let added = request.extra.get("tools").and_then(Value::as_array).into_iter().flatten();
        request.tool_names.contains(name) || { added }.any(|tool| tool["name"] == name)
    };
    for block in message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten() {
        if block["type"] == "tool_search_tool_result"
            && let Some(Value::Array(references)) = block.pointer_mut("/content/tool_references")
        {
            references.retain(|reference| is_sent(text(&reference["tool_name"])));
        }
    }
    message
}

fn is_on_vertex(request: &Request<'_>) -> bool {
    request.to.provider == "vertex"
}

fn cache_mark(request: &Request<'_>) -> Value {
    request.extra.get("cache_control").cloned().unwrap_or_else(|| json!({"type": "ephemeral"}))
}

fn body(request: &Request<'_>) -> Value {
    let one_call = request.parallel_calls == Some(false);
    let mut choice = match request.choice {
        ToolChoice::Auto => one_call.then(|| json!({"type": "auto"})).into(),
        ToolChoice::None => json!({"type": "none"}),
        ToolChoice::Required => json!({"type": "any"}),
        ToolChoice::Tool(name) => json!({"type": "tool", "name": name}),
    };
    if one_call && *request.choice != ToolChoice::None {
        append(&mut choice, "disable_parallel_tool_use", true.into());
    }
    // The top-level mark follows the history. The one on the instructions lets other
    // conversations share the tools and instructions.
    let system = request.instructions().map(|text| {
        json!([object([
            ("type", "text".into()),
            ("text", text.into()),
            ("cache_control", cache_mark(request))
        ])])
    });
    let is_direct = !is_on_vertex(request);
    // The newer version refuses a temperature.
    let version = if request.temperature.is_some() { "vertex-2023-10-16" } else { "2026-10-21" };
    object([
        ("model", is_direct.then_some(request.to.model).into()),
        ("anthropic_version", (!is_direct).then_some(version).into()),
        ("max_tokens", request.max_output_tokens.unwrap_or(DEFAULT_OUTPUT_LIMIT).into()),
        ("system", system.into()),
        ("cache_control", is_direct.then(|| json!({"type": "ephemeral"})).into()),
        ("container", container(request).into()),
        ("tool_choice", request.if_tools(choice)),
        ("temperature", request.temperature.into()),
        ("stream", request.stream.then_some(true).into()),
    ])
}

/// The sandbox in which the provider's own tools last ran.
fn container<'a>(request: &Request<'a>) -> Option<&'a str> {
    let turns = request.history.iter().rev().filter_map(Message::turn);
    let mut own = turns.filter(|turn| turn.origin.as_deref() == Some(request.to.origin));
    let id = own.find_map(|turn| turn.container.as_deref())?;
    (!id.is_empty() && !request.omitted.container).then_some(id)
}
