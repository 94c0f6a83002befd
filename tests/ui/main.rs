//! Each misuse of `#[tool]` beside a neighbour that compiles.

// Cargo builds these. With no passing case to link, trybuild only checks its dependencies.
mod neighbours;

use std::fs;

/// The compiler's wording drifts, so the snapshots hold for the `rust-version` alone.
#[test]
fn each_misuse_gives_its_error() {
    trybuild::TestCases::new().compile_fail("fail/*.rs");
}

#[test]
fn each_misuse_has_one_error_and_a_passing_neighbour() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let neighbours = fs::read_to_string(folder.join("neighbours.rs")).unwrap();
    let snapshots = folder.join("fail").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let snapshots: Vec<_> =
        snapshots.filter(|path| path.extension().unwrap() == "stderr").collect();
    assert!(snapshots.len() >= 20);
    for path in snapshots {
        let (name, text) =
            (path.file_stem().unwrap().display(), fs::read_to_string(&path).unwrap());
        assert_eq!(text.lines().filter(|line| line.starts_with("error")).count(), 1, "{name}");
        assert!(neighbours.contains(&format!("mod {name} {{")), "{name}");
    }
}
