//! The engine of toolwright: it reads a JSON Schema into a shape, renders the shape for a format,
//! and decodes arguments by it. Depend on toolwright, since this crate promises no stability.

#![allow(missing_docs)]

mod decode;
mod examples;
mod hash;
pub mod markdown;
pub mod rustdoc;
mod schema;
pub mod stack;
pub mod text;

pub use self::{decode::*, examples::*, hash::Fnv, schema::*};
