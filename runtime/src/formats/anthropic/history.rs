//! A prompt, a past turn and its results as Anthropic messages.

use serde_json::{Value, json};

use super::read::{is_call, is_thinking};
use crate::{
    message::Image,
    wire::{
        history::{Past, PastCall},
        payload::{append, set, text},
    },
};

pub(super) fn content(said: &str, images: &[Image]) -> Vec<Value> {
    let image = |image: &Image| {
        let source =
            json!({"type": "base64", "media_type": image.media_type(), "data": image.base64()});
        json!({"type": "image", "source": source})
    };
    let said = (!said.trim().is_empty()).then(|| json!({"type": "text", "text": said}));
    said.into_iter().chain(images.iter().map(image)).collect()
}

pub(super) fn messages(past: &Past<'_>) -> Vec<Value> {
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
        let content = match call.result.images() {
            [] => Value::from(call.result.text()),
            images => content(call.result.text(), images).into(),
        };
        let mut block = json!({"type": "tool_result", "tool_use_id": call.id, "content": content});
        append(&mut block, "is_error", call.result.is_error().then_some(true).into());
        block
    };
    let results = Value::from_iter(past.calls.iter().map(result));
    let results = (!past.calls.is_empty()).then(|| json!({"role": "user", "content": results}));
    [json!({"role": "assistant", "content": blocks})].into_iter().chain(results).collect()
}
