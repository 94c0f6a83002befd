//! The test that fails on a breaking change.

use std::{fs, io, path::Path};

use super::{Snapshot, write};
use crate::{
    inspect::drift::{UPDATE, requested_update, write_dump},
    registry::Registry,
};

/// Checks that a registry breaks no call that a committed [`Snapshot`] accepts, from one line in a test.
///
/// Safe changes pass. `TOOLWRIGHT_UPDATE=1` in the environment writes the file if it is missing or
/// the changes are safe, and `TOOLWRIGHT_UPDATE=breaking` writes it in any case.
///
/// ```no_run
/// # let registry = toolwright::Registry::new([]).unwrap();
/// toolwright::assert_compatible("tests/tools.snapshot.json", &registry);
/// ```
///
/// # Panics
/// With the report, on a breaking change; or if the file cannot be read or written.
#[track_caller]
pub fn assert_compatible(path: impl AsRef<Path>, registry: &Registry) {
    if let Err(cause) = check(path.as_ref(), registry, requested_update().as_deref()) {
        panic!("{}: {cause}", path.as_ref().display());
    }
}

fn check(path: &Path, registry: &Registry, update: Option<&str>) -> io::Result<()> {
    let current = registry.snapshot();
    let fail = |problem: String, value: &str| {
        Err(io::Error::other(format!(
            "{problem}\nTo write the snapshot anew, run the test with {UPDATE}={value}."
        )))
    };
    let saved = fs::read_to_string(path)
        .and_then(|json| Snapshot::from_json(json).map_err(io::Error::other));
    match saved {
        Ok(saved) if saved == current => return Ok(()),
        _ if update.is_some_and(|value| value.eq_ignore_ascii_case("breaking")) => {}
        Ok(saved) => {
            let diff = saved.diff(&Snapshot(write::registry_after(registry, &saved.0)));
            if diff.is_breaking() {
                return fail(format!("the tools have breaking changes\n\n{diff}"), "breaking");
            }
        }
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            return fail(cause.to_string(), "breaking");
        }
        Err(cause) if update.is_none() => return fail(cause.to_string(), "1"),
        Err(_) => {}
    }
    update.map_or(Ok(()), |_| write_dump(path, &current.to_json()))
}
