//! Seeded random JSON, schemas, and instances of a schema. None of it uses toolwright.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const WORDS: [&str; 10] = ["", "a", "abc", "key", "value", "5", "null", "é\"\\\n", "{}", "1"];

pub fn any(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 5 } else { 7 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i64(-3..300).into(),
        3 => (f64::from(rng.i32(-20..20)) + 0.25).into(),
        4 => rng.choice(WORDS).into(),
        5 => (0..rng.u8(..3)).map(|_| any(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..3)).map(|_| (rng.choice(WORDS).unwrap(), any(rng, depth - 1))).collect(),
    }
}

/// A value that is likely to fit `schema`.
pub fn instance(rng: &mut Rng, schema: &Value, root: &Value, depth: usize) -> Value {
    let mut made = plain_instance(rng, schema, root, depth);
    let list = |key: &str| schema[key].as_array().cloned().unwrap_or_default();
    let mut parts = list("allOf");
    parts.extend(["anyOf", "oneOf"].iter().filter_map(|key| rng.choice(list(key))));
    parts.extend(schema["$ref"].as_str().map(|to| root.pointer(&to[1..]).unwrap().clone()));
    for part in parts.iter().filter(|_| depth < 14) {
        made = Some(match (made, instance(rng, part, root, depth + 1)) {
            (Some(Value::Object(own)), Value::Object(more)) => {
                own.into_iter().chain(more).collect()
            }
            (Some(Value::Object(own)), Value::String(unit)) => {
                own.into_iter().chain([(unit, Value::Null)]).collect()
            }
            (_, other) => other,
        });
    }
    made.unwrap_or_else(|| any(rng, 2))
}

fn plain_instance(rng: &mut Rng, schema: &Value, root: &Value, depth: usize) -> Option<Value> {
    if let Some(listed) = schema.get("const").or_else(|| rng.choice(schema["enum"].as_array()?)) {
        return Some(listed.clone());
    }
    let kind =
        schema["type"].as_array().map_or(Some(&schema["type"]), |all| rng.choice(all))?.as_str()?;
    let bound = |key: &str, or: u64| schema[key].as_u64().unwrap_or(or);
    let few = if depth > 4 { 0 } else { 2 };
    Some(match kind {
        "boolean" => rng.bool().into(),
        "integer" => {
            let edges =
                ["minimum", "maximum"].into_iter().filter_map(|key| schema.get(key).cloned());
            let wide = [json!(i64::MIN), json!(u64::MAX), json!(rng.i64(..) >> rng.u8(..64))];
            let small = (0..6).map(|_| json!(rng.u8(..7))).collect::<Vec<_>>();
            rng.choice(edges.chain(wide).chain(small).collect::<Vec<_>>())?
        }
        "number" => [rng.f64() * 10.0, f64::from(rng.i8(..)), rng.f64() * 1e-30, -rng.f64() * 1e30]
            [rng.usize(..4)]
        .into(),
        "string" => string(rng, schema).into(),
        "array" => match schema["prefixItems"].as_array() {
            Some(items) => items.iter().map(|item| instance(rng, item, root, depth + 1)).collect(),
            None => {
                let count = (bound("minItems", 0) + rng.u64(..=few + u64::from(depth < 2)))
                    .min(bound("maxItems", 9));
                (0..count).map(|_| instance(rng, &schema["items"], root, depth + 1)).collect()
            }
        },
        "object" => {
            let mut members = Map::new();
            for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
                let required =
                    schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
                if required || few > 0 && rng.bool() {
                    members.insert(name.clone(), instance(rng, inner, root, depth + 1));
                }
            }
            let patterned =
                schema["patternProperties"].as_object().and_then(|all| all.values().next());
            let others =
                patterned.or(schema.get("additionalProperties")).filter(|other| **other != false);
            for other in others
                .into_iter()
                .flat_map(|other| std::iter::repeat_n(other, rng.u64(..=few) as usize))
                .collect::<Vec<_>>()
            {
                let names = schema["propertyNames"]["enum"]
                    .as_array()
                    .and_then(|all| rng.choice(all)?.as_str());
                let key = names.or(rng.choice(WORDS))?.to_owned();
                members.insert(key, instance(rng, other, root, depth + 1));
            }
            members.into()
        }
        _ => Value::Null,
    })
}

