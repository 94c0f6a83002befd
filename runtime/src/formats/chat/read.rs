//! Reads a Chat response, with what compatible servers do differently.

use serde_json::{Value, json};

use super::{
    pieces::{CallFinder, has_stray_fragment},
    think::ThinkFilter,
};
use crate::{
    error::{Error, ErrorKind},
    formats::shared::{
        draft::{Draft, Ending, STRAY_FRAGMENT},
        failure,
        payload::{Path, append, count, quoted_arguments, set, take, take_items, text},
        reader::Reader,
    },
    message::{ToolCall, Usage},
};

/// The fields of a message or a call that its server wants back.
const ECHOED: [&str; 5] =
    ["reasoning_content", "reasoning", "reasoning_details", "extra_content", "thought_signature"];

/// Keeps the search for a repeated call linear.
const MAX_COMPARED: usize = 256;

/// The native blocks of a turn are the echoed fields of its message, then those of each call.
#[derive(Default)]
pub(super) struct ChatReader {
    finder: CallFinder,
    think: ThinkFilter,
    is_streamed: bool,
    /// The name and the arguments in the legacy `function_call` field.
    legacy_name: String,
    legacy_arguments: String,
    /// The finish reason, if it says that there is a call.
    announces_call: Option<String>,
    /// Mistral's typed parts, kept once any of them is more than text.
    parts: Vec<Value>,
    refusal: String,
}

impl Reader for ChatReader {
    fn paths(&self) -> &'static [Path] {
        &[
            &["choices", "message", "tool_calls", "function", "arguments"],
            &["choices", "delta", "tool_calls", "function", "arguments"],
            &["choices", "message", "function_call", "arguments"],
            &["choices", "delta", "function_call", "arguments"],
        ]
    }

    fn whole(&mut self, body: Value, draft: &mut Draft) -> Result<(), Error> {
        if body["choices"][0]["message"].is_object() {
            draft.end(Ending::Unknown(String::new()));
        }
        self.read(body, "message", draft)
    }

    fn event(&mut self, event: Value, draft: &mut Draft) -> Result<(), Error> {
        self.is_streamed = true;
        self.read(event, "delta", draft)
    }

    fn end_marker(&mut self, draft: &mut Draft) {
        draft.ending.get_or_insert(Ending::Unknown(String::new()));
        draft.announce_all();
    }

    fn end(&mut self, draft: &mut Draft) -> Result<(), Error> {
        if draft.ending.is_none() {
            return Ok(());
        }
        // Some servers repeat their first call in the legacy field.
        if draft.turn.calls.is_empty() && !self.legacy_name.is_empty() {
            let place = draft.open_call("", &self.legacy_name);
            draft.add_arguments(place, &self.legacy_arguments);
        } else if !self.legacy_arguments.trim().is_empty() {
            let is_first_call =
                draft.turn.calls.first().is_some_and(|first| !first.arguments.trim().is_empty());
            draft.has_unplaced_arguments |= !is_first_call;
        }
        let ends_in_text = draft.turn.calls.is_empty() && !draft.has_failed();
        draft.add_text(self.think.finish(ends_in_text));
        if let Some(reason) = &self.announces_call {
            draft.expect_call(reason);
        }
        if self.is_streamed && has_stray_fragment(&draft.turn.calls) {
            draft.fail(ErrorKind::InvalidResponse, STRAY_FRAGMENT);
        }
        if !self.refusal.is_empty() {
            draft.ending = Some(Ending::failed(ErrorKind::Refused, "refusal", &self.refusal));
        }
        let native = &mut draft.turn.native;
        if let Some(message) = native.first_mut() {
            if !self.parts.is_empty() {
                set(message, "content", std::mem::take(&mut self.parts));
            } else if let Some(with_reasoning) = self.think.original() {
                set(message, "content", with_reasoning);
            }
        }
        while native.pop_if(|block| *block == json!({})).is_some() {}
        Ok(())
    }
}

impl ChatReader {
    fn read(&mut self, mut chunk: Value, key: &str, draft: &mut Draft) -> Result<(), Error> {
        draft.identify(&chunk["id"], &chunk["model"]);
        if let Some(usage) =
            [&chunk["usage"], &chunk["x_groq"]["usage"]].into_iter().find(|u| u.is_object())
        {
            draft.turn.usage = read_usage(usage);
        }
        failure::carried(&chunk["x_groq"]).map_or(Ok(()), Err)?;
        let mut choices = take_items(&mut chunk, "choices")?.into_iter();
        let Some(mut choice) = choices.find(|c| key == "message" || count(&c["index"]) == 0) else {
            return Ok(());
        };
        failure::carried(&choice).map_or(Ok(()), Err)?;
        let mut message = take(&mut choice, key);
        // Some streams end with the whole message, which the deltas should already have given.
        let repeated = choice["message"]["tool_calls"].as_array().into_iter().flatten();
        for call in repeated {
            let arguments = quoted_arguments(&call["function"]["arguments"])?;
            let is_known = |known: &ToolCall| known.arguments == arguments;
            if !matches!(arguments.trim(), "" | "{}")
                && !draft.turn.calls.iter().take(MAX_COMPARED).any(is_known)
            {
                draft.has_unplaced_arguments = true;
            }
        }
        if draft.turn.native.is_empty() {
            draft.turn.native.push(json!({}));
        }
        // Some servers send the same reasoning under both names.
        let reasoning = ["reasoning_content", "reasoning"].map(|key| text(&message[key]));
        draft.show_reasoning(reasoning.into_iter().find(|it| !it.is_empty()).unwrap_or_default());
        keep_echoed(&mut message, &mut draft.turn.native[0]);
        self.read_content(take(&mut message, "content"), draft);
        self.refusal.push_str(text(&message["refusal"]));
        for piece in take_items(&mut message, "tool_calls")? {
            self.read_call(piece, draft)?;
        }
        let legacy = &message["function_call"];
        add_to_name(&mut self.legacy_name, text(&legacy["name"]));
        self.legacy_arguments.push_str(&quoted_arguments(&legacy["arguments"])?);
        draft.note_stop_reason(text(&choice["finish_reason"]));
        // A router may report a cut-off call as a normal one, with the truth in its own field.
        for reason in ["finish_reason", "native_finish_reason"].map(|key| text(&choice[key])) {
            if !reason.is_empty() {
                self.read_finish_reason(reason, draft);
            }
        }
        Ok(())
    }

