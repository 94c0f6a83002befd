//! Predicts how another reader would take a checked value under the other branches of a union.
//!
//! For a derived schema that reader is serde. It takes the first variant of an untagged enum that
//! it can read. It ignores the schema's constraints, and drops the properties that the variant
//! lacks.
//!
//! For a written schema that reader is JSON Schema, where a value must fit only one branch of a
//! `oneOf`. It takes more than we do: its objects are open, and a missing `type` allows any.

use std::collections::HashMap;

use crate::{
    decode::{
        Natural, NaturalValue, Node,
        ask::aliases::strangers::{Learned, Stranger},
        natural::Members,
        tree::address,
    },
    json::Digits,
    shape::{Integer, Kind, Length, Object, Schema, Shape, Text, Types, is_width},
};

/// How a value would be read as a shape. An array or an object has the worst reading of its parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reading {
    Faithful,
    /// It would add a stated default.
    WithDefault,
    /// It would drop a property, or take a value that breaks a constraint.
    Wrong,
    Refused,
}

pub(super) struct Prediction<'a> {
    pub schema: &'a Schema,
    pub learned: &'a Learned,
    /// The keys of maps that a struct in another branch may take as aliases.
    pub strangers: Vec<Stranger<'a>>,
    /// The reading of each value under each union, with its steps. This keeps the prediction
    /// linear, though serde's own work is not.
    pub known: HashMap<(usize, usize), (Reading, u64)>,
    /// How many values serde would look at.
    pub steps: u64,
}

/// serde tries each variant in full, so a recursive enum can double its work at each level.
pub(super) fn step_limit(argument_bytes: usize) -> u64 {
    (1 << 18) + 64 * argument_bytes as u64
}

fn reading(is_taken: bool, fits_shape: bool) -> Reading {
    match (is_taken, fits_shape) {
        (_, true) => Reading::Faithful,
        (true, false) => Reading::Wrong,
        (false, false) => Reading::Refused,
    }
}

/// The worst of these readings. Like serde, it stops at the first refusal.
fn worst(readings: impl Iterator<Item = Reading>) -> Reading {
    let mut worst = Reading::Faithful;
    for reading in readings {
        worst = worst.max(reading);
        if worst == Reading::Refused {
            break;
        }
    }
    worst
}

impl<'a> Prediction<'a> {
    /// The reading under the first of `branches` that serde would take.
    pub fn first(&mut self, value: &Natural<'_>, branches: &'a [Shape]) -> Reading {
        let mut readings = branches.iter().map(|branch| self.read(value, branch));
        readings.find(|reading| *reading != Reading::Refused).unwrap_or(Reading::Refused)
    }

