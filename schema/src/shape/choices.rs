//! The listed values of an enum, which can be thousands.

use std::{collections::HashMap, ops::Deref};

use serde_json::Value;

use super::{LazyIndex, Types};
use crate::json::identity;

/// One listed value.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// The value itself.
    pub value: Value,
    /// What the value means.
    pub description: String,
    /// Other names of a variant, which are accepted and not advertised.
    pub aliases: Vec<String>,
}

impl Choice {
    pub(crate) fn new(value: Value) -> Self {
        Self { value, description: String::new(), aliases: Vec::new() }
    }
}

/// The listed values, as a slice of [`Choice`] with an index.
#[derive(Clone, Debug, PartialEq)]
pub struct Choices {
    list: Vec<Choice>,
    index: LazyIndex<Index>,
}

#[derive(Default)]
struct Index {
    types: Types,
    names: HashMap<String, usize>,
    aliases: HashMap<String, usize>,
    /// `None` where two names differ in nothing but case.
    lowercase_names: HashMap<String, Option<usize>>,
    /// Every other value, by its identity.
    others: HashMap<String, usize>,
}

impl Choices {
    pub(crate) fn edit(&mut self) -> &mut Vec<Choice> {
        self.index = LazyIndex::default();
        &mut self.list
    }

    pub(crate) fn types(&self) -> Types {
        self.index().types
    }

    pub(crate) fn name(&self, text: &str) -> Option<&str> {
        self.list[*self.index().names.get(text)?].value.as_str()
    }

    /// The name that `text` is an alias of.
    pub(crate) fn name_of_alias(&self, text: &str) -> Option<&str> {
        self.list[*self.index().aliases.get(text)?].value.as_str()
    }

    /// The only name that differs from `text` in nothing but case.
    pub(crate) fn name_in_another_case(&self, text: &str) -> Option<&str> {
        self.list[(*self.index().lowercase_names.get(&lowercase(text))?)?].value.as_str()
    }

    /// The listed value that is equal to this one, with `1` equal to `1.0`.
    pub(crate) fn find(&self, value: &Value) -> Option<&Value> {
        let place = match value {
            Value::String(text) => self.index().names.get(text),
            other => self.index().others.get(&identity(other)),
        };
        Some(&self.list[*place?].value)
    }

    fn index(&self) -> &Index {
        self.index.get(|| {
            let types = Types::union(self.list.iter().map(|choice| Types::of(&choice.value)));
            let mut index = Index { types, ..Index::default() };
            for (place, Choice { value, aliases, .. }) in self.list.iter().enumerate() {
                index.aliases.extend(aliases.iter().map(|alias| (alias.clone(), place)));
                let Value::String(name) = value else {
                    index.others.entry(identity(value)).or_insert(place);
                    continue;
                };
                if index.names.insert(name.clone(), place).is_none() {
                    let same = index.lowercase_names.entry(lowercase(name));
                    same.and_modify(|only| *only = None).or_insert(Some(place));
                }
            }
            index
        })
    }
}

fn lowercase(text: &str) -> String {
    text.chars().flat_map(char::to_lowercase).collect()
}

impl From<Vec<Choice>> for Choices {
    fn from(list: Vec<Choice>) -> Self {
        Self { list, index: LazyIndex::default() }
    }
}

impl Deref for Choices {
    type Target = [Choice];

    #[inline]
    fn deref(&self) -> &[Choice] {
        &self.list
    }
}
