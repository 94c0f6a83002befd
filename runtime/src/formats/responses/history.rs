//! A prompt, a past turn and its results as input items.

use serde_json::{Value, json};

use super::read::is_call;
use crate::{
    formats::shared::{
        blocks::set,
        history::{Past, PastCall},
    },
    message::attachment::{Attachment, inline_document, note_for},
};

pub(crate) fn content(said: &str, attachments: Vec<Attachment<'_>>) -> Value {
    if attachments.is_empty() {
        return said.into();
    }
    let said = (!said.is_empty()).then(|| text_part(said));
    said.into_iter().chain(attachments.into_iter().map(part)).collect()
}

fn text_part(text: &str) -> Value {
    json!({"type": "input_text", "text": text})
}

fn part(attachment: Attachment<'_>) -> Value {
    match attachment {
        Attachment::Image(image) => {
            json!({"type": "input_image", "image_url": image.data_url(), "detail": "auto"})
        }
        Attachment::Pdf(pdf) => {
            json!({"type": "input_file", "filename": pdf.name(), "file_data": pdf.data_url()})
        }
        // Compatible servers take no text in `input_file`.
        Attachment::Text { name, text } => text_part(&inline_document(name, &text)),
        Attachment::Unreadable(file) => text_part(&note_for(file.name())),
    }
}

pub(crate) fn messages(mut past: Past<'_>) -> Vec<Value> {
    let call_item = |native: Option<Value>, call: &PastCall<'_>| {
        let mut item = native.unwrap_or_else(|| json!({"type": "function_call"}));
        set(&mut item, "call_id", call.id.as_str());
        set(&mut item, "name", call.name.as_str());
        set(&mut item, "arguments", &*call.arguments);
        item
    };
    let mut items =
        past.blocks(is_call, |said| json!({"role": "assistant", "content": said}), call_item);
    // Reasoning is refused without the item that followed it.
    if items.iter().all(|item| item["type"] == "reasoning") {
        items.clear();
    }
    items.extend(past.calls.iter_mut().map(|call| {
        let output = content(&call.take_flagged_text(), call.result.attachments());
        json!({"type": "function_call_output", "call_id": call.id, "output": output})
    }));
    items
}
