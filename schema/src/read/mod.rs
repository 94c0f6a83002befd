//! Reads JSON Schema into a shape.

mod array;
mod conditional;
mod field;
mod lost_bounds;
mod object;
mod openapi;
mod part;
mod position;
mod scalar;
mod union;
mod written;

pub use self::{
    field::{ALIASES, THREE_STATES},
    lost_bounds::restore_bounds,
    position::{MAX_PATTERN_BYTES, read_derived},
    scalar::ARG_OPTIONS,
    written::Written,
};
