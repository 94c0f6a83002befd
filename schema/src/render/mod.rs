//! From a shape to a format's JSON Schema.
//!
//! `lower` rewrites a natural schema into the wire forms that a format's `rules` demand. `write`
//! turns that tree into JSON Schema. The decoders read the same tree, so they agree with it.

mod lower;
mod rules;
mod write;

pub(crate) use self::{lower::lower, write::render};
pub use self::{
    rules::{Rules, is_portable},
    write::{Counts, Rendered},
};
