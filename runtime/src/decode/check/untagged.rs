//! serde takes the first variant of an untagged enum that it can read, knows nothing of the
//! schema's constraints, and drops the properties that the variant lacks. This predicts its choice.

use std::collections::HashMap;

use super::{Natural, Plain, address, scalar::in_range};
use crate::schema::{Integer, Kind, Length, Object, Schema, Shape, Text, is_width};

/// How serde would read a value as a shape. A whole is as bad as its worst part.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reading {
    Faithful,
    /// It would drop a property, or take a value that breaks a constraint.
    Wrong,
    Refused,
}

pub(super) struct Prediction<'a> {
    pub schema: &'a Schema,
    /// The reading of each value under each union, which keeps nested unions linear.
    pub known: &'a mut HashMap<(usize, usize), Reading>,
}

fn verdict(serde_takes: bool, schema_takes: bool) -> Reading {
    match (serde_takes, schema_takes) {
        (_, true) => Reading::Faithful,
        (true, false) => Reading::Wrong,
        (false, false) => Reading::Refused,
    }
}

impl Prediction<'_> {
    /// The reading under the first of `branches` that serde would take.
    pub fn first(&mut self, value: &Natural<'_>, branches: &[Shape]) -> Reading {
        let mut readings = branches.iter().map(|branch| self.read(value, branch));
        readings.find(|reading| *reading != Reading::Refused).unwrap_or(Reading::Refused)
    }

    fn all<'v>(&mut self, pairs: impl Iterator<Item = (&'v Natural<'v>, &'v Shape)>) -> Reading {
        pairs.map(|(value, shape)| self.read(value, shape)).max().unwrap_or(Reading::Faithful)
    }

    fn read(&mut self, value: &Natural<'_>, shape: &Shape) -> Reading {
        match (&shape.kind, &value.value) {
            (Kind::Any, _) | (Kind::Boolean, Plain::Bool(_)) => Reading::Faithful,
            (_, Plain::Null) if shape.nullable => Reading::Faithful,
            (Kind::Ref(_), _) => self.read(value, self.schema.resolve(shape)),
            (Kind::JsonText(inner), _) => self.read(value, inner),
            (Kind::Wrapped(object), _) => self.read(value, &object.fields[0].shape),
            (Kind::Union(union), _) => {
                let key = (value.source.address(), address(union));
                let known = self.known.get(&key).copied();
                let reading = known.unwrap_or_else(|| self.first(value, &union.branches));
                self.known.insert(key, reading);
                reading
            }
            (Kind::Integer(range), number @ Plain::Signed(signed)) => {
                verdict(fits_width(&shape.kind, range, *signed), in_range(range, number))
            }
            (Kind::Number(range), Plain::Signed(number)) => {
                verdict(true, range.admits_integer(*number))
            }
            (Kind::Number(range), Plain::Float(number)) => verdict(true, range.admits(*number)),
            (Kind::String(rules), Plain::Str(text)) => {
                verdict(is_plain_string(rules), rules.admits(text))
            }
            (Kind::Choice(choices), _) => {
                let given = value.to_value();
                verdict(false, choices.iter().any(|choice| choice.value == given))
            }
            (Kind::List(list), Plain::Seq(items)) => {
                let length =
                    verdict(list.length.min != list.length.max, list.length.admits(items.len()));
                length.max(self.all(items.iter().zip(std::iter::repeat(&list.item))))
            }
            (Kind::Tuple(shapes), Plain::Seq(items)) if shapes.len() == items.len() => {
                self.all(items.iter().zip(shapes))
            }
            // serde also reads a struct from a list of its fields.
            (Kind::Positions(object) | Kind::Object(object), Plain::Seq(items))
                if object.fields.len() == items.len() && object.rest.is_none() =>
            {
                let fields =
                    self.all(items.iter().zip(object.fields.iter().map(|field| &field.shape)));
                fields.max(verdict(true, matches!(shape.kind, Kind::Positions(_))))
            }
            (Kind::Object(object), Plain::Map(_)) => self.object(value, object, shape),
            (Kind::Entries(_), Plain::Map(_)) => self.object(value, &Object::default(), shape),
            _ => Reading::Refused,
        }
    }

    fn object(&mut self, value: &Natural<'_>, object: &Object, shape: &Shape) -> Reading {
        let Plain::Map(members) = &value.value else { return Reading::Refused };
        let mut required = object.fields.iter().filter(|field| field.required);
        if required.any(|field| value.member(field.natural_name()).is_none()) {
            return Reading::Refused;
        }
        let spread = object.fields.iter().find(|field| field.spread).map(|field| &field.shape);
        let others = spread.unwrap_or(shape).map_parts();
        let mut member = |(key, value): &(Natural<'_>, Natural<'_>)| {
            let name = key.key_text();
            match (object.fields.iter().find(|f| !f.spread && f.natural_name() == name), others) {
                (Some(field), _) => self.read(value, &field.shape),
                (None, Some((keys, values))) => self.read(key, keys).max(self.read(value, values)),
                (None, None) => verdict(object.lenient, false),
            }
        };
        members.entries.iter().map(&mut member).max().unwrap_or(Reading::Faithful)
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
