//! A prompt, a past turn and its results as Chat messages.

use serde_json::{Value, json};

use crate::{
    formats::shared::{
        history::{Past, PastCall},
        payload::{append, set},
    },
    message::attachment::{Attachment, inline_document, note_for},
};

pub(crate) fn user(said: &str, attachments: Vec<Attachment<'_>>) -> Value {
    if attachments.is_empty() {
        return json!({"role": "user", "content": said});
    }
    let said = (!said.is_empty()).then(|| text_part(said));
    let parts = Value::from_iter(said.into_iter().chain(attachments.into_iter().map(part)));
    json!({"role": "user", "content": parts})
}

pub(crate) fn text_part(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn part(attachment: Attachment<'_>) -> Value {
    match attachment {
        Attachment::Image(image) => {
            json!({"type": "image_url", "image_url": {"url": image.data_url()}})
        }
        Attachment::Pdf(pdf) => {
            json!({"type": "file", "file": {"filename": pdf.name(), "file_data": pdf.data_url()}})
        }
        Attachment::Text { name, text } => text_part(&inline_document(name, &text)),
        Attachment::Unreadable(file) => text_part(&note_for(file.name())),
    }
}

pub(crate) fn messages(past: &Past<'_>) -> Vec<Value> {
    if past.text.is_empty() && past.calls.is_empty() {
        return Vec::new();
    }
    let echoed = |place: usize| past.native.get(place).cloned().unwrap_or_else(|| json!({}));
    let mut message = echoed(0);
    set(&mut message, "role", "assistant");
    if message["content"].is_null() {
        set(&mut message, "content", (!past.text.is_empty()).then_some(past.text));
    }
    for (place, call) in past.calls.iter().enumerate() {
        let mut made = echoed(place + 1);
        set(&mut made, "id", call.id.as_str());
        set(&mut made, "type", "function");
        set(&mut made, "function", json!({"name": call.name, "arguments": call.arguments}));
        append(&mut message, "tool_calls", vec![made].into());
    }
    let result = |call: &PastCall<'_>| json!({"role": "tool", "tool_call_id": call.id, "content": call.flagged_text()});
    // A tool message holds only text.
    let with_files = past.calls.iter().filter(|call| call.result.has_attachments());
    let files = with_files.map(|call| {
        user(&format!("The result of the call {} includes:", call.id), call.result.attachments())
    });
    [message].into_iter().chain(past.calls.iter().map(result)).chain(files).collect()
}
