//! A value under `oneOf` must fit no second branch, as JSON Schema reads it. That takes more than we
//! do: its objects are open, and a missing `type` allows any. Where unsure, this says that it fits.

use std::collections::HashMap;

use super::{address, scalar::in_range};
use crate::{
    decode::{Natural, natural::NaturalValue},
    shape::{Kind, Length, Object, Schema, Shape, Types},
};

pub(super) struct Overlap<'a> {
    pub schema: &'a Schema,
    /// The verdict for each value under each union, which keeps nested unions linear.
    pub known: &'a mut HashMap<(usize, usize), bool>,
}

impl Overlap<'_> {
    pub fn may_fit(&mut self, value: &Natural<'_>, shape: &Shape) -> bool {
        match (&shape.kind, &value.value) {
            _ if shape.narrowed.overlaps(types_of(&value.value)) => true,
            (Kind::Any, _) | (Kind::Boolean, NaturalValue::Bool(_)) => true,
            (_, NaturalValue::Null) if shape.nullable => true,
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
            (Kind::Integer(range), NaturalValue::Float(number)) => {
                number.fract() == 0.0 && range.admits(*number as i128)
            }
            (Kind::Integer(range), number) => in_range(range, number),
            (Kind::Number(range), NaturalValue::Signed(number)) => range.admits_integer(*number),
            (Kind::Number(range), NaturalValue::Float(number)) => range.admits(*number),
            (Kind::String(rules), NaturalValue::Str(text)) => rules.admits(text),
            (Kind::Choice(choices), _) => value.is_one_of(choices),
            (Kind::List(list), NaturalValue::Seq(items)) => {
                list.length.admits(items.len()) && self.all(items, list.positions())
            }
            (Kind::Tuple(shapes), NaturalValue::Seq(items)) => {
                shapes.len() == items.len() && self.all(items, shapes.iter())
            }
            (Kind::Positions(object), NaturalValue::Seq(items)) => {
                object.fields.len() == items.len()
                    && self.all(items, object.fields.iter().map(|field| &field.shape))
            }
            (Kind::Object(object), NaturalValue::Map(_)) => {
                self.object(value, object, object.length, shape)
            }
            (Kind::Entries(list), NaturalValue::Map(_)) => {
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
        let NaturalValue::Map(members) = &value.value else { return false };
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

fn types_of(value: &NaturalValue<'_>) -> Types {
    match value {
        NaturalValue::Null => Types::NULL,
        NaturalValue::Bool(_) => Types::BOOLEAN,
        NaturalValue::Str(_) => Types::STRING,
        NaturalValue::Seq(_) => Types::ARRAY,
        NaturalValue::Map(_) => Types::OBJECT,
        NaturalValue::Signed(_)
        | NaturalValue::Unsigned(_)
        | NaturalValue::Float(_)
        | NaturalValue::Single(_)
        | NaturalValue::Decimal(_) => Types::NUMBER,
    }
}
