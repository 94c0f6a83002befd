//! Keeps the reasoning and the signatures that a Chat server wants back.

use std::ptr;

use serde_json::{Value, json};

use crate::{
    error::Error,
    formats::shared::{
        blocks::{append, set, take, text},
        payload::Payload,
    },
};

/// Whether a server wants this field of a message or a call back.
fn is_echoed(key: &str) -> bool {
    matches!(
        key,
        "reasoning_content"
            | "reasoning"
            | "reasoning_details"
            | "extra_content"
            | "thought_signature"
    )
}

/// Keeps the echoed fields of a message or a call in the native block at `place`.
pub(super) fn keep_echoed(
    from: &Payload<'_>,
    blocks: &mut Vec<Value>,
    place: usize,
) -> Result<(), Error> {
    let Payload::Object(members) = from else { return Ok(()) };
    // Of two members with one key, the last counts.
    let is_kept = |key: &str, value| is_echoed(key) && ptr::eq(&from[key], value);
    for (key, value) in
        members.iter().filter(|(key, value)| !value.is_null() && is_kept(key, value))
    {
        let kept = block_at(blocks, place);
        match value.to_value()? {
            Value::Array(details) if key == "reasoning_details" => {
                details.into_iter().for_each(|detail| keep_detail(detail, kept));
            }
            signature if key == "thought_signature" => set(kept, key, signature),
            piece => append(kept, key, piece),
        }
    }
    Ok(())
}

/// OpenRouter streams one block of reasoning as many details, and signs only their sum.
fn keep_detail(mut detail: Value, kept: &mut Value) {
    let details = kept.get_mut("reasoning_details").and_then(Value::as_array_mut);
    let continued = details.and_then(|details| details.last_mut()).filter(|last| {
        ["type", "index"].iter().all(|key| last[key] == detail[key])
            && matches!(text(&last["type"]), "reasoning.text" | "reasoning.summary")
            && text(&last["signature"]).is_empty()
    });
    let Some(last) = continued else { return append(kept, "reasoning_details", json!([detail])) };
    for key in ["text", "summary", "signature"] {
        append(last, key, take(&mut detail, key));
    }
}

/// The block at `place`, after adding empty ones up to it.
pub(super) fn block_at(blocks: &mut Vec<Value>, place: usize) -> &mut Value {
    blocks.resize_with(blocks.len().max(place + 1), || json!({}));
    &mut blocks[place]
}
