//! A parameter whose type borrows from the arguments, such as `Query<'a>`.
//!
//! A call outlives its argument text. So the type is decoded once to check it, the call keeps a
//! copy of the value, and the type borrows from that when the function runs.

use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use toolwright_schema::{BorrowCheck, Kept, Mismatch, Source};

use super::params::{Absent, Decoder, Param, Spec};
use crate::message::ToolError;

/// Keeps the argument as it is, and its absence as `None`.
pub struct Keep(BorrowCheck);

impl Decoder<Option<Kept>> for Keep {
    fn decode(&self, source: Source) -> Result<Option<Kept>, Mismatch> {
        source.keep(self.0).map(Some)
    }

    fn absent() -> Option<Option<Kept>> {
        Some(None)
    }
}

#[diagnostic::on_unimplemented(
    message = "a model cannot supply a parameter of type `{Self}`",
    label = "needs both `Deserialize` and `JsonSchema`",
    note = "add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to the type; for a generic parameter, name another type with `#[arg(as = Type)]`"
)]
pub trait Borrowing: Deserialize<'static> + JsonSchema {}

#[diagnostic::do_not_recommend]
impl<T: Deserialize<'static> + JsonSchema> Borrowing for T {}

pub fn borrowing<T: Borrowing>(
    name: &'static str,
    docs: &[&str],
    check: BorrowCheck,
) -> Param<Option<Kept>, Keep> {
    let optional = T::deserialize(Absent).is_ok();
    Param::new(Spec::new(name, docs, optional, SchemaGenerator::subschema_for::<T>), Keep(check))
}

pub fn borrow<'a, T: Deserialize<'a>>(kept: &'a Option<Kept>) -> Result<T, ToolError> {
    match kept {
        Some(value) => Ok(value.borrow_as()?),
        None => Ok(T::deserialize(Absent)?),
    }
}
