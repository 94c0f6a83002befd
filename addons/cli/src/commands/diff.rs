//! The command that compares snapshots.

use std::{fs, io, path::Path};

use toolwright::{Registry, Snapshot};

use crate::terminal::{file_error, print_report};

pub fn diff(registry: &Registry, old: &Path, new: Option<&Path>, json: bool) -> io::Result<()> {
    let diff = open(old)?.diff(&new.map_or_else(|| Ok(registry.snapshot()), open)?);
    print_report(&if json { serde_json::to_string_pretty(&diff)? } else { diff.to_string() })?;
    if diff.is_breaking() {
        Err(io::Error::other("the tools have breaking changes"))
    } else {
        Ok(())
    }
}

fn open(path: &Path) -> io::Result<Snapshot> {
    let json = if path.as_os_str() == "-" {
        io::read_to_string(io::stdin())
    } else {
        fs::read_to_string(path)
    };
    let json = json.map_err(|cause| file_error(path, cause))?;
    Snapshot::from_json(json).map_err(|cause| file_error(path, cause))
}
