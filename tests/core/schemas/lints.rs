//! Lints about the function itself.
#![allow(dead_code)]

use std::{collections::BTreeMap, net::SocketAddr, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::json;
use test_support::{echo, registry, taking};
use toolwright::{Format, LintKind, Severity, Tool, tool};

fn found(tool: Tool, kind: LintKind) -> Vec<(String, Severity)> {
    let lints = registry([tool]).lint(Format::Mcp).into_iter().filter(|lint| lint.kind() == kind);
    lints.map(|lint| (lint.path().to_owned(), lint.severity())).collect()
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
struct Sku(String);

impl TryFrom<String> for Sku {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.starts_with("SKU-").then_some(Self(text)).ok_or("not a SKU")
    }
}

fn from_seconds<'de, D: Deserializer<'de>>(json: D) -> Result<Duration, D::Error> {
    u64::deserialize(json).map(Duration::from_secs)
}

fn from_commas<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<u8>, D::Error> {
    String::deserialize(json)?
        .split(',')
        .map(|part| part.parse().map_err(D::Error::custom))
        .collect()
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Order {
    sku: Sku,
    #[serde(deserialize_with = "from_seconds")]
    wait: Duration,
    #[serde(deserialize_with = "from_commas", default)]
    sizes: Vec<u8>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Tagged {
    Stop,
    Order(Order),
}

#[derive(Debug, Deserialize, JsonSchema)]
enum Sound {
    Unit,
    Nested(Only),
    Pair(Sku, SocketAddr),
    Matching {
        #[serde(deserialize_with = "from_seconds")]
        #[schemars(with = "u64")]
        wait: Duration,
        next: Option<Box<Sound>>,
    },
}

#[derive(Debug, Deserialize, JsonSchema)]
enum Only {
    One(BTreeMap<u8, Sku>),
}

#[test]
fn a_type_that_serde_refuses_is_found_behind_a_validated_newtype() {
    use Severity::{Error, Note};
    let cases = [
        (taking!(#[arg(flatten)] v: Order), [("wait", Error), ("sizes", Note)]),
        (taking!(v: Option<Order>), [("v.wait", Note), ("v.sizes", Note)]),
        (taking!(v: Vec<Tagged>), [("v[].wait", Note), ("v[].sizes", Note)]),
        (taking!(v: BTreeMap<String, Order>), [("v.*.wait", Note), ("v.*.sizes", Note)]),
    ];
    for (tool, expected) in cases {
        assert_eq!(
            found(tool, LintKind::SchemaMismatch),
            expected.map(|(path, it)| (path.to_owned(), it))
        );
    }
}

#[test]
fn no_type_that_works_is_called_a_mismatch() {
    let more =
        [taking!(v: Sku), taking!(v: Sound), taking!(v: Only), taking!(#[arg(flatten)] v: Sound)];
    for tool in crate::types::all().into_iter().map(|case| case.tool).chain(more) {
        assert_eq!(
            found(tool.clone(), LintKind::SchemaMismatch),
            [],
            "{}",
            test_support::schema(tool, Format::Mcp)
        );
    }
}

#[test]
fn only_a_lone_unflattened_struct_gets_the_note_about_flatten() {
    let cases = [
        (taking!(params: Order), true),
        (taking!(#[arg(flatten)] params: Order), false),
        (taking!(params: Vec<Order>), false),
        (taking!(params: Duration), false),
        (taking!(params: BTreeMap<String, u8>), false),
    ];
    for (at, (tool, is_noted)) in cases.into_iter().enumerate() {
        let expected = Vec::from_iter(is_noted.then(|| ("params".to_owned(), Severity::Note)));
        assert_eq!(found(tool, LintKind::LoneStruct), expected, "case {at}");
    }
}

#[test]
fn a_result_with_bytes_gets_a_note() {
    /// Read.
    #[tool]
    async fn bytes() -> Result<Vec<u8>, String> {
        Ok(Vec::new())
    }
    /// Read.
    #[tool]
    async fn numbers() -> (Vec<u32>, [u8; 3]) {
        Default::default()
    }
    let notes = [bytes_tool(), numbers_tool()].map(|tool| found(tool, LintKind::BytesResult).len());
    assert_eq!(notes, [1, 0]);
}

fn unguarded(tool: Tool) -> Vec<String> {
    let lints = registry([tool]).lint(Format::Mcp).into_iter();
    let lints = lints.filter(|lint| lint.kind() == LintKind::UnguardedInput);
    lints.map(|lint| format!("{}: {}", lint.path(), lint.message())).collect()
}

#[test]
fn any_json_path_or_url_of_a_tool_with_effects_is_found() {
    let nested = json!({"properties": {"jobs": {"items": {"properties": {"outputDir": {"type": "string"}, "profile": {"type": "string"}}}}}});
    let cases = [
        (taking!(body: serde_json::Value), "body: a model can pass any JSON"),
        (taking!(targets: Vec<std::path::PathBuf>), "targets[]: a model can pass any path"),
        (taking!(#[arg(pattern = ".+")] path: String), "path: a model can pass any path"),
        (taking!(to: url::Url), "to: a model can pass any URL"),
        (taking!(callback_url: Option<String>), "callback_url: a model can pass any URL"),
        (echo("t", nested).unwrap(), "jobs[].outputDir: a model can pass any path"),
    ];
    for (tool, expected) in cases {
        assert_eq!(unguarded(tool), [expected]);
    }
}

#[test]
fn a_guard_a_constraint_or_no_effect_answers_that_lint() {
    fn any(_: &str) -> Result<(), String> {
        Ok(())
    }
    for tool in [
        taking!(path: String).read_only(),
        taking!(path: String).confirm(),
        taking!(path: String).confirm_if(|_, _| true),
        taking!(#[arg(pattern = "^[a-z]+$")] path: String),
        taking!(#[arg(grounded)] url: String),
        taking!(#[arg(check = any)] path: String),
        taking!(file_id: String),
    ] {
        assert_eq!(unguarded(tool), [""; 0]);
    }
}

#[test]
fn a_parameter_without_a_description_is_found() {
    let tool = echo(
        "t",
        json!({"properties": {"a": {"type": "null", "description": "A."}, "b": {"type": "null"}}}),
    );
    let lints = registry([tool.unwrap()]).lint(Format::Mcp).into_iter();
    let found = lints.filter(|lint| lint.kind() == LintKind::NoParameterDescription);
    assert_eq!(Vec::from_iter(found.map(|lint| lint.path().to_owned())), ["b"]);
}
