//! Takes the summary out of a model's answer. A transcript full of calls leads a model to carry on
//! with the conversation, and such an answer must not stand for the history.

use crate::{
    message::Turn,
    wire::unparsed::{holds_call, is_in_use},
};

/// What open models put before and after their reasoning.
const REASONING_TAGS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
];

/// The summary, or what the model did in its place.
pub(super) fn summary_in(turn: &Turn) -> Result<&str, &'static str> {
    let text = after_reasoning(turn.text());
    if !turn.calls().is_empty() || holds_call(text) {
        Err("the model answered with a tool call, and not with a summary")
    } else if ends_in_reasoning(text) {
        Err("the model answered with its reasoning, and not with a summary")
    } else if !turn.is_final() || !text.contains(char::is_alphanumeric) {
        Err("the model wrote no summary")
    } else {
        Ok(text)
    }
}

fn after_reasoning(text: &str) -> &str {
    let text = text.trim();
    let answer = REASONING_TAGS
        .iter()
        .find_map(|(open, close)| Some(text.strip_prefix(open)?.split_once(close)?.1));
    answer.unwrap_or(text).trim()
}

/// Some templates open the reasoning themselves, so the answer has only the closing tag.
fn ends_in_reasoning(text: &str) -> bool {
    REASONING_TAGS.iter().any(|(open, close)| {
        let unclosed = text.rsplit(close).next().unwrap_or_default();
        let is_open = |(start, _)| is_in_use(&unclosed[..start], &unclosed[start + open.len()..]);
        text.ends_with(close) || unclosed.match_indices(open).any(is_open)
    })
}
