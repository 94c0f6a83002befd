//! Reads a response of the Responses API.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use crate::{
    error::{Error, ErrorKind},
    formats::shared::{
        blocks::{take, text},
        draft::{Draft, Ending, STRAY_FRAGMENT},
        failure,
        parse::Paths,
        payload::Payload,
        reader::Reader,
    },
    message::{ToolCall, Usage},
};

/// The turn is made from the finished items. Deltas count only where such an item has no arguments.
#[derive(Default)]
pub(super) struct ResponsesReader {
    done: BTreeMap<u64, Item>,
    /// The position among the calls of each that has begun, by its output index or else its id.
    begun: HashMap<Result<u64, String>, usize>,
    /// Arguments were streamed for a call that had not begun.
    has_stray_delta: bool,
    has_streamed_reasoning: bool,
}

/// A finished item of the output. The arguments of a call are kept apart.
struct Item {
    block: Value,
    arguments: String,
}

impl Item {
    fn read(mut item: Payload<'_>) -> Result<Self, Error> {
        if item["type"].text() != "function_call" {
            return Ok(Self { block: item.to_value()?, arguments: String::new() });
        }
        let arguments = item.take("arguments").into_arguments()?.into_owned();
        let mut block = item.to_value()?;
        take(&mut block, "arguments");
        Ok(Self { block, arguments })
    }
}

const ITEM: Paths = Paths::Members(&[("arguments", Paths::QuotedArguments)]);
pub(super) const PATHS: Paths = Paths::Members(&[
    ("output", ITEM),
    ("response", Paths::Members(&[("output", ITEM)])),
    ("item", ITEM),
]);

impl Reader for ResponsesReader {
    fn whole(&mut self, body: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        if !matches!(body["output"], Payload::Array(_)) && body["object"].text() != "response" {
            return Ok(());
        }
        let status = body["status"].text().to_owned();
        self.conclude(body, &status, draft)
    }

    fn event(&mut self, mut event: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        let index = event["output_index"].as_u64();
        let place = |id: &Payload<'_>| index.ok_or_else(|| id.text().to_owned());
        match event["type"].text() {
            "response.output_text.delta" => draft.add_text(event["delta"].text()),
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
                self.has_streamed_reasoning = true;
                draft.show_reasoning(event["delta"].text());
            }
            "response.output_item.added" if event["item"]["type"].text() == "function_call" => {
                let index = draft.open_call("", event["item"]["name"].text());
                self.begun.insert(place(&event["item"]["id"]), index);
                draft.announce(index);
            }
            "response.function_call_arguments.delta" => {
                match self.begun.get(&place(&event["item_id"])) {
                    Some(index) => draft.add_arguments(*index, event["delta"].text()),
                    None => self.has_stray_delta = true,
                }
            }
            "response.function_call_arguments.done" if !event["arguments"].text().is_empty() => {
                match self.begun.get(&place(&event["item_id"])) {
                    Some(index) => draft.set_arguments(*index, event["arguments"].text().into()),
                    None => self.has_stray_delta = true,
                }
            }
            "response.output_item.done" => {
                let item = Item::read(event.take("item"))?;
                let identity = |item: &Item| ["id", "call_id"].map(|key| item.block[key].clone());
                // Some servers give every item one index. An item that comes again is not a new one.
                let index = index.filter(|at| {
                    self.done.get(at).is_none_or(|known| identity(known) == identity(&item))
                });
                let after_last = self.done.keys().last().map_or(0, |last| last.saturating_add(1));
                let earlier = self.done.insert(index.unwrap_or(after_last), item);
                draft.silent_parts += usize::from(earlier.is_none());
            }
            name @ ("response.completed" | "response.incomplete" | "response.failed") => {
                let named = name.trim_start_matches("response.");
                let own = &event["response"]["status"];
                let status = if named != "completed" || own.is_null() { named } else { own.text() };
                let status = status.to_owned();
                self.conclude(event.take("response"), &status, draft)?;
                // Azure sends the cause of a failure in an event of its own, after this one.
                draft.closed = status != "failed";
            }
            _ => draft.count_hidden(event["delta"].text()),
        }
        Ok(())
    }
}

impl ResponsesReader {
    fn conclude(
        &mut self,
        mut response: Payload<'_>,
        status: &str,
        draft: &mut Draft,
    ) -> Result<(), Error> {
        failure::check_carried(&response)?;
        draft.identify(response["id"].text(), response["model"].text());
        draft.note_stop_reason(status);
        let reason = response["incomplete_details"]["reason"].text();
        draft.end(match status {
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
        let output = response.take_items("output")?;
        let items: Vec<_> = match output.len() <= self.done.len() {
            true => std::mem::take(&mut self.done).into_values().collect(),
            false => output.into_iter().map(Item::read).collect::<Result<_, _>>()?,
        };
        let (mut said, mut calls) = (String::new(), 0);
        for Item { block: item, arguments } in items {
            if is_call(&item) {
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

fn read_usage(usage: &Payload<'_>) -> Usage {
    Usage {
        input: usage["input_tokens"].count(),
        output: usage["output_tokens"].count(),
        cache_read: usage["input_tokens_details"]["cached_tokens"].count(),
        cache_write: usage["input_tokens_details"]["cache_write_tokens"].count(),
        reasoning: usage["output_tokens_details"]["reasoning_tokens"].count(),
    }
}
