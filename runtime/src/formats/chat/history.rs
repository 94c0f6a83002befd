//! A prompt, a past turn and its results as Chat messages.

use serde_json::{Value, json};

use crate::{
    formats::shared::{
        blocks::{append, object, set},
        history::Past,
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

pub(crate) fn messages(past: Past<'_>) -> Vec<Value> {
    if past.text.is_empty() && past.calls.is_empty() {
        return Vec::new();
    }
    let mut echoed = past.native.into_iter();
    let mut next_echoed = || echoed.next().unwrap_or_else(|| json!({}));
    let mut message = next_echoed();
    set(&mut message, "role", "assistant");
    if message["content"].is_null() {
        set(&mut message, "content", Some(past.text).filter(|text| !text.is_empty()));
    }
    let count = past.calls.len();
    let (mut calls, mut messages) = (Vec::with_capacity(count), Vec::with_capacity(count + 1));
    let mut files = Vec::new();
    for mut call in past.calls {
        // A tool message holds only text.
        if call.result.has_attachments() {
            let said = format!("The result of the call {} includes:", call.id);
            files.push(user(&said, call.result.attachments()));
        }
        let (id, content) = (call.id.as_str().into(), call.take_flagged_text().into());
        messages.push(object([
            ("content", content),
            ("role", "tool".into()),
            ("tool_call_id", id),
        ]));
        let mut made = next_echoed();
        let function = object([("arguments", call.arguments.into()), ("name", call.name.into())]);
        set(&mut made, "function", function);
        set(&mut made, "id", call.id);
        set(&mut made, "type", "function");
        calls.push(made);
    }
    append(&mut message, "tool_calls", (count > 0).then_some(calls).into());
    messages.insert(0, message);
    messages.extend(files);
    messages
}
