//! A request to Chat Completions.

use serde_json::{Value, json};

use super::{
    api::{Api, Endpoint, bearer},
    openai,
    request::{Ids, Messages, Request},
    vendor::{Vendor, adapt, drop_claudes_thinking, is_claude},
};
use crate::{
    agent::message::Input,
    formats::{chat::history, shared::blocks::object},
};

pub(super) const API: Api = Api {
    body,
    history_key: "messages",
    history: messages,
    tools_inside: None,
    provider: "openai",
    base_url: openai::BASE_URL,
    endpoint: |_, _| Endpoint::at(["chat", "completions"]),
    headers: bearer,
    takes_pdf: |to| Vendor::of(to).takes_pdf(),
    max_pdfs: None,
    is_strict_as_a_whole: false,
    tracks_prefix: is_claude,
    drop_bound_thinking: |blocks| blocks.iter_mut().for_each(drop_claudes_thinking),
};

fn messages<'a>(request: &'a Request<'a>) -> Messages<'a> {
    let system = request.instructions().map(|text| json!({"role": "system", "content": text}));
    let user = |input: &Input| history::user(input.text(), input.attachments());
    let all =
        system.into_iter().chain(request.messages(user, history::messages, Ids::UniqueInTurn));
    adapt(request, Box::new(all))
}

fn body(request: &Request<'_>) -> Value {
    let vendor = Vendor::of(&request.to);
    let cap = if vendor == Vendor::OpenAi { "max_completion_tokens" } else { "max_tokens" };
    let asks_usage = request.stream && vendor != Vendor::Mistral;
    object([
        ("model", request.to.model.into()),
        (
            "tool_choice",
            openai::tool_choice(
                request,
                |name| json!({"type": "function", "function": {"name": name}}),
            ),
        ),
        ("parallel_tool_calls", request.if_tools(request.parallel_calls)),
        (cap, request.max_output_tokens.into()),
        ("temperature", request.temperature.into()),
        ("stream", request.stream.then_some(true).into()),
        ("stream_options", asks_usage.then(|| json!({"include_usage": true})).into()),
    ])
}
