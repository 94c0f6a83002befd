//! Small helpers for text that a model or a person will read.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

/// `text` within `bytes`, with an ellipsis where it was cut.
pub fn clip(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes)]).into()
}

/// The start of `text` as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(clip(text, 60)).to_string()
}

/// Adds `more` on a line of its own, unless it is empty or already there.
pub(crate) fn add_line(text: &mut String, more: &str) {
    // Searching a long text for each of many lines would take quadratic time.
    let has_line = || text.len() < 16 << 10 && text.lines().any(|line| line == more);
    if more.is_empty() || text == more || has_line() {
        return;
    }
    if !text.is_empty() {
        text.push('\n');
    }
    text.push_str(more);
}

/// The candidate that `written` most likely misspells.
pub(crate) fn nearest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    // Edit distance is quadratic, and nothing this long is a slip of the pen.
    if written.len() > 128 {
        return None;
    }
    let written = written.to_lowercase();
    let close = candidates.into_iter().filter(|name| name.len() <= 128).filter_map(|name| {
        let distance = strsim::osa_distance(&written, &name.to_lowercase());
        let length = name.chars().count().max(written.chars().count());
        (distance * 3 <= length).then_some((distance, name))
    });
    close.min_by_key(|(distance, _)| *distance).map(|(_, name)| name)
}

/// How alike the starts of two texts are, from 0 to 1, whatever their case.
pub fn likeness(one: &str, other: &str) -> f64 {
    let [one, other] = [one, other].map(|text| clip(text, 64).to_lowercase());
    let contains =
        !one.is_empty() && !other.is_empty() && (one.contains(&other) || other.contains(&one));
    (strsim::jaro(&one, &other) + f64::from(u8::from(contains))) / 2.0
}

/// The end of a message that suggests the nearest candidate, or nothing.
pub fn did_you_mean<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(written, candidates)
        .map_or_else(String::new, |name| format!("; did you mean {}?", quote(name)))
}

/// The only item that `items` yields.
pub fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

/// The only candidate that differs from `written` in nothing but case.
pub fn same_but_for_case<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    fn folded(text: &str) -> impl Iterator<Item = char> {
        text.chars().flat_map(char::to_lowercase)
    }
    only(candidates.into_iter().filter(|name| folded(name).eq(folded(written))))
}

/// `name` within 64 of the ASCII letters, digits, `_` and `-` that every provider takes.
pub fn safe_name(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    if name.is_empty() { "_".to_owned() } else { name.chars().map(safe).take(64).collect() }
}

/// A called name, less any special token that the server left on it, as in `stock<|channel|>commentary`.
pub fn before_token(name: &str) -> &str {
    name.split_once("<|").map_or(name, |(before, _)| before.trim_end())
}

/// Gives out names that are all different.
#[derive(Default)]
pub(crate) struct Names {
    taken: HashSet<String>,
    /// The last number tried for each stem, so that a thousand equal names take linear time.
    numbers: HashMap<String, usize>,
}

impl Names {
    pub fn besides(taken: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { taken: taken.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// `wanted`, with a number at its end if that is needed to make it free.
    pub fn claim(&mut self, wanted: &str) -> String {
        let stem = &wanted[..wanted.floor_char_boundary(56)];
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(stem.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }
}
