//! The tree that describes which values a schema takes.
//!
//! A [`Schema`] has a root [`Shape`], whose [`Kind`] holds the shapes inside it. Other crates can
//! read the tree. They get one from the constructors of [`Schema`].

mod bare_numbers;
mod choices;
mod lazy;
mod lints;
mod path;
mod pattern;
mod positions;
mod scalar;
mod string_format;
mod tree;
mod types;
mod uri;
#[cfg(feature = "json-schema")]
mod validator;
mod visit;
mod words;

#[cfg(feature = "json-schema")]
pub(crate) use self::validator::Validator;
pub use self::{
    choices::{Choice, Choices},
    path::{PathStep, values_at},
    positions::Position,
    scalar::{Decimal, Integer, Length, Number, Text},
    tree::{Definition, Field, Kind, List, NullRole, Object, Schema, Shape, Union},
    words::Constraint,
};
pub(crate) use self::{
    lazy::{FEW, LazyIndex},
    pattern::{Pattern, PatternError},
    scalar::{Bound, is_multiple},
    string_format::StringFormat,
    tree::{ANY, ShownDefault},
    types::Types,
    visit::visit_mut,
    words::{constraints, expectation, is_width, noun, of_number, of_text},
};

/// Without the feature `json-schema`, no schema has a validator.
#[cfg(not(feature = "json-schema"))]
#[derive(Debug)]
pub(crate) enum Validator {}
