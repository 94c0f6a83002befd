//! JSON Schema's own tests. They are here so that they can run with and without `json-schema`,
//! which the MCP client turns on for the whole workspace.

use futures_util::FutureExt;
use serde_json::{Value, json};
use toolwright::{Format, Output, Registry, Tool};

const HAS_VALIDATOR: bool = cfg!(feature = "json-schema");

fn load(schema: &Value) -> Result<Registry, toolwright::Error> {
    let echo = |arguments, _| async { Ok(Output::json(arguments)) };
    Ok(Registry::new([Tool::dynamic("t", "Echo.", schema.clone(), echo)?])?.repairs(false))
}

fn runs(registry: &Registry, arguments: &Value) -> bool {
    !registry.call(Format::Mcp, "t", &arguments.to_string()).now_or_never().unwrap().is_error()
}

fn groups() -> Vec<Value> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/schemas/suite.jsonl");
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The formats that are not checked, and Punycode, which `hostname` does not decode.
fn is_not_enforced(group: &Value) -> bool {
    let enforced = [
        "date",
        "date-time",
        "time",
        "duration",
        "email",
        "hostname",
        "ipv4",
        "ipv6",
        "uri",
        "uuid",
    ];
    let format = group["file"].as_str().unwrap().strip_prefix("optional/format/");
    format.is_some_and(|name| !enforced.contains(&name))
        || group["group"].as_str().unwrap().contains("punycode")
}

#[test]
#[ignore = "needs ../shared"]
fn no_invalid_case_runs() {
    let (mut ran, mut refused, mut valid, mut valid_ran) = (Vec::new(), 0, 0, 0);
    for group in groups().iter().filter(|group| !is_not_enforced(group)) {
        let Ok(registry) = load(&group["parameters"]) else { continue };
        for case in group["cases"].as_array().unwrap() {
            match (case["valid"] == true, runs(&registry, &case["arguments"])) {
                (false, true) => {
                    ran.push(format!("{} {}: {}", group["file"], group["group"], case["arguments"]))
                }
                (false, false) => refused += 1,
                (true, runs) => {
                    valid += 1;
                    valid_ran += usize::from(runs);
                }
            }
        }
    }
    println!("{refused} invalid cases were refused, and {valid_ran} of {valid} valid ones ran");
    assert!(ran.is_empty(), "{}", ran.join("\n"));
    assert!(refused > 400 && valid_ran * 2 > valid);
}

#[test]
#[ignore = "needs ../shared"]
fn with_the_validator_nine_groups_in_ten_load() {
    let groups = groups();
    let needs_outside = |group: &&Value| {
        let text = group["parameters"].to_string();
        group["file"] == "refRemote" || text.contains("\"$ref\":\"https://json-schema.org")
    };
    let local: Vec<_> = groups.iter().filter(|group| !needs_outside(group)).collect();
    let refusal = |group: &&Value| {
        Some(format!("{} {}: {}", group["file"], group["group"], load(&group["parameters"]).err()?))
    };
    let refusals: Vec<_> = local.iter().filter_map(refusal).collect();
    println!("{} of {} groups load", local.len() - refusals.len(), local.len());
    assert_eq!(refusals.len() * 10 <= local.len(), HAS_VALIDATOR, "{}", refusals.join("\n"));
}

#[test]
fn what_a_shape_cannot_hold_is_enforced_by_the_validator_or_refused_at_registration() {
    let cases = [
        (json!({"type": "string", "pattern": "^(?!-)[a-z-]+$"}), json!("a-"), json!("-a")),
        (json!({"type": "string", "pattern": r"^(?=.{1,3}$)\S+$"}), json!("abc"), json!("a\u{a0}")),
        (json!({"type": "string", "pattern": r"^(?=a).+$"}), json!("abc"), json!("a\r")),
        (json!({"type": "integer", "not": {"enum": [3]}}), json!(4), json!(3)),
        (json!({"type": "array", "contains": {"const": 1}}), json!([2, 1]), json!([2])),
        (
            json!({"properties": {"a": {}}, "dependentRequired": {"a": ["b"]}}),
            json!({"a": 1, "b": 2}),
            json!({"a": 1}),
        ),
        (
            json!({"properties": {"a": {}}, "if": {"required": ["a"]}, "then": {"properties": {"b": {"maximum": 1}}}}),
            json!({"a": 1, "b": 1}),
            json!({"a": 1, "b": 2}),
        ),
    ];
    for (property, good, bad) in cases {
        match load(&json!({"properties": {"v": property}})) {
            Ok(registry) => {
                let verdicts = [good, bad].map(|value| runs(&registry, &json!({"v": value})));
                assert_eq!((HAS_VALIDATOR, verdicts), (true, [true, false]), "{property}");
            }
            Err(error) => {
                let names_the_fix =
                    error.message().contains("`v`: ") && error.message().contains("`json-schema`");
                assert!(!HAS_VALIDATOR && names_the_fix, "{error}");
            }
        }
    }
}
