//! Tells a call that a model wrote in place of a summary from one that a summary talks about.
//!
//! Both can have the same form. A written call stands by itself, and it opens the answer, follows a
//! remark such as "Let me check", or names a tool of the conversation.

use std::collections::HashSet;

use crate::formats::shared::{
    failure::mentions,
    unparsed::{after_name, holds_call},
};

pub(super) type ToolNames<'a> = HashSet<&'a str>;

const ANNOUNCEMENTS: &[&str] =
    &["let me ", "let's ", "i'll ", "i’ll ", "i will ", "i need to ", "i'm going to "];
/// What a model puts before a call. The first is the transcript's own notation.
const LABELS: &[&str] = &["Call: ", "call:", "Tool call: ", ">>>", "[Calling tool "];
const NAME_KEYS: &[&str] = &["name", "tool", "tool_name", "function", "action", "recipient_name"];
const ARGUMENT_KEYS: &[&str] =
    &["arguments", "parameters", "args", "params", "input", "tool_input", "action_input"];
const OTHER_KEYS: &[&str] = &[
    "id",
    "type",
    "thought",
    "function_call",
    "functionCall",
    "tool_call",
    "tool_calls",
    "tool_uses",
];
/// More text than this around a call is no remark.
const MAX_REMARK_BYTES: usize = 300;
/// Keeps the search linear in the text.
const MAX_CANDIDATES: usize = 200;

pub(super) fn has_written_call(text: &str, tools: &ToolNames<'_>) -> bool {
    let text = without_examples(text, tools);
    let starts = text.match_indices(['\n', '.', '!', ':', '。']).map(|(at, mark)| at + mark.len());
    let candidates = std::iter::once(0).chain(starts).filter_map(|start| {
        let (before, rest) = text.split_at(start);
        let is_inside_word = before.ends_with(['.', ':']) && !rest.starts_with(' ');
        let rest = rest.trim_start_matches([' ', '\t', '`']);
        (!is_inside_word && may_begin_call(rest)).then_some((before, rest))
    });
    holds_call(&text)
        || candidates.take(MAX_CANDIDATES).any(|(before, rest)| is_call(before, rest, tools))
}

/// The text without the code blocks that it quotes: those between two pieces of prose, which name no
/// tool.
fn without_examples(text: &str, tools: &ToolNames<'_>) -> String {
    let pieces: Vec<_> = text.split("```").collect();
    let is_prose = |place: usize| pieces.get(place).is_some_and(|it| !it.trim().is_empty());
    let is_example = |place: usize| {
        let mut words = pieces[place].split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
        place % 2 == 1
            && is_prose(place - 1)
            && is_prose(place + 1)
            && !is_announced(pieces[place - 1])
            && !words.any(|word| tools.contains(word))
    };
    let kept = (0..pieces.len()).map(|place| if is_example(place) { "" } else { pieces[place] });
    kept.collect::<Vec<_>>().join("```")
}

fn may_begin_call(text: &str) -> bool {
    text.starts_with(['{', '[', '<'])
        || LABELS.iter().any(|label| text.starts_with(label))
        || after_name(text)
            .is_some_and(|rest| rest.starts_with(['(', '[']) || rest.trim_start().starts_with('{'))
}

/// Whether `text`, which comes after `before`, begins with a call that the model means to make.
fn is_call(before: &str, text: &str, tools: &ToolNames<'_>) -> bool {
    let unlabelled = LABELS.iter().find_map(|label| text.strip_prefix(label));
    let bare = unlabelled.unwrap_or(text).trim_start();
    let bare = bare.replacen(" with arguments ", " ", 1);
    let Some(call) = as_object(&bare, tools).or_else(|| as_code(&bare)).or_else(|| as_tag(&bare))
    else {
        return false;
    };
    let after = &bare[call.length..];
    let is_known = tools.contains(call.name.rsplit('.').next().unwrap_or_default());
    let is_blank = |text: &str| !text.contains(char::is_alphanumeric);
    if !is_blank(after.lines().next().unwrap_or_default()) || !is_known && !call.has_arguments {
        return false;
    }
    let before = without_fence(before);
    // After a colon, as in "Tools used: …", a call is an item of the summary.
    let is_item = before.trim_end_matches(' ').ends_with(':');
    let is_main_part = is_blank(after) || before.len() + after.len() <= MAX_REMARK_BYTES;
    let is_plainly_call = is_known || unlabelled.is_some() || holds_call(&bare[..call.length]);
    is_blank(before) || is_announced(before) || is_plainly_call && !is_item && is_main_part
}