fn string(rng: &mut Rng, schema: &Value) -> String {
    let description = schema["description"].as_str().unwrap_or_default();
    let hinted =
        description.split_once("like ").and_then(|(_, rest)| rest.split([' ', ';', ')']).next());
    match schema["format"].as_str().unwrap_or_default() {
        _ if description.contains("JSON object written") => json!({"a": any(rng, 2)}).to_string(),
        _ if description.contains("JSON value written") => any(rng, 2).to_string(),
        "date" => format!("2028-02-{:02}", rng.u8(1..30)),
        "date-time" => format!("2027-12-31T23:{:02}:07.5+03:00", rng.u8(..60)),
        "partial-time" => format!("{:02}:30:00", rng.u8(..24)),
        "partial-date-time" => format!("2027-01-01T{:02}:30:00", rng.u8(..24)),
        "duration" => format!("PT{}M", rng.u8(..)),
        "email" => "a.b@example.com".to_owned(),
        "uuid" => uuid::Uuid::from_u128(rng.u128(..)).to_string(),
        "uri" => format!("https://example.com/{}?a=b", rng.u8(..)),
        "ip" => ["10.0.0.1", "::1"][rng.usize(..2)].to_owned(),
        _ => hinted.or(rng.choice(WORDS)).unwrap().to_owned(),
    }
}

/// A schema for an object, in which every object says whether it is closed.
pub fn object_schema(rng: &mut Rng, depth: usize) -> Value {
    let names =
        ["a", "type", "title", "x y"].into_iter().filter(|_| rng.bool()).collect::<Vec<_>>();
    let required: Vec<_> = names.iter().filter(|_| rng.bool()).collect();
    let properties: Map<_, _> =
        names.iter().map(|name| (name.to_string(), schema(rng, depth))).collect();
    let others = if rng.u8(..4) == 0 { schema(rng, 0) } else { false.into() };
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": others})
}

fn schema(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 8 } else { 14 }) {
        0 => json!({"type": ["boolean", "null"]}),
        1 => json!({"type": "integer", "minimum": rng.i8(-2..3), "exclusiveMaximum": rng.u8(4..9)}),
        2 => json!({"type": "number", "maximum": 7.5}),
        3 => json!({"type": "string", "minLength": rng.u8(..2), "maxLength": 3}),
        4 => json!({"type": "string", "pattern": "^[a-z]*$"}),
        5 => json!({"enum": ["a", 2, true, null]}),
        6 => json!({"type": "integer", "multipleOf": 2}),
        7 => json!({}),
        8 => {
            json!({"type": "array", "items": schema(rng, depth - 1), "maxItems": 2, "uniqueItems": rng.bool()})
        }
        9 => {
            json!({"type": "array", "prefixItems": [schema(rng, depth - 1), schema(rng, 0)], "minItems": 2, "maxItems": 2})
        }
        10 => json!({"anyOf": [schema(rng, depth - 1), schema(rng, depth - 1)]}),
        11 => json!({"type": "object", "additionalProperties": schema(rng, depth - 1)}),
        _ => object_schema(rng, depth - 1),
    }
}

/// Replaces, adds or removes one value somewhere.
pub fn mutate(rng: &mut Rng, value: &mut Value) {
    match (rng.u8(..6), value) {
        (0, Value::Object(members)) => {
            _ = members.insert(rng.choice(WORDS).unwrap().into(), any(rng, 1))
        }
        (1, Value::Object(members)) => members.retain(|_, _| rng.bool()),
        (0, Value::Array(items)) => items.extend(items.first().cloned()),
        (_, Value::Object(members)) if !members.is_empty() => {
            let chosen = rng.choice(members.values_mut()).unwrap();
            mutate(rng, chosen);
        }
        (2.., Value::Array(items)) if !items.is_empty() => {
            let chosen = rng.choice(items.iter_mut()).unwrap();
            mutate(rng, chosen);
        }
        (_, value) => *value = any(rng, 1),
    }
}

/// Damages text as a model or a network might.
pub fn garble(rng: &mut Rng, text: &str) -> String {
    let [from, to] = [0; 2].map(|_| text.floor_char_boundary(rng.usize(..=text.len())));
    let noise = ["", " ", "\"", ",", "null", "{", "]", ".0", "e400", "\\ud800", "\n", "-"];
    match rng.u8(..3) {
        0 => text[..from].to_owned(),
        1 => [&text[..from], &text[to..]].concat(),
        _ => [&text[..from], rng.choice(noise).unwrap(), &text[from..]].concat(),
    }
}
