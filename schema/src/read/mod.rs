//! From JSON Schema to a shape.
//!
//! `derived`, `written` and `join` have the constructors of a schema. All of them read through
//! `position`, which calls a file for each kind of value.

mod array;
mod conditional;
mod derived;
mod field;
mod join;
mod labels;
mod lost_bounds;
mod object;
mod openapi;
mod parameter;
mod part;
mod position;
mod reader;
mod scalar;
mod union;
mod written;

#[cfg(feature = "snapshot")]
pub(crate) use self::reader::MAX_PATTERN_BYTES;
pub use self::{derived::Contract, field::THREE_STATES, join::Joined, parameter::Parameter};
