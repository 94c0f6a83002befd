//! A prompt, a past turn and its results as Gemini contents.

use serde_json::{Value, json};

use super::read::{is_call, is_plain_text};
use crate::{
    message::Image,
    wire::{
        history::{Past, PastCall},
        payload::{append, set, take},
    },
};

pub(super) fn parts(said: &str, images: &[Image]) -> Vec<Value> {
    let image = |image: &Image| json!({"inlineData": {"mimeType": image.media_type(), "data": image.base64()}});
    let said = (!said.is_empty()).then(|| json!({"text": said}));
    said.into_iter().chain(images.iter().map(image)).collect()
}

pub(super) fn messages(past: &Past<'_>) -> Vec<Value> {
    let call_part = |native: Option<Value>, call: &PastCall<'_>| {
        // Gemini refuses a call with no signature, but has this one for calls made elsewhere.
        let mut part = native.unwrap_or_else(|| {
            json!({"functionCall": {"id": "", "args": null}, "thoughtSignature": "skip_thought_signature_validator"})
        });
        let mut made = take(&mut part, "functionCall");
        for (key, value) in [("id", call.id.as_str().into()), ("args", call.object())] {
            made.get_mut(key).into_iter().for_each(|member| *member = Value::clone(&value));
        }
        set(&mut made, "name", call.name.as_str());
        set(&mut part, "functionCall", made);
        part
    };
    let made = past.blocks(is_call, |said| json!({"text": said}), call_part);
    if made.iter().all(|part| is_plain_text(part) && part["text"] == "") {
        return Vec::new();
    }
    let result = |(call, part): (&PastCall<'_>, &Value)| {
        let key = if call.result.is_error() { "error" } else { "output" };
        let mut response = json!({"name": call.name, "response": {key: call.result.text()}});
        append(&mut response, "id", part["functionCall"]["id"].clone());
        json!({"functionResponse": response})
    };
    let results = past.calls.iter().zip(made.iter().filter(|part| is_call(part))).map(result);
    // Beside the responses, since only the newest models take images inside one.
    let with_images = past.calls.iter().filter(|call| !call.result.images().is_empty());
    let images = with_images.flat_map(|call| {
        parts(&format!("The result of {} includes:", call.name), call.result.images())
    });
    let results: Vec<_> = results.chain(images).collect();
    let results = (!results.is_empty()).then(|| json!({"role": "user", "parts": results}));
    [json!({"role": "model", "parts": made})].into_iter().chain(results).collect()
}
