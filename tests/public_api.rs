//! Keeps the listings in api/ current, so that a change to the public API shows in review.

use std::{collections::BTreeSet, path::Path, process::Command};

#[test]
fn the_listings_are_current() {
    let (root, target) =
        (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")).join("api"));
    let packages = ["toolwright", "toolwright-cli", "toolwright-mcp"];
    let mut rustdoc = Command::new(env!("CARGO"));
    rustdoc.args(["doc", "--locked", "--no-deps", "--all-features", "--target-dir"]).arg(&target);
    rustdoc.args(packages.map(|package| format!("--package={package}")));
    // rustdoc's JSON is not stable yet.
    rustdoc
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTDOCFLAGS", "-Zunstable-options --output-format=json");
    assert!(rustdoc.status().unwrap().success());
    for package in packages {
        let json = target.join("doc").join(package.replace('-', "_")).with_extension("json");
        let api =
            public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build().unwrap();
        let is_promise = |line: &String| {
            !["marker::Freeze", "UnsafeUnpin", "toolwright::guide"]
                .iter()
                .any(|it| line.contains(it))
        };
        // Sorted, so that moving a method to another file changes nothing.
        let lines: BTreeSet<_> =
            api.items().map(|item| format!("{item}\n")).filter(is_promise).collect();
        let listing: String = lines.into_iter().collect();
        toolwright::assert_current(
            root.join("../api").join(package).with_extension("txt"),
            listing,
        );
    }
}
