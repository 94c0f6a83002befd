//! The test that fails while a committed snapshot is behind the tools.

use std::{fs, io, path::Path};

use super::{Change, Impact, Snapshot, write};
use crate::{
    inspect::drift::{UPDATE, requested_update, write_dump},
    registry::Registry,
};

/// Checks that a committed [`Snapshot`] holds this registry, from one line in a test.
///
/// Any change fails until it is recorded, since a later diff cannot guard what the snapshot lacks.
/// The message has the command that records it. The variable `TOOLWRIGHT_UPDATE` says what may be
/// recorded:
///
/// | Value | Records |
/// |---|---|
/// | `1` | A first snapshot, safe changes and notes |
/// | `widening` | Also changes that let a model do more |
/// | `breaking` | Any change |
///
/// ```no_run
/// # let registry = toolwright::Registry::new([]).unwrap();
/// toolwright::assert_compatible("tests/tools.snapshot.json", &registry);
/// ```
///
/// # Panics
/// With the report, on any change that is not recorded; or if the file cannot be read or written.
#[track_caller]
pub fn assert_compatible(path: impl AsRef<Path>, registry: &Registry) {
    if let Err(cause) = check(path.as_ref(), registry, requested_update().as_deref()) {
        panic!("{}: {cause}", path.as_ref().display());
    }
}

/// The values of the variable. Each records what the one before it does, and more.
const LEVELS: [&str; 3] = ["1", "widening", "breaking"];

fn check(path: &Path, registry: &Registry, update: Option<&str>) -> io::Result<()> {
    let current = registry.snapshot();
    let saved = fs::read_to_string(path)
        .and_then(|json| Snapshot::from_json(json).map_err(io::Error::other));
    let (problem, needed) = match saved {
        Ok(saved) if saved == current => return Ok(()),
        Ok(saved) => {
            let diff = saved.diff(&Snapshot(write::registry_after(registry, &saved.0)));
            // A snapshot of an older version can differ in its text alone.
            if diff.changes().is_empty() && update.is_none() {
                return Ok(());
            }
            let (what, needed) = match diff.changes().first().map(Change::impact) {
                Some(Impact::Breaking | Impact::Unknown) => ("the tools have breaking changes", 2),
                Some(Impact::Widening) => ("the tools let a model do more than before", 1),
                _ => ("the tools have changed", 0),
            };
            (format!("{what}\n\n{diff}"), needed)
        }
        Err(cause) => {
            (cause.to_string(), if cause.kind() == io::ErrorKind::NotFound { 0 } else { 2 })
        }
    };
    let level = |value: &str| LEVELS.iter().position(|it| it.eq_ignore_ascii_case(value));
    if update.is_some_and(|value| level(value).unwrap_or(0) >= needed) {
        return write_dump(path, &current.to_json());
    }
    // The test harness names each thread after its test.
    let thread = std::thread::current();
    let is_test = |name: &&str| {
        *name != "main" && name.chars().all(|c| c.is_alphanumeric() || "_:".contains(c))
    };
    let test = thread.name().filter(is_test).unwrap_or_default();
    let command = format!("{UPDATE}={} cargo test {test}", LEVELS[needed]);
    Err(io::Error::other(format!("{problem}\nTo record this, run: {}", command.trim_end())))
}
