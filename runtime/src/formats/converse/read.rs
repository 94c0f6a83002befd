//! Reads a Converse response.

use std::collections::BTreeMap;

use serde_json::{Value, json};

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
pub(super) struct ConverseReader {
    blocks: Vec<Block>,
    /// The place in `blocks` of each stream index that has not been closed.
    open: BTreeMap<u64, usize>,
    stop_reason: String,
}

/// An object with one member, whose name is the kind of the block.
struct Block {
    native: Value,
    /// Its position among the calls, if it is one.
    call: Option<usize>,
}

const BLOCK: Paths = Paths::Members(&[("toolUse", Paths::Members(&[("input", Paths::Arguments)]))]);
pub(super) const PATHS: Paths = Paths::Members(&[(
    "output",
    Paths::Members(&[("message", Paths::Members(&[("content", BLOCK)]))]),
)]);

impl Reader for ConverseReader {
    fn whole(&mut self, mut body: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        let mut message = body.take("output").take("message");
        if !message.is_object() && body["stopReason"].is_null() {
            return Ok(());
        }
        for block in message.take_items("content")? {
            self.begin_block(block, draft)?;
        }
        draft.turn.usage = read_usage(&body["usage"]);
        self.stop(body["stopReason"].text(), draft);
        Ok(())
    }

