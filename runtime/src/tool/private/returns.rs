//! From whatever a function returns to an outcome.

use std::{convert::Infallible, fmt::Display};

use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;

use super::{Probe, nested_result::is_err};
use crate::{
    message::{BoxError, Outcome, OutcomeKind, Output, ToolError},
    tool::derived::Describe,
};

#[diagnostic::on_unimplemented(
    message = "a tool cannot send `{Self}` to the model",
    label = "not `Serialize`",
    note = "add `#[derive(serde::Serialize)]` to it, or return a `String` or a `toolwright::Output`"
)]
pub trait Returnable {}

#[diagnostic::on_unimplemented(
    message = "a tool cannot tell the model about the error `{Self}`",
    label = "the error type is not `Display`",
    note = "implement `Display` for it, or return a `toolwright::ToolError`"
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

/// The types that are not sent as JSON. One `impl` serves them all, since several would make an
/// unresolved return type ambiguous as well.
pub trait SentAsText {
    fn into_output(self) -> Output;
}

impl SentAsText for String {
    #[inline]
    fn into_output(self) -> Output {
        Output::text(self)
    }
}

impl SentAsText for Output {
    fn into_output(self) -> Output {
        self
    }
}

impl SentAsText for () {
    fn into_output(self) -> Output {
        Output::unit()
    }
}

impl<T: SentAsText> Probe<T> {
    pub fn success(&self, value: T) -> Outcome {
        value.into_output().into()
    }
}

impl<T: Serialize> Probe<T, 1> {
    pub fn success(&self, value: T) -> Outcome {
        serialised(serde_json::to_string(&value), &|| is_err(&value))
    }
}

impl<T> Probe<T, 2> {
    pub fn success(&self, _: T) -> Outcome
    where
        T: Returnable,
    {
        Outcome::interrupted()
    }
}

fn serialised(json: serde_json::Result<String>, is_err: &dyn Fn() -> bool) -> Outcome {
    match json {
        Err(error) => Output::unserialisable(error).into(),
        Ok(json) if json.starts_with('"') => {
            Outcome::new(OutcomeKind::Success, serde_json::from_str(&json).unwrap_or(json))
        }
        // A `Result` inside another, or in an `Option`, a `Box` or a reference.
        Ok(json)
            if (json.starts_with(r#"{"Err":"#) || json.starts_with(r#"{"Ok":"#)) && is_err() =>
        {
            ToolError::new(json).into()
        }
        Ok(json) => Outcome::new(OutcomeKind::Success, json),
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

impl<E> Probe<E, 3> {
    pub fn failure(&self, _: E) -> Outcome
    where
        E: Reportable,
    {
        Outcome::interrupted()
    }
}

impl<T: JsonSchema> Probe<T> {
    pub fn result_schema(&self) -> Option<Describe> {
        Some(SchemaGenerator::subschema_for::<T>)
    }
}

impl<T> Probe<T, 1> {
    pub fn result_schema(&self) -> Option<Describe> {
        None
    }
}
