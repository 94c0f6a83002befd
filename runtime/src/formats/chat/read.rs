//! Reads a Chat response, with what compatible servers do differently.

use serde_json::{Value, json};

use super::{
    echoed::{block_at, keep_echoed},
    pieces::{CallFinder, Piece, has_stray_fragment},
    think::ThinkFilter,
};
use crate::{
    error::{Error, ErrorKind},
    formats::shared::{
        blocks::{append, set, take, text},
        draft::{Draft, Ending, STRAY_FRAGMENT},
        failure,
        parse::Paths,
        payload::Payload,
        reader::Reader,
    },
    message::{ToolCall, Usage},
};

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
    /// The finish reason, if it announced a call before any had come.
    announces_call: Option<String>,
    /// Mistral's typed parts, kept once any of them is more than text.
    parts: Vec<Value>,
    refusal: String,
}

const FUNCTION: Paths = Paths::Members(&[("arguments", Paths::QuotedArguments)]);
const MESSAGE: Paths = Paths::Members(&[
    ("tool_calls", Paths::Members(&[("function", FUNCTION)])),
    ("function_call", FUNCTION),
]);
pub(super) const PATHS: Paths =
    Paths::Members(&[("choices", Paths::Members(&[("message", MESSAGE), ("delta", MESSAGE)]))]);

impl Reader for ChatReader {
    fn whole(&mut self, body: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        if body["choices"].first()["message"].is_object() {
            draft.end(Ending::Unknown(String::new()));
        }
        self.read(body, "message", draft)
    }

    fn event(&mut self, event: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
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
        if !self.parts.is_empty() {
            set(block_at(&mut draft.turn.native, 0), "content", std::mem::take(&mut self.parts));
        } else if let Some(with_reasoning) = self.think.original() {
            set(block_at(&mut draft.turn.native, 0), "content", with_reasoning);
        }
        Ok(())
    }
}

impl ChatReader {
    fn read(&mut self, mut chunk: Payload<'_>, key: &str, draft: &mut Draft) -> Result<(), Error> {
        draft.identify(chunk["id"].text(), chunk["model"].text());
        if let Some(usage) =
            [&chunk["usage"], &chunk["x_groq"]["usage"]].into_iter().find(|u| u.is_object())
        {
            draft.turn.usage = read_usage(usage);
        }
        failure::check_carried(&chunk["x_groq"])?;
        let mut choices = chunk.take_items("choices")?.into_iter();
        let Some(mut choice) = choices.find(|c| key == "message" || c["index"].count() == 0) else {
            return Ok(());
        };
        failure::check_carried(&choice)?;
        let mut message = choice.take(key);
        // Some streams end with the whole message, which the deltas should already have given.
        for mut call in choice.take("message").take_items("tool_calls").unwrap_or_default() {
            let arguments = call.take("function").take("arguments").into_arguments()?;
            let is_known = |known: &ToolCall| known.arguments == arguments;
            if !matches!(arguments.trim(), "" | "{}")
                && !draft.turn.calls.iter().take(MAX_COMPARED).any(is_known)
            {
                draft.has_unplaced_arguments = true;
            }
        }
        // Some servers send the same reasoning under both names.
        let reasoning = ["reasoning_content", "reasoning"].map(|key| message[key].text());
        draft.show_reasoning(reasoning.into_iter().find(|it| !it.is_empty()).unwrap_or_default());
        keep_echoed(&message, &mut draft.turn.native, 0)?;
        self.read_content(&message["content"], draft)?;
        self.refusal.push_str(message["refusal"].text());
        let pieces = message.take_items("tool_calls")?;
        draft.reserve_calls(pieces.len());
        for piece in pieces {
            self.read_call(piece, draft)?;
        }
        let mut legacy = message.take("function_call");
        add_to_name(&mut self.legacy_name, legacy["name"].text());
        self.legacy_arguments.push_str(&legacy.take("arguments").into_arguments()?);
        draft.note_stop_reason(choice["finish_reason"].text());
        // A router may report a cut-off call as a normal one, with the truth in its own field.
        for reason in ["finish_reason", "native_finish_reason"].map(|key| choice[key].text()) {
            if !reason.is_empty() {
                self.read_finish_reason(reason, draft);
            }
        }
        Ok(())
    }

