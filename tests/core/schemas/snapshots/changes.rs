//! Each kind of change, with its verdict, path, words and example.

use std::{collections::BTreeMap, time::Duration};

use serde_json::{Value, json};
use test_support::{echo, registry, taking};
use toolwright::{
    Format,
    Impact::{self, Breaking, Note, Safe, Unknown, Widening},
    Patch, Registry, Tool,
};

use super::diff;

fn only_change(old: Tool, new: Tool) -> toolwright::Change {
    let diff = diff(&registry([old]), &registry([new]));
    assert_eq!(diff.changes().len(), 1, "{diff}");
    diff.changes()[0].clone()
}

fn with_property(schema: Value) -> Tool {
    echo("t", json!({"properties": {"v": schema}, "required": ["v"]})).unwrap()
}

#[test]
fn each_change_to_a_schema_has_its_verdict_and_example() {
    let circle = json!({"properties": {"kind": {"const": "circle"}, "r": {"type": "integer"}}, "required": ["kind", "r"]});
    let dot = json!({"properties": {"kind": {"const": "dot"}}, "required": ["kind"]});
    let tree = |most: u8| {
        let itself = json!({"$ref": "#/properties/v/$defs/t"});
        let node = json!({"properties": {"n": {"type": "integer", "maximum": most}, "kids": {"items": itself}}});
        json!({"allOf": [itself], "$defs": {"t": node}})
    };
    let string = json!({"type": "string"});
    #[rustfmt::skip]
    let cases = [
        (json!({"enum": ["a", "b"]}), json!({"enum": ["a"]}), Breaking, "v", "\"b\" is no longer accepted", json!("b")),
        (json!({"enum": ["a"]}), json!({"enum": ["a", "b"]}), Widening, "v", "also takes \"b\"", Value::Null),
        (json!({"enum": ["a"]}), string.clone(), Widening, "v", "also takes a string", Value::Null),
        (string.clone(), json!({"enum": ["a", "b"]}), Breaking, "v", "now takes one of", json!("text")),
        (json!({"type": "integer", "minimum": 1}), json!({"type": "integer", "minimum": 5}), Breaking, "v", "the minimum changed from 1 to 5", json!(4)),
        (json!({"maximum": 1}), json!({"exclusiveMaximum": 1}), Breaking, "v", "(exclusive)", json!(1)),
        (json!({"maximum": 1}), json!({"maximum": 2}), Widening, "v", "from 1 to 2", Value::Null),
        (json!({"type": "integer"}), json!({"type": "number"}), Widening, "v", "now takes a number", Value::Null),
        (json!({"type": "number"}), json!({"type": "integer"}), Breaking, "v", "now takes an integer", json!(1.5)),
        (json!({"multipleOf": 0.5}), json!({"multipleOf": 0.1}), Widening, "v", "step", Value::Null),
        (json!({"multipleOf": 2}), json!({"multipleOf": 4}), Breaking, "v", "step", json!(2)),
        (json!({"maxLength": 9}), json!({"maxLength": 4}), Breaking, "v", "maximum length", json!("textt")),
        (json!({"pattern": "^[a-z]+$"}), json!({"pattern": "^[a-y]+$"}), Breaking, "v", "pattern", json!("zext")),
        (json!({"pattern": "^[a-z]+$"}), json!({"pattern": "^[a-z0-9]+$"}), Unknown, "v", "pattern", Value::Null),
        (string.clone(), json!({"type": "string", "format": "email"}), Breaking, "v", "format email was added", json!("text")),
        (json!({"items": string}), json!({"items": string, "minItems": 1}), Breaking, "v", "minimum number of items", json!([])),
        (json!({"items": string}), json!({"items": string, "uniqueItems": true}), Breaking, "v", "twice", json!(["text", "text"])),
        (json!({"items": {"enum": [1, 2]}}), json!({"items": {"enum": [1]}}), Breaking, "v[]", "2 is", json!([2])),
        (json!({"additionalProperties": {"enum": [1, 2]}}), json!({"additionalProperties": {"enum": [1]}}), Breaking, "v.*", "2 is", json!({"text": 2})),
        (json!({"properties": {"a": string}}), json!({"properties": {"a": string}, "required": ["a"]}), Breaking, "v.a", "now required", json!({})),
        (json!({"properties": {"a": string}, "required": ["a"]}), json!({"properties": {"a": string}}), Widening, "v.a", "now optional", Value::Null),
        (json!({"properties": {"a": string, "b": string}}), json!({"properties": {"a": string}}), Breaking, "v.b", "removed", json!({"b": "text"})),
        (json!({"properties": {"a": string}}), json!({"properties": {"a": string, "b": string}}), Widening, "v.b", "optional property was added", Value::Null),
        (json!({"properties": {"a": string}}), json!({"properties": {"a": string, "b": string}, "required": ["b"]}), Breaking, "v.b", "required property was added", json!({})),
        (json!({"oneOf": [circle, dot]}), json!({"oneOf": [circle]}), Breaking, "v", "kind: \"dot\"", json!({"kind": "dot"})),
        (json!({"oneOf": [circle]}), json!({"oneOf": [dot, circle]}), Widening, "v", "kind: \"dot\"", Value::Null),
        (json!({"type": "integer"}), json!({"oneOf": [{"type": "integer"}, {"type": "number"}]}), Breaking, "v", "another of its forms", json!(1)),
        (tree(9), tree(8), Breaking, "v.n", "maximum", json!({"n": 9})),
        (json!({"type": "string", "description": "A."}), json!({"type": "string", "description": "B."}), Note, "v", "description", Value::Null),
        (json!({"type": "integer", "not": {"const": 100}}), json!({"type": "integer", "not": {"const": 200}}), Unknown, "", "cannot compare", Value::Null),
    ];
    let mut wrong = Vec::new();
    for (old, new, impact, path, words, example) in cases {
        let diff = diff(&registry([with_property(old)]), &registry([with_property(new)]));
        let first = &diff.changes()[0];
        let shown = first
            .example()
            .map_or(Value::Null, |text| serde_json::from_str::<Value>(text).unwrap()["v"].take());
        let breaking =
            diff.changes().iter().filter(|it| matches!(it.impact(), Breaking | Unknown)).count();
        if (first.impact(), first.path(), &shown) != (impact, path, &example)
            || !first.message().contains(words)
            || breaking > 1
        {
            wrong.push(format!("expected {impact:?} at {path}: {words}, {example}\n{diff}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_change_to_a_parameter_has_its_verdict_and_example() {
    #[rustfmt::skip]
    let cases = [
        (taking!(#[arg(default = 10)] limit: u8), taking!(#[arg(default = 20)] limit: u8), Breaking, Some("{}")),
        (taking!(town: String), taking!(#[arg(alias = "town")] city: String), Safe, None),
        (taking!(#[arg(alias = "town")] city: String), taking!(city: String), Breaking, Some(r#"{"town":"text"}"#)),
        (taking!(n: u8), taking!(n: u16), Widening, None),
        (taking!(n: u64), taking!(n: u32), Breaking, Some(r#"{"n":4294967296}"#)),
        (taking!(n: u8), taking!(n: Option<u8>), Widening, None),
        (taking!(n: Option<u8>), taking!(n: u8), Breaking, Some("{}")),
        (taking!(n: Option<u8>), taking!(n: Patch<u8>), Breaking, Some(r#"{"n":null}"#)),
        (taking!(n: Patch<u8>), taking!(n: Option<u8>), Breaking, Some(r#"{"n":null}"#)),
        (taking!(n: Patch<u8>), taking!(n: Patch<u16>), Widening, None),
        (taking!(#[arg(max = 100)] n: rust_decimal::Decimal), taking!(#[arg(max = 99.5)] n: rust_decimal::Decimal), Breaking, Some(r#"{"n":"100"}"#)),
        (taking!(n: BTreeMap<String, u8>), taking!(n: BTreeMap<String, u16>), Widening, None),
    ];
    for (old, new, impact, example) in cases {
        let change = only_change(old, new);
        assert_eq!((change.impact(), change.example()), (impact, example), "{change}");
    }
}

#[test]
fn a_change_that_no_schema_shows_is_never_called_safe() {
    use toolwright::with::{DurationText, Parsed};
    macro_rules! untagged {
        ($($variant:ident($type:ty)),*) => {{
            #[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
            #[serde(untagged)]
            enum Choice { $($variant($type)),* }
            taking!(n: Choice)
        }};
    }
    #[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    enum Mode {
        Soft,
    }
    #[rustfmt::skip]
    let cases = [
        (taking!(#[arg(default = 2_u8.pow(2))] n: u8), taking!(#[arg(default = 2_u8.pow(3))] n: u8), "2_u8.pow(3)"),
        (taking!(n: Option<u8>), taking!(#[arg(default = 2_u8.pow(3))] n: u8), "2_u8.pow(3) was added"),
        (taking!(n: String), taking!(#[arg(with = DurationText)] n: Duration), "DurationText for Duration"),
        (taking!(#[arg(with = Parsed)] n: u16), taking!(#[arg(with = Parsed)] n: u8), "Parsed for u8"),
        (untagged!(Mode(Mode), Name(String)), untagged!(Name(String), Mode(Mode)), "another of its forms"),
        (taking!(n: i64), taking!(n: f64), "rounded"),
    ];
    for (old, new, words) in cases {
        let diff = diff(&registry([old]), &registry([new]));
        assert!(
            diff.is_breaking() && diff.changes()[0].message().contains(words),
            "{words}\n{diff}"
        );
    }
}

#[test]
fn no_example_has_a_made_up_text_for_an_adapter() {
    let tool = taking!(#[arg(with = toolwright::with::DurationText)] n: Duration);
    assert_eq!(diff(&registry([tool]), &registry([])).changes()[0].example(), None);
}

#[test]
fn a_wider_type_breaks_where_its_wire_form_differs() {
    let diff = diff(&registry([taking!(n: (u8, String))]), &registry([taking!(n: Vec<Value>)]));
    let first = &diff.changes()[0];
    let in_wire_form = Some(r#"{"n":{"0":1,"1":"1"}}"#);
    assert_eq!(
        (first.formats(), first.example()),
        (&[&test_support::ALL_PROVIDERS[..], &[Format::OpenChat]].concat()[..], in_wire_form),
        "{diff}"
    );
}

#[test]
fn each_change_to_a_policy_has_its_verdict() {
    let tool = || taking!(n: u8);
    let ruled = || tool().confirm_if(|_, _| true);
    for (old, new, impact) in [
        (tool().confirm(), tool(), Widening),
        (tool().confirm(), ruled(), Widening),
        (ruled(), tool(), Widening),
        (ruled().confirm_if(|_, _| false), ruled(), Widening),
        (ruled(), tool().confirm(), Safe),
        (tool().exclusive(), tool(), Breaking),
        (tool().read_only(), tool(), Widening),
        (tool(), tool().with_description("Other words."), Note),
        (tool(), tool().timeout(Duration::from_secs(1)), Note),
        (tool(), tool().tags(["a"]), Widening),
        (tool(), tool().example(r#"{"n": 1}"#), Note),
    ] {
        let change = only_change(old, new);
        assert_eq!(change.impact(), impact, "{change}");
    }
}

#[test]
fn each_change_to_the_registry_has_its_verdict() {
    let one = || registry([taking!(n: u8)]);
    let cases: [(Registry, Registry, &[Impact]); 6] = [
        (one(), one(), &[]),
        (one(), registry([]), &[Breaking]),
        (registry([]), one(), &[Widening]),
        (one().confirm_if(|_, _| true), one(), &[Widening]),
        (one(), one().max_argument_bytes(100), &[Breaking]),
        (one(), one().repairs(false), &[Breaking]),
    ];
    for (old, new, impacts) in cases {
        let diff = diff(&old, &new);
        assert_eq!(
            diff.changes().iter().map(|it| it.impact()).collect::<Vec<_>>(),
            impacts,
            "{diff}"
        );
    }
}

#[test]
fn a_name_cannot_forge_a_line_of_the_report() {
    let old = echo("t", json!({"properties": {"a\nsafe: \u{1b}[2K": {"type": "null"}}})).unwrap();
    let report = diff(&registry([old]), &registry([echo("t", json!({"properties": {}})).unwrap()]))
        .to_string();
    assert!(!report.contains('\u{1b}') && !report.contains("\nsafe"), "{report}");
}

#[test]
fn a_diff_serialises_with_documented_keys() {
    let diff = diff(&registry([taking!(n: u16)]), &registry([taking!(n: u8)]));
    let change = json!({
        "tool": "take", "path": "n", "impact": "breaking", "formats": Vec::<Format>::new(),
        "message": "the maximum changed from 65535 to 255", "example": r#"{"n":256}"#,
        "name": diff.changes()[0].name(), "reason": null, "allowed": false,
    });
    assert_eq!(json!(diff), json!({"breaking": true, "changes": [change]}));
}
