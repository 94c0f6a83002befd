//! Whether two tools read so alike that a model will confuse them.

use std::collections::{HashMap, HashSet};

use crate::tool::Tool;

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

struct Words {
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
    fn of(tool: &Tool) -> Self {
        let (name, description) = (split(tool.name()), split(tool.description()));
        Self { all: name.iter().chain(&description).cloned().collect(), name, description }
    }

    fn has_the_words_of(&self, other: &Self) -> bool {
        let shared = self.all.intersection(&other.all).count() as f64;
        let share = shared / ((self.all.len() + other.all.len()) as f64 - shared);
        // A name can show the difference by a word of its own, as `get_user_orders` does beside
        // `get_user`, or by the order of its words, as `km_to_miles` does beside `miles_to_km`.
        let is_marked = |a: &Self, b: &Self| a.name.iter().any(|word| !b.all.contains(word));
        let is_reordered = self.name.len() == other.name.len()
            && self.name.iter().all(|word| other.name.contains(word));
        share >= ALIKE && !is_marked(self, other) && !is_marked(other, self) && !is_reordered
    }
}

/// For each tool, the place of the first earlier one that reads like it.
pub(super) fn earlier_twins(tools: &[Tool]) -> Vec<Option<usize>> {
    let all: Vec<_> = tools.iter().map(Words::of).collect();
    let (mut by_name, mut by_description) = (HashMap::new(), HashMap::new());
    let mut by_word: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut twins = Vec::new();
    for (place, words) in all.iter().enumerate() {
        let first_with_name = *by_name.entry(&words.name).or_insert(place);
        let first_with_description = *by_description.entry(&words.description).or_insert(place);
        let same = [(first_with_name, &words.name), (first_with_description, &words.description)];
        let same = same.into_iter().filter(|(_, text)| !text.is_empty()).map(|(first, _)| first);
        let first_same = same.min().unwrap_or(place);
        // A twin has every word of this name, so only the tools with the rarest one can be twins.
        let needed = if words.name.is_empty() { &words.description } else { &words.name };
        let having =
            needed.iter().map(|word| by_word.get(word.as_str()).map_or(&[][..], Vec::as_slice));
        let candidates =
            having.min_by_key(|places| places.len()).unwrap_or_default().iter().copied();
        let first_alike = candidates
            .take_while(|other| *other < first_same)
            .find(|other| all[*other].has_the_words_of(words));
        twins.push(first_alike.or((first_same < place).then_some(first_same)));
        for word in &words.all {
            by_word.entry(word).or_default().push(place);
        }
    }
    twins
}
