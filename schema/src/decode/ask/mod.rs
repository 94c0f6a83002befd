//! Asks serde what a schema cannot show.

pub(super) mod complaints;
pub(super) mod dropped;
pub(super) mod merged;
pub(super) mod missing;
pub(super) mod stolen_names;
pub(super) mod swallowed;
