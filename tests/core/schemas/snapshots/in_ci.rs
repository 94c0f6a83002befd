//! The line in a test, and the command.

use std::{fs, path::Path};

use test_support::{child_test, is_child, registry, taking};
use toolwright::assert_compatible;

/// Checks a tool that takes a `u16`, and gives the message if that fails.
fn check(folder: &Path, update: &str) -> Option<String> {
    let mut child = child_test("snapshots::in_ci::a_missing_snapshot_is_written_only_on_request");
    let output = child.current_dir(folder).env("TOOLWRIGHT_UPDATE", update).output().unwrap();
    (!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_missing_snapshot_is_written_only_on_request() {
    if is_child() {
        return assert_compatible("tools.json", &registry([taking!(n: u16)]));
    }
    let folder = tempfile::tempdir().unwrap();
    assert!(check(folder.path(), "").unwrap().contains("TOOLWRIGHT_UPDATE=1"));
    assert_eq!([check(folder.path(), "1"), check(folder.path(), "")], [None, None]);
}

#[test]
fn any_change_fails_until_an_update_of_its_level_records_it() {
    let saved = [taking!(n: u16).with_description("Old."), taking!(n: u8), taking!(n: u32)];
    let levels = ["1", "widening", "breaking"];
    for (needed, tool) in saved.into_iter().enumerate() {
        let saved = registry([tool]).snapshot().to_json();
        for (given, update) in [""].into_iter().chain(levels).enumerate() {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("tools.json");
            fs::write(&path, &saved).unwrap();
            let failure = check(folder.path(), update);
            let is_written = fs::read_to_string(path).unwrap() != saved;
            assert_eq!([failure.is_none(), is_written], [given > needed; 2]);
            let command = format!("run: TOOLWRIGHT_UPDATE={} cargo test", levels[needed]);
            assert!(failure.is_none_or(|report| report.contains(&command)));
        }
    }
}