/// The text without the line that opens a code block at its end.
fn without_fence(text: &str) -> &str {
    let without_language = text.trim_end().trim_end_matches(char::is_alphabetic);
    without_language.strip_suffix("```").unwrap_or(text)
}

/// Whether the last line of `before` says that the model is about to act.
fn is_announced(before: &str) -> bool {
    mentions(before.trim_end().lines().next_back().unwrap_or_default(), ANNOUNCEMENTS)
}

/// Something in the form of a call, at the start of a text.
struct Candidate<'a> {
    name: &'a str,
    length: usize,
    /// It has named arguments, so it looks like a call even if no tool has its name.
    has_arguments: bool,
}

/// `{"name": "look", "arguments": {…}}`, also in a list, with single quotes, or cut off.
fn as_object<'a>(text: &'a str, tools: &ToolNames<'_>) -> Option<Candidate<'a>> {
    let object = &text[..group_length(text)?];
    let pieces: Vec<_> = object.split(['"', '\'']).collect();
    let members = || pieces.windows(2).filter(|it| it[1].trim_start().starts_with(':'));
    let first_key = members().next()?[0];
    let is_name = |it: &&[&str]| NAME_KEYS.contains(&it[0]) && it[1].trim() == ":";
    let name = pieces.windows(3).find(is_name)?[2];
    let has_arguments = members().any(|it| ARGUMENT_KEYS.contains(&it[0]));
    let is_call = [NAME_KEYS, ARGUMENT_KEYS, OTHER_KEYS].concat().contains(&first_key)
        && (has_arguments || tools.contains(name));
    is_call.then_some(Candidate { name, length: object.len(), has_arguments })
}

/// `look(id=7)` or `look {"id": 7}`, also in a list or in `print(…)`.
fn as_code(text: &str) -> Option<Candidate<'_>> {
    let wrapper = ["[", "print("].into_iter().find(|it| text.starts_with(it)).unwrap_or_default();
    let call = &text[wrapper.len()..];
    let rest = after_name(call)?;
    let name = &call[..call.len() - rest.len()];
    let object = rest.trim_start_matches("[ARGS]").trim_start();
    let group = if object.starts_with('{') { object } else { rest };
    let arguments = &group[..group_length(group)?];
    let has_arguments = match group.starts_with('{') {
        // A capital marks a heading above a summary in JSON.
        true => arguments.contains(':') && name.starts_with(char::is_lowercase),
        false => arguments.contains('='),
    };
    let outermost = if wrapper.is_empty() { group } else { &text[wrapper.len() - 1..] };
    let length = text.len() - outermost.len() + group_length(outermost)?;
    Some(Candidate { name, length, has_arguments })
}

/// `<look><id>7</id></look>`.
fn as_tag(text: &str) -> Option<Candidate<'_>> {
    let rest = after_name(text.strip_prefix('<')?)?;
    let name = &text[1..text.len() - rest.len()];
    let closing = format!("</{name}>");
    let length = text.find(&closing).map_or(text.len(), |start| start + closing.len());
    (name != "summary").then_some(Candidate { name, length, has_arguments: false })
}

/// The length of the bracketed group that `text` begins with. One that is cut off takes all the text.
fn group_length(text: &str) -> Option<usize> {
    let (mut depth, mut is_in_string, mut is_escaped) = (0_isize, false, false);
    let is_end = |c| {
        match c {
            '"' if !is_escaped => is_in_string = !is_in_string,
            '(' | '[' | '{' if !is_in_string => depth += 1,
            ')' | ']' | '}' if !is_in_string => depth -= 1,
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
        depth == 0
    };
    text.starts_with(['(', '[', '{']).then(|| text.find(is_end).map_or(text.len(), |end| end + 1))
}
