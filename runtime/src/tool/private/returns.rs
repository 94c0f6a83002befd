//! Tells a result's value from its error, and makes an outcome of the error.

use std::{convert::Infallible, fmt::Display};

use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;

use super::Probe;
use crate::{
    message::{BoxError, Outcome, ToolError},
    tool::derived::Describe,
};

#[diagnostic::on_unimplemented(
    message = "a tool cannot tell the model about the error `{Self}`",
    label = "the error type is not `Display`",
    note = "implement `Display` for it, or return a `toolwright::ToolError`",
    note = "for a result of rmcp's, return `toolwright_mcp::from_rmcp(result)`"
)]
pub trait Reportable {}

// Any `Result` is taken apart first, so that an `Err` cannot pass as a `Serialize` value.

impl<T, E> Probe<Result<T, E>> {
    pub fn split(&self, result: Result<T, E>) -> Result<T, E> {
        result
    }

    pub fn success_type(&self) -> Probe<T> {
        Probe::NEW
    }
}

impl<T> Probe<T, 1> {
    pub fn split(&self, value: T) -> Result<T, Infallible> {
        Ok(value)
    }

    pub fn success_type(&self) -> Probe<T> {
        Probe::NEW
    }
}

impl Probe<ToolError> {
    pub fn failure(&self, error: ToolError) -> Outcome {
        error.into()
    }
}

impl<E: Display + Into<BoxError>> Probe<E, 1> {
    pub fn failure(&self, error: E) -> Outcome {
        ToolError::with_source(format!("{error:#}"), error.into()).into()
    }
}

impl<E: Display> Probe<E, 2> {
    pub fn failure(&self, error: E) -> Outcome {
        ToolError::new(error).into()
    }
}

impl<E: Display> Probe<E> {
    pub fn borrowed_failure(&self, error: E) -> Outcome {
        ToolError::new(error).into()
    }
}

impl<E> Probe<E, 3> {
    pub fn failure(&self, _: E) -> Outcome
    where
        E: Reportable,
    {
        Outcome::interrupted()
    }
}

// Only a `Serialize` value is sent as the JSON that its schema describes.
impl<T: JsonSchema + Serialize> Probe<T> {
    pub fn result_schema(&self) -> Option<Describe> {
        Some(SchemaGenerator::subschema_for::<T>)
    }
}

impl<T> Probe<T, 1> {
    pub fn result_schema(&self) -> Option<Describe> {
        None
    }
}
