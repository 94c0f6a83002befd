//! Getting from text to a tree, with the repairs that concern the text itself.

use std::{borrow::Cow, fmt::Write};

use super::{
    DecodeSettings, Node, ProblemKind, Refusal, Repair, RepairKind,
    one_pass::is_plain_object,
    repair_of_whole,
    tree::{self, Flaw, Parsed, Quoted},
};
use crate::text::clip;

impl Flaw {
    pub fn explain(&self, settings: DecodeSettings) -> (ProblemKind, String) {
        match self {
            Self::CutOff => {
                (ProblemKind::CutOff, "the JSON was cut off before its end; send it whole".into())
            }
            Self::TooDeep => (
                ProblemKind::Limit,
                format!("the JSON is nested deeper than the limit of {} levels", settings.max_depth),
            ),
            Self::Trailing => (
                ProblemKind::Syntax,
                "more text follows the first JSON value; send one, and make a separate call for each"
                    .into(),
            ),
            Self::Syntax(cause) => (ProblemKind::Syntax, format!("not valid JSON: {cause}")),
        }
    }
}

impl Quoted {
    /// The string's text, read as JSON.
    pub fn embedded(&self, repairs: bool) -> &Result<Parsed, Flaw> {
        self.embedded.get_or_init(|| Box::new(parse(&self.text, self.depth_left, repairs)))
    }
}

fn parse(text: &str, max_depth: usize, repairs: bool) -> Result<Parsed, Flaw> {
    match tree::parse(text, max_depth) {
        Err(Flaw::Syntax(_)) if repairs => {
            let node = tree::parse(&escape_control_characters(text), max_depth)?;
            Ok(Parsed { node, escaped: true })
        }
        parsed => parsed.map(|node| Parsed { node, escaped: false }),
    }
}

pub(super) fn read_arguments(
    text: &str,
    settings: DecodeSettings,
) -> Result<(Node, Vec<Repair>), Refusal> {
    if text.len() > settings.max_bytes {
        let (size, limit) = (text.len(), settings.max_bytes);
        let message = format!("the arguments are {size} bytes, over the limit of {limit} bytes");
        return Err(Refusal::of_whole((ProblemKind::Limit, message)));
    }
    let (text, mut repairs) = if settings.repairs { unwrap(text) } else { (text, Vec::new()) };
    if text.trim().is_empty() {
        let message = "expected an object, got no text".to_owned();
        return Err(Refusal::of_whole((ProblemKind::Syntax, message)));
    }
    let Parsed { node, escaped } = parse(text, settings.max_depth, settings.repairs)
        .map_err(|flaw| Refusal::of_whole(flaw.explain(settings)))?;
    repairs.extend(escaped.then_some(RepairKind::ControlCharacter));
    Ok((node, repairs.into_iter().map(repair_of_whole).collect()))
}

/// The repairs that it takes to read `text` as JSON, or `None` if it cannot be read.
pub fn syntax_repairs(text: &str, settings: DecodeSettings) -> Option<Vec<Repair>> {
    let (node, mut repairs) = read_arguments(text, settings).ok()?;
    repairs.extend(node.as_str().map(|_| repair_of_whole(RepairKind::Quoted)));
    Some(repairs)
}

/// Takes off a code fence, and reads nothing as no arguments.
fn unwrap(text: &str) -> (&str, Vec<RepairKind>) {
    let trimmed = text.trim();
    if matches!(trimmed, "" | "null") {
        return ("{}", vec![RepairKind::EmptyArguments]);
    }
    let inside = trimmed.trim_start_matches('`');
    let fence = &trimmed[..trimmed.len() - inside.len()];
    match inside.strip_suffix(fence).filter(|_| fence.len() >= 3) {
        Some(inside) => {
            let after_language = inside.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
            (after_language, vec![RepairKind::CodeFence])
        }
        None => (text, Vec::new()),
    }
}

fn escape_control_characters(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let (mut in_string, mut after_backslash) = (false, false);
    for c in text.chars() {
        if in_string && !after_backslash && c < ' ' {
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
        in_string ^= c == '"' && !after_backslash;
        after_backslash = in_string && c == '\\' && !after_backslash;
    }
    escaped
}

/// `arguments` as the text of a JSON object.
///
/// A server parses the calls in a history, and refuses the whole request if one of them is broken.
pub fn sendable(arguments: &str) -> Cow<'_, str> {
    let is_object = |text: &str| {
        // The history is read back as a `Value`, which has no room for a number like 1e999.
        matches!(tree::parse(text, DecodeSettings::DEEPEST), Ok(Node::Object(_)))
            && serde_json::from_str::<serde_json::Value>(text).is_ok()
    };
    // Each request checks the whole history, so the usual case builds no tree.
    if is_plain_object(arguments, DecodeSettings::DEEPEST) || is_object(arguments) {
        return arguments.into();
    }
    let inner = serde_json::from_str::<String>(arguments);
    let repaired = escape_control_characters(unwrap(inner.as_deref().unwrap_or(arguments)).0);
    if is_object(&repaired) {
        return repaired.into();
    }
    serde_json::json!({ "invalid_json": clip(arguments, 2000) }).to_string().into()
}
