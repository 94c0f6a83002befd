//! Schemas as people write them.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::{Value, json};
use test_support::{
    call, check_definitions, echo,
    generate::{instance, mutate, object_schema},
    registry, schema, shared_lines,
};
use toolwright::{ErrorKind, Format, Tool};

use super::{
    properties::is_for_stated_constraints,
    wire_form::{encode, judge},
};

#[tokio::test]
async fn objects_are_closed_by_their_properties_and_absence_stays() {
    let written =
        json!({"properties": {"a": {"type": "integer", "default": 3}, "free": {"type": "object"}}});
    let tool = echo("t", written).unwrap();
    assert_eq!(
        call(tool.clone(), r#"{"a":null,"free":"{\"b\":[1]}"}"#).await.text(),
        r#"{"free":{"b":[1]}}"#
    );
    assert_eq!(call(tool, r#"{"b":1}"#).await.problems()[0].path(), "b");
}

#[tokio::test]
async fn javascript_classes_labels_and_patterned_properties_are_read() {
    let properties = json!({"x_a": {"pattern": r"^[\w-.]+[^[]$"}, "level": {"oneOf": [{"const": 1, "title": "Low"}, {"const": 2}]}});
    let tool = echo(
        "t",
        json!({"properties": properties, "patternProperties": {"^x_": {"maxLength": 3}}}),
    )
    .unwrap();
    assert!(schema(tool.clone(), Format::Chat).to_string().contains("1: Low"));
    for (text, fails) in [("a-b", false), ("a-[", true), ("a-bc", true)] {
        assert_eq!(call(tool.clone(), &json!({"x_a": text}).to_string()).await.is_error(), fails);
    }
}

#[test]
fn what_cannot_be_enforced_is_refused_with_its_path() {
    let cases = [
        (json!({"$ref": "http://127.0.0.1:1/a.json"}), "`a`: `$ref`"),
        (json!({"$ref": "#/$defs/missing"}), "is not a pointer inside this schema"),
        (json!({"$ref": "#/properties/a"}), "refers to itself"),
        (json!({"type": "text"}), "not a JSON Schema type"),
        (json!({"type": "string", "pattern": "(a"}), "the pattern"),
        (json!({"type": "integer", "minimum": "1"}), "`minimum` is not valid"),
    ];
    for (property, expected) in cases {
        let error = echo("t", json!({"properties": {"a": property}})).unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidTool && error.message().contains(expected),
            "{error}"
        );
    }
    assert!(echo("t", json!({"type": "string"})).is_err() && echo("a b", json!({})).is_err());
}

#[test]
fn references_that_multiply_stay_small() {
    let level = |at: usize| json!({"$ref": format!("#/$defs/d{}", at + 1)});
    let mut definitions: HashMap<_, _> = (0..40)
        .map(|at| (format!("d{at}"), json!({"properties": {"a": level(at), "b": level(at)}})))
        .collect();
    definitions.insert("d40".into(), json!({"type": "string"}));
    let tool = echo("t", json!({"$ref": "#/$defs/d0", "$defs": definitions})).unwrap();
    assert!(schema(tool, Format::Chat).to_string().len() < 1_000_000);
}

/// `null` for an absent property, and absence for `null`, are the same to a strict provider.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(members) => members
            .iter()
            .filter(|(_, v)| !v.is_null())
            .map(|(k, v)| (k.clone(), without_nulls(v)))
            .collect(),
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Number(number) => number.as_f64().into(),
        other => other.clone(),
    }
}

fn generated() -> impl Iterator<Item = (Rng, Value, Tool)> {
    (0..250).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let written = object_schema(&mut rng, 2);
        let tool = echo(&format!("t{seed}"), written.clone())
            .unwrap_or_else(|error| panic!("{error}: {written}"));
        (rng, written, tool)
    })
}

