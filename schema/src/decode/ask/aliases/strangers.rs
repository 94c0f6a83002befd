//! Asks whether the unknown keys of a call are aliases that serde does not list.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
};

use serde_json::Value;

use super::{fields, variants::flattened_aliases};
use crate::{
    decode::{
        Natural, NaturalValue, Node, Trial,
        ask::{
            probe::{NONSENSE, Prober},
            walk::walk,
        },
        tree::address,
    },
    shape::{Object, Schema},
};

/// How many keys of a struct are asked about, once they have had the call refused.
const MAX_REFUSED_KEYS: usize = 64;
/// How many values of unknown keys are tried in place of a made-up one.
const MAX_SPARES: usize = 8;
/// The longest value of a call, in bytes, that is copied into each question.
const MAX_WRITTEN: usize = 1024;

/// A key that its object does not declare.
pub(crate) struct Stranger<'a> {
    pub object: &'a Object,
    pub key: Cow<'a, str>,
    pub value: &'a Node,
}

/// The aliases that were found for one call: by the address of an object, each with the place of its field.
#[derive(Clone, Default)]
pub(crate) struct Learned(HashMap<usize, HashMap<String, usize>>);

/// A call has more unknown keys than can be asked about.
pub(crate) struct TooMany;

impl Learned {
    /// The place of the field that has this alias, whether it was listed or learned.
    pub fn position(&self, object: &Object, key: &str) -> Option<usize> {
        let learned = || self.0.get(&address(object))?.get(key).copied();
        object.alias_position(key).or_else(learned)
    }

    /// Asks about each stranger in `call`. Says whether any is an alias.
    pub fn ask(
        &mut self,
        strangers: &[Stranger<'_>],
        call: &Natural<'_>,
        is_refused: bool,
        schema: &Schema,
        trial: Trial<'_>,
    ) -> Result<bool, TooMany> {
        let mut questions: HashMap<_, (BTreeSet<&str>, Vec<Value>)> = HashMap::new();
        for Stranger { object, key, value } in strangers {
            // A name that only the format refuses is a repair, and a question's own marks start with NUL.
            if object.natural_field(key).is_some() || key.starts_with(NONSENSE) {
                continue;
            }
            let (keys, spares) = questions.entry(address(*object)).or_default();
            let is_open = object.rest.is_some() || object.spread().is_some();
            // A struct that denies unknown fields has listed its aliases, so it takes no map's key unseen.
            let is_worth_asking =
                is_open || if is_refused { keys.len() < MAX_REFUSED_KEYS } else { object.lenient };
            if is_worth_asking && keys.insert(key) && spares.len() < MAX_SPARES {
                spares.extend(scalar(value));
            }
        }
        let mut prober = Prober::new(schema, trial);
        prober.written = written_values(call);
        let mut has_learned = false;
        walk(&prober, &mut |place| {
            let Some(object) = place.shape.as_object() else { return };
            let Some((keys, spares)) =
                questions.get(&address(object)).filter(|it| !it.0.is_empty())
            else {
                return;
            };
            let keys = Vec::from_iter(keys.iter().copied());
            for (at, field) in object.fields.iter().enumerate().filter(|(_, it)| !it.spread) {
                let mut aliases = fields::aliases(&prober, place, field, &keys, spares);
                if aliases.is_empty() && field.required && !std::ptr::eq(place.shape, place.whole) {
                    aliases = flattened_aliases(&prober, place, field, &keys);
                }
                for alias in aliases {
                    let known = self.0.entry(address(object)).or_default();
                    has_learned |= !known.contains_key(alias);
                    known.entry(alias.to_owned()).or_insert(at);
                }
            }
        });
        if prober.is_spent() { Err(TooMany) } else { Ok(has_learned) }
    }
}

fn scalar(node: &Node) -> Option<Value> {
    match node {
        Node::Integer(integer) => Some((*integer).into()),
        Node::Number(digits) => digits.parse::<f64>().ok().map(Value::from),
        _ => node.as_str().filter(|text| text.len() <= MAX_WRITTEN).map(Value::from),
    }
}

/// The first value of each field, by the field's address, if that value is small and whole.
fn written_values(call: &Natural<'_>) -> HashMap<usize, Value> {
    let is_broken = |value: &NaturalValue<'_>| match value {
        NaturalValue::Map(members) => members.absent().any(|field| field.required),
        // The checker puts `null` in place of a value that it refuses.
        other => matches!(other, NaturalValue::Null),
    };
    let (mut written, mut waiting) = (HashMap::new(), vec![call]);
    while let Some(value) = waiting.pop() {
        waiting.extend(value.children());
        let NaturalValue::Map(members) = &value.value else { continue };
        for (key, value) in &members.entries {
            let field = members.object.and_then(|object| object.natural_field(&key.key_text()));
            let Some(field) = field else { continue };
            written.entry(address(field)).or_insert_with(|| {
                let whole = (!value.any(&is_broken)).then(|| value.to_value());
                whole.filter(|value| value.to_string().len() <= MAX_WRITTEN)
            });
        }
    }
    written.into_iter().filter_map(|(field, value)| Some((field, value?))).collect()
}