    /// Reads a whole call, or a streamed piece of one.
    fn read_call(&mut self, mut piece: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        let mut function = piece.take("function");
        let arguments = function.take("arguments").into_arguments()?;
        let (id, name, index) =
            (piece["id"].text(), function["name"].text(), piece["index"].as_u64());
        let find = || {
            self.finder.find(&Piece { index, id, name, arguments: &arguments }, &draft.turn.calls)
        };
        let found = self.is_streamed.then(find).flatten();
        let is_empty = id.is_empty() && name.is_empty() && arguments.is_empty();
        if self.is_streamed && is_empty && found.is_none() {
            return Ok(());
        }
        let has_misnamed_arguments = ["parameters", "args", "input"].iter().any(|key| {
            let value = &function[key];
            !value.is_null() && !matches!(value, Payload::Object(members) if members.is_empty())
        });
        let takes_over_index = found.is_none()
            && self.finder.under_index(index).is_some_and(|earlier| {
                let earlier = &draft.turn.calls[earlier];
                earlier.name == name && earlier.arguments.is_empty() && !arguments.is_empty()
            });
        draft.has_unplaced_arguments |= has_misnamed_arguments || takes_over_index;
        let place = found.unwrap_or_else(|| draft.open_call("", ""));
        let call = &mut draft.turn.calls[place];
        let new_id = Some(id).filter(|id| call.id.is_empty() && !id.is_empty());
        if self.is_streamed {
            self.finder.remember(index, new_id, place);
        }
        call.id.extend(new_id);
        add_to_name(&mut call.name, name);
        draft.add_arguments(place, arguments);
        keep_echoed(&piece, &mut draft.turn.native, place + 1)
    }

    fn read_finish_reason(&mut self, reason: &str, draft: &mut Draft) {
        let failed = |kind| Ending::failed(kind, reason, "");
        let ending = match reason.to_ascii_lowercase().as_str() {
            "tool_calls" | "tool_call" | "tool_use" | "function_call" => {
                self.announces_call = draft.turn.calls.is_empty().then(|| reason.to_owned());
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

    fn read_content(&mut self, content: &Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        let parts = match content {
            Payload::Text(said) if said.is_empty() => Vec::new(),
            Payload::Text(said) if self.parts.is_empty() => {
                self.read_text(said, draft);
                Vec::new()
            }
            Payload::Text(said) => vec![json!({"type": "text", "text": said})],
            _ => content.items().iter().map(Payload::to_value).collect::<Result<_, _>>()?,
        };
        for mut part in parts {
            let is_text = part["type"] == "text";
            if !is_text && self.parts.is_empty() && !draft.turn.text.is_empty() {
                self.parts.push(json!({"type": "text", "text": draft.turn.text}));
            }
            if is_text {
                self.read_text(text(&part["text"]), draft);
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
        Ok(())
    }

    fn read_text(&mut self, said: &str, draft: &mut Draft) {
        let answer = self.think.feed(said).to_owned();
        draft.show_reasoning(self.think.take_reasoning());
        draft.add_text(&answer);
    }
}

/// A name comes whole in each piece, or in parts.
fn add_to_name(name: &mut String, piece: &str) {
    if name != piece {
        name.push_str(piece);
    }
}

fn read_usage(usage: &Payload<'_>) -> Usage {
    let cached = usage["prompt_tokens_details"]["cached_tokens"].count();
    let input = usage["prompt_tokens"].count();
    // Some servers count reasoning in the total and not in the completion.
    let after_input = usage["total_tokens"].count().saturating_sub(input);
    Usage {
        input,
        output: usage["completion_tokens"].count().max(after_input),
        cache_read: cached.max(usage["prompt_cache_hit_tokens"].count()),
        cache_write: usage["prompt_tokens_details"]["cache_write_tokens"].count(),
        reasoning: usage["completion_tokens_details"]["reasoning_tokens"].count(),
    }
}
