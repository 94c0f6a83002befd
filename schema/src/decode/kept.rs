//! A checked value that outlives the argument text, for a type that borrows from it.

use serde_core::Deserialize;

use super::{Mismatch, Natural, NaturalValue, decimal::DecimalText};

/// Decodes a value as a type that borrows, to see whether the type takes it.
pub type BorrowCheck = fn(Borrowable<'_>) -> Result<(), Mismatch>;

/// The argument of a [`BorrowCheck`].
pub struct Borrowable<'a>(pub(super) &'a Natural<'a>);

impl<'a> Borrowable<'a> {
    /// Decodes the value as a `T`, and drops it.
    pub fn check<T: Deserialize<'a>>(self) -> Result<(), Mismatch> {
        self.0.borrow_as::<T>().map(drop)
    }
}

/// A checked value that outlives its text.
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
            NaturalValue::Map(members) => {
                let entries = members.entries.iter();
                Owned::Map(entries.map(|(key, value)| (Self::of(key), Self::of(value))).collect())
            }
        })
    }

    /// Decodes a type that may borrow from this value.
    pub fn borrow_as<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Mismatch> {
        self.natural().borrow_as()
    }

    fn natural(&self) -> Natural<'_> {
        Natural::detached(match &self.0 {
            Owned::Null => NaturalValue::Null,
            Owned::Bool(value) => NaturalValue::Bool(*value),
            Owned::Signed(value) => NaturalValue::Signed(*value),
            Owned::Unsigned(value) => NaturalValue::Unsigned(*value),
            Owned::Float(value) => NaturalValue::Float(*value),
            Owned::Decimal(decimal) => NaturalValue::Decimal(decimal.clone()),
            Owned::Str(text) => NaturalValue::Str(text),
            Owned::Seq(items) => NaturalValue::Seq(items.iter().map(Self::natural).collect()),
            Owned::Map(entries) => {
                Vec::from_iter(entries.iter().map(|(key, it)| (key.natural(), it.natural()))).into()
            }
        })
    }
}
