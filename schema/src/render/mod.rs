//! From a shape to a format's JSON Schema.

mod lower;
mod rules;
mod write;

pub use self::{
    lower::lower,
    rules::{Rules, is_portable},
    write::{Counts, Rendered, is_width, render},
};
