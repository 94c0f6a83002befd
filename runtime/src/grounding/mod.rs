//! Where a value that a model wrote came from.

pub(crate) mod matching;
mod searchable;
pub(crate) mod sources;

pub use sources::Sources;
