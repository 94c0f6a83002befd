//! A request to Chat Completions.

use serde_json::{Value, json};

use super::history;
use crate::{
    formats::{
        api::{Api, Endpoint},
        openai,
    },
    wire::request::{Ids, Request, object},
};

pub(super) const API: Api = Api {
    body,
    provider: "openai",
    base_url: openai::BASE_URL,
    endpoint: |_, _| Endpoint::at(["chat", "completions"]),
    headers: openai::headers,
    is_strict_as_a_whole: false,
    is_bound_to_prefix: None,
};

/// The servers that need a request of their own.
#[derive(Clone, Copy, PartialEq)]
enum Vendor {
    OpenAi,
    Mistral,
    Other,
}

impl Vendor {
    fn of(&Request { provider, host, .. }: &Request<'_>) -> Self {
        if provider == "mistral" || host == "api.mistral.ai" {
            Self::Mistral
        } else if provider == "openai-chat"
            || host.ends_with(".openai.com")
            || host.ends_with(".openai.azure.com")
        {
            Self::OpenAi
        } else {
            Self::Other
        }
    }
}

fn body(request: &Request<'_>) -> Value {
    let vendor = Vendor::of(request);
    let mut messages = Vec::from_iter(
        request.instructions().map(|text| json!({"role": "system", "content": text})),
    );
    for message in request.messages(
        |input| history::user(input.text(), input.images()),
        history::messages,
        Ids::UniqueInTurn,
    ) {
        // Mistral refuses a user's message straight after a result.
        if vendor == Vendor::Mistral
            && message["role"] == "user"
            && messages.last().is_some_and(|last| last["role"] == "tool")
        {
            messages.push(json!({"role": "assistant", "content": "OK."}));
        }
        messages.push(message);
    }
    let cap = if vendor == Vendor::OpenAi { "max_completion_tokens" } else { "max_tokens" };
    let asks_usage = request.stream && vendor != Vendor::Mistral;
    object([
        ("model", request.model.into()),
        ("messages", messages.into()),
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
