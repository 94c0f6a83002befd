//! Turns each link to a Rust item into its text. Links to the web stay.

use std::collections::HashMap;

use super::lines::Line;
use crate::markdown::{enclosed, link_definition};

/// For each label that a line such as `[label]: target` defines, whether the target is a Rust item.
type Definitions = HashMap<String, bool>;

pub(super) fn to_text(mut lines: Vec<Line>) -> Vec<Line> {
    let mut definitions = Definitions::new();
    lines.retain(|line| {
        let Line::Prose(text) = line else { return true };
        let Some((label, target)) = link_definition(text) else { return true };
        let is_rust = is_rust_target(target);
        definitions.insert(label.to_lowercase(), is_rust);
        !is_rust
    });
    // A link can be wrapped over lines, so each paragraph is rewritten as a whole.
    let mut rewritten = Vec::new();
    for group in lines.chunk_by(|a, b| matches!((a, b), (Line::Prose(_), Line::Prose(_)))) {
        if let [Line::Prose(_), ..] = group {
            let paragraph = group.iter().map(Line::text).collect::<Vec<_>>().join("\n");
            let unlinked = unlink(&paragraph, &definitions);
            rewritten.extend(unlinked.lines().map(|line| Line::Prose(line.to_owned())));
        } else {
            rewritten.extend_from_slice(group);
        }
    }
    rewritten
}

fn unlink(paragraph: &str, definitions: &Definitions) -> String {
    let (mut text, mut rest) = (String::new(), paragraph);
    while let Some(start) = rest.find(['[', '`', '\\']) {
        text.push_str(&rest[..start]);
        rest = &rest[start..];
        // `items[Index]` is no link.
        let is_index = text.ends_with(|c: char| c.is_alphanumeric() || c == ']' || c == '!');
        if let Some((label, after)) = rust_link(rest, definitions).filter(|_| !is_index) {
            text.push_str(&label);
            rest = after;
        } else {
            let (literal, after) = rest.split_at(literal_length(rest));
            text.push_str(literal);
            rest = after;
        }
    }
    text + rest
}

/// The length of the code span, the escape or the bracket at the start.
fn literal_length(text: &str) -> usize {
    if let Some(escaped) = text.strip_prefix('\\') {
        return 1 + escaped.chars().next().map_or(0, char::len_utf8);
    }
    let (ticks, after) = text.split_at(text.len() - text.trim_start_matches('`').len());
    if ticks.is_empty() {
        return 1;
    }
    ticks.len() + after.find(ticks).map_or(0, |end| end + ticks.len())
}

/// The text of the link to a Rust item at the start, and what follows the link.
fn rust_link<'a>(text: &'a str, definitions: &Definitions) -> Option<(String, &'a str)> {
    let (label, after) = enclosed(text, '[', ']')?;
    if let Some((target, after)) = enclosed(after, '(', ')') {
        // `[text](url)` is how people describe Markdown.
        let is_placeholder = !label.starts_with('`') && target.chars().all(char::is_lowercase);
        return (is_rust_target(target) && !is_placeholder).then(|| (label.to_owned(), after));
    }
    let (target, after) = match enclosed(after, '[', ']') {
        Some(("", after)) => (label, after),
        Some(reference) => reference,
        None => (label, after),
    };
    let is_rust =
        definitions.get(&target.to_lowercase()).copied().unwrap_or_else(|| names_an_item(target));
    // rustdoc shows `[struct@Order]` as "Order".
    let shown = match label.split_once('@').filter(|_| target == label && is_rust_target(label)) {
        Some((kind, name)) if kind.starts_with('`') => format!("`{name}"),
        Some((_, name)) => name.to_owned(),
        None => label.to_owned(),
    };
    // `[Yy]es` is a pattern.
    let is_in_word = !label.starts_with('`') && after.starts_with(char::is_alphanumeric);
    (is_rust && !is_in_word).then_some((shown, after))
}

/// A path such as `crate::Order#fields` or `fn@pay`, or a page of the generated docs.
fn is_rust_target(target: &str) -> bool {
    let path = target.trim_matches('`').split('#').next().unwrap_or_default();
    if let Some((_, address)) = path.split_once("://") {
        return address.starts_with("doc.rust-lang.org/") || address.starts_with("docs.rs/");
    }
    let path = path.split_once('@').map_or(path, |(_, name)| name);
    let path = path.split('<').next().unwrap_or_default();
    let path = path.trim_start_matches('&').trim_end_matches(['(', ')', '!']);
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    path.is_empty() && target.starts_with('#')
        || path.ends_with(".html")
        || path.trim_start_matches("::").split("::").all(is_name)
}

/// Brackets are also used for `[first_name]`, `[0, 1]` and `[REDACTED]`, so a bare word must look like an item.
fn names_an_item(label: &str) -> bool {
    let is_type = label.starts_with(char::is_uppercase) && label.contains(char::is_lowercase);
    let is_marked = label.starts_with('`') || label.contains("::") || label.ends_with([')', '!']);
    is_rust_target(label) && !label.starts_with('#') && (is_type || is_marked)
}
