//! A prompt, a past turn and its results as Anthropic messages.

use serde_json::{Value, json};

use crate::{
    formats::shared::{
        blocks::{append, object, set, text},
        history::{Past, PastCall},
    },
    message::attachment::{Attachment, PDF, note_for},
};

pub(crate) fn content(said: &str, attachments: Vec<Attachment<'_>>) -> Vec<Value> {
    let said = (!said.trim().is_empty()).then(|| json!({"type": "text", "text": said}));
    said.into_iter().chain(attachments.into_iter().map(block)).collect()
}

fn block(attachment: Attachment<'_>) -> Value {
    let source = |kind, media_type: &str, data: &str| json!({"type": kind, "media_type": media_type, "data": data});
    let document = |name, source| json!({"type": "document", "title": name, "source": source});
    match attachment {
        Attachment::Image(image) => {
            json!({"type": "image", "source": source("base64", image.media_type(), image.base64())})
        }
        Attachment::Pdf(pdf) => document(pdf.name(), source("base64", PDF, pdf.base64())),
        Attachment::Text { name, text } => document(name, source("text", "text/plain", &text)),
        Attachment::Unreadable(file) => json!({"type": "text", "text": note_for(file.name())}),
    }
}

pub(crate) fn messages(mut past: Past<'_>) -> Vec<Value> {
    let call_block = |native: Option<Value>, call: &PastCall<'_>| {
        let mut block = native.unwrap_or_else(|| json!({"type": "tool_use"}));
        set(&mut block, "id", call.id.as_str());
        set(&mut block, "name", call.name.as_str());
        set(&mut block, "input", call.object());
        block
    };
    let mut blocks = past.blocks(is_call, |said| json!({"type": "text", "text": said}), call_block);
    blocks.retain(|block| block["type"] != "text" || !text(&block["text"]).trim().is_empty());
    if blocks.iter().all(is_thinking) {
        return Vec::new();
    }
    let result = |call: &PastCall<'_>| {
        let content = match call.result.has_attachments() {
            true => content(call.result.text(), call.result.attachments()).into(),
            false => Value::from(call.result.text()),
        };
        let mut block = json!({"type": "tool_result", "tool_use_id": call.id, "content": content});
        append(&mut block, "is_error", call.result.is_error().then_some(true).into());
        block
    };
    let results = Value::from_iter(past.calls.iter().map(result));
    let results =
        (!past.calls.is_empty()).then(|| object([("role", "user".into()), ("content", results)]));
    [object([("role", "assistant".into()), ("content", blocks.into())])]
        .into_iter()
        .chain(results)
        .collect()
}

pub(crate) fn is_thinking(block: &Value) -> bool {
    matches!(text(&block["type"]), "thinking" | "redacted_thinking")
}

pub(super) fn is_call(block: &Value) -> bool {
    block["type"] == "tool_use"
}
