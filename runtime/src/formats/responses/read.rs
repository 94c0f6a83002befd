//! Reads a response of the Responses API.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use crate::{
    error::{Error, ErrorKind},
    formats::shared::{
        draft::{Draft, Ending, STRAY_FRAGMENT},
        failure,
        payload::{Path, count, quoted_arguments, restore, set, take, take_items, text},
        reader::Reader,
    },
    message::{ToolCall, Usage},
};

/// The turn is made from the finished items. Deltas count only where such an item has no arguments.
#[derive(Default)]
pub(super) struct ResponsesReader {
    done: BTreeMap<u64, Value>,
    /// The position among the calls of each that has begun, by its output index or its id.
    begun: HashMap<String, usize>,
    /// Arguments were streamed for a call that had not begun.
    has_stray_delta: bool,
    has_streamed_reasoning: bool,
}

impl Reader for ResponsesReader {
    fn paths(&self) -> &'static [Path] {
        &[&["output", "arguments"], &["response", "output", "arguments"], &["item", "arguments"]]
    }

    fn whole(&mut self, body: Value, draft: &mut Draft) -> Result<(), Error> {
        if !body["output"].is_array() && body["object"] != "response" {
            return Ok(());
        }
        self.conclude(body, draft)
    }

    fn event(&mut self, mut event: Value, draft: &mut Draft) -> Result<(), Error> {
        let place = |event: &Value, id: &Value| event.get("output_index").unwrap_or(id).to_string();
        match text(&event["type"]) {
            "response.output_text.delta" => draft.add_text(text(&event["delta"])),
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
                self.has_streamed_reasoning = true;
                draft.show_reasoning(text(&event["delta"]));
            }
            "response.output_item.added" if is_call(&event["item"]) => {
                let index = draft.open_call("", text(&event["item"]["name"]));
                self.begun.insert(place(&event, &event["item"]["id"]), index);
                draft.announce(index);
            }
            "response.function_call_arguments.delta" => {
                match self.begun.get(&place(&event, &event["item_id"])) {
                    Some(index) => draft.add_arguments(*index, text(&event["delta"])),
                    None => self.has_stray_delta = true,
                }
            }
            "response.function_call_arguments.done" if !text(&event["arguments"]).is_empty() => {
                match self.begun.get(&place(&event, &event["item_id"])) {
                    Some(index) => draft.set_arguments(*index, text(&event["arguments"]).into()),
                    None => self.has_stray_delta = true,
                }
            }
            "response.output_item.done" => {
                let item = take(&mut event, "item");
                let identity = |item: &Value| [item["id"].clone(), item["call_id"].clone()];
                // Some servers give every item one index. An item that comes again is not a new one.
                let index = event["output_index"].as_u64().filter(|at| {
                    self.done.get(at).is_none_or(|known| identity(known) == identity(&item))
                });
                let after_last = self.done.keys().last().map_or(0, |last| last.saturating_add(1));
                let earlier = self.done.insert(index.unwrap_or(after_last), item);
                draft.silent_parts += usize::from(earlier.is_none());
            }
            name @ ("response.completed" | "response.incomplete" | "response.failed") => {
                let status = name.trim_start_matches("response.").to_owned();
                let mut response = take(&mut event, "response");
                if !response.is_object() {
                    response = json!({});
                }
                if status != "completed" || response["status"].is_null() {
                    set(&mut response, "status", status);
                }
                self.conclude(response, draft)?;
                draft.closed = true;
            }
            _ => draft.count_hidden(&event["delta"]),
        }
        Ok(())
    }
}

