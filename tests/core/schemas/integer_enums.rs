//! What the model is told about an enum of integers.

#![expect(dead_code, reason = "the values are read through `Debug`")]

use schemars::{JsonSchema, JsonSchema_repr};
use serde::Deserialize;
use serde_json::{Value, json};
use test_support::{echo, registry, schema, taking};
use toolwright::{Format, LintKind, Tool};

#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(extend("enum" = [1, 2]))]
struct Bare(u8);

#[derive(Debug, Deserialize, JsonSchema_repr)]
#[schemars(extend("x-enum-varnames" = ["Low", "High"]))]
#[repr(u8)]
enum Named {
    Low = 1,
    High = 2,
}

// As serde_repr decodes it.
#[derive(Debug, Deserialize, JsonSchema_repr)]
#[serde(try_from = "u8")]
#[repr(u8)]
enum Priority {
    Low = 1,
    High = 2,
}

impl TryFrom<u8> for Priority {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        match number {
            1 => Ok(Self::Low),
            2 => Ok(Self::High),
            _ => Err("no priority"),
        }
    }
}

#[test]
fn debug_names_the_values_at_any_depth() {
    crate::parameters! {
    #[serde(tag = "kind")]
    enum Task { Add { title: String, first: Priority, others: Option<Vec<Priority>> }, Clear }
    }
    assert_eq!(told(taking!(v: Priority)), "1: Low\n2: High");
    let schema = schema(taking!(v: Vec<Task>), Format::Chat).to_string();
    assert_eq!(schema.matches(r"1: Low\n2: High").count(), 2, "{schema}");
}

fn dynamic(property: Value) -> Tool {
    echo("t", json!({"properties": {"v": property}, "required": ["v"]})).unwrap()
}

fn told(tool: Tool) -> Value {
    schema(tool, Format::Chat)["properties"]["v"]["description"].clone()
}

fn linted(tool: Tool) -> Vec<String> {
    let lints = registry([tool]).lint(Format::Mcp).into_iter();
    lints.filter(|it| it.kind() == LintKind::BareNumbers).map(|it| it.path().to_owned()).collect()
}

#[test]
fn the_model_is_told_the_names() {
    for tool in [
        taking!(v: Named),
        dynamic(json!({"enum": [1, 2], "x-enum-varnames": ["Low", "High"]})),
        dynamic(json!({"enum": [1, null, 2], "x-enumNames": ["Low", "None", "High"]})),
        dynamic(json!({"enum": [1, 2], "x-enumDescriptions": {"2": "High", "1": "Low"}})),
        dynamic(
            json!({"oneOf": [{"const": 1, "title": "Low"}, {"const": 2, "description": "High"}]}),
        ),
    ] {
        assert_eq!(told(tool), "1: Low\n2: High");
    }
}

#[test]
fn the_model_is_told_the_docs_after_the_name() {
    let both = json!({"enum": [1, 2], "x-enum-varnames": ["Low", "High"], "x-enum-descriptions": ["", "Today."]});
    assert_eq!(told(dynamic(both)), "1: Low\n2: High\nToday.");
}

#[test]
fn a_list_of_another_length_names_nothing() {
    assert_eq!(told(dynamic(json!({"enum": [1, 2], "x-enum-varnames": ["High"]}))), Value::Null);
}

#[test]
fn bare_numbers_are_a_lint() {
    assert_eq!(linted(taking!(v: Vec<Option<Bare>>)), ["v[]"]);
}

#[test]
fn numbers_that_are_named_or_explained_are_no_lint() {
    let explained = taking!(#[doc = "1 is low, and 2 is high."] v: Vec<Bare>);
    assert!([taking!(v: Named), explained].map(linted).iter().all(Vec::is_empty));
}
