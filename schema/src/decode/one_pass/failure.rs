//! How the one-pass decoder gives up.
//!
//! A `Deserialize` may swallow an error, and go on with a value that the checker would not give. So
//! each error that a type can see leaves a mark. serde makes errors without any context, so the mark
//! is kept for each thread.

use std::{cell::Cell, fmt};

use serde_core::de;

thread_local! {
    pub(crate) static HAS_FAILED: Cell<bool> = const { Cell::new(false) };
}

/// The error of this decoder. The checker finds the cause.
#[derive(Debug)]
// With a single byte, each value in a `Result` is copied unaligned, which stalls the processor.
#[repr(usize)]
pub(crate) enum Failure {
    GaveUp,
    /// `Patch` tells absence by serde's message for this.
    MissingField,
}

pub(super) type Result<T> = std::result::Result<T, Failure>;

#[cold]
pub(super) fn mark() -> Failure {
    HAS_FAILED.set(true);
    Failure::GaveUp
}

/// The value of `pass`, unless it failed or left a mark.
#[inline]
pub(super) fn unless_marked<T>(pass: impl FnOnce() -> Result<T>) -> Option<T> {
    // A `Deserialize` could itself call a tool.
    let outer = HAS_FAILED.replace(false);
    let value = pass();
    if HAS_FAILED.replace(outer) { None } else { value.ok() }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::MissingField) { "missing field" } else { "invalid" })
    }
}

impl std::error::Error for Failure {}

impl de::Error for Failure {
    fn custom<T: fmt::Display>(_: T) -> Self {
        mark()
    }

    fn missing_field(_: &'static str) -> Self {
        mark();
        Self::MissingField
    }
}
