//! A request to Ollama's own `/api/chat`. Its `/v1` drops old messages in silence, and cannot be told not to.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::{
    api::{Api, Endpoint},
    chat,
    request::{Messages, Request},
};
use crate::formats::shared::blocks::{object, set, take, text};

pub(crate) const BASE_URL: &str = "http://localhost:11434";

pub(crate) const API: Api = Api {
    body,
    history: messages,
    provider: "ollama",
    base_url: BASE_URL,
    endpoint: |_, _| Endpoint { version: Some("api"), ..Endpoint::at(["chat"]) },
    takes_pdf: |_| false,
    ..chat::API
};

/// The fields of a Chat request that Ollama has under `options`, with their names there.
const OPTIONS: [(&str, &str); 7] = [
    ("max_tokens", "num_predict"),
    ("temperature", "temperature"),
    ("top_p", "top_p"),
    ("seed", "seed"),
    ("stop", "stop"),
    ("frequency_penalty", "frequency_penalty"),
    ("presence_penalty", "presence_penalty"),
];

fn body(request: &Request<'_>) -> Value {
    let mut options = object([
        ("num_predict", request.max_output_tokens.into()),
        ("temperature", request.temperature.into()),
        ("num_ctx", request.context_tokens.into()),
    ]);
    // Ollama would ignore these under the names that its `/v1` takes.
    for (chat_name, own_name) in OPTIONS {
        match request.extra.get(chat_name) {
            Some(Value::String(stop)) => set(&mut options, own_name, json!([stop])),
            Some(value) => set(&mut options, own_name, value.clone()),
            None => {}
        }
    }
    object([
        ("model", request.to.model.into()),
        ("stream", request.stream.into()),
        // With these, a history that does not fit is an error.
        ("truncate", false.into()),
        ("shift", false.into()),
        ("options", options),
        ("think", think(request.extra)),
        ("format", answer_format(request.extra)),
    ])
}

fn think(fields: &Map<String, Value>) -> Value {
    match fields.get("reasoning_effort").or_else(|| fields.get("reasoning")?.get("effort")) {
        Some(effort) if effort == "none" => false.into(),
        effort => effort.cloned().unwrap_or_default(),
    }
}

fn answer_format(fields: &Map<String, Value>) -> Value {
    match fields.get("response_format") {
        Some(format) if format["type"] == "json_object" => "json".into(),
        format => format.map(|it| it["json_schema"]["schema"].clone()).unwrap_or_default(),
    }
}

/// Chat's messages, in Ollama's form.
fn messages<'a>(request: &'a Request<'a>) -> Messages<'a> {
    // A template shows a result under the name of its tool.
    let mut names_by_id = HashMap::new();
    Box::new((chat::API.history)(request).map(move |mut message| {
        let mut calls = take(&mut message, "tool_calls");
        for call in calls.as_array_mut().into_iter().flatten() {
            names_by_id.insert(text(&call["id"]).to_owned(), call["function"]["name"].clone());
            if let Some(arguments) = call.pointer_mut("/function/arguments") {
                *arguments = serde_json::from_str(text(arguments)).unwrap_or_default();
            }
        }
        let (content, images) = text_and_images(take(&mut message, "content"));
        let id = take(&mut message, "tool_call_id");
        object([
            ("role", take(&mut message, "role")),
            ("content", content.into()),
            ("thinking", take(&mut message, "reasoning")),
            ("images", (!images.is_empty()).then_some(images).into()),
            ("tool_calls", calls),
            ("tool_name", names_by_id.get(text(&id)).cloned().unwrap_or_default()),
            ("tool_call_id", id),
        ])
    }))
}

/// The text of a Chat message's content, and its images in Base64.
fn text_and_images(content: Value) -> (String, Vec<String>) {
    let parts = match content {
        Value::String(said) => return (said, Vec::new()),
        Value::Array(parts) => parts,
        _ => Vec::new(),
    };
    let texts = Vec::from_iter(parts.iter().filter_map(|part| part["text"].as_str()));
    let urls = parts.iter().filter_map(|part| part["image_url"]["url"].as_str());
    let images = urls.filter_map(|url| Some(url.rsplit_once(',')?.1.to_owned()));
    (texts.join("\n\n"), images.collect())
}
