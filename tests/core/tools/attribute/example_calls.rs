//! Example calls, and the limit on a result.
#![allow(dead_code)]

use std::collections::BTreeMap;

use serde_json::{Value, json};
use test_support::{check_definitions, echo, registry};
use toolwright::{Format, Patch, Registry, Tool, tool};

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(tag = "kind")]
enum Step {
    Stop,
    Go { to: (u8, String), speed: Option<u8> },
}

/// Plan.
#[tool(
    example = {"steps": [{"kind": "Stop"}, {"kind": "Go", "to": [1, "a"]}], "costs": {"7": 1}, "due": null},
    example = r#"{"steps": [], "costs": {}, "extra": {"any": [true]}, "limit": 3}"#,
)]
async fn plan(
    steps: Vec<Step>,
    costs: BTreeMap<u8, u8>,
    due: Patch<String>,
    extra: Option<Value>,
    #[arg(default = 9)] limit: u8,
) -> String {
    format!("{steps:?} {costs:?} {due:?} {extra:?} {limit}")
}

/// The examples in a tool's definition, wherever the format puts them.
fn examples(tool: &Tool, format: Format) -> Vec<Value> {
    let definition = registry([tool.clone()]).definitions(format).into_iter().next().unwrap();
    let in_text =
        definition.description().split_once("Example arguments:\n").map_or("", |parts| parts.1);
    let mut all: Vec<Value> =
        in_text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    all.extend(json!(definition)["input_examples"].as_array().cloned().unwrap_or_default());
    all
}

fn tools() -> [Tool; 3] {
    let open = json!({"properties": {"a b": {"type": "integer"}}, "additionalProperties": {"type": "string"}});
    [
        plan_tool(),
        echo("open", open).unwrap().example(json!({"a b": 1, "other": "x"})),
        echo("free", json!({"type": "object"})).unwrap().example(json!({"a": [1]})),
    ]
}

#[tokio::test]
async fn an_example_means_the_same_in_every_format() {
    for tool in tools() {
        let run = async |format| {
            let mut results = Vec::new();
            for example in examples(&tool, format) {
                let tools = registry([tool.clone()]).repairs(false);
                results.push(
                    tools.call(format, tool.name(), &example.to_string()).await.text().to_owned(),
                );
            }
            results
        };
        let natural = run(Format::Mcp).await;
        assert_eq!(natural.len(), if tool.name() == "plan" { 2 } else { 1 });
        for format in Format::ALL {
            assert_eq!(run(*format).await, natural, "{format}");
        }
    }
}

#[test]
fn an_example_fits_the_schema_that_is_sent_with_it() {
    for (tool, format) in
        tools().iter().flat_map(|tool| Format::ALL.iter().map(move |it| (tool, *it)))
    {
        let schema = test_support::schema(tool.clone(), format);
        for example in examples(tool, format) {
            assert!(jsonschema::is_valid(&schema, &example), "{format}: {example} in {schema}");
        }
    }
}

#[test]
fn anthropic_gets_examples_in_their_own_field() {
    let definition = &json!(registry([plan_tool()]).definitions(Format::Anthropic))[0];
    let count = definition["input_examples"].as_array().map(Vec::len);
    assert_eq!((&definition["description"], count), (&json!("Plan."), Some(2)));
}

#[test]
fn an_example_that_the_decoder_would_refuse_or_repair_is_an_error() {
    let cases = [
        (r#"{"steps": [], "costs": {}, "limt": 3}"#, r#"did you mean "limit"?"#),
        (r#"{"steps": [], "costs": {}, "limit": "3"}"#, "limit: expected an integer"),
        ("{", "cut off"),
    ];
    for (example, cause) in cases {
        let error = Registry::new([plan_tool().example(example)]).unwrap_err();
        assert!(
            error.message().starts_with("tool `plan`: the example")
                && error.message().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn the_reference_page_shows_the_given_examples() {
    let page = registry([plan_tool()]).markdown();
    assert!(page.matches("```json").count() == 2 && page.contains(r#""limit": 3"#), "{page}");
}

#[test]
#[ignore = "needs ../shared"]
fn the_independent_judge_accepts_definitions_with_examples() {
    for format in Format::ALL {
        check_definitions(*format, false, &registry(tools()).definitions(*format));
    }
}

/// Build.
#[tool(max_result_bytes = 100)]
async fn build() -> String {
    format!("start{}end", "é".repeat(500))
}

#[tokio::test]
async fn a_long_result_keeps_both_ends_within_the_tools_own_limit() {
    let plain = registry([build_tool()]).max_result_bytes(10);
    for tools in [plain.clone(), plain.wrap(|_, next| next.run())] {
        let text = tools.call(Format::Mcp, "build", "{}").await.text().to_owned();
        let expected =
            "startéééééééééé\n[Result cut: 958 of 1008 bytes are left out.]\néééééééééééend";
        assert_eq!((text.as_str(), text.len() <= 100), (expected, true));
    }
}
