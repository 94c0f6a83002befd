//! Reads a response of the Messages API.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::history::{is_call, is_thinking};
use crate::{
    error::{Error, ErrorKind},
    formats::shared::{
        blocks::{append, set, take, text},
        draft::{Draft, Ending, STRAY_FRAGMENT},
        parse::Paths,
        payload::{Payload, invalid},
        reader::Reader,
    },
    message::Usage,
};

#[derive(Default)]
pub(super) struct AnthropicReader {
    blocks: Vec<Block>,
    /// The place in `blocks` of each stream index that has not been closed.
    open: BTreeMap<u64, usize>,
    /// Each count as last reported: input, output, cache read, cache write and thinking.
    counts: [u64; 5],
    stop_reason: String,
    stop_explanation: String,
}

struct Block {
    native: Value,
    /// Its position among the calls, if it is one.
    call: Option<usize>,
    /// The input that the block began with, and any that was streamed for a server's own tool.
    first_input: Option<String>,
    streamed_input: String,
}

const BLOCK: Paths = Paths::Members(&[("input", Paths::Arguments)]);
pub(super) const PATHS: Paths = Paths::Members(&[
    ("content", BLOCK),
    ("message", Paths::Members(&[("content", BLOCK)])),
    ("content_block", BLOCK),
]);

impl Reader for AnthropicReader {
    fn whole(&mut self, mut body: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        if matches!(body["content"], Payload::Array(_)) {
            self.start(&mut body, draft)?;
            self.has_ended(draft);
        }
        Ok(())
    }

