//! A prompt, a result or a call's arguments, as text in which to look for values.

use std::cell::OnceCell;

use serde::de::IgnoredAny;
use toolwright_schema::sendable;

use super::matching::{Match, SEPARATOR, find};
use crate::message::CUT_NOTICE;

/// How often arguments are decoded. A wire form can put JSON text inside a string.
const LEVELS_OF_QUOTING: usize = 3;

#[derive(Default)]
pub(super) struct Searchable {
    /// The decoded keys and values of JSON, each between two [`SEPARATOR`]s.
    json: String,
    prose: String,
}

impl Searchable {
    pub fn prose(text: &str) -> Self {
        Self { prose: text.to_owned(), ..Self::default() }
    }

    /// Values that are each whole only as they are.
    pub fn values(values: &[String]) -> Self {
        let mut all = Self::default();
        values.iter().for_each(|value| all.push(value));
        all
    }

    /// A result: any JSON objects and arrays at its start, and then prose.
    pub fn result(text: &str) -> Self {
        let is_json = |text: &str| text.trim_start().starts_with(['{', '[']);
        let mut result = Self::default();
        let cut = text
            .split_once(CUT_NOTICE)
            .and_then(|(start, rest)| Some((start, rest.split_once('\n')?.1)));
        match cut {
            Some((start, end)) if is_json(start) => result.push_json(&join_json(start, end)),
            // The joint keeps a token that was cut from standing whole.
            Some((start, end)) => result.prose = format!("{start}~x~{end}"),
            None => {
                let mut rest = text;
                while let Some(length) = Some(rest).filter(|it| is_json(it)).and_then(json_length) {
                    result.push_json(&rest[..length]);
                    rest = &rest[length..];
                }
                result.prose = rest.to_owned();
            }
        }
        result
    }

    /// Arguments in each way that a tool may have read them.
    pub fn arguments(text: &str) -> Self {
        let (mut all, mut level) = (Self::prose(text), vec![sendable(text).into_owned()]);
        for _ in 0..LEVELS_OF_QUOTING {
            level.retain(|text| text.contains('\\'));
            level = level.iter().flat_map(|text| tokens(text)).collect();
            level.iter().for_each(|token| all.push(token));
        }
        all
    }

    fn push_json(&mut self, json: &str) {
        tokens(json).for_each(|token| self.push(&token));
    }

    fn push(&mut self, value: &str) {
        self.json.push(SEPARATOR);
        self.json.extend(value.chars().map(|it| if it == SEPARATOR { '\u{fffd}' } else { it }));
        self.json.push(SEPARATOR);
    }

    /// A function that finds one value after another.
    pub fn finder(&self) -> impl Fn(&str) -> Match {
        let lowercase = OnceCell::new();
        move |value| match find(&self.json, value, true).max(find(&self.prose, value, false)) {
            _ if value.contains(SEPARATOR) => Match::None,
            Match::None => {
                let text =
                    lowercase.get_or_init(|| [&*self.json, &self.prose].concat().to_lowercase());
                find(text, &value.to_lowercase(), false).min(Match::Loose)
            }
            found => found,
        }
    }
}

/// The length of the JSON value at the start of `text`.
fn json_length(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok().map(|_| values.byte_offset())
}

/// The places of the quotes that open or close a string.
fn quotes(json: &str) -> impl Iterator<Item = usize> {
    let mut is_escaped = false;
    json.bytes().enumerate().filter_map(move |(place, byte)| {
        let is_quote = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_quote.then_some(place)
    })
}

/// The decoded strings and the bare words of JSON, which need not be complete.
fn tokens(json: &str) -> impl Iterator<Item = String> {
    let (mut start, mut is_string) = (0, true);
    quotes(json).chain([json.len()]).flat_map(move |end| {
        let part = &json[std::mem::replace(&mut start, end + 1)..end];
        is_string = !is_string;
        if is_string {
            let decoded = serde_json::from_str(&format!("\"{part}\""));
            return vec![decoded.unwrap_or_else(|_| part.to_owned())];
        }
        let words = part.split(|it: char| it.is_whitespace() || "{}[]:,".contains(it));
        words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
    })
}

/// Joins the two ends of cut JSON, so that every string but those at the cut reads as it did.
fn join_json(start: &str, end: &str) -> String {
    // The cut may have parted one of these from its backslash.
    let end = end.trim_start_matches(['"', '\\']);
    let has_open_string = |part| quotes(part).count() % 2 == 1;
    let quote = if has_open_string(start) == has_open_string(end) { "" } else { "\"" };
    format!("{start}x{quote}x{end}")
}
