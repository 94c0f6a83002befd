//! OpenAI Chat Completions, and what compatible servers do differently.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{
    Reader,
    draft::{Draft, Ending},
    failure,
    history::{Past, PastCall},
    payload::{Path, append, count, quoted_arguments, set, take, take_items, text},
};
use crate::{Error, ErrorKind, Image, Usage};

/// The fields of a message or a call that its server wants back.
const ECHOED: [&str; 5] =
    ["reasoning_content", "reasoning", "reasoning_details", "extra_content", "thought_signature"];

/// The native blocks of a turn are the echoed fields of its message, then those of each call.
#[derive(Default)]
pub(super) struct Chat {
    by_index: HashMap<u64, usize>,
    by_id: HashMap<String, usize>,
    /// Mistral's typed parts, kept once any of them is more than text.
    parts: Vec<Value>,
    refusal: String,
}

impl Reader for Chat {
    fn paths(&self) -> &'static [Path] {
        &[
            &["choices", "message", "tool_calls", "function", "arguments"],
            &["choices", "delta", "tool_calls", "function", "arguments"],
        ]
    }

    fn whole(&mut self, body: Value, draft: &mut Draft) -> Result<(), Error> {
        if body["choices"][0]["message"].is_object() {
            draft.end(Ending::Normal);
        }
        self.read(body, "message", draft)
    }

    fn event(&mut self, event: Value, draft: &mut Draft) -> Result<(), Error> {
        self.read(event, "delta", draft)
    }

    fn end(&mut self, draft: &mut Draft) -> Result<(), Error> {
        if !self.refusal.is_empty() {
            draft.ending = Some(Ending::failed(ErrorKind::Refused, "refusal", &self.refusal));
        }
        let native = &mut draft.turn.native;
        if let Some(message) = native.first_mut().filter(|_| !self.parts.is_empty()) {
            set(message, "content", std::mem::take(&mut self.parts));
        }
        while native.pop_if(|block| *block == json!({})).is_some() {}
        Ok(())
    }
}

impl Chat {
    fn read(&mut self, mut chunk: Value, key: &str, draft: &mut Draft) -> Result<(), Error> {
        if let Some(usage) =
            [&chunk["usage"], &chunk["x_groq"]["usage"]].into_iter().find(|u| u.is_object())
        {
            draft.turn.usage = read_usage(usage);
        }
        let mut choices = take_items(&mut chunk, "choices")?.into_iter();
        let Some(mut choice) = choices.find(|c| key == "message" || count(&c["index"]) == 0) else {
            return Ok(());
        };
        failure::carried(&choice).map_or(Ok(()), Err)?;
        let mut message = take(&mut choice, key);
        if draft.turn.native.is_empty() {
            draft.turn.native.push(json!({}));
        }
        keep_echoed(&mut message, &mut draft.turn.native[0]);
        self.read_content(take(&mut message, "content"), draft);
        self.refusal.push_str(text(&message["refusal"]));
        for mut piece in take_items(&mut message, "tool_calls")? {
            let (id, name) = (text(&piece["id"]), text(&piece["function"]["name"]));
            let found = if key == "delta" { self.find(&piece, draft) } else { None };
            let place = found.unwrap_or_else(|| draft.open_call("", ""));
            self.by_index.extend(piece["index"].as_u64().map(|index| (index, place)));
            let call = &mut draft.turn.calls[place];
            if call.id.is_empty() && !id.is_empty() {
                call.id = id.to_owned();
                self.by_id.insert(id.to_owned(), place);
            }
            if call.name != name {
                call.name.push_str(name);
            }
            draft.add_arguments(place, &quoted_arguments(&piece["function"]["arguments"])?);
            draft.turn.native.resize_with(draft.turn.calls.len() + 1, || json!({}));
            keep_echoed(&mut piece, &mut draft.turn.native[place + 1]);
        }
        // A router may report a cut-off call as a normal one, with the truth in its own field.
        for reason in ["finish_reason", "native_finish_reason"].map(|key| text(&choice[key])) {
            let kind = match reason.to_ascii_lowercase().as_str() {
                "" => continue,
                "length"
                | "max_tokens"
                | "max_output_tokens"
                | "model_length"
                | "model_context_window_exceeded" => Some(ErrorKind::CutOff),
                "content_filter" | "safety" | "recitation" | "prohibited_content" | "blocklist"
                | "spii" => Some(ErrorKind::Filtered),
                "refusal" => Some(ErrorKind::Refused),
                "malformed_function_call" => Some(ErrorKind::MalformedCall),
                "error" | "abort" | "insufficient_system_resource" => Some(ErrorKind::Incomplete),
                _ => None,
            };
            draft.end(kind.map_or(Ending::Normal, |kind| Ending::failed(kind, reason, "")));
        }
        Ok(())
    }