impl ResponsesReader {
    fn conclude(&mut self, mut response: Value, draft: &mut Draft) -> Result<(), Error> {
        failure::carried(&response).map_or(Ok(()), Err)?;
        draft.identify(&response["id"], &response["model"]);
        draft.note_stop_reason(text(&response["status"]));
        let reason = text(&response["incomplete_details"]["reason"]);
        draft.end(match text(&response["status"]) {
            "incomplete" if reason == "content_filter" => {
                Ending::failed(ErrorKind::Filtered, reason, "")
            }
            "incomplete" if reason.is_empty() => {
                Ending::failed(ErrorKind::CutOff, "incomplete", "")
            }
            "incomplete" => Ending::failed(ErrorKind::CutOff, reason, ""),
            "failed" => Ending::failed(ErrorKind::Provider, "failed", ""),
            status @ ("queued" | "in_progress" | "cancelled") => {
                Ending::failed(ErrorKind::Incomplete, status, "")
            }
            "completed" | "complete" => Ending::Normal,
            other => Ending::Unknown(other.to_owned()),
        });
        draft.turn.usage = read_usage(&response["usage"]);
        // Some servers leave the items out of the last event, and others send no `done` events.
        let mut items = take_items(&mut response, "output")?;
        if items.len() <= self.done.len() {
            items = std::mem::take(&mut self.done).into_values().collect();
        }
        let (mut said, mut calls) = (String::new(), 0);
        for mut item in items {
            if is_call(&item) {
                let arguments = quoted_arguments(&take(&mut item, "arguments"))?;
                finish_call(calls, &item, arguments, draft);
                calls += 1;
            }
            if item["status"] == "incomplete" && (is_call(&item) || item["type"] == "message") {
                draft.end(Ending::failed(ErrorKind::CutOff, "incomplete", ""));
            }
            if item["type"] == "reasoning" && !self.has_streamed_reasoning {
                let parts =
                    ["summary", "content"].into_iter().filter_map(|key| item[key].as_array());
                parts.flatten().for_each(|part| draft.show_reasoning(text(&part["text"])));
            }
            restore(&mut item, "arguments")?;
            let parts = item["content"].as_array().filter(|_| item["type"] == "message");
            for part in parts.into_iter().flatten() {
                match text(&part["type"]) {
                    "output_text" => said.push_str(text(&part["text"])),
                    "refusal" => draft.end(Ending::failed(
                        ErrorKind::Refused,
                        "refusal",
                        text(&part["refusal"]),
                    )),
                    _ => {}
                }
            }
            if let Some(unshown) = said.get(draft.turn.text.len()..) {
                draft.add_text(unshown);
            }
            draft.turn.native.push(item);
        }
        if calls < draft.turn.calls.len() {
            draft.end(Ending::failed(ErrorKind::Incomplete, "unfinished_call", ""));
        }
        let is_blank = |call: &ToolCall| call.arguments.trim().is_empty();
        if self.has_stray_delta && (calls == 0 || draft.turn.calls.iter().any(is_blank)) {
            draft.fail(ErrorKind::InvalidResponse, STRAY_FRAGMENT);
        }
        if !said.is_empty() {
            draft.turn.text = said;
        }
        Ok(())
    }
}

fn finish_call(index: usize, item: &Value, arguments: String, draft: &mut Draft) {
    let name = text(&item["name"]);
    if index == draft.turn.calls.len() {
        draft.open_call("", name);
    }
    if !arguments.trim().is_empty() {
        draft.set_arguments(index, arguments);
    } else if draft.turn.calls[index].name != name && !draft.turn.calls[index].arguments.is_empty()
    {
        // The items are in another order than the deltas, so those are not this call's.
        draft.fail(ErrorKind::InvalidResponse, STRAY_FRAGMENT);
    }
    let call = &mut draft.turn.calls[index];
    call.id = text(&item["call_id"]).into();
    call.name = name.into();
    if item["status"] == "in_progress" && call.arguments.is_empty() {
        draft.end(Ending::failed(ErrorKind::Incomplete, "unfinished_call", ""));
    }
}

pub(super) fn is_call(item: &Value) -> bool {
    item["type"] == "function_call"
}

fn read_usage(usage: &Value) -> Usage {
    Usage {
        input: count(&usage["input_tokens"]),
        output: count(&usage["output_tokens"]),
        cache_read: count(&usage["input_tokens_details"]["cached_tokens"]),
        cache_write: count(&usage["input_tokens_details"]["cache_write_tokens"]),
        reasoning: count(&usage["output_tokens_details"]["reasoning_tokens"]),
    }
}
