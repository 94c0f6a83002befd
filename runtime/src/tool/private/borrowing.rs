//! A parameter whose type borrows from the arguments, such as `Query<'a>`.
//!
//! A call outlives its argument text. So the type is decoded once to check it, the call keeps a
//! copy of the value, and the type borrows from that when the function runs.

use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use toolwright_schema::{Kept, Mismatch, Natural, Source};

use super::{
    params::{Absent, Decoder, Param},
    spec::Spec,
};
use crate::message::ToolError;

pub(super) type BorrowCheck = fn(Borrowable<'_>) -> Checked;

pub struct Borrowable<'a>(pub(super) &'a Natural<'a>);

pub struct Checked(pub(super) Result<(), Mismatch>);

impl<'a> Borrowable<'a> {
    pub fn check<T: Deserialize<'a>>(self) -> Checked {
        Checked(self.0.borrow_as::<T>().map(drop))
    }
}

/// Keeps the argument as it is, and its absence as `None`.
pub struct Keep;

impl Decoder<Option<Kept>> for Keep {
    fn decode<'de, S: Source<'de>>(source: S) -> Result<Option<Option<Kept>>, S::Error> {
        Ok(source.keep().map(Some))
    }

    fn absent() -> Option<Option<Kept>> {
        Some(None)
    }
}

pub fn borrowing<T: Deserialize<'static> + JsonSchema>(
    name: &'static str,
    docs: &[&str],
    check: fn(Borrowable<'_>) -> Checked,
) -> Param<Option<Kept>, Keep> {
    let optional = T::deserialize(Absent).is_ok();
    let mut spec = Spec::new(name, docs, optional, SchemaGenerator::subschema_for::<T>);
    spec.borrow_check = Some(check);
    Param::new(spec)
}

pub fn borrow<'a, T: Deserialize<'a>>(kept: &'a Option<Kept>) -> Result<T, ToolError> {
    match kept {
        Some(value) => Ok(value.borrow_as()?),
        None => Ok(T::deserialize(Absent)?),
    }
}
