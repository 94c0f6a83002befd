//! Repairs, refusals and limits.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use test_support::{call, echo, registry};
use toolwright::{Format, OutcomeKind, ProblemKind, RepairKind, tool};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Size {
    Small,
    Large,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum At {
    Line(u32),
    Name(String),
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Row {
    #[schemars(range(min = 1))]
    count: u8,
    url: Option<url::Url>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Everything {
    n: Option<u32>,
    x: Option<f64>,
    dry: Option<bool>,
    text: Option<String>,
    size: Option<Size>,
    ids: Option<BTreeSet<u8>>,
    labels: Option<BTreeMap<String, u8>>,
    at: Option<At>,
    rows: Option<Vec<Row>>,
}

/// Say what arrived.
#[tool]
async fn take(#[arg(flatten)] all: Everything) -> serde_json::Value {
    let mut said = json!(all);
    said.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    said.sort_all_objects();
    said
}

#[tokio::test]
async fn a_slip_with_one_reading_is_repaired_and_recorded_unless_repairs_are_off() {
    use RepairKind::*;
    let cases = [
        ("", "{}", EmptyArguments),
        (" null ", "{}", EmptyArguments),
        (r#"{"n":12.0}"#, r#"{"n":12}"#, WholeNumber),
        (r#"{"n":1e2}"#, r#"{"n":100}"#, WholeNumber),
        (r#"{"n":"7"}"#, r#"{"n":7}"#, Quoted),
        (r#"{"dry":"false"}"#, r#"{"dry":false}"#, Quoted),
        (r#"{"ids":"[4,5]"}"#, r#"{"ids":[4,5]}"#, Quoted),
        (r#""{\"text\":\"Oslo\"}""#, r#"{"text":"Oslo"}"#, Quoted),
        ("```json\n{\"text\":\"```\"}\n```", r#"{"text":"```"}"#, CodeFence),
        ("{\"text\":\"a\nb\"}", r#"{"text":"a\nb"}"#, ControlCharacter),
        (r#"{"size":"LARGE"}"#, r#"{"size":"large"}"#, Case),
        (r#"{"labels":{"a":1}}"#, r#"{"labels":{"a":1}}"#, NaturalForm),
    ];
    let exact = registry([take_tool()]).repairs(false);
    for (sent, decoded, repair) in cases {
        let outcome = call(take_tool(), sent).await;
        assert_eq!(outcome.text(), decoded, "{sent}");
        assert_eq!(
            outcome.repairs().iter().map(|made| made.kind()).collect::<Vec<_>>(),
            [repair],
            "{sent}"
        );
        assert_eq!(
            exact.call(Format::Chat, "take", sent).await.kind(),
            OutcomeKind::InvalidArguments,
            "{sent}"
        );
    }
    let untouched = call(take_tool(), r#"{"at":"5","text":"null"}"#).await;
    assert_eq!((untouched.text(), untouched.repairs()), (r#"{"at":"5","text":"null"}"#, &[][..]));
}

#[tokio::test]
async fn anything_else_is_refused_with_its_path() {
    use ProblemKind::*;
    let cases = [
        (r#"{"text":"hal"#, CutOff, ""),
        (r#"{"n":1}{"n":1}"#, Syntax, ""),
        (r#"{'n':1}"#, Syntax, ""),
        (r#"{"n":1,}"#, Syntax, ""),
        ("[]", Invalid, ""),
        (r#"{"n":12.5}"#, Invalid, "n"),
        (r#"{"n":12.00000000000000000001}"#, Invalid, "n"),
        (r#"{"n":-1}"#, Invalid, "n"),
        (r#"{"n":4294967296}"#, Invalid, "n"),
        (r#"{"n":"7 kg"}"#, Invalid, "n"),
        (r#"{"x":1e999}"#, Invalid, "x"),
        (r#"{"dry":"yes"}"#, Invalid, "dry"),
        (r#"{"text":5}"#, Invalid, "text"),
        (r#"{"size":"larg"}"#, Invalid, "size"),
        (r#"{"n":1,"n":2}"#, Repeated, "n"),
        (r#"{"n":null,"\u006e":2}"#, Repeated, "n"),
        (r#"{"ids":[1,1]}"#, Repeated, "ids[1]"),
        (r#"{"labels":[{"key":"a","value":1},{"key":"a","value":2}]}"#, Repeated, "labels[1].key"),
        (r#"{"txet":null}"#, Unknown, "txet"),
        (r#"{"at":[1]}"#, Invalid, "at"),
        (r#"{"rows":[{"count":1},{}]}"#, Missing, "rows[1].count"),
        (r#"{"rows":[{"count":null}]}"#, Invalid, "rows[0].count"),
        (r#"{"rows":[{"count":0}]}"#, Invalid, "rows[0].count"),
        (r#"{"rows":[{"count":1,"url":"http://a:99999"}]}"#, Invalid, "rows[0].url"),
    ];
    for (sent, kind, path) in cases {
        let outcome = call(take_tool(), sent).await;
        let found: Vec<_> =
            outcome.problems().iter().map(|problem| (problem.kind(), problem.path())).collect();
        assert_eq!(found, [(kind, path)], "{sent}: {}", outcome.text());
    }
}

#[tokio::test]
async fn a_refusal_lists_every_problem_at_once() {
    let outcome = call(take_tool(), r#"{"size":"larg","at":[1],"rows":[{"cuont":1}]}"#).await;
    let expected = r#"Invalid arguments, so the tool did not run. Fix these and call it again:
- size: expected one of "small", "large" or null, got "larg"; did you mean "large"?
- at: expected an integer (at least 0, at most 4294967295) or a string or null, got an array of 1 item
- rows[0].cuont: unknown property; did you mean "count"?
- rows[0].count: missing; expected an integer (at least 1, at most 255)
"#;
    assert!(outcome.text().starts_with(expected), "{}", outcome.text());
}

/// The end of the refusal of these arguments, if it has a template.
async fn template(sent: Value) -> Option<String> {
    let row = json!({"properties": {"count": {"type": "integer"}}, "required": ["count"]});
    let properties = json!({"title": {"type": "string"}, "rows": {"items": row}, "dry_run": {"type": "boolean"}, "state": {"enum": ["active", "archived"]}});
    let tool = echo("t", json!({"properties": properties, "required": ["title"]}));
    let outcome = registry([tool.unwrap()]).call(Format::Mcp, "t", &sent.to_string()).await;
    assert!(outcome.is_error());
    let line =
        outcome.text().lines().find(|line| line.starts_with("Call it again in this form"))?;
    Some(line.split_once(": ")?.1.to_owned())
}

#[tokio::test]
async fn a_refusal_ends_with_the_call_and_a_gap_for_each_wrong_value() {
    for (sent, expected) in [
        (
            json!({"rows": [{"count": 1}, {"count": "x"}]}),
            r#"{"rows": [{"count": 1}, {"count": <an integer>}], "title": <the title that the user gave>}"#,
        ),
        (
            json!({"rows": [{"number": 3}], "title": ""}),
            r#"{"rows": [{"count": <the count that the user gave; you wrote "number": 3>}], "title": ""}"#,
        ),
        (json!({"state": "arch", "title": ""}), r#"{"state": "archived", "title": ""}"#),
        (
            json!({"state": "a", "title": ""}),
            r#"{"state": <one of "active", "archived">, "title": ""}"#,
        ),
        (
            json!({"state": "inactive", "title": ""}),
            r#"{"state": <one of "active", "archived">, "title": ""}"#,
        ),
        (json!({"dry_rn": true, "titel": "a\"b"}), r#"{"dry_run": true, "title": "a\"b"}"#),
        (
            json!({"rows": [{"count": 1, "extra": 2}], "title": ""}),
            r#"{"rows": [{"count": 1}], "title": ""}"#,
        ),
    ] {
        assert_eq!(template(sent).await.as_deref(), Some(expected));
    }
}

#[tokio::test]
async fn a_refusal_for_a_missing_value_says_to_ask_or_look_it_up() {
    let long = json!({"title": "a".repeat(600)});
    for sent in [json!({}), long] {
        let tool = echo("t", json!({"properties": {"title": {}, "id": {}}, "required": ["id"]}));
        let outcome = test_support::call_naturally(tool.unwrap(), &sent.to_string()).await;
        assert!(outcome.text().ends_with("ask for it or look it up."), "{}", outcome.text());
    }
}

#[tokio::test]
async fn no_template_shortens_a_value_or_drops_what_may_be_an_optional_argument() {
    for sent in [
        json!({"title": "a".repeat(600), "dry_run": 1}),
        json!({"title": "a", "simulate": true}),
        json!([1]),
    ] {
        assert_eq!(template(sent.clone()).await, None, "{sent}");
    }
}

#[tokio::test]
async fn a_refusal_is_bounded() {
    let long = "é".repeat(500_000);
    let many = json!({"rows": vec![json!({"count": 0}); 10_000]});
    for sent in [many, json!({&long: 1}), json!({"n": long}), json!({"size": long})] {
        let outcome = call(take_tool(), &sent.to_string()).await;
        assert!(
            outcome.is_error() && outcome.text().len() < 4000 && outcome.problems().len() <= 40
        );
    }
}

#[tokio::test]
async fn input_past_a_limit_is_refused_by_name() {
    let open = registry([echo("open", json!({"type": "object"})).unwrap()]);
    let nested =
        |depth: usize| format!("{{\"a\":{}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    assert!(!open.call(Format::Mcp, "open", &nested(64)).await.is_error());
    let huge = json!({"a": "x".repeat(4 << 20)}).to_string();
    for (sent, limit) in
        [(nested(65), "64 levels"), (nested(1_000_000), "64 levels"), (huge, "4194304 bytes")]
    {
        let outcome = open.call(Format::Mcp, "open", &sent).await;
        assert!(
            outcome.problems()[0].kind() == ProblemKind::Limit && outcome.text().contains(limit)
        );
    }
    let tight = registry([take_tool()]).max_argument_depth(2).max_argument_bytes(30);
    for sent in [r#"{"rows":[{"count":1}]}"#, r#"{"text":"123456789012345678901234567890"}"#] {
        assert_eq!(
            tight.call(Format::Chat, "take", sent).await.problems()[0].kind(),
            ProblemKind::Limit
        );
    }
}

/// With two branches tried in full at each of 60 levels, this would never end.
#[tokio::test]
async fn nested_unions_are_not_exponential() {
    let branch = |last: &str| json!({"properties": {"next": {"$ref": "#/$defs/node"}, last: {"type": "integer"}}, "required": [last]});
    let node = json!({"anyOf": [branch("a"), branch("b")]});
    let schema = json!({"properties": {"next": {"$ref": "#/$defs/node"}}, "$defs": {"node": node}});
    for (leaf, fails) in [("1", false), ("true", true)] {
        let sent =
            format!("{}{{\"b\":{leaf}}}{}}}", "{\"next\":".repeat(61), ",\"b\":1}".repeat(60));
        assert_eq!(call(echo("deep", schema.clone()).unwrap(), &sent).await.is_error(), fails);
    }
}

#[tokio::test]
async fn a_name_is_repaired_only_where_one_tool_can_be_meant() {
    let tools = ["get_time", "functions_list", "Twin", "twin"]
        .map(|name| echo(name, json!({"properties": {}})).unwrap());
    let registry = registry(tools);
    for name in ["Get_Time", "functions.get_time", "default_api.GET_TIME"] {
        assert_eq!(
            registry.call(Format::Chat, name, "{}").await.repairs()[0].kind(),
            RepairKind::ToolName
        );
    }
    assert!(registry.call(Format::Chat, "functions_list", "{}").await.repairs().is_empty());
    for (name, hint) in [
        ("TWIN", "did you mean"),
        ("get_tme", "\"get_time\"?"),
        ("multi_tool_use.parallel", "directly"),
    ] {
        let outcome = registry.call(Format::Chat, name, "{}").await;
        assert!(
            outcome.kind() == OutcomeKind::UnknownTool && outcome.text().contains(hint),
            "{outcome:?}"
        );
    }
}

#[tokio::test]
async fn a_refusal_fills_in_no_enum_value_that_the_model_may_not_have_meant() {
    for (written, names, is_filled_in) in [
        ("delete nothing", ["delete", "keep"], false),
        ("no preference", ["no", "yes"], false),
        ("business class", ["business", "economy"], true),
        ("m", ["miles", "km"], false),
        ("1", ["1000", "2000"], false),
        ("asc", ["ascending", "descending"], true),
        ("C", ["celsius", "fahrenheit"], true),
    ] {
        let tool = test_support::echo("t", json!({"properties": {"x": {"enum": names}}})).unwrap();
        let arguments = json!({"x": written}).to_string();
        let refusal = test_support::registry([tool]).call(Format::Mcp, "t", &arguments).await;
        let filled = format!(r#"{{"x": "{}"}}"#, names[0]);
        assert_eq!(refusal.text().contains(&filled), is_filled_in, "{}", refusal.text());
    }
}
