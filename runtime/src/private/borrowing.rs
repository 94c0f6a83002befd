//! A parameter whose type borrows from the arguments, such as `Query<'a>`.
//!
//! A call outlives its argument text. So the type is decoded once to check it, the call keeps the
//! value as JSON, and the type borrows from that when the function runs.

use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde_json::Value;

use super::{
    params::{Absent, Decoder, Param},
    spec::Spec,
};
use crate::{
    decode::{Mismatch, Natural, Source},
    message::ToolError,
};

pub(super) type BorrowCheck = fn(Borrowable<'_>) -> Checked;

pub struct Borrowable<'a>(pub(super) &'a Natural<'a>);

pub struct Checked(pub(super) Result<(), Mismatch>);

impl<'a> Borrowable<'a> {
    pub fn check<T: Deserialize<'a>>(self) -> Checked {
        Checked(self.0.borrow_as::<T>().map(drop))
    }
}

/// Keeps the argument as it is, and its absence as `None`.
pub struct KeepJson;

impl Decoder<Option<Value>> for KeepJson {
    fn decode<'de, S: Source<'de>>(source: S) -> Result<Option<Option<Value>>, S::Error> {
        source.take().map(|value| Some(Some(value)))
    }

    fn absent() -> Option<Option<Value>> {
        Some(None)
    }
}

pub fn borrowing<T: Deserialize<'static> + JsonSchema>(
    name: &'static str,
    docs: &[&str],
    check: fn(Borrowable<'_>) -> Checked,
) -> Param<Option<Value>, KeepJson> {
    let optional = T::deserialize(Absent).is_ok();
    let mut spec = Spec::new(name, docs, optional, SchemaGenerator::subschema_for::<T>);
    spec.borrow_check = Some(check);
    Param::new(spec)
}

pub fn borrow<'a, T: Deserialize<'a>>(kept: &'a Option<Value>) -> Result<T, ToolError> {
    match kept {
        Some(value) => Ok(T::deserialize(value)?),
        None => Ok(T::deserialize(Absent)?),
    }
}
