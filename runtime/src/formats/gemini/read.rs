//! Reads a Gemini response.

use serde_json::Value;

use crate::{
    error::{Error, ErrorKind},
    formats::shared::{
        draft::{Draft, Ending, STRAY_FRAGMENT},
        payload::{Path, append, count, take, take_items, text},
        reader::Reader,
    },
    message::Usage,
};

pub(super) struct GeminiReader;

impl Reader for GeminiReader {
    fn paths(&self) -> &'static [Path] {
        &[&["candidates", "content", "parts", "functionCall", "args"]]
    }

    fn whole(&mut self, body: Value, draft: &mut Draft) -> Result<(), Error> {
        if body["candidates"][0]["content"].is_object() {
            draft.end(Ending::Unknown(String::new()));
        }
        read(body, false, draft)
    }

    fn event(&mut self, event: Value, draft: &mut Draft) -> Result<(), Error> {
        read(event, true, draft)
    }
}

fn read(mut chunk: Value, streamed: bool, draft: &mut Draft) -> Result<(), Error> {
    draft.identify(&chunk["responseId"], &chunk["modelVersion"]);
    let usage = &chunk["usageMetadata"];
    if usage["promptTokenCount"].is_u64() || usage["candidatesTokenCount"].is_u64() {
        draft.turn.usage = read_usage(usage);
    }
    if let Some(reason) = chunk["promptFeedback"]["blockReason"].as_str() {
        let detail = text(&chunk["promptFeedback"]["blockReasonMessage"]);
        draft.end(Ending::failed(ErrorKind::Filtered, reason, detail));
    }
    let mut candidates = take_items(&mut chunk, "candidates")?.into_iter();
    let Some(mut candidate) = candidates.find(|one| count(&one["index"]) == 0) else {
        return Ok(());
    };
    for mut part in take_items(&mut take(&mut candidate, "content"), "parts")? {
        if part["thought"] == true {
            draft.show_reasoning(text(&part["text"]));
        } else {
            draft.add_text(text(&part["text"]));
        }
        if let Some(call) = part.get_mut("functionCall").filter(|call| call.is_object()) {
            if call["willContinue"] == true || !call["partialArgs"].is_null() {
                let message = "the arguments of a call came in parts, which is not supported; \
                               leave `streamFunctionCallArguments` off";
                draft.fail(ErrorKind::InvalidResponse, message);
            } else if streamed && text(&call["name"]).is_empty() {
                draft.fail(ErrorKind::InvalidResponse, STRAY_FRAGMENT);
            }
            let index = draft.open_call(text(&call["id"]), text(&call["name"]));
            // The key stays as null, to show that it was there.
            let arguments = call.get_mut("args").map(Value::take).unwrap_or_default();
            draft.add_object(index, arguments.as_str());
        }
        match draft.turn.native.last_mut() {
            _ if streamed && is_plain_text(&part) && part["text"] == "" => {}
            Some(last) if streamed && is_plain_text(last) && is_plain_text(&part) => {
                append(last, "text", take(&mut part, "text"));
            }
            _ => draft.turn.native.push(part),
        }
    }
    let reason = text(&candidate["finishReason"]);
    draft.note_stop_reason(reason);
    let failed = |kind| Ending::failed(kind, reason, text(&candidate["finishMessage"]));
    let is_filter =
        ["SAFETY", "RECITATION", "PROHIBITED_CONTENT"].iter().any(|end| reason.ends_with(end));
    let ending = match reason {
        "" | "FINISH_REASON_UNSPECIFIED" => return Ok(()),
        "STOP" => Ending::Normal,
        "MAX_TOKENS" | "CONTINUATION" => failed(ErrorKind::CutOff),
        "BLOCKLIST" | "SPII" | "LANGUAGE" | "MODEL_ARMOR" | "ESCALATION" => {
            failed(ErrorKind::Filtered)
        }
        _ if is_filter => failed(ErrorKind::Filtered),
        // The model is told that it called an unknown tool, as with any other provider.
        "UNEXPECTED_TOOL_CALL" if !draft.turn.calls.is_empty() => Ending::Normal,
        "MALFORMED_FUNCTION_CALL"
        | "MALFORMED_RESPONSE"
        | "UNEXPECTED_TOOL_CALL"
        | "TOO_MANY_TOOL_CALLS" => failed(ErrorKind::MalformedCall),
        "MISSING_THOUGHT_SIGNATURE" => failed(ErrorKind::Provider),
        "OTHER" => failed(ErrorKind::Incomplete),
        _ => Ending::Unknown(reason.to_owned()),
    };
    draft.end(ending);
    Ok(())
}

pub(super) fn is_plain_text(part: &Value) -> bool {
    part["text"].is_string() && part.as_object().is_some_and(|members| members.len() == 1)
}

pub(super) fn is_call(part: &Value) -> bool {
    part["functionCall"].is_object()
}

fn read_usage(usage: &Value) -> Usage {
    let reasoning = count(&usage["thoughtsTokenCount"]);
    Usage {
        input: count(&usage["promptTokenCount"])
            .saturating_add(count(&usage["toolUsePromptTokenCount"])),
        output: count(&usage["candidatesTokenCount"]).saturating_add(reasoning),
        cache_read: count(&usage["cachedContentTokenCount"]),
        cache_write: 0,
        reasoning,
    }
}
