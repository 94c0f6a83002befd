//! Keeps the listings in api/ current, so that a change to the public API shows in review.

use std::{collections::BTreeSet, path::Path, process::Command};

#[test]
fn the_listings_of_the_workspace_are_current() {
    check(".", &["toolwright", "toolwright-cli", "toolwright-mcp", "toolwright-vercel"]);
}

#[test]
fn the_listings_of_the_framework_add_ons_are_current() {
    check("addons/rig", &["toolwright-rig"]);
    check("addons/genai", &["toolwright-genai"]);
}

#[test]
fn the_listings_of_the_durable_add_ons_are_current() {
    check("addons/temporal", &["toolwright-store", "toolwright-temporal"]);
}

fn check(workspace: &str, packages: &[&str]) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    // The other checks have built these packages' dependencies there.
    let target = root.join("target");
    let mut rustdoc = Command::new(env!("CARGO"));
    rustdoc.current_dir(root.join(workspace));
    rustdoc.args(["doc", "--locked", "--no-deps", "--all-features", "--target-dir"]).arg(&target);
    rustdoc.args(packages.iter().map(|package| format!("--package={package}")));
    rustdoc.env("RUSTDOC", root.join("tests/rustdoc-unstable"));
    rustdoc.env("RUSTDOCFLAGS", "-Zunstable-options --output-format=json");
    // Some build scripts watch what Cargo sets for a test, and would run again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            rustdoc.env_remove(name);
        }
    }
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
        toolwright::assert_current(root.join("api").join(package).with_extension("txt"), listing);
    }
}
