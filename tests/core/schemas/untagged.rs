//! serde picks an untagged variant by itself, and must never be left to pick a wrong one.
#![allow(dead_code)]

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use test_support::{call, registry};
use toolwright::{Format, Registry, tool};

#[derive(Debug, Deserialize, JsonSchema)]
struct Point {
    x: i8,
    y: i8,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Many {
    Small(u8),
    Percent(#[schemars(range(max = 1000))] u32),
    Day(chrono::NaiveDate),
    Mail {
        #[schemars(email)]
        to: String,
    },
    Text {
        to: Vec<String>,
    },
    One {
        id: u32,
    },
    At(Point),
    Other(Value),
}

/// Take.
#[tool]
async fn take(value: Many) -> String {
    format!("{value:?}")
}

#[tokio::test]
async fn a_value_reaches_the_variant_that_it_fits_or_is_refused() {
    let cases = [
        (json!(300), Some("Percent")),
        (json!(-1), Some("Other")),
        (json!("soon"), Some("Other")),
        (json!({"to": []}), Some("Text")),
        (json!({"id": "a", "dry_run": true}), Some("Other")),
        (json!([1, 2, 3]), Some("Other")),
        (json!(5000), None),
        (json!({"to": "12345"}), None),
        (json!({"id": 1, "dry_run": true}), None),
        (json!([1, 2]), None),
    ];
    for (value, variant) in cases {
        let outcome = registry([take_tool()])
            .call(Format::Mcp, "take", &json!({"value": value}).to_string())
            .await;
        let expected = variant.unwrap_or("would be mistaken for an earlier");
        assert!(
            outcome.text().contains(expected) && outcome.is_error() == variant.is_none(),
            "{value}: {outcome:?}"
        );
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Shadowed {
    Short { id: u8 },
    Long { id: u8, dry_run: bool },
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Loose {
    Options { limit: Option<u8> },
    Labels(BTreeMap<String, String>),
}

const LOW: f32 = 0.1;

#[derive(Debug, Deserialize, JsonSchema)]
struct Rest {
    loose: Option<Loose>,
    #[schemars(range(min = LOW))]
    share: Option<f32>,
}

#[tokio::test]
async fn a_plainly_shadowed_variant_fails_early_and_wire_forms_hide_nothing() {
    /// Take.
    #[tool]
    async fn shadowed(_value: Shadowed) {}
    /// Take.
    #[tool]
    async fn rest(#[arg(flatten)] _all: Rest) {}
    assert!(Registry::new([shadowed_tool()]).unwrap_err().message().contains("`dry_run`"));
    assert!(call(rest_tool(), r#"{"loose": [{"key": "a", "value": "b"}]}"#).await.is_error());
    assert!(
        !call(rest_tool(), r#"{"loose": [{"key": "limit", "value": "b"}], "share": 0.1}"#)
            .await
            .is_error()
    );
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Doubling {
    A { next: Box<Doubling>, a: u8 },
    B { next: Box<Doubling>, b: u8 },
    End(u8),
}

#[tokio::test]
async fn a_value_on_which_serde_would_double_its_work_at_each_level_is_refused() {
    let nested = |tag: &str, depth: usize| {
        format!(
            "{{\"v\":{}1{}}}",
            "{\"next\":".repeat(depth),
            format!(",\"{tag}\":1}}").repeat(depth)
        )
    };
    for (tag, depth, runs) in [("b", 8, true), ("a", 60, true), ("b", 20, false), ("b", 60, false)]
    {
        let outcome = call(test_support::taking!(v: Doubling), &nested(tag, depth)).await;
        let is_over_limit = outcome.text().contains("nest it less deeply");
        assert_eq!(
            (outcome.is_error(), is_over_limit),
            (!runs, !runs),
            "{tag} {depth}: {outcome:?}"
        );
    }
}