#[tokio::test]
async fn the_decoder_agrees_with_the_judge_on_generated_schemas() {
    let mut verdicts = [0; 2];
    for (mut rng, written, tool) in generated() {
        let (natural, name) = (judge(&written), tool.name().to_owned());
        let registry = registry([tool]).repairs(false);
        for round in 0..30 {
            let mut sent = instance(&mut rng, &written, &written, 0);
            if round % 2 == 0 {
                mutate(&mut rng, &mut sent);
            }
            let outcome = registry.call(Format::Mcp, &name, &sent.to_string()).await;
            verdicts[usize::from(outcome.is_error())] += 1;
            match serde_json::from_str::<Value>(outcome.text()) {
                Ok(got) => assert!(
                    natural.is_valid(&got) && without_nulls(&got) == without_nulls(&sent),
                    "{written}\n{sent}\n{got}"
                ),
                Err(_) => {
                    assert!(!natural.is_valid(&sent), "{written}\n{sent}\n{}", outcome.text())
                }
            }
        }
    }
    assert!(verdicts.iter().all(|count| *count > 1000), "{verdicts:?}");
}

#[tokio::test]
async fn generated_schemas_keep_their_meaning_in_every_format() {
    for ((mut rng, written, tool), format) in generated().zip(Format::ALL.iter().cycle()) {
        let (shown, name) = (schema(tool.clone(), *format), tool.name().to_owned());
        let (natural, wire, registry) = (judge(&written), judge(&shown), registry([tool]));
        for _ in 0..10 {
            let value = instance(&mut rng, &written, &written, 0);
            if natural.is_valid(&value) {
                let sent = encode(&value, &shown, &shown).unwrap_or_default();
                let outcome = registry.call(*format, &name, &sent.to_string()).await;
                let got = serde_json::from_str(outcome.text()).unwrap_or_default();
                assert!(
                    wire.is_valid(&sent) && without_nulls(&got) == without_nulls(&value),
                    "{written}\n{shown}\n{value}\n{sent}\n{outcome:?}"
                );
            }
            let sent = instance(&mut rng, &shown, &shown, 0);
            let outcome = registry.call(*format, &name, &sent.to_string()).await;
            let is_fine = match serde_json::from_str(outcome.text()) {
                Ok(got) => natural.is_valid(&got),
                Err(_) => !wire.is_valid(&sent) || is_for_stated_constraints(&outcome, &shown),
            };
            assert!(is_fine, "{written}\n{shown}\n{sent}\n{}", outcome.text());
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_independent_judge_accepts_generated_schemas() {
    let tools: Vec<_> = generated().map(|(.., tool)| tool).collect();
    for format in Format::ALL {
        for some in tools.chunks(if matches!(format, Format::Anthropic | Format::Converse) {
            5
        } else {
            125
        }) {
            let all_strict = matches!(format, Format::Chat | Format::Responses);
            check_definitions(*format, all_strict, &registry(some.to_vec()).definitions(*format));
        }
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_tools_of_the_berkeley_leaderboard_are_strict_and_their_calls_arrive_unchanged() {
    let registry = test_support::leaderboard();
    assert_eq!(registry.len(), 838);
    check_definitions(Format::Responses, true, &registry.definitions(Format::Responses));
    let (cases, mut changed) = (shared_lines("bfcl/cases.jsonl"), Vec::new());
    assert_eq!(cases.len(), 668);
    for case in &cases {
        let (name, arguments) = (case["tool"].as_str().unwrap(), &case["arguments"]);
        for format in [Format::Mcp, Format::Responses] {
            let outcome = registry.call(format, name, &arguments.to_string()).await;
            if serde_json::from_str::<Value>(outcome.text()).ok().as_ref() != Some(arguments) {
                changed.push(format!("{name} in {format}: {arguments} gave {}", outcome.text()));
            }
        }
    }
    // This call sends properties that its own schema does not declare, and objects are closed.
    assert!(
        changed.len() == 2 && changed.iter().all(|line| line.starts_with("sendHttpRequest")),
        "{changed:#?}"
    );
}

#[tokio::test]
async fn a_null_that_only_a_nested_union_takes_is_passed_on() {
    let inner = json!({"anyOf": [{}, {"type": "integer"}]});
    let nested = json!({"oneOf": [{"oneOf": [{"type": "integer"}, inner]}, {"type": "number"}]});
    let tools = registry([echo("t", json!({"properties": {"a": nested}})).unwrap()]);
    assert_eq!(tools.call(Format::Mcp, "t", r#"{"a":null}"#).await.text(), r#"{"a":null}"#);
}
