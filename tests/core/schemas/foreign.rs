//! Schemas as zod, Pydantic, Go and OpenAPI write them.

use fastrand::Rng;
use serde_json::{Map, Value, json};
use test_support::{
    echo,
    generate::{any, instance},
    registry, schema, shared_lines,
};
use toolwright::{Format, Registry};

use super::wire_form::{encode, judge};

/// What the closure gets when a model writes `value` in the format's wire form.
async fn arrives(written: &Value, format: Format, value: &Value) -> Result<Value, String> {
    let tool = echo("t", written.clone()).unwrap();
    let wire = schema(tool.clone(), format);
    let sent = encode(value, &wire, &wire).ok_or("no wire form")?;
    if !judge(&wire).is_valid(&sent) {
        return Err(format!("{sent} does not fit {wire}"));
    }
    let outcome = registry([tool]).repairs(false).call(format, "t", &sent.to_string()).await;
    serde_json::from_str(outcome.text()).map_err(|_| outcome.text().to_owned())
}

async fn assert_verdicts(written: Value, good: Value, bad: Value) {
    for format in Format::ALL {
        assert_eq!(
            arrives(&written, *format, &good).await.as_ref(),
            Ok(&good),
            "{format}: {written}"
        );
        let registry = registry([echo("t", written.clone()).unwrap()]);
        let outcome = registry.call(*format, "t", &bad.to_string()).await;
        assert!(
            outcome.is_error() && arrives(&written, *format, &bad).await.is_err(),
            "{format}: {bad} ran"
        );
    }
}

#[tokio::test]
async fn each_property_takes_what_its_schema_allows_and_nothing_else() {
    let text = json!({"type": "string"});
    let cases = [
        (json!({"type": "object", "properties": {}}), json!({"any": [1]}), json!(1)),
        (json!({"anyOf": [{"not": {}}, text]}), json!("a"), json!(1)),
        (
            json!({"properties": {"admin": false}, "additionalProperties": true}),
            json!({"a": 1}),
            json!({"admin": true}),
        ),
        (
            json!({"prefixItems": [text], "items": {"type": "integer"}}),
            json!(["a", 1, 2]),
            json!([1, 2]),
        ),
        (
            json!({"items": [text], "additionalItems": {"type": "integer"}}),
            json!(["a", 1]),
            json!(["a", "b"]),
        ),
        (
            json!({"prefixItems": [text, {"type": "integer"}], "minItems": 1}),
            json!(["a"]),
            json!([1]),
        ),
        (json!({"type": "array", "unevaluatedItems": text}), json!(["a"]), json!([1])),
        (
            json!({"allOf": [{"properties": {"a": text, "b": text}}, {"properties": {"a": text}, "additionalProperties": false}]}),
            json!({"a": "x"}),
            json!({"a": "x", "b": "y"}),
        ),
        (
            json!({"oneOf": [{"properties": {"a": text}, "required": ["a"]}, {"properties": {"a": text, "b": text}, "required": ["b"]}]}),
            json!({"b": "y"}),
            json!({"a": "x", "b": "y"}),
        ),
        (
            json!({
                "properties": {"kind": text, "options": {"properties": {"a": text}}},
                "if": {"properties": {"kind": {"const": "deep"}}},
                "then": {"properties": {"level": {"type": "integer"}, "options": {"properties": {"b": text}}}, "required": ["level"]},
            }),
            json!({"kind": "deep", "level": 1, "options": {"b": "y"}}),
            json!({"kind": "deep"}),
        ),
    ];
    for (property, good, bad) in cases {
        assert_verdicts(
            json!({"properties": {"v": property}}),
            json!({"v": good}),
            json!({"v": bad}),
        )
        .await;
    }
}

