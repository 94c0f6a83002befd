//! A rename that keeps the old name as a `#[serde(alias)]`.

#![expect(dead_code, reason = "the values are read through `Debug`")]

use test_support::{registry, taking};
use toolwright::{Snapshot, Tool, assert_compatible};

crate::parameters! {
    struct Town { town: String }
    struct City { #[serde(alias = "town")] city: String }
    struct OnlyCity { city: String }
    struct FlatTown { #[serde(flatten)] place: Town }
    struct FlatCity { #[serde(flatten)] place: City }
    enum Quick { Quick, Slow }
    enum Fast { #[serde(alias = "Quick")] Fast, Slow }
    enum OnlyFast { Fast, Slow }
    enum Merged { #[serde(alias = "Quick")] Slow }
    enum Go { Go { town: String }, Wait(u8) }
    enum Travel { #[serde(alias = "Go")] Travel { #[serde(alias = "town")] city: String }, Wait(u8) }
    #[serde(tag = "kind")]
    enum TaggedGo { Go { to: String }, Wait }
    #[serde(tag = "kind")]
    enum TaggedTravel { #[serde(alias = "Go")] Travel { to: String }, Wait }
    #[serde(tag = "kind")]
    enum OnlyTravel { Travel { to: String }, Wait }
}

fn is_breaking(old: Tool, new: Tool) -> bool {
    let saved = |tool| Snapshot::from_json(registry([tool]).snapshot().to_json()).unwrap();
    let diff = saved(old).diff(&saved(new));
    println!("{diff}");
    diff.is_breaking()
}

#[test]
fn a_rename_with_an_alias_is_safe() {
    assert!(!is_breaking(taking!(v: Vec<Town>), taking!(v: Vec<City>)));
    assert!(!is_breaking(taking!(v: Option<Quick>), taking!(v: Option<Fast>)));
    assert!(!is_breaking(taking!(v: Go), taking!(v: Travel)));
    assert!(!is_breaking(taking!(v: TaggedGo), taking!(v: TaggedTravel)));
}

#[test]
#[should_panic(expected = "Breaking: 0. Widening: 0. Safe: 1.")]
fn assert_compatible_finds_an_alias_that_serde_does_not_list() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, registry([taking!(v: FlatTown)]).snapshot().to_json()).unwrap();
    assert_compatible(&file, &registry([taking!(v: FlatCity)]));
}

/// A snapshot of an earlier release lacks the aliases in the same way.
#[test]
fn a_new_alias_is_safe() {
    assert!(!is_breaking(taking!(v: OnlyCity), taking!(v: City)));
    assert!(!is_breaking(taking!(v: OnlyFast), taking!(v: Fast)));
    assert!(!is_breaking(taking!(v: OnlyTravel), taking!(v: TaggedTravel)));
}

#[test]
fn a_removed_alias_is_breaking() {
    assert!(is_breaking(taking!(v: City), taking!(v: OnlyCity)));
    assert!(is_breaking(taking!(v: Fast), taking!(v: OnlyFast)));
    assert!(is_breaking(taking!(v: TaggedTravel), taking!(v: OnlyTravel)));
}

#[test]
fn two_variants_that_become_one_are_breaking() {
    assert!(is_breaking(taking!(v: Quick), taking!(v: Merged)));
}
