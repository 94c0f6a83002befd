//! The engine of toolwright: it reads a JSON Schema into a shape, renders the shape for a format,
//! and decodes arguments by it. Depend on toolwright, since this crate promises no stability.

#![allow(missing_docs)]

mod decode;
mod examples;
mod hash;
mod json;
pub mod markdown;
mod read;
mod render;
pub mod rustdoc;
mod shape;
pub mod stack;
pub mod text;

pub use self::{decode::*, examples::*, hash::Fnv, json::*, read::*, render::*, shape::*};
