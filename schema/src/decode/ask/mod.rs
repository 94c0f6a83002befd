//! Asks serde what a schema cannot show.
//!
//! serde builds every error through our type, even one that it then swallows. So we can decode a
//! variation of a value, and learn from the errors how its Rust type reads it.
//!
//! `dropped`, `merged` and `missing` ask about one value. `stolen_names` and `refused_types` ask
//! about a schema. `aliases` asks about both. `number_names` asks a type's `Debug`.
//! `probe` and `walk` put a question at each place of a schema.

pub(super) mod aliases;
pub(super) mod complaints;
pub(super) mod dropped;
pub(super) mod heard;
pub(super) mod merged;
pub(super) mod missing;
mod number_names;
mod probe;
pub(super) mod refused_types;
mod stolen_names;
pub(super) mod swallowed;
mod walk;

use self::complaints::Complaints;
use super::Natural;

/// Decodes a variation of the value.
pub(super) type Ask<'a> = &'a mut dyn FnMut(&Natural<'_>) -> Answer;

/// The errors that serde swallowed if it took the value, or else all the errors that it built.
pub(super) type Answer = Result<Complaints, Complaints>;
