//! Saves a schema, and finds what changed between two.
//!
//! A [`Node`] is a shape in the form that is saved. A [`Version`] is a schema with the settings of
//! its decoder, and [`Version::compare`] gives each [`Difference`] from a later one. Decoders read
//! lowered schemas, so those are compared, once for each format.

mod comparison;
mod example;
mod forms;
mod impact;
mod list;
mod number;
mod object;
mod result;
mod sequence;
mod stored;
mod text;
mod union;
mod version;

pub use self::{
    impact::{Impact, describe, describe_texts},
    result::result_changes,
    stored::{Node, is_saved_alike},
    version::{Difference, Version, validator_source},
};
pub use crate::stack::{SHALLOW, with_large_stack};