    fn read_content(&mut self, content: Value, draft: &mut Draft) {
        let parts = match content {
            Value::Array(parts) => parts,
            Value::String(said) if !said.is_empty() => vec![json!({"type": "text", "text": said})],
            _ => return,
        };
        for mut part in parts {
            let is_text = part["type"] == "text";
            if !is_text && self.parts.is_empty() && !draft.turn.text.is_empty() {
                self.parts.push(json!({"type": "text", "text": draft.turn.text}));
            }
            draft.add_text(if is_text { text(&part["text"]) } else { "" });
            self.refusal.push_str(text(&part["refusal"]));
            // A part keeps its content under the name of its type.
            let kind = text(&part["type"]).to_owned();
            match self.parts.last_mut() {
                Some(last) if last["type"] == *kind && (is_text || kind == "thinking") => {
                    append(last, &kind, take(&mut part, &kind));
                }
                None if is_text => {}
                _ => self.parts.push(part),
            }
        }
    }

    /// The call that a streamed piece continues, or `None` if it begins one.
    fn find(&self, piece: &Value, draft: &Draft) -> Option<usize> {
        let (id, name) = (text(&piece["id"]), text(&piece["function"]["name"]));
        let known = self.by_id.get(id).copied();
        let place = match piece["index"].as_u64() {
            Some(index) => *self.by_index.get(&index)?,
            None => known.or(draft.turn.calls.len().checked_sub(1))?,
        };
        let call = &draft.turn.calls[place];
        if !id.is_empty() && !call.id.is_empty() && id != call.id {
            let has_name = !call.name.is_empty();
            return known.or((name.is_empty() || !has_name).then_some(place));
        }
        // With no id to tell them apart, a name and a new object after a whole one are a new call.
        // Under the same id and name they are joined, which the decoder refuses.
        let opens = text(&piece["function"]["arguments"]).trim_start_matches('"').starts_with('{');
        let is_new = !name.is_empty()
            && !call.name.is_empty()
            && (opens && id.is_empty() || name != call.name)
            && call.arguments.trim_end().ends_with('}')
            && is_balanced(&call.arguments);
        (!is_new).then_some(place)
    }
}

/// Whether the text is one whole JSON value. Only a short one is looked at, to keep assembly linear.
fn is_balanced(arguments: &str) -> bool {
    arguments.len() <= 4096 && serde_json::from_str::<serde::de::IgnoredAny>(arguments).is_ok()
}

fn keep_echoed(from: &mut Value, kept: &mut Value) {
    for key in ECHOED {
        match take(from, key) {
            Value::Array(details) if key == "reasoning_details" => {
                details.into_iter().for_each(|detail| keep_detail(detail, kept));
            }
            signature if key == "thought_signature" && !signature.is_null() => {
                set(kept, key, signature)
            }
            piece => append(kept, key, piece),
        }
    }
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

fn read_usage(usage: &Value) -> Usage {
    let cached = count(&usage["prompt_tokens_details"]["cached_tokens"]);
    let input = count(&usage["prompt_tokens"]);
    // Some servers count reasoning in the total and not in the completion.
    let after_input = count(&usage["total_tokens"]).saturating_sub(input);
    Usage {
        input,
        output: count(&usage["completion_tokens"]).max(after_input),
        cache_read: cached.max(count(&usage["prompt_cache_hit_tokens"])),
        cache_write: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
        reasoning: count(&usage["completion_tokens_details"]["reasoning_tokens"]),
    }
}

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
        append(&mut message, "tool_calls", json!([made]));
    }
    let result = |call: &PastCall<'_>| json!({"role": "tool", "tool_call_id": call.id, "content": call.flagged_text()});
    // A tool message holds only text.
    let with_images = past.calls.iter().filter(|call| !call.result.images().is_empty());
    let images = with_images.map(|call| {
        user(&format!("The result of the call {} includes:", call.id), call.result.images())
    });
    [message].into_iter().chain(past.calls.iter().map(result)).chain(images).collect()
}
