//! A prompt, a past turn and its results as Chat messages.

use serde_json::{Value, json};

use crate::{
    message::Image,
    wire::{
        history::{Past, PastCall},
        payload::{append, set},
    },
};

pub(super) fn user(said: &str, images: &[Image]) -> Value {
    if images.is_empty() {
        return json!({"role": "user", "content": said});
    }
    let image =
        |image: &Image| json!({"type": "image_url", "image_url": {"url": image.data_url()}});
    let said = (!said.is_empty()).then(|| json!({"type": "text", "text": said}));
    json!({"role": "user", "content": Value::from_iter(said.into_iter().chain(images.iter().map(image)))})
}

pub(super) fn messages(past: &Past<'_>) -> Vec<Value> {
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
    let with_images = past.calls.iter().filter(|call| !call.result.images().is_empty());
    let images = with_images.map(|call| {
        user(&format!("The result of the call {} includes:", call.id), call.result.images())
    });
    [message].into_iter().chain(past.calls.iter().map(result)).chain(images).collect()
}
