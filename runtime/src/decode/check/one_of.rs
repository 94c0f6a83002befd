//! A value under `oneOf` must fit no second branch, as JSON Schema reads it. That takes more than we
//! do: its objects are open, and a missing `type` allows any. Where unsure, this says that it fits.

use std::collections::HashMap;

use super::{Natural, Plain, address, scalar::in_range};
use crate::schema::{Kind, Length, Object, Schema, Shape, Types};

pub(super) struct Overlap<'a> {
    pub schema: &'a Schema,
    /// The verdict for each value under each union, which keeps nested unions linear.
    pub known: &'a mut HashMap<(usize, usize), bool>,
}

impl Overlap<'_> {
    pub fn may_fit(&mut self, value: &Natural<'_>, shape: &Shape) -> bool {
        match (&shape.kind, &value.value) {
            _ if shape.narrowed.overlaps(types_of(&value.value)) => true,
            (Kind::Any, _) | (Kind::Boolean, Plain::Bool(_)) => true,
            (_, Plain::Null) if shape.nullable => true,
            (Kind::Ref(_), _) => self.may_fit(value, self.schema.resolve(shape)),
            (Kind::JsonText(inner), _) => self.may_fit(value, inner),
            (Kind::Wrapped(object), _) => self.may_fit(value, &object.fields[0].shape),
            (Kind::Union(union), _) => {
                let key = (value.source.address(), address(union));
                let known = self.known.get(&key).copied();
                let fits = known.unwrap_or_else(|| {
                    union.branches.iter().any(|branch| self.may_fit(value, branch))
                });
                self.known.insert(key, fits);
                fits
            }
            (Kind::Integer(range), Plain::Float(number)) => {
                number.fract() == 0.0 && range.admits(*number as i128)
            }
            (Kind::Integer(range), number) => in_range(range, number),
            (Kind::Number(range), Plain::Signed(number)) => range.admits_integer(*number),
            (Kind::Number(range), Plain::Float(number)) => range.admits(*number),
            (Kind::String(rules), Plain::Str(text)) => rules.admits(text),
            (Kind::Choice(choices), _) => value.is_one_of(choices),
            (Kind::List(list), Plain::Seq(items)) => {
                list.length.admits(items.len()) && self.all(items, list.positions())
            }
            (Kind::Tuple(shapes), Plain::Seq(items)) => {
                shapes.len() == items.len() && self.all(items, shapes.iter())
            }
            (Kind::Positions(object), Plain::Seq(items)) => {
                object.fields.len() == items.len()
                    && self.all(items, object.fields.iter().map(|field| &field.shape))
            }
            (Kind::Object(object), Plain::Map(_)) => {
                self.object(value, object, object.length, shape)
            }
            (Kind::Entries(list), Plain::Map(_)) => {
                self.object(value, &Object::default(), list.length, shape)
            }
            _ => false,
        }
    }

    fn all<'s>(&mut self, items: &[Natural<'_>], shapes: impl Iterator<Item = &'s Shape>) -> bool {
        items.iter().zip(shapes).all(|(item, shape)| self.may_fit(item, shape))
    }

    fn object(
        &mut self,
        value: &Natural<'_>,
        object: &Object,
        length: Length,
        shape: &Shape,
    ) -> bool {
        let Plain::Map(members) = &value.value else { return false };
        if !length.admits(members.entries.len())
            || members.lacking(object).any(|field| field.required)
        {
            return false;
        }
        let spread = object.spread().map(|field| &field.shape);
        let others = spread.unwrap_or(shape).map_parts();
        members.entries.iter().all(|(key, value)| {
            let name = key.key_text();
            match (object.natural_field(&name), others) {
                (Some(field), _) => self.may_fit(value, &field.shape),
                (None, Some((keys, values))) => {
                    self.may_fit(key, keys) && self.may_fit(value, values)
                }
                (None, None) => object.lenient,
            }
        })
    }
}

fn types_of(value: &Plain<'_>) -> Types {
    match value {
        Plain::Null => Types::NULL,
        Plain::Bool(_) => Types::BOOLEAN,
        Plain::Str(_) => Types::STRING,
        Plain::Seq(_) => Types::ARRAY,
        Plain::Map(_) => Types::OBJECT,
        Plain::Signed(_)
        | Plain::Unsigned(_)
        | Plain::Float(_)
        | Plain::Single(_)
        | Plain::Decimal(_) => Types::NUMBER,
    }
}
