//! Where a value that a model wrote came from.

mod matching;
mod searchable;
pub(crate) mod sources;

pub use sources::Sources;
