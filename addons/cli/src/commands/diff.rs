//! The command that compares snapshots.

use std::{io, path::Path};

use toolwright::{Diff, Registry, Snapshot};

use crate::{
    arguments::DiffOptions,
    terminal::{file_error, print_report, printable, read_input},
};

pub fn diff(registry: &Registry, options: &DiffOptions) -> io::Result<()> {
    let new = options.new.as_deref().map_or_else(|| Ok(registry.snapshot()), open);
    let diff = options.allow.iter().fold(open(&options.old)?.diff(&new?), Diff::allow);
    print_report(&match options {
        DiffOptions { json: true, .. } => serde_json::to_string_pretty(&diff)?,
        DiffOptions { markdown: true, .. } => diff.markdown(),
        _ => diff.to_string(),
    })?;
    for name in options.allow.iter().map(|name| name.trim()).filter(|name| !name.is_empty()) {
        if diff.changes().iter().all(|change| change.name() != name) {
            eprintln!("warning: no change is named `{}`", printable(name));
        }
    }
    match diff.changes().iter().filter(|change| change.is_breaking()).count() {
        0 => Ok(()),
        count => Err(io::Error::other(format!(
            "changes that break a call or let a model do more: {count}; `--allow NAME` accepts one"
        ))),
    }
}

fn open(path: &Path) -> io::Result<Snapshot> {
    Snapshot::from_json(read_input(path)?).map_err(|cause| file_error(path, cause))
}
