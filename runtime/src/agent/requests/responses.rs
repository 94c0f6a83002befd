//! A request to the Responses API.

use serde_json::{Value, json};

use super::{
    api::{Api, Endpoint, bearer},
    openai,
    request::{Ids, Messages, Request},
};
use crate::{
    agent::message::Input,
    formats::{responses::history, shared::blocks::object},
};

pub(super) const API: Api = Api {
    body,
    history_key: "input",
    history: messages,
    tools_inside: None,
    provider: "openai",
    base_url: openai::BASE_URL,
    endpoint: |_, _| Endpoint::at(["responses"]),
    headers: bearer,
    takes_pdf: |_| true,
    max_pdfs: None,
    is_strict_as_a_whole: false,
    tracks_prefix: |_| false,
    drop_bound_thinking: |_| {},
};

fn messages<'a>(request: &'a Request<'a>) -> Messages<'a> {
    let user = |input: &Input| json!({"role": "user", "content": history::content(input.text(), input.attachments())});
    request.messages(user, history::messages, Ids::UniqueInTurn)
}

fn body(request: &Request<'_>) -> Value {
    object([
        ("model", request.to.model.into()),
        ("instructions", request.instructions().into()),
        ("store", false.into()),
        // Older servers need this to return reasoning, and refuse it for a model without any.
        (
            "include",
            (!request.omitted.extras).then(|| json!(["reasoning.encrypted_content"])).into(),
        ),
        (
            "tool_choice",
            openai::tool_choice(request, |name| json!({"type": "function", "name": name})),
        ),
        ("parallel_tool_calls", request.if_tools(request.parallel_calls)),
        ("max_output_tokens", request.max_output_tokens.into()),
        ("temperature", request.temperature.into()),
        ("stream", request.stream.then_some(true).into()),
    ])
}
