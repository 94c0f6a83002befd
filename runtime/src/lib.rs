//! Typed tools for language models.
mod decode;
mod error;
mod format;
mod hash;
mod message;
mod schema;
mod text;
pub use error::{Error, ErrorKind};
pub use format::Format;
pub use message::*;
