//! A prompt, a past turn and its results as input items.

use serde_json::{Value, json};

use super::read::is_call;
use crate::{
    message::Image,
    wire::{
        history::{Past, PastCall},
        payload::set,
    },
};

pub(super) fn content(said: &str, images: &[Image]) -> Value {
    if images.is_empty() {
        return said.into();
    }
    let image = |image: &Image| json!({"type": "input_image", "image_url": image.data_url(), "detail": "auto"});
    let said = (!said.is_empty()).then(|| json!({"type": "input_text", "text": said}));
    said.into_iter().chain(images.iter().map(image)).collect()
}

pub(super) fn messages(past: &Past<'_>) -> Vec<Value> {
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
    items.extend(past.calls.iter().map(|call| {
        let output = content(&call.flagged_text(), call.result.images());
        json!({"type": "function_call_output", "call_id": call.id, "output": output})
    }));
    items
}