#[tokio::test]
async fn a_free_form_tool_can_be_called_with_nothing_or_with_natural_arguments() {
    for written in [json!({}), json!({"type": "object"})] {
        let registry = registry([echo("t", written.clone()).unwrap()]);
        for format in Format::ALL {
            let least = least(&schema(echo("t", written.clone()).unwrap(), *format));
            let outcome =
                registry.clone().repairs(false).call(*format, "t", &least.to_string()).await;
            assert_eq!(outcome.text(), "{}", "{format}");
            assert_eq!(registry.call(*format, "t", r#"{"a":1}"#).await.text(), r#"{"a":1}"#);
        }
    }
}

#[tokio::test]
async fn openapi_keywords_mean_the_same_with_and_without_the_validator() {
    let pet = |own: &str| {
        let properties = json!({"id": {"type": "integer", "readOnly": true}, "kind": {"type": "string"}, own: {"type": "boolean"}});
        json!({"properties": properties, "required": ["id", "kind"]})
    };
    let pets = json!({
        "oneOf": [{"$ref": "#/components/schemas/Cat"}, {"$ref": "#/components/schemas/Dog"}],
        "discriminator": {"propertyName": "kind", "mapping": {"dog": "#/components/schemas/Dog"}},
        "nullable": true,
    });
    let mut written = json!({
        "properties": {"pets": {"type": "array", "items": pets}},
        "components": {"schemas": {"Cat": pet("purrs"), "Dog": pet("barks")}},
    });
    for _ in 0..2 {
        let good = json!({"pets": [{"kind": "Cat"}, {"kind": "dog"}, null]});
        assert_verdicts(written.clone(), good, json!({"pets": [{"kind": "Cat", "barks": true}]}))
            .await;
        written["not"] = json!({"required": ["other"]});
    }
}

#[tokio::test]
async fn the_validators_rules_are_told_to_the_model_and_its_refusals_have_paths() {
    let item = json!({"properties": {"a": {"type": "integer"}}, "dependentRequired": {"a": ["b"]}});
    let tool = echo("t", json!({"properties": {"rows": {"items": item}}})).unwrap();
    let told =
        schema(tool.clone(), Format::Chat)["properties"]["rows"]["items"]["description"].clone();
    assert_eq!(told, r#"With "a", it must also have ["b"]."#);
    let outcome = registry([tool]).call(Format::Mcp, "t", r#"{"rows":[{},{"a":1}]}"#).await;
    assert_eq!(outcome.problems()[0].to_string(), r#"rows[1]: "b" is a required property"#);
}

#[tokio::test]
async fn the_validator_gives_up_on_references_that_multiply() {
    let level = |at: usize| json!({"$ref": format!("#/$defs/d{}", at + 1)});
    let mut definitions: Map<_, _> =
        (0..60).map(|at| (format!("d{at}"), json!({"anyOf": [level(at), level(at)]}))).collect();
    definitions.insert("d60".into(), json!({"type": "string"}));
    let written =
        json!({"properties": {"v": {"not": {"$ref": "#/$defs/d0"}}}, "$defs": definitions});
    let outcome =
        registry([echo("t", written).unwrap()]).call(Format::Mcp, "t", r#"{"v":1}"#).await;
    assert!(
        outcome.text().contains("too long to check") || outcome.text() == r#"{"v":1}"#,
        "{outcome:?}"
    );
}

/// Any keyword beside any other, whether or not that makes sense.
pub fn tangled(rng: &mut Rng, depth: usize) -> Value {
    if depth == 0 || rng.u8(..6) == 0 {
        let leaves = json!([true, false, {}, {"type": "integer"}, {"type": ["string", "null"]}, {"minimum": 2}, {"enum": [1, "a", null]}, {"const": 1}, {"maxLength": 1}]);
        return rng.choice(leaves.as_array().unwrap()).unwrap().clone();
    }
    let mut made = Map::new();
    for _ in 0..rng.u8(1..4) {
        let (a, b) = (tangled(rng, depth - 1), tangled(rng, depth - 1));
        let name = rng.choice(["a", "abc", "key"]).unwrap();
        let all = json!({
            "properties": {name: a, "value": b}, "required": [name], "additionalProperties": a,
            "unevaluatedProperties": a, "patternProperties": {"^a": a}, "propertyNames": {"maxLength": 3},
            "items": a, "prefixItems": [a, b], "unevaluatedItems": a, "minItems": 1, "uniqueItems": true,
            "allOf": [a, b], "anyOf": [a, b], "oneOf": [a, b], "minProperties": 1,
            "type": rng.choice(["object", "array"]),
        });
        let (keyword, value) = rng.choice(all.as_object().unwrap()).unwrap();
        made.insert(keyword.clone(), value.clone());
    }
    made.into()
}

#[tokio::test]
async fn whatever_the_keywords_only_valid_values_reach_the_closure() {
    let (mut rng, mut ran, mut wrong) = (Rng::with_seed(7), 0, Vec::new());
    let rounds = test_support::rounds(2000);
    for _ in 0..rounds {
        let written = json!({"properties": {"v": tangled(&mut rng, 3)}, "required": ["v"]});
        let Ok(tool) = echo("t", written.clone()) else { continue };
        let (wire, natural) = (schema(tool.clone(), Format::Mcp), judge(&written));
        let registry = registry([tool]).repairs(false);
        for round in 0..12 {
            let sent = if round % 3 == 0 {
                json!({"v": any(&mut rng, 2)})
            } else {
                instance(&mut rng, &wire, &wire, 0)
            };
            let outcome = registry.call(Format::Mcp, "t", &sent.to_string()).await;
            if let Ok(got) = serde_json::from_str(outcome.text()) {
                if !natural.is_valid(&got) {
                    wrong.push(format!("{} ran on {got}", written["properties"]["v"]));
                    break;
                }
                ran += 1;
            }
        }
    }
    wrong.sort_by_key(String::len);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(ran > rounds * 3, "{ran}");
}

/// The least that a strict model can write: `null` for each property that takes it.
fn least(wire: &Value) -> Value {
    if judge(wire).is_valid(&Value::Null)
        && wire != &json!({})
        && wire.get("type").or(wire.get("anyOf")).is_some()
    {
        return Value::Null;
    }
    if let Some(first) = wire["anyOf"].get(0) {
        return least(first);
    }
    let said = wire["description"].as_str().unwrap_or_default();
    match wire["type"].as_str().unwrap_or_default() {
        _ if wire["enum"].is_array() => wire["enum"][0].clone(),
        "object" => {
            let names = wire["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            names.map(|name| (name, least(&wire["properties"][name]))).collect()
        }
        "array" => {
            vec![least(&wire["items"]); wire["minItems"].as_u64().unwrap_or(0) as usize].into()
        }
        "integer" | "number" => wire.get("minimum").cloned().unwrap_or(json!(1)),
        "boolean" => true.into(),
        _ if said.contains("written as a string") => "{}".into(),
        _ if wire["format"] == "uri" || said.contains("uri format") => "https://example.com".into(),
        _ => "11".into(),
    }
}

/// The paths of the keys in `value` that `written` does not require.
fn optional_keys(value: &Value, written: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for (name, inner) in value.as_object().into_iter().flatten() {
        if !written["required"].as_array().is_some_and(|names| names.contains(&json!(name))) {
            found.push(name.clone());
        }
        found.extend(optional_keys(inner, &written["properties"][name]));
    }
    let items = value.as_array().into_iter().flatten();
    found.extend(items.flat_map(|item| {
        optional_keys(item, written["items"]["oneOf"].get(0).unwrap_or(&written["items"]))
    }));
    found
}

pub fn real_tools() -> Vec<(Value, Registry)> {
    let lines = shared_lines("schemas/mcp-tools.jsonl");
    assert_eq!(lines.len(), 311);
    let load = |line: Value| {
        let tool = echo("t", line["parameters"].clone())
            .unwrap_or_else(|error| panic!("{}: {error}", line["name"]));
        (line, registry([tool]))
    };
    lines.into_iter().map(load).collect()
}

fn wire_schema(registry: &Registry, format: Format) -> Value {
    registry.definitions(format).iter().next().unwrap().schema()
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_least_call_of_each_real_tool_arrives_with_no_optional_key() {
    for (line, registry) in real_tools() {
        let sent = least(&wire_schema(&registry, Format::Chat));
        let outcome = registry.repairs(false).call(Format::Chat, "t", &sent.to_string()).await;
        let got = serde_json::from_str(outcome.text())
            .unwrap_or_else(|_| panic!("{}: {sent} gave {outcome:?}", line["name"]));
        assert_eq!(optional_keys(&got, &line["parameters"]), [""; 0], "{}", line["name"]);
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn each_three_state_property_of_a_real_tool_can_be_cleared() {
    let mut cleared = 0;
    for (line, registry) in real_tools() {
        let (written, wire) = (&line["parameters"], wire_schema(&registry, Format::Chat));
        for (name, property) in written["properties"].as_object().into_iter().flatten() {
            let is_required =
                written["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            if is_required
                || !property.to_string().contains("\"null\"")
                || !judge(property).is_valid(&Value::Null)
            {
                continue;
            }
            let mut sent = least(&wire);
            sent[name] = json!({"clear": true});
            assert!(judge(&wire).is_valid(&sent), "{}.{name}", line["name"]);
            let outcome = registry.call(Format::Chat, "t", &sent.to_string()).await;
            let got: Value = serde_json::from_str(outcome.text()).unwrap();
            assert_eq!(got.get(name), Some(&Value::Null), "{}.{name}", line["name"]);
            cleared += 1;
        }
    }
    println!("{cleared} properties were cleared");
    assert!(cleared > 0);
}

#[tokio::test]
async fn branches_that_differ_in_what_they_require_agree_on_null() {
    for keyword in ["anyOf", "oneOf"] {
        let text = json!({"type": ["string", "null"]});
        let branches = json!([{"required": ["a"]}, {"required": ["b"]}]);
        let change = json!({"properties": {"a": text, "b": text}, keyword: branches});
        let tools = registry([echo("t", json!({"properties": {"v": change}})).unwrap()]);
        let cases = [
            (json!({"a": null, "b": "x"}), r#"{"v":{"b":"x"}}"#),
            (json!({"a": {"clear": true}, "b": null}), r#"{"v":{"a":null}}"#),
        ];
        for (sent, expected) in cases {
            let outcome = tools.call(Format::Chat, "t", &json!({"v": sent}).to_string()).await;
            assert_eq!(outcome.text(), expected, "{keyword}: {sent}");
        }
    }
}

#[tokio::test]
async fn a_read_only_property_still_counts_in_a_condition() {
    let written = json!({
        "properties": {"id": {"type": "integer"}, "n": {"type": "integer"}},
        "if": {"properties": {"id": {"readOnly": true}}, "required": ["id"]},
        "else": {"required": ["n"]},
    });
    assert_verdicts(written, json!({"id": 1}), json!({})).await;
}

#[test]
fn deeply_nested_unevaluated_keywords_are_refused() {
    let level = |inner, _| json!({"allOf": [inner], "unevaluatedProperties": true, "not": {"required": ["z"]}});
    let error = echo("t", (0..17).fold(json!({"type": "object"}), level)).unwrap_err();
    assert!(error.message().contains("nested over 8 deep"), "{error}");
}

#[tokio::test]
async fn an_inner_unevaluated_items_leaves_none_for_the_outer_one() {
    let list =
        json!({"type": "array", "allOf": [{"unevaluatedItems": true}], "unevaluatedItems": false});
    let tool = echo("t", json!({"properties": {"v": list}})).unwrap();
    assert_eq!(
        registry([tool]).call(Format::Mcp, "t", r#"{"v":[1]}"#).await.text(),
        r#"{"v":[1]}"#
    );
}
