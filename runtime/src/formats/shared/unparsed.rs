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
    "usemcptool",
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
    "functools[",
    "to=functions.",
    "commentary to=",
    "```tool_",
    "✿FUNCTION✿",
    "\nAction Input:",
];
/// Tags that ordinary XML has too.
const COMMON_TAGS: &[&str] = &["<function>", "<tool>", "<tools>"];

/// Whether an answer is surely a call. Any answer can hold code or JSON, so those need more
/// evidence than the text gives.
pub(crate) fn holds_call(text: &str) -> bool {
    has_call_markup(text) || begins_with_json_call(text)
}

fn has_call_markup(text: &str) -> bool {
    let opens_call = |(start, _): (usize, &str)| {
        let (before, rest) = text.split_at(start);
        if let Some(after) = COMMON_TAGS.iter().find_map(|tag| rest.strip_prefix(tag)) {
            return !is_quoted(before) && begins_with_arguments(after);
        }
        call_tag_length(rest).is_some_and(|length| {
            let (tag, after) = rest.split_at(length);
            is_in_use(before, after) && !is_type_argument(before, tag) && !is_heading(after)
        })
    };
    let mut openers = OPENERS.iter().flat_map(|opener| text.match_indices(opener));
    openers.any(|(start, _)| !is_quoted(&text[..start]))
        || text.match_indices(['<', '[']).any(opens_call)
}

/// Whether a tag's content is JSON, or a name and then arguments.
fn begins_with_arguments(content: &str) -> bool {
    let content = content.trim_start();
    let rest = after_name(content).unwrap_or(content);
    let rest = ["</function>", "</tool>"].iter().fold(rest, |it, end| it.trim_start_matches(end));
    rest.starts_with('(')
        || ["{", "[{", "<arg", "<param"].iter().any(|start| rest.trim_start().starts_with(start))
}

/// As in `Vec<ToolCall>`.
fn is_type_argument(before: &str, tag: &str) -> bool {
    before.ends_with(|c: char| c.is_ascii_alphanumeric())
        && tag[1..].starts_with(char::is_uppercase)
        && tag.contains(char::is_lowercase)
}

/// Whether a tag holds only words, as in `<tool_calls>look, pay</tool_calls>`.
fn is_heading(after: &str) -> bool {
    after
        .find(['<', '[', '{', '(', '=', ':'])
        .is_some_and(|end| after[end..].starts_with("</") && after[..end].trim().contains(' '))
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

fn begins_with_json_call(text: &str) -> bool {
    let unfenced = text.trim().trim_start_matches('`').trim_start_matches("json");
    let first = serde_json::Deserializer::from_str(unfenced).into_iter::<Value>().next();
    first.and_then(Result::ok).is_some_and(|value| {
        let list = value.get("tool_calls").unwrap_or(&value);
        let item = list.get(0).unwrap_or(list);
        let call = item.get("function").unwrap_or(item);
        let has_arguments = ["arguments", "parameters"].iter().any(|key| call.get(key).is_some());
        call["name"].is_string() && has_arguments
    })
}

/// What follows the name of a tool that `text` begins with.
pub(crate) fn after_name(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-.".contains(c));
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_').then_some(rest)
}
