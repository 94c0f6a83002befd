//! A request to the Messages API.

use serde_json::{Value, json};

use super::{history, read::is_thinking};
use crate::{
    formats::api::{Api, Endpoint, Headers},
    message::{Input, Message},
    wire::{
        payload::append,
        request::{Ids, Messages, Request, ToolChoice, alternating, object},
    },
};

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
    names_of_extras: &[],
    is_strict_as_a_whole: false,
    is_bound_to_prefix: Some(is_thinking),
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
    alternating(request.messages(user, history::messages, Ids::UniqueInHistory), "content", |_| {
        false
    })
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
    let mark = json!({"type": "ephemeral"});
    let system_mark = request.extra.get("cache_control").unwrap_or(&mark).clone();
    let system = request.instructions().map(|text| {
        json!([object([
            ("type", "text".into()),
            ("text", text.into()),
            ("cache_control", system_mark)
        ])])
    });
    object([
        ("model", request.to.model.into()),
        ("max_tokens", request.max_output_tokens.unwrap_or(8192).into()),
        ("system", system.into()),
        ("cache_control", mark),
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
