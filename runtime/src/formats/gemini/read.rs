//! Reads a Gemini response.

use serde_json::Value;

use crate::{
    error::{Error, ErrorKind},
    formats::shared::{
        blocks::{append, take},
        draft::{Draft, Ending, STRAY_FRAGMENT},
        parse::Paths,
        payload::Payload,
        reader::Reader,
    },
    message::Usage,
};

pub(super) struct GeminiReader;

const PART: Paths =
    Paths::Members(&[("functionCall", Paths::Members(&[("args", Paths::Arguments)]))]);
pub(super) const PATHS: Paths = Paths::Members(&[(
    "candidates",
    Paths::Members(&[("content", Paths::Members(&[("parts", PART)]))]),
)]);

impl Reader for GeminiReader {
    fn whole(&mut self, body: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        if body["candidates"].first()["content"].is_object() {
            draft.end(Ending::Unknown(String::new()));
        }
        read(body, false, draft)
    }

    fn event(&mut self, event: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        read(event, true, draft)
    }
}

fn read(mut chunk: Payload<'_>, streamed: bool, draft: &mut Draft) -> Result<(), Error> {
    draft.identify(chunk["responseId"].text(), chunk["modelVersion"].text());
    let usage = &chunk["usageMetadata"];
    if usage["promptTokenCount"].as_u64().is_some()
        || usage["candidatesTokenCount"].as_u64().is_some()
    {
        draft.turn.usage = read_usage(usage);
    }
    if let Payload::Text(reason) = &chunk["promptFeedback"]["blockReason"] {
        let detail = chunk["promptFeedback"]["blockReasonMessage"].text();
        draft.end(Ending::failed(ErrorKind::Filtered, reason, detail));
    }
    let mut candidates = chunk.take_items("candidates")?.into_iter();
    let Some(mut candidate) = candidates.find(|one| one["index"].count() == 0) else {
        return Ok(());
    };
    for mut part in candidate.take("content").take_items("parts")? {
        if matches!(part["thought"], Payload::Bool(true)) {
            draft.show_reasoning(part["text"].text());
        } else {
            draft.add_text(part["text"].text());
        }
        if let Some(call) = part.get_mut("functionCall").filter(|call| call.is_object()) {
            if matches!(call["willContinue"], Payload::Bool(true)) || !call["partialArgs"].is_null()
            {
                let message = "the arguments of a call came in parts, which is not supported; \
                               leave `streamFunctionCallArguments` off";
                draft.fail(ErrorKind::InvalidResponse, message);
            } else if streamed && call["name"].text().is_empty() {
                draft.fail(ErrorKind::InvalidResponse, STRAY_FRAGMENT);
            }
            let index = draft.open_call(call["id"].text(), call["name"].text());
            // The key stays as null, to show that it was there.
            draft.add_object(index, call.take("args").verbatim());
        }
        let mut part = part.to_value()?;
        match draft.turn.native.last_mut() {
            _ if streamed && is_plain_text(&part) && part["text"] == "" => {}
            Some(last) if streamed && is_plain_text(last) && is_plain_text(&part) => {
                append(last, "text", take(&mut part, "text"));
            }
            _ => draft.turn.native.push(part),
        }
    }
    let reason = candidate["finishReason"].text();
    draft.note_stop_reason(reason);
    let failed = |kind| Ending::failed(kind, reason, candidate["finishMessage"].text());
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

fn read_usage(usage: &Payload<'_>) -> Usage {
    let reasoning = usage["thoughtsTokenCount"].count();
    Usage {
        input: usage["promptTokenCount"]
            .count()
            .saturating_add(usage["toolUsePromptTokenCount"].count()),
        output: usage["candidatesTokenCount"].count().saturating_add(reasoning),
        cache_read: usage["cachedContentTokenCount"].count(),
        cache_write: 0,
        reasoning,
    }
}