    fn all<'v>(&mut self, pairs: impl Iterator<Item = (&'v Natural<'v>, &'a Shape)>) -> Reading {
        worst(pairs.map(|(value, shape)| self.read(value, shape)))
    }

    pub fn read(&mut self, value: &Natural<'_>, shape: &'a Shape) -> Reading {
        self.steps = self.steps.saturating_add(1);
        let is_serde = self.schema.derived;
        let verdict = |serde_takes: bool, fits_shape| reading(is_serde && serde_takes, fits_shape);
        match (&shape.kind, &value.value) {
            _ if !is_serde && shape.narrowed.overlaps(types_of(&value.value)) => Reading::Faithful,
            (Kind::Any, _) | (Kind::Boolean, NaturalValue::Bool(_)) => Reading::Faithful,
            (_, NaturalValue::Null) if shape.nullable => Reading::Faithful,
            (Kind::Ref(_), _) => self.read(value, self.schema.resolve(shape)),
            (Kind::JsonText(inner), _) => self.read(value, inner),
            (Kind::Wrapped(object), _) => self.read(value, &object.fields[0].shape),
            (Kind::Union(union), _) => {
                let key = (address(value.source), address(union));
                let before = std::mem::take(&mut self.steps);
                let known = self.known.get(&key).copied();
                let (reading, steps) =
                    known.unwrap_or_else(|| (self.first(value, &union.branches), self.steps));
                self.known.insert(key, (reading, steps));
                self.steps = before.saturating_add(steps);
                reading
            }
            (Kind::Integer(range), number @ NaturalValue::Signed(signed)) => {
                verdict(fits_width(&shape.kind, range, *signed), number.is_within(range))
            }
            (Kind::Integer(range), NaturalValue::Float(number)) if !is_serde => {
                verdict(false, number.fract() == 0.0 && range.admits(*number as i128))
            }
            (Kind::Integer(range), number) if !is_serde => verdict(false, number.is_within(range)),
            (Kind::Number(range), NaturalValue::Signed(number)) => {
                verdict(true, range.admits_integer(*number))
            }
            (Kind::Number(range), NaturalValue::Float(number) | NaturalValue::Single(number)) => {
                verdict(true, range.admits(*number))
            }
            (Kind::Decimal(rules), NaturalValue::Decimal(decimal)) => {
                verdict(true, rules.number.admits_exactly(&decimal.digits))
            }
            (Kind::Decimal(rules), NaturalValue::Signed(number)) => {
                verdict(true, rules.number.admits_exactly(&Digits::of(number)))
            }
            // The checker took these for another variant, so their digits were not checked.
            (Kind::Decimal(_), NaturalValue::Float(_) | NaturalValue::Single(_)) => Reading::Wrong,
            (Kind::Decimal(_), NaturalValue::Str(text)) => {
                let is_decimal = Digits::parse(&text.replace(['_', '+'], "")).is_some();
                verdict(is_decimal || text.parse().is_ok_and(f64::is_finite), false)
            }
            // A decimal reaches serde as a string.
            (Kind::String(rules), NaturalValue::Decimal(_)) => {
                verdict(is_plain_string(rules), false)
            }
            (Kind::String(rules), NaturalValue::Str(text)) => {
                verdict(is_plain_string(rules), rules.admits(text))
            }
            (Kind::Choice(choices), NaturalValue::Str(text))
                if choices.name_of_alias(text).is_some() =>
            {
                Reading::Wrong
            }
            (Kind::Choice(choices), _) => verdict(false, value.is_one_of(choices)),
            (Kind::List(list), NaturalValue::Seq(items)) => {
                let length =
                    verdict(list.length.min != list.length.max, list.length.admits(items.len()));
                length.max(self.all(items.iter().zip(list.positions())))
            }
            (Kind::Tuple(shapes), NaturalValue::Seq(items)) => {
                let length = verdict(false, shapes.len() == items.len());
                length.max(self.all(items.iter().zip(shapes)))
            }
            // serde also reads a struct from a list of its fields.
            (Kind::Positions(object) | Kind::Object(object), NaturalValue::Seq(items))
                if object.rest.is_none() =>
            {
                let shapes = object.fields.iter().map(|field| &field.shape);
                let length = verdict(false, object.fields.len() == items.len());
                let form = verdict(true, matches!(shape.kind, Kind::Positions(_)));
                length.max(form).max(self.all(items.iter().zip(shapes)))
            }
            (Kind::Object(object), NaturalValue::Map(members)) => {
                self.note_strangers(members, object);
                self.object(members, object, shape)
            }
            (Kind::Entries(list), NaturalValue::Map(members)) => {
                if !is_serde && !list.length.admits(members.entries.len()) {
                    return Reading::Refused;
                }
                let Some((keys, values)) = shape.map_parts() else { return Reading::Refused };
                worst(
                    members
                        .entries
                        .iter()
                        .map(|(key, it)| self.read(key, keys).max(self.read(it, values))),
                )
            }
            _ => Reading::Refused,
        }
    }

    fn note_strangers(&mut self, members: &Members<'_>, object: &'a Object) {
        let is_map = members.object.is_none_or(|own| own.rest.is_some() || own.spread().is_some());
        if is_map && self.schema.derived && !object.fields.is_empty() {
            let declares = |object: &Object, key: &str| object.natural_field(key).is_some();
            let keys = members.entries.iter().map(|(key, _)| key.key_text());
            let keys = keys.filter(|key| {
                !declares(object, key) && !members.object.is_some_and(|own| declares(own, key))
            });
            self.strangers.extend(keys.map(|key| Stranger {
                object,
                key: key.into(),
                value: &Node::Null,
            }));
        }
    }

    fn object(&mut self, members: &Members<'_>, object: &'a Object, shape: &'a Shape) -> Reading {
        let is_serde = self.schema.derived;
        if !is_serde && !object.length.admits(members.entries.len()) {
            return Reading::Refused;
        }
        let spread = object.spread().map(|field| &field.shape);
        let others = spread.unwrap_or(shape).map_parts();
        let mut aliased = Vec::new();
        let member = |(key, value): &(Natural<'_>, Natural<'_>)| {
            let name = key.key_text();
            if let Some(place) = self.learned.position(object, &name) {
                // The checker took the key for something else.
                aliased.push(&object.fields[place].name);
                return self.read(value, &object.fields[place].shape).max(Reading::Wrong);
            }
            match (object.natural_field(&name), others) {
                (Some(field), _) => self.read(value, &field.shape),
                (None, Some((keys, values))) => self.read(key, keys).max(self.read(value, values)),
                (None, None) => reading(object.lenient, object.lenient && !is_serde),
            }
        };
        // serde notices an absent field only after it has read the others.
        let present = worst(members.entries.iter().map(member));
        let absent = members.lacking(object).filter(|field| !aliased.contains(&&field.name));
        let absent = worst(absent.map(|field| match (field.required, &field.default) {
            (true, _) => Reading::Refused,
            (false, Some(_)) => Reading::WithDefault,
            (false, None) => Reading::Faithful,
        }));
        present.max(absent)
    }
}

/// Whether the value is within those bounds that look like the range of the type itself.
fn fits_width(kind: &Kind, range: &Integer, value: i128) -> bool {
    let is_own =
        |bound: i128| i32::try_from(bound).map_or(true, |bound| is_width(kind, &bound.into()));
    (value >= range.min || !is_own(range.min) && (value >= 0 || range.min < 0))
        && (value <= range.max || !is_own(range.max))
        && !(range.nonzero && value == 0)
}

/// Whether serde takes any string here. A date, a `char` or a type of the user's checks itself.
fn is_plain_string(rules: &Text) -> bool {
    let has_no_type = |name: &str| matches!(name, "email" | "hostname");
    !rules.of_named_type
        && rules.length != Length::exactly(1)
        && rules.formats.iter().all(|format| has_no_type(&format.name))
}

fn types_of(value: &NaturalValue<'_>) -> Types {
    match value {
        NaturalValue::Null => Types::NULL,
        NaturalValue::Bool(_) => Types::BOOLEAN,
        NaturalValue::Str(_) => Types::STRING,
        NaturalValue::Seq(_) => Types::ARRAY,
        NaturalValue::Map(_) => Types::OBJECT,
        _ => Types::NUMBER,
    }
}
