//! A map or a set keeps one of two entries that its type reads as equal, and says nothing.
//!
//! A schema does not show a key's type. So the checker notes the entries that are
//! [spelt alike](crate::decode::spelling), and serde is asked whether their type parses that
//! notation.

use std::{
    collections::{HashMap, hash_map::Entry},
    path::Path,
};

use super::{
    Answer, Ask,
    complaints::{Complaint, Complaints},
};
use crate::decode::{
    Mismatch, Natural, NaturalValue, Node, ProblemKind,
    decimal::too_wide,
    spelling::{Notation, is_wide, usual_spelling},
    tree::address,
};

/// Each question costs a few decodings. Past this many, entries that are spelt alike are refused.
const MAX_QUESTIONS: usize = 64;

/// An entry is compared with this many of the earlier ones that are spelt like it.
const MAX_COMPARED: usize = 4;

/// A string in a key or in a set's item.
#[derive(Clone, Copy)]
struct Spelt<'t> {
    node: &'t Node,
    text: &'t str,
    notation: Option<Notation>,
    /// As a path, it equals the string that it is compared with.
    is_same_path: bool,
}

/// The entries of one map or set so far, by their usual spelling.
#[derive(Default)]
pub(crate) struct Seen<'t>(HashMap<String, Vec<(&'t Node, Vec<Spelt<'t>>)>>);

/// What may be lost, if the types are not plain strings.
pub(crate) struct Doubt<'t> {
    /// The address of the map's or set's shape. Its entries all have one type.
    shape: usize,
    entry: &'t Node,
    /// The entry that it may equal. Without one, it is a number that its type may round.
    earlier: Option<&'t Node>,
    /// The strings that are in question, each with its place among those of the entry.
    strings: Vec<(usize, Spelt<'t>)>,
}

impl<'t> Seen<'t> {
    /// Adds a key or an item, and notes any doubt about it.
    pub fn add(&mut self, shape: usize, entry: &Natural<'t>, doubts: &mut Vec<Doubt<'t>>) {
        let mut strings = Vec::new();
        let usual = respell(entry, &mut strings);
        let doubt = |earlier, strings| Doubt { shape, entry: entry.source, earlier, strings };
        if let [only] = *strings
            && only.notation == Some(Notation::Number)
            && is_wide(only.text)
        {
            doubts.push(doubt(None, vec![(0, only)]));
        }
        let alike = self.0.entry(usual).or_default();
        for (earlier, theirs) in alike.iter().rev().take(MAX_COMPARED) {
            let pairs = strings.iter().zip(theirs).enumerate();
            let differing = pairs.filter(|(_, (own, other))| own.text != other.text);
            let differing = differing.map(|(at, (own, other))| {
                (at, Spelt { is_same_path: Path::new(own.text) == Path::new(other.text), ..*own })
            });
            doubts.push(doubt(Some(*earlier), differing.collect()));
        }
        alike.push((entry.source, strings));
    }
}

/// Text that is the same for two values which are spelt alike. Gathers the strings in `value`.
fn respell<'t>(value: &Natural<'t>, strings: &mut Vec<Spelt<'t>>) -> String {
    let (kind, parts): (_, Vec<_>) = match &value.value {
        NaturalValue::Str(text) => {
            let (notation, usual) = usual_spelling(text).unzip();
            let notation = notation.flatten();
            strings.push(Spelt { node: value.source, text, notation, is_same_path: false });
            return format!("{:?}", usual.as_deref().unwrap_or(text));
        }
        NaturalValue::Seq(items) => {
            ("list", items.iter().map(|item| respell(item, strings)).collect())
        }
        NaturalValue::Map(members) => {
            let mut entries: Vec<_> = members.entries.iter().collect();
            entries.sort_by_cached_key(|(key, _)| key.key_text());
            let both = entries.into_iter().flat_map(|(key, value)| [key, value]);
            ("map", both.map(|part| respell(part, strings)).collect())
        }
        _ => return value.identity(true),
    };
    format!("{kind}[{}]", parts.join(","))
}

