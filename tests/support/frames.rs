//! Converse's binary streams.

use serde_json::{Value, json};
use toolwright::Format;

use super::provider;

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    let mut crc = u32::MAX;
    for byte in &bytes {
        crc ^= u32::from(*byte);
        (0..8).for_each(|_| crc = (crc >> 1) ^ ((crc & 1) * 0xedb8_8320));
    }
    bytes.extend((!crc).to_be_bytes());
    bytes
}

pub fn prelude(length: usize, header_length: usize) -> Vec<u8> {
    with_checksum([length, header_length].map(|it| (it as u32).to_be_bytes()).concat())
}

pub fn frame(headers: &[(&str, &str)], payload: &str) -> Vec<u8> {
    let header = |(name, value): &(&str, &str)| {
        [&[name.len() as u8], name.as_bytes(), &[7, 0, value.len() as u8], value.as_bytes()]
            .concat()
    };
    let headers: Vec<u8> = headers.iter().flat_map(header).collect();
    let start = prelude(16 + headers.len() + payload.len(), headers.len());
    with_checksum([start, headers, payload.into()].concat())
}

pub fn event(name: &str, payload: Value) -> Vec<u8> {
    frame(&[(":event-type", name), (":message-type", "event")], &payload.to_string())
}

pub fn exception(name: &str, message: &str) -> Vec<u8> {
    let headers = [(":message-type", "exception"), (":exception-type", name)];
    frame(&headers, &json!({"message": message}).to_string())
}

/// The frames of the response that [`provider::whole`] gives.
pub fn streamed(text: &str, calls: &[(&str, Value)]) -> Vec<Vec<u8>> {
    let whole = provider::whole(Format::Converse, text, calls);
    let mut frames = vec![event("messageStart", json!({"role": "assistant"}))];
    for (index, block) in
        whole["output"]["message"]["content"].as_array().unwrap().iter().enumerate()
    {
        let mut add = |name, key: &str, value| {
            frames.push(event(name, json!({"contentBlockIndex": index, key: value})))
        };
        if let Some(call) = block.get("toolUse") {
            let start = json!({"toolUse": {"toolUseId": call["toolUseId"], "name": call["name"]}});
            add("contentBlockStart", "start", start);
            for piece in call["input"].to_string().chars() {
                add("contentBlockDelta", "delta", json!({"toolUse": {"input": piece}}));
            }
        } else if let Some(reasoning) = block["reasoningContent"]["reasoningText"].as_object() {
            for (key, piece) in reasoning {
                add("contentBlockDelta", "delta", json!({"reasoningContent": {key: piece}}));
            }
        } else {
            text.chars()
                .for_each(|piece| add("contentBlockDelta", "delta", json!({"text": piece})));
        }
        add("contentBlockStop", "p", json!("padding"));
    }
    frames.push(event("messageStop", json!({"stopReason": whole["stopReason"]})));
    frames.push(event("metadata", json!({"usage": whole["usage"]})));
    frames
}
