//! Whether two tools read so alike that a model will confuse them.

use std::collections::HashSet;

use crate::Tool;

/// The share of their words that two tools must have in common.
const ALIKE: f64 = 0.7;
const FILLER: &[&str] =
    &["a", "an", "and", "at", "by", "for", "given", "in", "its", "of", "on", "the", "this", "with"];
/// Verbs that tool names use for one thing. The first stands for them all.
const SAME_VERB: [&[&str]; 5] = [
    &["get", "fetch", "retrieve", "lookup", "obtain", "return", "read", "show"],
    &["search", "find", "query"],
    &["create", "add", "make"],
    &["update", "edit", "modify", "change"],
    &["delete", "remove"],
];

pub(super) struct Words {
    name: HashSet<String>,
    description: HashSet<String>,
    all: HashSet<String>,
}

fn split(text: &str) -> HashSet<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in text.chars() {
        spaced.extend((previous.is_lowercase() && c.is_uppercase()).then_some(' '));
        spaced.extend(c.to_lowercase());
        previous = c;
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    let canonical = |word: &str| {
        let stem = word.strip_suffix('s').unwrap_or(word);
        let verbs = SAME_VERB.iter().find(|verbs| verbs.contains(&stem));
        verbs.map_or(word, |verbs| verbs[0]).to_owned()
    };
    words.filter(|word| !word.is_empty() && !FILLER.contains(word)).map(canonical).collect()
}

impl Words {
    pub fn of(tool: &Tool) -> Self {
        let (name, description) = (split(tool.name()), split(tool.description()));
        Self { all: &name | &description, name, description }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let shared = self.all.intersection(&other.all).count() as f64;
        let share = shared / ((self.all.len() + other.all.len()) as f64 - shared);
        // `start_timer` and `stop_timer` share most words, and each name shows the difference.
        let is_marked = |a: &Self, b: &Self| a.name.iter().any(|word| !b.all.contains(word));
        !self.description.is_empty() && self.description == other.description
            || share >= ALIKE && !(is_marked(self, other) && is_marked(other, self))
    }
}
