//! Writes one line of Markdown with its emphasis, code and web links, and all else as text.

use std::collections::HashMap;

use super::plain::{code, escaped};
use crate::markdown::enclosed;

/// The targets of lines such as `[label]: https://example.com`.
#[derive(Default)]
pub(super) struct Links<'a>(HashMap<String, &'a str>);

impl<'a> Links<'a> {
    /// Keeps a target on the web, and says whether it did.
    pub fn define(&mut self, label: &str, target: &'a str) -> bool {
        let is_kept = is_on_the_web(target);
        self.0.extend(is_kept.then(|| (label.to_lowercase(), target)));
        is_kept
    }
}

pub(super) fn inline(text: &str, links: &Links<'_>, in_table: bool) -> String {
    write(text, Some(links), in_table)
}

/// Without `links`, it is the label of a link, which cannot hold another.
fn write(text: &str, links: Option<&Links<'_>>, in_table: bool) -> String {
    let (mut line, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let mut after = &rest[first.len_utf8()..];
        if let Some((label, target, end)) = links.and_then(|links| link(rest, links)) {
            // After `!`, a link is an image, which a reader's browser would fetch.
            line.truncate(line.trim_end_matches('!').len());
            line += &format!("[{}]({})", write(label, None, in_table), address(target));
            after = end;
        } else if first == '`' {
            let (ticks, inside) = rest.split_at(rest.len() - rest.trim_start_matches('`').len());
            let span = code_span(inside, ticks);
            line += &span.map_or_else(|| escaped(ticks), |(span, _)| code(span, in_table));
            after = span.map_or(inside, |(_, end)| end);
        } else if first == '\\' && after.starts_with(|c: char| c.is_ascii_punctuation()) {
            line += &escaped(&after[..1]);
            after = &after[1..];
        } else if "*_~&".contains(first) {
            line.push(first);
        } else {
            line += &escaped(&rest[..first.len_utf8()]);
        }
        rest = after;
    }
    line
}

/// The code before a run of backticks as long as `ticks`, and what follows that run.
fn code_span<'a>(text: &'a str, ticks: &str) -> Option<(&'a str, &'a str)> {
    let (end, _) = text.match_indices(ticks).find(|(at, _)| {
        !text[..*at].ends_with('`') && !text[at + ticks.len()..].starts_with('`')
    })?;
    let span = &text[..end];
    let unpadded = span.strip_prefix(' ').and_then(|span| span.strip_suffix(' '));
    Some((unpadded.unwrap_or(span), &text[end + ticks.len()..]))
}

/// The label and the target of the link at the start, and what follows it.
fn link<'a>(text: &'a str, links: &Links<'a>) -> Option<(&'a str, &'a str, &'a str)> {
    let (label, target, after) = if let Some((target, after)) = enclosed(text, '<', '>') {
        (target, target, after)
    } else {
        let (label, after) = enclosed(text, '[', ']')?;
        match enclosed(after, '(', ')') {
            Some((target, after)) => (label, target.split_whitespace().next()?, after),
            None => {
                let (name, after) = enclosed(after, '[', ']').unwrap_or(("", after));
                let name = if name.is_empty() { label } else { name };
                (label, *links.0.get(&name.to_lowercase())?, after)
            }
        }
    };
    is_on_the_web(target).then_some((label, target, after))
}

fn is_on_the_web(target: &str) -> bool {
    ["https://", "http://", "mailto:"].iter().any(|scheme| target.starts_with(scheme))
}

/// Percent-encodes what could end the link or its cell.
fn address(target: &str) -> String {
    let encoded = |c: char| match u8::try_from(c) {
        Ok(byte) if byte <= b' ' || b"()<>[]`|\\\"$".contains(&byte) => format!("%{byte:02X}"),
        _ => c.to_string(),
    };
    target.chars().map(encoded).collect()
}
