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
fn only_an_explicit_update_writes_over_a_breaking_change() {
    let [narrower, wider] =
        [taking!(n: u8), taking!(n: u32)].map(|tool| registry([tool]).snapshot().to_json());
    for (saved, update, passes, is_written) in [
        (&narrower, "", true, false),
        (&narrower, "1", true, true),
        (&wider, "", false, false),
        (&wider, "1", false, false),
        (&wider, "breaking", true, true),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("tools.json");
        fs::write(&path, saved).unwrap();
        let failure = check(folder.path(), update);
        assert_eq!(
            (failure.is_none(), fs::read_to_string(path).unwrap() != *saved),
            (passes, is_written)
        );
        assert!(failure.is_none_or(|report| report.contains(r#"{"n":65536}"#)));
    }
}
