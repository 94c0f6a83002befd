//! Recognises a call that the server left in the text. It is never run.

use serde_json::Value;

pub(crate) const WARNING: &str = "the model wrote a tool call as text, so it did not run: the server \
    does not parse this model's calls; check its tool parser and chat template";

/// What the templates of common open models put before a call.
const MARKERS: [&str; 6] = [
    "<tool_call>",
    "<function=",
    "<function_call>",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<｜tool▁call▁begin｜>",
];

pub(crate) fn holds_call(text: &str) -> bool {
    if MARKERS.iter().any(|marker| text.contains(marker)) {
        return true;
    }
    let unfenced = text.trim().trim_start_matches('`').trim_start_matches("json");
    let first = serde_json::Deserializer::from_str(unfenced).into_iter::<Value>().next();
    first.and_then(Result::ok).is_some_and(|value| {
        let item = value.get(0).unwrap_or(&value);
        let call = item.get("function").unwrap_or(item);
        let has_arguments = ["arguments", "parameters"].iter().any(|key| call.get(key).is_some());
        call["name"].is_string() && has_arguments
    })
}
