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

pub(crate) use choices::{Choice, Choices};
pub(crate) use constraint::{constraints, expectation, noun};
pub(crate) use digits::Digits;
pub(crate) use identity::{identity, identity_of_object};
pub(crate) use json::Json;
pub(crate) use lazy::FEW;
pub(crate) use lost_bounds::restore_bounds;
pub(crate) use lower::lower;
pub(crate) use read::{ALIASES, ARG_OPTIONS, THREE_STATES, read_derived};
pub(crate) use render::{Counts, Rendered, is_width, render};
pub(crate) use rules::{Rules, is_portable};
pub(crate) use scalar::{Decimal, Integer, Length, Number, Text, is_multiple};
pub(crate) use shape::{ANY, Field, Kind, List, NullRole, Object, Schema, Shape, Union};
pub(crate) use types::Types;
#[cfg(feature = "json-schema")]
pub(crate) use validator::Validator;
pub(crate) use written::Written;
#[cfg(feature = "snapshot")]
pub(crate) use {
    pattern::Pattern, read::MAX_PATTERN_BYTES, scalar::Bound, shape::Definition,
    string_format::StringFormat, walk::without_annotations,
};
