//! A request to Converse.

use serde_json::{Value, json};

use super::{
    anthropic::DEFAULT_OUTPUT_LIMIT,
    api::{Api, Endpoint, bearer},
    request::{Ids, Messages, Request, ToolChoice, alternating, with_filler, with_last},
};
use crate::{
    agent::message::{Input, Message},
    formats::{
        converse::history,
        shared::{
            blocks::{append, object, take, text},
            failure::mentions,
        },
    },
};

pub(super) const API: Api = Api {
    body,
    history_key: "messages",
    history: messages,
    tools_inside: Some("toolConfig"),
    provider: "aws.bedrock",
    base_url: "https://bedrock-runtime.us-east-1.amazonaws.com",
    endpoint: |model, stream| {
        Endpoint::at(["model", model, if stream { "converse-stream" } else { "converse" }])
    },
    headers: bearer,
    takes_pdf: |_| true,
    max_pdfs: Some(5),
    is_strict_as_a_whole: false,
    tracks_prefix: |_| true,
    drop_bound_thinking: |blocks| blocks.retain(|block| !history::is_reasoning(block)),
};

fn messages<'a>(request: &'a Request<'a>) -> Messages<'a> {
    let mut prompts = 0;
    let user = move |input: &Input| {
        prompts += 1;
        let content = history::content(input.text(), input.attachments(), &prompts.to_string());
        json!({"role": "user", "content": content})
    };
    let mut messages = request.messages(user, history::messages, Ids::UniqueInHistory);
    if request.omitted.extras {
        messages = Box::new(messages.map(without_status));
    }
    if !is_claude(request) {
        let keeps_images = is_nova(request);
        messages = Box::new(messages.flat_map(move |it| with_files_after(it, keeps_images)));
    }
    // The user must speak first, though a history can open with a greeting.
    if request.history.first().is_some_and(|first| first.turn().is_some()) {
        let opening = json!({"role": "user", "content": [{"text": "Hello."}]});
        messages = Box::new(std::iter::once(opening).chain(messages));
    }
    // Roles must alternate, and some models take nothing else in a message of results.
    let is_result = |message: &Value| {
        message["role"] == "user" && message["content"][0]["toolResult"].is_object()
    };
    let filler = json!({"role": "assistant", "content": [{"text": "OK."}]});
    let messages = alternating(with_filler(messages, is_result, filler), "content", |_| false);
    with_last(messages, |last| {
        let blocks = last["content"].as_array().map_or(&[][..], Vec::as_slice);
        // Nova takes no cache point after a result, and no model takes one after a document.
        let is_allowed = blocks.last().is_some_and(|block| {
            block["text"].is_string() || block["toolResult"].is_object() && is_claude(request)
        });
        append(
            last,
            "content",
            cache_point(request).filter(|_| is_allowed).map(|it| vec![it]).into(),
        );
    })
}

/// Only Claude and Nova have a result's `status`, so others are told of an error in words.
fn without_status(mut message: Value) -> Value {
    let blocks = message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
    for result in blocks.filter_map(|block| block.get_mut("toolResult")) {
        if take(result, "status") == "error"
            && let Some(Value::String(said)) = result.pointer_mut("/content/0/text")
        {
            said.insert_str(0, "Error: ");
        }
    }
    message
}

/// Moves the files of results into a message after them. Only Claude takes a document inside a
/// result, and only Claude and Nova an image.
fn with_files_after(mut message: Value, keeps_images: bool) -> impl Iterator<Item = Value> {
    let must_move = |block: &mut Value| {
        block["document"].is_object() || block["image"].is_object() && !keeps_images
    };
    let mut moved = Vec::new();
    let blocks = message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
    for result in blocks.filter_map(|block| block.get_mut("toolResult")) {
        let Some(Value::Array(content)) = result.get_mut("content") else { continue };
        let files = Vec::from_iter(content.extract_if(.., must_move));
        if !files.is_empty() {
            let said = format!("The result of the call {} includes:", text(&result["toolUseId"]));
            moved.push(json!({"text": said}));
            moved.extend(files);
        }
    }
    let after =
        (!moved.is_empty()).then(|| object([("role", "user".into()), ("content", moved.into())]));
    std::iter::once(message).chain(after)
}

fn is_nova(request: &Request<'_>) -> bool {
    mentions(request.to.model, &["amazon.nova"])
}

fn is_claude(request: &Request<'_>) -> bool {
    request.to.model.contains("anthropic.")
}

fn cache_point(request: &Request<'_>) -> Option<Value> {
    let caches = is_claude(request) || is_nova(request);
    (caches && !request.omitted.extras).then(|| json!({"cachePoint": {"type": "default"}}))
}

fn body(request: &Request<'_>) -> Value {
    let system = request.instructions().map(|text| {
        Value::from_iter([json!({"text": text})].into_iter().chain(cache_point(request)))
    });
    let has_default_limit = is_claude(request) && !request.omitted.default_output_limit;
    let limit = request.max_output_tokens.or(has_default_limit.then_some(DEFAULT_OUTPUT_LIMIT));
    let inference =
        object([("maxTokens", limit.into()), ("temperature", request.temperature.into())]);
    object([
        ("system", system.into()),
        ("toolConfig", tool_config(request)),
        ("inferenceConfig", (inference != json!({})).then_some(inference).into()),
    ])
}

/// The tools are added to this, unless it is null. It must be there once the history has calls.
fn tool_config(request: &Request<'_>) -> Value {
    let has_calls =
        request.history.iter().filter_map(Message::turn).any(|turn| !turn.calls.is_empty());
    match (request.tools, request.choice) {
        // Converse has no choice of none. The agent refuses any call that comes all the same.
        (None, _) | (_, ToolChoice::None) if !has_calls => Value::Null,
        (None, _) => {
            let schema = json!({"json": {"type": "object", "properties": {}}});
            let spec = json!({"name": "no_tools", "description": "There are no tools now. Do not call this.", "inputSchema": schema});
            json!({"tools": [{"toolSpec": spec}]})
        }
        (_, ToolChoice::Auto | ToolChoice::None) => json!({}),
        (_, ToolChoice::Required) => json!({"toolChoice": {"any": {}}}),
        (_, ToolChoice::Tool(name)) => json!({"toolChoice": {"tool": {"name": name}}}),
    }
}