    /// Reads a whole call, or a streamed piece of one.
    fn read_call(&mut self, mut piece: Value, draft: &mut Draft) -> Result<(), Error> {
        let (id, name) = (text(&piece["id"]), text(&piece["function"]["name"]));
        let arguments = quoted_arguments(&piece["function"]["arguments"])?;
        let found =
            if self.is_streamed { self.finder.find(&piece, &draft.turn.calls) } else { None };
        let is_empty = id.is_empty() && name.is_empty() && arguments.is_empty();
        if self.is_streamed && is_empty && found.is_none() {
            return Ok(());
        }
        let has_misnamed_arguments = ["parameters", "args", "input"].iter().any(|key| {
            let value = &piece["function"][key];
            !value.is_null() && *value != json!({})
        });
        let takes_over_index = found.is_none()
            && self.finder.under_index(&piece).is_some_and(|earlier| {
                let earlier = &draft.turn.calls[earlier];
                self.is_streamed
                    && earlier.name == name
                    && earlier.arguments.is_empty()
                    && !arguments.is_empty()
            });
        draft.has_unplaced_arguments |= has_misnamed_arguments || takes_over_index;
        let place = found.unwrap_or_else(|| draft.open_call("", ""));
        self.finder.remember_index(&piece, place);
        let call = &mut draft.turn.calls[place];
        if call.id.is_empty() && !id.is_empty() {
            call.id = id.to_owned();
            self.finder.remember_id(id, place);
        }
        add_to_name(&mut call.name, name);
        draft.add_arguments(place, &arguments);
        draft.turn.native.resize_with(draft.turn.calls.len() + 1, || json!({}));
        keep_echoed(&mut piece, &mut draft.turn.native[place + 1]);
        Ok(())
    }

    fn read_finish_reason(&mut self, reason: &str, draft: &mut Draft) {
        let failed = |kind| Ending::failed(kind, reason, "");
        let ending = match reason.to_ascii_lowercase().as_str() {
            "tool_calls" | "tool_call" | "tool_use" | "function_call" => {
                self.announces_call = Some(reason.to_owned());
                Ending::Normal
            }
            "stop" | "stop_sequence" | "end_turn" | "eos" | "eos_token" | "completed" => {
                Ending::Normal
            }
            "length"
            | "max_tokens"
            | "max_output_tokens"
            | "model_length"
            | "model_context_window_exceeded" => failed(ErrorKind::CutOff),
            "content_filter" | "safety" | "recitation" | "prohibited_content" | "blocklist"
            | "spii" | "escalation" => failed(ErrorKind::Filtered),
            "refusal" => failed(ErrorKind::Refused),
            "malformed_function_call" => failed(ErrorKind::MalformedCall),
            "error"
            | "abort"
            | "aborted"
            | "cancelled"
            | "canceled"
            | "timeout"
            | "network_error"
            | "insufficient_system_resource" => failed(ErrorKind::Incomplete),
            _ => Ending::Unknown(reason.to_owned()),
        };
        draft.end(ending);
        draft.announce_all();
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
            if is_text {
                let answer = self.think.feed(text(&part["text"])).to_owned();
                draft.show_reasoning(self.think.take_reasoning());
                draft.add_text(&answer);
            }
            for thought in part["thinking"].as_array().into_iter().flatten() {
                draft.show_reasoning(text(&thought["text"]));
            }
            self.refusal.push_str(text(&part["refusal"]));
            // A part keeps its content under the name of its type.
            let kind = text(&part["type"]).to_owned();
            match self.parts.last_mut() {
                Some(last) if last["type"] == *kind && (is_text || kind == "thinking") => {
                    append(last, &kind, take(&mut part, &kind));
                    // Its other fields, such as a signature, may come with any piece.
                    let others = part.as_object().into_iter().flatten();
                    for (key, value) in others.filter(|(_, value)| !value.is_null() && *value != "")
                    {
                        set(last, key, value.clone());
                    }
                }
                None if is_text => {}
                _ => self.parts.push(part),
            }
        }
    }
}

/// A name comes whole in each piece, or in parts.
fn add_to_name(name: &mut String, piece: &str) {
    if name != piece {
        name.push_str(piece);
    }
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
