//! A checked value that outlives the argument text, for a type that borrows from it.

use serde::Deserialize;

use super::{
    Mismatch, Natural,
    natural::{DecimalText, NaturalValue},
    tree::Node,
};

pub struct Kept(Owned);

/// A [`NaturalValue`] that owns its strings. A `Value` would lose wide numbers and integer keys.
enum Owned {
    Null,
    Bool(bool),
    Signed(i128),
    Unsigned(u128),
    Float(f64),
    Decimal(Box<DecimalText>),
    Str(String),
    Seq(Vec<Kept>),
    Map(Vec<(Kept, Kept)>),
}

impl Kept {
    pub(super) fn of(natural: &Natural<'_>) -> Self {
        Self(match &natural.value {
            NaturalValue::Null => Owned::Null,
            NaturalValue::Bool(value) => Owned::Bool(*value),
            NaturalValue::Signed(value) => Owned::Signed(*value),
            NaturalValue::Unsigned(value) => Owned::Unsigned(*value),
            NaturalValue::Float(value) | NaturalValue::Single(value) => Owned::Float(*value),
            NaturalValue::Decimal(decimal) => Owned::Decimal(decimal.clone()),
            NaturalValue::Str(text) => Owned::Str((*text).to_owned()),
            NaturalValue::Seq(items) => Owned::Seq(items.iter().map(Self::of).collect()),
            NaturalValue::Map(members) => Owned::Map(
                members
                    .entries
                    .iter()
                    .map(|(key, value)| (Self::of(key), Self::of(value)))
                    .collect(),
            ),
        })
    }

    pub fn borrow_as<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Mismatch> {
        self.natural().borrow_as()
    }

    fn natural(&self) -> Natural<'_> {
        let value = match &self.0 {
            Owned::Null => NaturalValue::Null,
            Owned::Bool(value) => NaturalValue::Bool(*value),
            Owned::Signed(value) => NaturalValue::Signed(*value),
            Owned::Unsigned(value) => NaturalValue::Unsigned(*value),
            Owned::Float(value) => NaturalValue::Float(*value),
            Owned::Decimal(decimal) => NaturalValue::Decimal(decimal.clone()),
            Owned::Str(text) => NaturalValue::Str(text),
            Owned::Seq(items) => NaturalValue::Seq(items.iter().map(Self::natural).collect()),
            Owned::Map(entries) => entries
                .iter()
                .map(|(key, value)| (key.natural(), value.natural()))
                .collect::<Vec<_>>()
                .into(),
        };
        Natural { value, source: &Node::Null }
    }
}