    fn event(&mut self, event: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        let Payload::Object(members) = event else { return Ok(()) };
        let Some((name, mut event)) = members.into_iter().next() else { return Ok(()) };
        let index = event["contentBlockIndex"].count();
        match &*name {
            "messageStart" if !self.blocks.is_empty() => {
                return Err(invalid("the message began again"));
            }
            "contentBlockStart" | "contentBlockDelta" if draft.ending.is_some() => {
                return Err(invalid("content came after the end of the message"));
            }
            "contentBlockStart" => {
                let start = event.take("start");
                if matches!(&start, Payload::Object(members) if !members.is_empty()) {
                    if self.open.insert(index, self.blocks.len()).is_some() {
                        draft.has_unplaced_arguments = true;
                    }
                    self.begin_block(start, draft)?;
                }
            }
            "contentBlockDelta" => {
                // Only a tool's block has a start event.
                let place = *self.open.entry(index).or_insert(self.blocks.len());
                if place == self.blocks.len() {
                    self.begin_block(Payload::Object(Vec::new()), draft)?;
                }
                self.blocks[place].grow(event["delta"].to_value()?, draft);
            }
            "contentBlockStop" => _ = self.open.remove(&index),
            "messageStop" => self.stop(event["stopReason"].text(), draft),
            "metadata" => {
                draft.turn.usage = read_usage(&event["usage"]);
                draft.closed = draft.ending.is_some();
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, draft: &mut Draft) -> Result<(), Error> {
        if draft.ending.is_none() || draft.has_failed() {
            return Ok(());
        }
        let has_no_arguments = |call: usize| draft.turn.calls[call].arguments.is_empty();
        if self.open.values().any(|place| self.blocks[*place].call.is_some_and(has_no_arguments)) {
            draft.end(Ending::failed(ErrorKind::Incomplete, "unfinished_call", ""));
        }
        if self.stop_reason == "tool_use" {
            draft.expect_call(&self.stop_reason);
        }
        for Block { mut native, call } in self.blocks.drain(..) {
            match (call, native.get_mut("toolUse")) {
                (Some(call), _) if draft.turn.calls[call].arguments.is_empty() => {
                    draft.add_object(call, None)
                }
                (None, Some(own_tool)) if text(&own_tool["input"]).is_empty() => {
                    set(own_tool, "input", json!({}))
                }
                (None, Some(own_tool)) => {
                    let input = Payload::Verbatim(text(&own_tool["input"])).to_value()?;
                    set(own_tool, "input", input);
                }
                _ => {}
            }
            draft.turn.native.push(native);
        }
        Ok(())
    }
}

impl ConverseReader {
    fn begin_block(&mut self, mut block: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        // The input stays text, since more of it may be streamed.
        let input = block.get_mut("toolUse").and_then(|tool| tool.get_mut("input"));
        if let Some(input) = input
            && let Some(json) = input.verbatim()
        {
            *input = Payload::Text(json.into());
        }
        let mut native = block.to_value()?;
        let call = is_call(&native).then(|| {
            let made = &native["toolUse"];
            let call = draft.open_call(text(&made["toolUseId"]), text(&made["name"]));
            draft.announce(call);
            draft.add_arguments(call, text(&take(&mut native["toolUse"], "input")));
            call
        });
        draft.show_reasoning(text(&native["reasoningContent"]["reasoningText"]["text"]));
        draft.add_text(text(&native["text"]));
        let cited = native["citationsContent"]["content"].as_array().into_iter().flatten();
        cited.for_each(|part| draft.add_text(text(&part["text"])));
        draft.silent_parts += 1;
        self.blocks.push(Block { native, call });
        Ok(())
    }

    fn stop(&mut self, reason: &str, draft: &mut Draft) {
        let failed = |kind| Ending::failed(kind, reason, "");
        draft.note_stop_reason(reason);
        draft.end(match reason {
            "end_turn" | "tool_use" | "stop_sequence" => Ending::Normal,
            "max_tokens" | "model_context_window_exceeded" => failed(ErrorKind::CutOff),
            "guardrail_intervened" | "content_filtered" => failed(ErrorKind::Filtered),
            "refusal" => failed(ErrorKind::Refused),
            "malformed_model_output" | "malformed_tool_use" => failed(ErrorKind::MalformedCall),
            _ if !draft.turn.calls.is_empty() && !reason.is_empty() => {
                failed(ErrorKind::Incomplete)
            }
            _ => Ending::Unknown(reason.to_owned()),
        });
        reason.clone_into(&mut self.stop_reason);
    }
}

impl Block {
    fn grow(&mut self, delta: Value, draft: &mut Draft) {
        let Value::Object(pieces) = delta else { return };
        for (kind, mut piece) in pieces {
            // A citation only says where the text came from.
            if !matches!(&*kind, "text" | "reasoningContent" | "toolUse" | "toolResult") {
                continue;
            }
            let is_new = self.native == json!({}) && matches!(&*kind, "text" | "reasoningContent");
            if !is_new && self.native.get(&kind).is_none() {
                return draft.fail(ErrorKind::InvalidResponse, STRAY_FRAGMENT);
            }
            let mut own = take(&mut self.native, &kind);
            match (&*kind, self.call) {
                ("toolUse", _) if !piece["input"].is_string() && !piece["input"].is_null() => {
                    draft.fail(ErrorKind::InvalidResponse, STRAY_FRAGMENT);
                }
                ("toolUse", Some(call)) => draft.add_arguments(call, text(&piece["input"])),
                ("toolUse", None) => {
                    draft.count_hidden(text(&piece["input"]));
                    append(&mut own, "input", take(&mut piece, "input"));
                }
                ("toolResult", _) => append(&mut own, "content", piece),
                ("reasoningContent", _) => {
                    draft.show_reasoning(text(&piece["text"]));
                    own = with_reasoning(own, piece);
                }
                _ => {
                    draft.add_text(text(&piece));
                    let mut said = if let Value::String(said) = own { said } else { String::new() };
                    said.push_str(text(&piece));
                    own = said.into();
                }
            }
            set(&mut self.native, &kind, own);
        }
    }
}

/// A delta has the text and the signature at its top, and a block has them in `reasoningText`.
fn with_reasoning(mut so_far: Value, mut piece: Value) -> Value {
    if piece["redactedContent"].is_string() {
        return json!({"redactedContent": take(&mut piece, "redactedContent")});
    }
    let mut reasoning = take(&mut so_far, "reasoningText");
    if !reasoning.is_object() {
        reasoning = json!({"text": ""});
    }
    for key in ["text", "signature"] {
        append(&mut reasoning, key, take(&mut piece, key));
    }
    Value::from_iter([("reasoningText", reasoning)])
}

/// A `server_tool_use` has been run by Bedrock itself.
pub(super) fn is_call(block: &Value) -> bool {
    block["toolUse"].is_object() && block["toolUse"]["type"] != "server_tool_use"
}

fn read_usage(usage: &Payload<'_>) -> Usage {
    let cache_read = usage["cacheReadInputTokens"].count();
    let cache_write = usage["cacheWriteInputTokens"].count();
    let input = usage["inputTokens"].count().saturating_add(cache_read).saturating_add(cache_write);
    Usage { input, output: usage["outputTokens"].count(), cache_read, cache_write, reasoning: 0 }
}
