//! Keywords such as `if` and `not`, which a shape cannot hold. An approximate reading puts them
//! into words, and offers the properties that they mention.

use std::collections::HashSet;

use serde_json::Value;

use super::{part::Part, reader::Reader};
use crate::text::clip;

/// A subschema that applies only under some condition.
#[derive(Clone, Copy)]
pub(super) struct Conditional<'a> {
    pub part: Part<'a>,
    /// It is the `if` itself, which a value need not fit.
    pub is_test: bool,
}

const DEPENDENT: [&str; 3] = ["dependencies", "dependentRequired", "dependentSchemas"];

impl<'a> Reader<'a> {
    /// The conditional subschemas of one position, with all that they take in.
    pub fn conditionals(&mut self, parts: &[Part<'a>]) -> Result<Vec<Conditional<'a>>, String> {
        let mut waiting = Vec::new();
        for part in parts.iter().filter(|_| self.approximate) {
            let inherited = part.conditional.map(|schema| Part::new(schema, part.hint));
            waiting.extend(inherited.map(|part| Conditional { part, is_test: false }));
            waiting.extend(conditions(*part, false));
        }
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        while let Some(conditional @ Conditional { part, is_test }) = waiting.pop() {
            self.spend(1)?;
            if seen.insert(part.identity()) {
                waiting.extend(self.taken_in(part).map(|part| Conditional { part, is_test }));
                waiting.extend(conditions(part, is_test));
                found.push(conditional);
            }
        }
        found.reverse();
        Ok(found)
    }

    /// Those of `parts` that `outer` includes through `$ref`, `allOf` or a union, and `outer`
    /// itself. Only these count for its `unevaluatedProperties` and `unevaluatedItems`.
    pub fn applied_within(
        &mut self,
        outer: Part<'a>,
        parts: &[Part<'a>],
    ) -> Result<Vec<Part<'a>>, String> {
        let (mut waiting, mut seen) = (vec![outer], HashSet::new());
        while let Some(part) = waiting.pop() {
            self.spend(1)?;
            if seen.insert(std::ptr::from_ref(part.schema)) {
                waiting.extend(self.taken_in(part));
            }
        }
        let is_within = |part: &&Part<'a>| seen.contains(&std::ptr::from_ref(part.schema));
        Ok(parts.iter().filter(is_within).copied().collect())
    }

    fn taken_in(&self, part: Part<'a>) -> impl Iterator<Item = Part<'a>> + use<'a> {
        let target = part.text("$ref").and_then(|reference| self.root.follow(reference));
        let keywords = ["allOf", "anyOf", "oneOf"].into_iter();
        keywords.flat_map(move |keyword| part.members(keyword)).chain(target)
    }
}

fn conditions(part: Part<'_>, in_test: bool) -> impl Iterator<Item = Conditional<'_>> {
    let branches = ["if", "then", "else"].into_iter().filter_map(move |keyword| {
        Some(Conditional { part: part.get(keyword)?, is_test: in_test || keyword == "if" })
    });
    let dependent = DEPENDENT.into_iter().flat_map(move |keyword| part.entries(keyword));
    branches.chain(dependent.map(move |(_, part)| Conditional { part, is_test: in_test }))
}

/// The property names that a schema or a list of dependencies speaks of.
pub(super) fn mentioned_names(part: Part<'_>) -> impl Iterator<Item = &str> {
    let maps = DEPENDENT.into_iter().chain(["properties"]);
    let keys = maps.flat_map(move |keyword| part.entries(keyword)).map(|(name, _)| name);
    let lists = [part.schema, &part.schema["required"]].into_iter().filter_map(Value::as_array);
    keys.chain(lists.flatten().filter_map(Value::as_str))
}

/// A sentence for each keyword of this part that a shape cannot hold.
pub(super) fn in_words(part: &Part<'_>) -> Vec<String> {
    let text = |value: &Value| {
        let mut sorted = value.clone();
        sorted.sort_all_objects();
        clip(&sorted.to_string(), 1000).into_owned()
    };
    let of = |keyword: &str| part.schema.get(keyword).map(text);
    let mut sentences = Vec::new();
    for keyword in part.unsupported_keywords() {
        let own = of(keyword).unwrap_or_default();
        match keyword {
            "not" => sentences.push(format!("It must not match {own}.")),
            "if" => {
                for (branch, word) in [("then", "If"), ("else", "Unless")] {
                    let sentence = |rule| format!("{word} it matches {own}, it must match {rule}.");
                    sentences.extend(of(branch).map(sentence));
                }
            }
            "contains" => {
                let least = of("minContains").unwrap_or("1".to_owned());
                let most = of("maxContains").map_or(String::new(), |n| format!(" and at most {n}"));
                sentences.push(format!("At least {least}{most} of its items must match {own}."));
            }
            _ => {
                for (name, needed) in part.entries(keyword) {
                    let verb = if needed.schema.is_array() { "have" } else { "match" };
                    let needed = text(needed.schema);
                    sentences.push(format!("With {name:?}, it must also {verb} {needed}."));
                }
            }
        }
    }
    sentences
}
