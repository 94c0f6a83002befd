//! A request to Chat Completions.

use serde_json::{Value, json};

use super::history;
use crate::{
    formats::{
        api::{Api, Endpoint},
        openai,
    },
    message::Input,
    wire::request::{Ids, Messages, Request, object},
};

pub(super) const API: Api = Api {
    body,
    history_key: "messages",
    history: messages,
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

fn messages<'a>(request: &'a Request<'a>) -> Messages<'a> {
    let system = request.instructions().map(|text| json!({"role": "system", "content": text}));
    let user = |input: &Input| history::user(input.text(), input.attachments());
    let all =
        system.into_iter().chain(request.messages(user, history::messages, Ids::UniqueInTurn));
    if Vendor::of(request) != Vendor::Mistral {
        return Box::new(all);
    }
    // Mistral refuses a user's message straight after a result.
    let mut follows_result = false;
    Box::new(all.flat_map(move |message| {
        let filler = (follows_result && message["role"] == "user")
            .then(|| json!({"role": "assistant", "content": "OK."}));
        follows_result = message["role"] == "tool";
        filler.into_iter().chain([message])
    }))
}

fn body(request: &Request<'_>) -> Value {
    let vendor = Vendor::of(request);
    let cap = if vendor == Vendor::OpenAi { "max_completion_tokens" } else { "max_tokens" };
    let asks_usage = request.stream && vendor != Vendor::Mistral;
    object([
        ("model", request.model.into()),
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
