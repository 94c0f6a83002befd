//! A value on its way to Rust types, from whichever decoder reads it.

use serde_core::de::DeserializeOwned;
use serde_json::Value;

use super::{Fill, Layout, Mismatch, Natural, Pass, View};

/// A value to decode into Rust types. Return any error of its methods to the decoder.
#[derive(Clone, Copy)]
pub struct Input<'a>(Stage<'a>);

#[derive(Clone, Copy)]
enum Stage<'a> {
    /// Text that is checked while it is decoded. An error only hands it to the checker.
    Text(Pass<'a>),
    Checked(&'a Natural<'a>),
}

/// Decodes an input into the types that a schema was derived from, and drops the values.
pub type Trial<'a> = &'a dyn Fn(Input<'_>) -> Result<(), Mismatch>;

impl<'a> Input<'a> {
    #[inline]
    pub(crate) fn text(pass: Pass<'a>) -> Self {
        Self(Stage::Text(pass))
    }

    pub(crate) fn checked(natural: &'a Natural<'a>) -> Self {
        Self(Stage::Checked(natural))
    }

    /// Decodes the whole value as one type.
    pub fn take<T: DeserializeOwned>(self) -> Result<T, Mismatch> {
        match self.0 {
            Stage::Text(pass) => pass.take().ok_or_else(Mismatch::needs_checker),
            Stage::Checked(natural) => natural.borrow_as(),
        }
    }

    /// Hands each parameter's part of the value to `fill`. An absent parameter is skipped.
    pub fn fill(self, layout: &Layout, fill: Fill<'_>) -> Result<(), Mismatch> {
        match self.0 {
            Stage::Text(pass) => pass.fill(layout, fill).ok_or_else(Mismatch::needs_checker),
            Stage::Checked(whole) => layout.distribute(whole, fill),
        }
    }

    /// The value as natural JSON, with each stated default, and without any `null` that means
    /// absence.
    pub fn meaning(self) -> Result<Value, Mismatch> {
        let Stage::Checked(natural) = self.0 else { return Err(Mismatch::needs_checker()) };
        Ok(natural.show(View::Meaning))
    }
}
