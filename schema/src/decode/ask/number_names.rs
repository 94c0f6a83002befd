//! Names the values of an enum of integers, which schemars lists as bare numbers.
//!
//! We decode each value at its place, and compare the `Debug` forms of the parameter. The one word
//! in which they differ is the name of the variant.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
};

use super::{
    probe::Prober,
    walk::{Place, walk},
};
use crate::{
    decode::{Input, Layout, Source, tree::address},
    shape::{Choice, Kind, Schema, visit_mut},
    text::only,
};

/// More names than this would crowd out the rest of a description.
const MAX_VALUES: usize = 256;

impl Schema {
    /// Describes each value of an enum of integers by its name in Rust, unless the schema describes any.
    /// `debugged` decodes the parameter at an index, and gives its `Debug` form if it has one.
    pub fn name_numbers(
        &mut self,
        layout: &Layout,
        debugged: &dyn Fn(usize, Source) -> Option<String>,
    ) {
        let text = RefCell::new(String::new());
        let trial = |input: Input<'_>| {
            input.fill(layout, &mut |at, source| {
                let own = debugged(at, source);
                text.borrow_mut().extend(own.map(|own| own + " "));
                Ok(())
            })
        };
        let (prober, mut found) = (Prober::new(self, &trial), HashMap::new());
        walk(&prober, &mut |Place { shape, surround, .. }| {
            let choices = shape.choices();
            let is_bare =
                |choice: &Choice| choice.value.is_number() && choice.description.is_empty();
            if (2..=MAX_VALUES).contains(&choices.len()) && choices.iter().all(is_bare) {
                let debug = |choice: &Choice| {
                    prober.ask("", || surround(choice.value.clone().into()));
                    text.take()
                };
                let names = differing_words(&choices.iter().map(debug).collect::<Vec<_>>());
                found.extend(choices.iter().map(address).zip(names.unwrap_or_default()));
            }
        });
        let definitions = self.definitions.iter_mut().map(|definition| &mut definition.shape);
        for shape in definitions.chain([&mut self.root]).filter(|_| !found.is_empty()) {
            visit_mut(shape, &mut |shape| {
                let Kind::Choice(choices) = &mut shape.kind else { return };
                for choice in choices.edit() {
                    let name = found.get(&address(choice));
                    choice.description.extend(name.map(String::as_str));
                }
            });
        }
    }
}

/// The word that each text has in the one place where they differ, if each is a name of its own.
fn differing_words(texts: &[String]) -> Option<Vec<String>> {
    let is_between = |c: char| !c.is_alphanumeric() && c != '_';
    let words: Vec<Vec<_>> = texts.iter().map(|text| text.split(is_between).collect()).collect();
    let first = words.first().filter(|first| words.iter().all(|it| it.len() == first.len()))?;
    let place = only((0..first.len()).filter(|at| words.iter().any(|it| it[*at] != first[*at])))?;
    let mut seen = HashSet::new();
    let mut name = |word: &str| {
        (word.starts_with(char::is_alphabetic) && seen.insert(word.to_owned())).then(|| word.into())
    };
    words.iter().map(|words| name(words[place])).collect()
}
