//! Reads a response of the Messages API.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::history::{is_call, is_thinking};
use crate::{
    error::{Error, ErrorKind},
    formats::shared::{
        draft::{Draft, Ending, STRAY_FRAGMENT},
        payload::{Path, append, count, invalid, restore, set, take, take_items, text},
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
    stop: Value,
}

struct Block {
    native: Value,
    /// Its position among the calls, if it is one.
    call: Option<usize>,
    /// The input that the block began with, and any that was streamed for a server's own tool.
    first_input: Value,
    streamed_input: String,
}

impl Reader for AnthropicReader {
    fn paths(&self) -> &'static [Path] {
        &[&["content", "input"], &["message", "content", "input"], &["content_block", "input"]]
    }

    fn whole(&mut self, mut body: Value, draft: &mut Draft) -> Result<(), Error> {
        if body["content"].is_array() {
            self.start(&mut body, draft)?;
            self.has_ended(draft);
        }
        Ok(())
    }

    fn event(&mut self, mut event: Value, draft: &mut Draft) -> Result<(), Error> {
        let index = count(&event["index"]);
        match text(&event["type"]) {
            "message_start" if !self.blocks.is_empty() => {
                return Err(invalid("the message began again"));
            }
            "message_start" => self.start(&mut take(&mut event, "message"), draft)?,
            "content_block_start" => {
                self.open.insert(index, self.blocks.len());
                self.begin_block(take(&mut event, "content_block"), draft);
            }
            "content_block_delta" => {
                let place =
                    self.open.get(&index).ok_or_else(|| invalid("a delta has no open block"))?;
                self.blocks[*place].grow(take(&mut event, "delta"), draft);
            }
            "content_block_stop" => _ = self.open.remove(&index),
            "message_delta" => {
                self.read_usage(&event["usage"], draft);
                read_container(&event["delta"], draft);
                if event["delta"]["stop_reason"].is_string() {
                    self.stop = take(&mut event, "delta");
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
        let reason = text(&self.stop["stop_reason"]);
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
            draft.end(Ending::failed(
                kind,
                reason,
                text(&self.stop["stop_details"]["explanation"]),
            ));
            return Ok(());
        }
        if reason == "tool_use" {
            draft.expect_call(reason);
        }
        draft.turn.paused = reason == "pause_turn";
        for Block { mut native, call, first_input, streamed_input } in self.blocks.drain(..) {
            match call {
                Some(call) if draft.turn.calls[call].arguments.is_empty() => {
                    draft.add_object(call, first_input.as_str());
                }
                None if !first_input.is_null() || !streamed_input.is_empty() => {
                    let streamed = (!streamed_input.is_empty()).then(|| streamed_input.into());
                    set(&mut native, "input", streamed.unwrap_or(first_input));
                    restore(&mut native, "input")?;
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
        draft.end(match text(&self.stop["stop_reason"]) {
            "end_turn" | "tool_use" | "stop_sequence" | "pause_turn" | "compaction" => {
                Ending::Normal
            }
            other => Ending::Unknown(other.to_owned()),
        });
    }

    fn start(&mut self, message: &mut Value, draft: &mut Draft) -> Result<(), Error> {
        draft.identify(&message["id"], &message["model"]);
        self.read_usage(&message["usage"], draft);
        read_container(message, draft);
        for block in take_items(message, "content")? {
            self.begin_block(block, draft);
            if let Some(Block { call: Some(call), first_input, .. }) = self.blocks.last() {
                draft.add_arguments(*call, text(first_input));
            }
        }
        self.stop = message.take();
        Ok(())
    }

    fn begin_block(&mut self, mut native: Value, draft: &mut Draft) {
        let call =
            is_call(&native).then(|| draft.open_call(text(&native["id"]), text(&native["name"])));
        call.into_iter().for_each(|call| draft.announce(call));
        draft.show_reasoning(text(&native["thinking"]));
        if native["type"] == "text" {
            draft.add_text(text(&native["text"]));
        }
        let first_input = take(&mut native, "input");
        draft.silent_parts += 1;
        self.blocks.push(Block { native, call, first_input, streamed_input: String::new() });
    }

    fn read_usage(&mut self, usage: &Value, draft: &mut Draft) {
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
                draft.count_hidden(&delta["partial_json"]);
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
                draft.count_hidden(&delta["content"]);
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

fn read_container(message: &Value, draft: &mut Draft) {
    if let Some(id) = message["container"]["id"].as_str() {
        draft.turn.container = Some(id.to_owned());
    }
}
