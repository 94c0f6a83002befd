//! A request to `generateContent`.

use serde_json::{Value, json};

use super::{
    api::{Api, Endpoint, Headers},
    request::{Ids, Messages, Request, ToolChoice, alternating},
};
use crate::{
    agent::message::Input,
    formats::{gemini::history, shared::blocks::object},
};

pub(super) const API: Api = Api {
    body,
    history_key: "contents",
    history: messages,
    tools_inside: None,
    provider: "gcp.gemini",
    base_url: "https://generativelanguage.googleapis.com",
    endpoint,
    headers,
    takes_pdf: |_| true,
    max_pdfs: None,
    is_strict_as_a_whole: true,
    tracks_prefix: |_| false,
    drop_bound_thinking: |_| {},
};

fn endpoint(model: &str, stream: bool) -> Endpoint {
    let method = if stream { "streamGenerateContent" } else { "generateContent" };
    let target = format!("{}:{method}", model.trim_start_matches("models/"));
    Endpoint {
        version: Some("v1beta"),
        path: vec!["models".to_owned(), target],
        query: stream.then_some(("alt", "sse")),
    }
}

fn headers(key: Option<&str>) -> Headers {
    Vec::from_iter(key.map(|key| ("x-goog-api-key", key.to_owned())))
}

fn messages<'a>(request: &'a Request<'a>) -> Messages<'a> {
    let user = |input: &Input| json!({"role": "user", "parts": history::parts(input.text(), input.attachments())});
    let has_results = |content: &Value| content["parts"][0]["functionResponse"].is_object();
    alternating(request.messages(user, history::messages, Ids::UniqueInTurn), "parts", has_results)
}

fn body(request: &Request<'_>) -> Value {
    let calling = match request.choice {
        ToolChoice::Auto => {
            json!({"mode": if request.omitted.strict { "AUTO" } else { "VALIDATED" }})
        }
        ToolChoice::None => json!({"mode": "NONE"}),
        ToolChoice::Required => json!({"mode": "ANY"}),
        ToolChoice::Tool(name) => json!({"mode": "ANY", "allowedFunctionNames": [name]}),
    };
    let generation = object([
        ("maxOutputTokens", request.max_output_tokens.into()),
        ("temperature", request.temperature.into()),
    ]);
    object([
        (
            "systemInstruction",
            request.instructions().map(|text| json!({"parts": [{"text": text}]})).into(),
        ),
        ("toolConfig", request.if_tools(json!({"functionCallingConfig": calling}))),
        ("generationConfig", (generation != json!({})).then_some(generation).into()),
    ])
}
