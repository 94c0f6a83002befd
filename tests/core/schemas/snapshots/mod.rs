mod changes;
mod gate;
mod in_ci;
mod mutations;
mod renames;
mod saved;

use toolwright::{Diff, Registry, Snapshot};

/// As users get it: the old snapshot has been through its text.
fn diff(old: &Registry, new: &Registry) -> Diff {
    Snapshot::from_json(old.snapshot().to_json()).unwrap().diff(&new.snapshot())
}
