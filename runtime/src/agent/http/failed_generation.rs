//! Groq checks each call itself, and answers a bad one with an error that holds the model's text.
//! That text is the call, for our decoder to accept or explain.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{
    error::{Error, ErrorKind},
    formats::{Format, shared::payload::Payload},
    message::Turn,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCall<'a> {
    name: String,
    #[serde(borrow, alias = "parameters")]
    arguments: &'a RawValue,
}

/// The turn that `error` holds, if all of its text is whole calls.
pub(super) fn recover(error: &Error, format: Format) -> Option<Turn> {
    let is_refused_call = error.kind() == ErrorKind::MalformedCall;
    let mut rest = error.0.failed_generation.as_deref().filter(|_| is_refused_call)?.trim();
    let mut calls = Vec::new();
    while !rest.is_empty() {
        let after = if let Some(tagged) = rest.strip_prefix("<function=") {
            let (call, after) = tagged.split_once("</function>")?;
            let (name, arguments) = call.split_at(call.find('{')?);
            calls.push((name.trim_end().trim_end_matches('>').to_owned(), arguments.to_owned()));
            after
        } else if let Some(tagged) = rest.strip_prefix("<tool_call>") {
            let (json, after) = tagged.split_once("</tool_call>")?;
            calls.extend(read_json(json)?);
            after
        } else {
            calls.extend(read_json(rest)?);
            ""
        };
        rest = after.trim_start();
    }
    let add = |turn: Turn, (name, arguments)| turn.with_call("", name, arguments);
    Some(calls.into_iter().fold(Turn::empty(format), add)).filter(|turn| !turn.calls.is_empty())
}

/// One call, or a list of them.
fn read_json(json: &str) -> Option<Vec<(String, String)>> {
    let calls: Vec<WrittenCall<'_>> = match json.trim_start().starts_with('[') {
        true => serde_json::from_str(json).ok()?,
        false => vec![serde_json::from_str(json).ok()?],
    };
    let read = |call: WrittenCall<'_>| {
        Some((
            call.name,
            Payload::Verbatim(call.arguments.get()).into_arguments().ok()?.into_owned(),
        ))
    };
    calls.into_iter().map(read).collect()
}
