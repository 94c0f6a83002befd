//! Takes the summary out of a model's answer. A transcript full of calls leads a model to carry on
//! with the conversation, and such an answer must not stand for the history.

use super::written_call::{ToolNames, has_written_call};
use crate::{formats::shared::unparsed::is_in_use, message::Turn};

/// What open models put before and after their reasoning.
const REASONING_TAGS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<Think>", "</Think>"),
    ("<analysis>", "</analysis>"),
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
/// How a model begins when it declines.
const REFUSALS: &[&str] =
    &["I'm sorry", "I’m sorry", "Sorry, ", "I can't ", "I can’t ", "I cannot "];

/// The summary, or what the model did in its place.
pub(super) fn summary_in<'a>(
    turn: &'a Turn,
    tools: &ToolNames<'_>,
) -> Result<&'a str, &'static str> {
    let text = after_reasoning(turn.text());
    if !turn.calls().is_empty() || has_written_call(text, tools) {
        Err("the model answered with a tool call, and not with a summary")
    } else if ends_in_reasoning(text) {
        Err("the model answered with its reasoning, and not with a summary")
    } else if !text.contains('\n') && REFUSALS.iter().any(|start| text.starts_with(start)) {
        Err("the model declined to write a summary")
    } else if !turn.is_final() || !text.contains(char::is_alphanumeric) {
        Err("the model wrote no summary")
    } else {
        Ok(text)
    }
}

fn after_reasoning(text: &str) -> &str {
    let text = text.trim();
    let answer = REASONING_TAGS.iter().find_map(|(open, close)| {
        let (reasoning, answer) = text.split_once(close)?;
        // Some templates open the reasoning themselves, so the answer has only the closing tag.
        let is_mentioned = reasoning.contains(open)
            || reasoning.ends_with([' ', '`', '"', '\'', '(']) && !reasoning.ends_with(". ");
        (text.starts_with(open) || !is_mentioned).then_some(answer)
    });
    answer.unwrap_or(text).trim()
}

fn ends_in_reasoning(text: &str) -> bool {
    REASONING_TAGS.iter().any(|(open, close)| {
        let last =
            text.strip_suffix(close).unwrap_or(text).rsplit(close).next().unwrap_or_default();
        let is_open = |(start, _)| is_in_use(&last[..start], &last[start + open.len()..]);
        text.ends_with(close) && !last.contains(open) || last.match_indices(open).any(is_open)
    })
}
