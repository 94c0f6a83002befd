//! Recognises a call that the server left in the text. It is never run.
//!
//! Each open model has markup of its own, so this looks for what those have in common. Prose that
//! mentions a tool, a call or a tag is not a call.

use serde_json::Value;

pub(crate) const WARNING: &str = "the model wrote a tool call as text, so it did not run: the server \
    does not parse this model's calls; check its tool parser and chat template";

/// A tag opens a call if its lowercase letters contain one of these.
const TAG_PARTS: &[&str] = &[
    "toolcall",
    "tooluse",
    "usetool",
    "toolrequest",
    "toolcode",
    "toolsprefix",
    "functioncall",
    "invokename",
    "functionname",
    "pythontag",
    "pythonstart",
    "actionstart",
    "startaction",
];
const MAX_TAG_BYTES: usize = 100;
/// What opens a call, where that is not a tag with a name of its own.
const OPENERS: &[&str] = &[
    "<function=",
    "<function>",
    "<tool>",
    "<tools>",
    "functools[",
    "to=functions.",
    "commentary to=",
    "```tool_",
    "✿FUNCTION✿",
    "\nAction Input:",
];
const NAME_KEYS: &[&str] = &["name", "tool", "tool_name", "function", "action", "recipient_name"];
const ARGUMENT_KEYS: &[&str] =
    &["arguments", "parameters", "args", "params", "input", "tool_input", "action_input"];
const WRAPPER_KEYS: &[&str] =
    &["function", "function_call", "functionCall", "tool_call", "tool_calls", "tool_uses"];
/// Keeps the search for JSON linear in the text.
const MAX_FALSE_STARTS: usize = 100;

pub(crate) fn holds_call(text: &str) -> bool {
    let bare = unfenced(text);
    has_call_markup(text) || has_json_call(bare) || is_named_call(bare) || ends_in_call_list(bare)
}

fn has_call_markup(text: &str) -> bool {
    let tags = text.match_indices(['<', '[']).filter_map(|(start, _)| {
        let length = call_tag_length(&text[start..])?;
        Some((start, start + length))
    });
    let mut openers = OPENERS.iter().flat_map(|opener| text.match_indices(opener));
    openers.any(|(start, _)| !is_quoted(&text[..start]))
        || tags.into_iter().any(|(start, end)| is_in_use(&text[..start], &text[end..]))
}

/// The length of the tag that `text` begins with, if that tag opens a call.
fn call_tag_length(text: &str) -> Option<usize> {
    let head = &text[..text.floor_char_boundary(MAX_TAG_BYTES)];
    let tag = &head[..=head[1..].find(['>', ']', '<', '[', '\n'])? + 1];
    let name = tag.split(['=', '"']).next()?;
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    // Markup in square brackets is in capitals, unlike a Markdown link.
    let is_tag = match tag.starts_with('[') {
        true => tag.ends_with(']') && !name.contains(|c: char| c.is_lowercase() || c == ' '),
        false => tag.ends_with('>') && !tag.starts_with("</"),
    };
    let letters = letters.to_lowercase();
    (is_tag && TAG_PARTS.iter().any(|part| letters.contains(part))).then_some(tag.len())
}

/// Whether the tag between `before` and `after` is markup, and not a word in a sentence about it.
pub(crate) fn is_in_use(before: &str, after: &str) -> bool {
    let before_on_line = before.trim_end_matches([' ', '\t']);
    if before_on_line.is_empty() || before_on_line.ends_with('\n') {
        return true;
    }
    let after_on_line = after.trim_start_matches([' ', '\t']);
    let has_content = after.starts_with(char::is_alphanumeric)
        || after_on_line.is_empty()
        || after_on_line.starts_with(['{', '[', '<', '\n', '\r'])
        || after_name(after_on_line).is_some_and(|rest| rest.starts_with(['{', '[', '(', '<']));
    has_content && !is_quoted(before)
}

fn is_quoted(before: &str) -> bool {
    before.strip_suffix(['`', '"', '\'']).is_some_and(|before| before.ends_with([' ', '(']))
}

/// The text without a code fence at either end.
fn unfenced(text: &str) -> &str {
    let text = text.trim();
    let fenced = text.strip_prefix("```").map(|rest| rest.trim_start_matches(char::is_alphabetic));
    fenced.unwrap_or(text).trim_matches('`').trim()
}

/// Whether the text begins or ends with a call in JSON. One in the middle is being talked about.
fn has_json_call(text: &str) -> bool {
    let (mut start, mut false_starts) = (0, 0);
    while let Some(found) = text[start..].find(['{', '['])
        && false_starts < MAX_FALSE_STARTS
    {
        start += found;
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        match values.next() {
            Some(Ok(value)) => {
                let end = start + values.byte_offset();
                if (start == 0 || end == text.len()) && is_call(&value) {
                    return true;
                }
                start = end;
            }
            _ => (start, false_starts) = (start + 1, false_starts + 1),
        }
    }
    false
}

fn is_call(value: &Value) -> bool {
    let item = value.get(0).unwrap_or(value);
    let has_name = NAME_KEYS.iter().any(|key| item[key].is_string());
    has_name && ARGUMENT_KEYS.iter().any(|key| item.get(key).is_some())
        || WRAPPER_KEYS.iter().filter_map(|key| item.get(key)).any(is_call)
}

/// Whether all of the text is a name and its arguments, as in `look(id=7)` or `look {"id": 7}`.
fn is_named_call(text: &str) -> bool {
    let text = ["Call: ", "call:", ">>>"].iter().fold(text, |it, lead| it.trim_start_matches(lead));
    let Some(rest) = after_name(text).filter(|_| text.starts_with(char::is_lowercase)) else {
        return false;
    };
    let object = rest.trim_start_matches("[ARGS]").trim_start();
    is_one_group(rest, '(', ')') || is_one_group(object, '{', '}')
}

/// Whether the text ends in calls as Python writes them: `[look(id=7), pay(cents=5)]`.
fn ends_in_call_list(text: &str) -> bool {
    let last_line = text.lines().next_back().unwrap_or_default();
    let opens_call = |(start, _): (usize, &str)| {
        after_name(&last_line[start + 1..]).is_some_and(|rest| rest.starts_with('('))
    };
    text.ends_with(")]") && last_line.match_indices('[').any(opens_call)
}

/// What follows the name of a tool that `text` begins with.
fn after_name(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-.".contains(c));
    (rest.len() < text.len()).then_some(rest)
}

/// Whether the bracket that `text` begins with is closed by its last character.
fn is_one_group(text: &str, open: char, close: char) -> bool {
    let mut depth = 0_isize;
    let end = text.find(|c| {
        depth += isize::from(c == open) - isize::from(c == close);
        depth <= 0
    });
    text.starts_with(open) && end == Some(text.len() - 1)
}