pub(crate) fn refuse_merged<'t>(
    arguments: &Natural<'t>,
    doubts: &[Doubt<'t>],
    swallowed: &Complaints,
    ask: Ask<'_>,
) -> Result<(), Mismatch> {
    let mut serde = Questioner { arguments, complaints: swallowed.values().sum(), ask };
    let mut answers = HashMap::new();
    for doubt in doubts {
        let mut is_lost = |(place, string): &(usize, Spelt<'t>)| {
            let kind = (string.notation, string.is_same_path);
            let is_past_limit = answers.len() >= MAX_QUESTIONS;
            match answers.entry((doubt.shape, *place, kind, doubt.earlier.is_some())) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(_) if is_past_limit => true,
                Entry::Vacant(new) if doubt.earlier.is_some() => *new.insert(serde.parses(string)),
                Entry::Vacant(new) => *new.insert(serde.rounds(string)),
            }
        };
        if doubt.strings.iter().all(&mut is_lost) {
            let entry = doubt.entry;
            let same_as = |earlier| format!("{entry} is the same as {earlier}; give it once");
            let (kind, message) = match doubt.earlier {
                Some(earlier) => (ProblemKind::Repeated, same_as(earlier)),
                None => (ProblemKind::Invalid, too_wide(entry)),
            };
            return Err(Mismatch { kind, node: Some(address(entry)), ..Mismatch::new(message) });
        }
    }
    Ok(())
}

/// Finds out what kind of type reads a string, by putting other values in its place.
struct Questioner<'a, 't> {
    arguments: &'a Natural<'t>,
    /// How many errors serde swallows in the arguments as they are.
    complaints: usize,
    ask: Ask<'a>,
}

impl<'t> Questioner<'_, 't> {
    /// Whether the type parses the string's notation, and so merges its spellings.
    ///
    /// A type such as a postcode only checks its characters, and keeps spellings apart. A type that
    /// parses also refuses nonsense that is made of the notation's own characters.
    fn parses(&mut self, string: &Spelt<'t>) -> bool {
        let is_parsed = match string.notation {
            Some(Notation::Number) => {
                ["1.2.3", "1+1"].iter().all(|nonsense| !self.takes(string, nonsense))
                    && [".5", "+1"].iter().any(|number| self.takes(string, number))
            }
            Some(Notation::Url) => !self.takes(string, &string.text.replace(':', "")),
            Some(Notation::Other) => !self.takes(string, &string.text.repeat(2)),
            None => false,
        };
        is_parsed || (string.is_same_path && self.is_path(string))
    }

    /// A path takes any text. Only its message for a wrong JSON type shows that it is a path.
    fn is_path(&mut self, string: &Spelt<'t>) -> bool {
        let (Ok(all) | Err(all)) = self.try_instead(string, NaturalValue::Bool(true));
        all.keys()
            .any(|it| matches!(it, Complaint::WrongType(expected) if expected.contains("path")))
    }

    /// rust_decimal rounds a wide number in silence, but refuses one with an exponent.
    fn rounds(&mut self, string: &Spelt<'t>) -> bool {
        self.parses(string)
            && self.takes(string, ".5")
            && !self.takes(string, "100000000000000000000000000000001e-32")
    }

    fn takes(&mut self, string: &Spelt<'t>, text: &str) -> bool {
        let swallowed = self.try_instead(string, NaturalValue::Str(text));
        swallowed.is_ok_and(|swallowed| swallowed.values().sum::<usize>() <= self.complaints)
    }

    fn try_instead<'v>(&mut self, string: &Spelt<'t>, other: NaturalValue<'v>) -> Answer
    where
        't: 'v,
    {
        let mut varied: Natural<'v> = self.arguments.clone();
        let replace = |it: &mut Natural<'v>| {
            if std::ptr::eq(it.source, string.node) && matches!(it.value, NaturalValue::Str(_)) {
                it.value = other.clone();
            }
        };
        varied.visit_mut(&mut |value| {
            replace(value);
            if let NaturalValue::Map(members) = &mut value.value {
                members.entries.iter_mut().for_each(|(key, _)| replace(key));
            }
        });
        (self.ask)(&varied)
    }
}
