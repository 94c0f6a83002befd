//! Writes a value in a wire form, from nothing but the schema that a model sees.

use serde_json::{Map, Value, json};

pub fn judge(schema: &Value) -> jsonschema::Validator {
    jsonschema::options().should_validate_formats(true).build(schema).unwrap()
}

pub fn encode(value: &Value, schema: &Value, root: &Value) -> Option<Value> {
    if let Some(to) = schema["$ref"].as_str() {
        return encode(value, root.pointer(&to[1..])?, root);
    }
    let description = schema["description"].as_str().unwrap_or_default();
    if let Some(branches) = schema["anyOf"].as_array() {
        // A branch for any JSON has no constraint in words, so it is always a right choice.
        let takes_any = |branch: &&Value| {
            let inner = branch["properties"].get("json").unwrap_or(branch);
            !value.is_null()
                && inner["description"].as_str().is_some_and(|text| text.contains("JSON value"))
        };
        return branches.iter().filter(takes_any).chain(branches).find_map(|branch| {
            let mut whole = branch.clone();
            if description.contains("written as a string") {
                whole["description"] = description.into();
            }
            encode(value, &whole, root).filter(|encoded| fits(encoded, &whole, root))
        });
    }
    let is = |name: &str| {
        schema["type"] == name
            || schema["type"].as_array().is_some_and(|all| all.contains(&json!(name)))
    };
    match value {
        Value::Null if is("null") && !description.contains("JSON value written") => {
            Some(Value::Null)
        }
        _ if is("string") && description.contains("JSON value written") => {
            Some(value.to_string().into())
        }
        _ if is("string") && description.contains("JSON object written") => {
            value.as_object().map(|_| value.to_string().into())
        }
        _ if is("object")
            && let Some(name) = wrapper(schema) =>
        {
            Some(json!({name: encode(value, &schema["properties"][name], root)?}))
        }
        Value::Object(members) if is("array") => {
            let item = &schema["items"];
            let entry = |(key, value): (&String, &Value)| {
                let key = if item["properties"]["key"]["type"] == "integer" {
                    serde_json::from_str(key).ok()?
                } else {
                    json!(key)
                };
                Some(
                    json!({"key": key, "value": encode(value, item["properties"].get("value")?, root)?}),
                )
            };
            item["properties"].get("key").and(members.iter().map(entry).collect())
        }
        Value::Array(items) if is("object") => {
            let by_position =
                items.iter().enumerate().map(|(at, item)| (at.to_string(), item.clone()));
            schema["properties"].get("0").and(object(&by_position.collect(), schema, root))
        }
        Value::Array(items) if schema["items"]["properties"].get("key").is_none() => {
            let inner = |at: usize| schema["prefixItems"].get(at).unwrap_or(&schema["items"]);
            items.iter().enumerate().map(|(at, item)| encode(item, inner(at), root)).collect()
        }
        Value::Array(_) => None,
        Value::Object(members) if is("object") && schema["properties"].get("0").is_none() => {
            object(members, schema, root)
        }
        Value::Object(_) if is("object") => None,
        _ => Some(value.clone()),
    }
}

fn fits(value: &Value, part: &Value, root: &Value) -> bool {
    let definitions = root.get("$defs").cloned().unwrap_or(json!({}));
    judge(&json!({"allOf": [part], "$defs": definitions})).is_valid(value)
}

fn wrapper(schema: &Value) -> Option<&'static str> {
    ["json", "entries", "arguments"].into_iter().find(|name| schema["required"] == json!([name]))
}

fn object(members: &Map<String, Value>, schema: &Value, root: &Value) -> Option<Value> {
    let (mut left, mut encoded) = (members.clone(), Map::new());
    let properties = schema["properties"].as_object().cloned().unwrap_or_default();
    for (name, inner) in properties.iter().filter(|(name, _)| *name != "other_properties") {
        let renamed = inner["description"]
            .as_str()
            .and_then(|text| text.split_once("Stands for \"")?.1.split('"').next());
        let required =
            schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        match left.remove(renamed.unwrap_or(name)) {
            Some(Value::Null)
                if !required
                    && encode(&Value::Null, inner, root)
                        .is_none_or(|null| !fits(&null, inner, root)) => {}
            Some(value) => _ = encoded.insert(name.clone(), encode(&value, inner, root)?),
            None => encoded.extend(required.then(|| (name.clone(), Value::Null))),
        }
    }
    if let Some(spread) = properties.get("other_properties") {
        encoded.insert(
            "other_properties".into(),
            encode(&std::mem::take(&mut left).into(), spread, root)?,
        );
    }
    for (name, value) in left {
        encoded.insert(name, encode(&value, &schema["additionalProperties"], root)?);
    }
    Some(encoded.into())
}
