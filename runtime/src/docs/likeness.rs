//! Whether two tools read so alike that a model will confuse them.

use std::collections::HashSet;

use crate::Tool;

/// The share of their words that two tools must have in common.
const ALIKE: f64 = 0.7;
const FILLER: &[&str] =
    &["a", "an", "and", "at", "by", "for", "given", "its", "of", "the", "this", "with"];
/// Verbs that tool names use for one thing. The first stands for them all.
const SAME_VERB: [&[&str]; 4] = [
    &["get", "fetch", "retrieve", "lookup", "obtain", "return"],
    &["search", "find"],
    &["update", "edit", "modify", "change"],
    &["delete", "remove"],
];

pub(super) struct Words {
    name: Vec<String>,
    description: Vec<String>,
    all: HashSet<String>,
}

fn split(text: &str) -> Vec<String> {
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
        Self { all: name.iter().chain(&description).cloned().collect(), name, description }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let shared = self.all.intersection(&other.all).count() as f64;
        let share = shared / ((self.all.len() + other.all.len()) as f64 - shared);
        // A name can show the difference by a word of its own, as `get_user_orders` does beside
        // `get_user`, or by the order of its words, as `km_to_miles` does beside `miles_to_km`.
        let is_marked = |a: &Self, b: &Self| a.name.iter().any(|word| !b.all.contains(word));
        let is_reordered = self.name.len() == other.name.len()
            && self.name.iter().all(|word| other.name.contains(word));
        !self.name.is_empty() && self.name == other.name
            || !self.description.is_empty() && self.description == other.description
            || share >= ALIKE && !is_marked(self, other) && !is_marked(other, self) && !is_reordered
    }
}