    fn event(&mut self, mut event: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        let index = event["index"].count();
        match event["type"].text() {
            "message_start" if !self.blocks.is_empty() => {
                return Err(invalid("the message began again"));
            }
            "message_start" => self.start(&mut event.take("message"), draft)?,
            "content_block_start" => {
                self.open.insert(index, self.blocks.len());
                self.begin_block(event.take("content_block"), draft)?;
            }
            "content_block_delta" => {
                let place =
                    self.open.get(&index).ok_or_else(|| invalid("a delta has no open block"))?;
                self.blocks[*place].grow(event["delta"].to_value()?, draft);
            }
            "content_block_stop" => _ = self.open.remove(&index),
            "message_delta" => {
                self.read_usage(&event["usage"], draft);
                read_container(&event["delta"], draft);
                if matches!(event["delta"]["stop_reason"], Payload::Text(_)) {
                    self.note_stop(&event["delta"]);
                    self.has_ended(draft);
                }
            }
            "message_stop" => {
                self.has_ended(draft);
                draft.closed = true;
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, draft: &mut Draft) -> Result<(), Error> {
        let reason = self.stop_reason.as_str();
        draft.note_stop_reason(reason);
        let has_calls = !draft.turn.calls.is_empty();
        let kind = match reason {
            _ if draft.ending.is_none() => return Ok(()),
            "max_tokens" | "model_context_window_exceeded" => Some(ErrorKind::CutOff),
            "refusal" => Some(ErrorKind::Refused),
            "schema_enforcement_failed" => Some(ErrorKind::MalformedCall),
            // Gateways say `end_turn` with calls. A call that is whole then is what the model said.
            "tool_use" | "end_turn" => None,
            _ => has_calls.then_some(ErrorKind::Incomplete),
        };
        let is_unclosed = |place: &usize| {
            self.blocks[*place].call.is_some_and(|call| draft.turn.calls[call].arguments.is_empty())
        };
        let kind = kind.or(self.open.values().any(is_unclosed).then_some(ErrorKind::Incomplete));
        if let Some(kind) = kind {
            draft.end(Ending::failed(kind, reason, &self.stop_explanation));
            return Ok(());
        }
        if reason == "tool_use" {
            draft.expect_call(reason);
        }
        draft.turn.paused = reason == "pause_turn";
        for Block { mut native, call, first_input, streamed_input } in self.blocks.drain(..) {
            match call {
                Some(call) if draft.turn.calls[call].arguments.is_empty() => {
                    draft.add_object(call, first_input.as_deref());
                }
                None if first_input.is_some() || !streamed_input.is_empty() => {
                    let input = first_input.filter(|_| streamed_input.is_empty());
                    let input = Payload::Verbatim(input.as_ref().unwrap_or(&streamed_input));
                    set(&mut native, "input", input.to_value()?);
                }
                _ => {}
            }
            draft.turn.native.push(native);
        }
        Ok(())
    }
}

impl AnthropicReader {
    /// `end` looks for failures, once the calls are known.
    fn has_ended(&self, draft: &mut Draft) {
        draft.end(match self.stop_reason.as_str() {
            "end_turn" | "tool_use" | "stop_sequence" | "pause_turn" | "compaction" => {
                Ending::Normal
            }
            other => Ending::Unknown(other.to_owned()),
        });
    }

    fn note_stop(&mut self, message: &Payload<'_>) {
        self.stop_reason = message["stop_reason"].text().to_owned();
        self.stop_explanation = message["stop_details"]["explanation"].text().to_owned();
    }

    fn start(&mut self, message: &mut Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        draft.identify(message["id"].text(), message["model"].text());
        self.read_usage(&message["usage"], draft);
        read_container(message, draft);
        for block in message.take_items("content")? {
            self.begin_block(block, draft)?;
            if let Some(Block { call: Some(call), first_input, .. }) = self.blocks.last_mut() {
                draft.add_arguments(*call, first_input.take().unwrap_or_default());
            }
        }
        self.note_stop(message);
        Ok(())
    }

    fn begin_block(&mut self, mut block: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        let first_input = block.take("input").verbatim().map(str::to_owned);
        let mut native = block.to_value()?;
        take(&mut native, "input");
        let call =
            is_call(&native).then(|| draft.open_call(block["id"].text(), block["name"].text()));
        call.into_iter().for_each(|call| draft.announce(call));
        draft.show_reasoning(block["thinking"].text());
        if native["type"] == "text" {
            draft.add_text(block["text"].text());
        }
        draft.silent_parts += 1;
        self.blocks.push(Block { native, call, first_input, streamed_input: String::new() });
        Ok(())
    }

    fn read_usage(&mut self, usage: &Payload<'_>, draft: &mut Draft) {
        let reported = [
            &usage["input_tokens"],
            &usage["output_tokens"],
            &usage["cache_read_input_tokens"],
            &usage["cache_creation_input_tokens"],
            &usage["output_tokens_details"]["thinking_tokens"],
        ];
        for (known, count) in self.counts.iter_mut().zip(reported) {
            *known = count.as_u64().filter(|count| *count > 0).unwrap_or(*known);
        }
        let [input, output, cache_read, cache_write, reasoning] = self.counts;
        let input = input.saturating_add(cache_read).saturating_add(cache_write);
        draft.turn.usage = Usage { input, output, cache_read, cache_write, reasoning };
    }
}

impl Block {
    fn grow(&mut self, mut delta: Value, draft: &mut Draft) {
        match (text(&take(&mut delta, "type")), self.call) {
            ("input_json_delta", Some(call)) => {
                draft.add_arguments(call, text(&delta["partial_json"]))
            }
            ("input_json_delta", None)
                if self.native["type"] == "text" || is_thinking(&self.native) =>
            {
                draft.fail(ErrorKind::InvalidResponse, STRAY_FRAGMENT)
            }
            ("input_json_delta", None) => {
                draft.count_hidden(text(&delta["partial_json"]));
                self.streamed_input.push_str(text(&delta["partial_json"]))
            }
            ("citations_delta", _) => {
                append(&mut self.native, "citations", json!([delta["citation"]]))
            }
            // A delta names the fields that it adds to. An unknown one may add to an unknown block.
            (kind, _) => {
                draft.show_reasoning(text(&delta["thinking"]));
                draft.add_text(if kind == "text_delta" { text(&delta["text"]) } else { "" });
                // The provider's own compaction streams its summary here.
                draft.count_hidden(text(&delta["content"]));
                let is_known = matches!(kind, "text_delta" | "thinking_delta" | "signature_delta");
                let is_own = kind.strip_suffix("_delta") == self.native["type"].as_str();
                if let Value::Object(pieces) = delta
                    && (is_known || is_own)
                {
                    pieces
                        .into_iter()
                        .for_each(|(key, piece)| append(&mut self.native, &key, piece));
                }
            }
        }
    }
}

fn read_container(message: &Payload<'_>, draft: &mut Draft) {
    if let Payload::Text(id) = &message["container"]["id"] {
        draft.turn.container = Some(id.to_string());
    }
}
