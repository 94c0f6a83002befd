//! JSON Schema in, one typed tree, and JSON Schema out by each format's rules.
//!
//! `read` makes the natural [`Schema`]. `lower` rewrites it into a format's wire forms, and both
//! `render` and the decoder read that rewritten tree, so they cannot disagree.

mod choices;
mod constraint;
mod digits;
mod identity;
mod json;
mod lazy;
mod lost_bounds;
mod lower;
mod openapi;
mod pattern;
mod read;
mod render;
mod rules;
mod scalar;
mod shape;
mod string_format;
mod types;
mod uri;
#[cfg(feature = "json-schema")]
mod validator;
mod walk;
mod written;

pub use choices::{Choice, Choices};
pub use constraint::{constraints, expectation, noun};
pub use digits::Digits;
pub use identity::{identity, identity_of_object};
pub use json::Json;
pub use lazy::FEW;
pub use lost_bounds::restore_bounds;
pub use lower::lower;
pub use read::{ALIASES, ARG_OPTIONS, THREE_STATES, read_derived};
pub use render::{Counts, Rendered, is_width, render};
pub use rules::{Rules, is_portable};
pub use scalar::{Decimal, Integer, Length, Number, Text, is_multiple};
pub use shape::{ANY, Field, Kind, List, NullRole, Object, Schema, Shape, Union};
pub use types::Types;
#[cfg(feature = "json-schema")]
pub use validator::Validator;
pub use written::Written;
#[cfg(feature = "snapshot")]
pub use {
    pattern::Pattern, read::MAX_PATTERN_BYTES, scalar::Bound, shape::Definition,
    string_format::StringFormat, walk::without_annotations,
};
