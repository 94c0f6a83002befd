//! The tree that describes which values a schema takes.

mod choices;
mod lazy;
mod pattern;
mod scalar;
mod string_format;
mod tree;
mod types;
mod uri;
#[cfg(feature = "json-schema")]
mod validator;
mod words;

#[cfg(feature = "json-schema")]
pub use self::validator::Validator;
pub(crate) use self::words::{of_number, of_text};
pub use self::{
    choices::{Choice, Choices},
    lazy::{FEW, LazyIndex},
    pattern::{Pattern, PatternError},
    scalar::{Bound, Decimal, Integer, Length, Number, Text, is_multiple},
    string_format::StringFormat,
    tree::{
        ANY, Definition, Field, Kind, List, NullRole, Object, Schema, Shape, ShownDefault, Union,
    },
    types::Types,
    words::{Constraint, constraints, expectation, noun},
};
