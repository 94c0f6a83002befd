//! Parameters with references inside, such as `Vec<&str>`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use schemars::JsonSchema;
use serde::Deserialize;
use test_support::{call, call_naturally, taking};
use toolwright::{OutcomeKind, tool};

#[derive(Debug, Deserialize, JsonSchema)]
struct Point {
    #[allow(dead_code)]
    x: u8,
}

#[tokio::test]
async fn borrowed_values_can_stand_in_any_standard_container() {
    let cases = [
        (taking!(value: Vec<&str>), r#"["a\n\"\u00e9", "b"]"#, r#"["a\n\"é", "b"]"#),
        (taking!(value: &[&str]), r#"["\\"]"#, r#"["\\"]"#),
        (taking!(value: &mut [&str]), r#"["a"]"#, r#"["a"]"#),
        (taking!(value: Option<&[&Path]>), r#"["a"]"#, r#"Some(["a"])"#),
        (taking!(value: Option<Vec<&Point>>), r#"[{"x": 1}]"#, "Some([Point { x: 1 }])"),
        (taking!(value: Vec<Option<&str>>), r#"["a", null]"#, r#"[Some("a"), None]"#),
        (taking!(value: Vec<Vec<&str>>), r#"[["a"], []]"#, r#"[["a"], []]"#),
        (taking!(value: &[&[u8]]), "[[1], [2]]", "[[1], [2]]"),
        (taking!(value: &[(&str, u8)]), r#"[["a", 1]]"#, r#"[("a", 1)]"#),
        (taking!(value: [&str; 2]), r#"["a", "b"]"#, r#"["a", "b"]"#),
        (taking!(value: BTreeSet<&str>), r#"["b", "a"]"#, r#"{"a", "b"}"#),
        (taking!(value: &BTreeMap<&str, &str>), r#"{"k": "\t"}"#, r#"{"k": "\t"}"#),
    ];
    for (tool, json, seen) in cases {
        assert_eq!(call_naturally(tool, &format!(r#"{{"value": {json}}}"#)).await.text(), seen);
    }
}

/// Tag.
#[tool(confirm_if = has_admin)]
fn tag(#[arg(default = &["new"], max_len = 2)] tags: &[&str]) -> String {
    tags.join("+")
}

fn has_admin(tags: &[&str]) -> bool {
    tags.contains(&"admin")
}

#[tokio::test]
async fn options_and_rules_apply_to_a_list_of_borrowed_values() {
    assert_eq!(call(tag_tool(), "{}").await.text(), "new");
    let kind = async |json| call(tag_tool(), json).await.kind();
    assert_eq!(kind(r#"{"tags": ["a", "b", "c"]}"#).await, OutcomeKind::InvalidArguments);
    assert_eq!(kind(r#"{"tags": ["admin"]}"#).await, OutcomeKind::Denied);
}
