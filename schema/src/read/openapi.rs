//! Rewrites OpenAPI's `discriminator` and `readOnly` into plain JSON Schema.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::json::{also_require, rewrite, subschemas};

/// How many schemas are searched for one property, which keeps the rewriting linear.
const MAX_MERGED: usize = 32;

pub(super) fn with_plain_keywords(schema: Value) -> Value {
    if !has_openapi_keyword(&schema) {
        return schema;
    }
    let mut plain = schema.clone();
    // In a condition, `required` asks a question and demands nothing.
    rewrite(&mut plain, &["if", "not"], &mut |inner| demand_no_read_only(inner, &schema));
    rewrite(&mut plain, &[], &mut |inner| pin_tags(inner, &schema));
    plain
}

fn has_openapi_keyword(schema: &Value) -> bool {
    schema["readOnly"] == true
        || schema["discriminator"].is_object()
        || subschemas(schema).into_iter().any(has_openapi_keyword)
}

/// The schema, and those that it takes in through `$ref` and `allOf`.
fn merged<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let mut all = vec![schema];
    for at in 0..MAX_MERGED {
        let Some(next) = all.get(at).copied() else { break };
        all.extend(next["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?)));
        all.extend(next["allOf"].as_array().into_iter().flatten().take(MAX_MERGED));
        all.truncate(MAX_MERGED);
    }
    all
}

/// The schemas that describe one property of an object.
fn of_property<'a>(object: &[&'a Value], name: &str, root: &'a Value) -> Vec<&'a Value> {
    let declared = object.iter().filter_map(|part| part["properties"].get(name));
    declared.flat_map(|property| merged(property, root)).collect()
}

/// The server sets a read-only property, so a request need not have it.
fn demand_no_read_only(schema: &mut Value, root: &Value) {
    let object = merged(schema, root);
    let is_demanded = |name: &&Value| {
        let parts = of_property(&object, name.as_str().unwrap_or_default(), root);
        parts.iter().all(|part| part["readOnly"] != true)
    };
    let members = 0..schema["allOf"].as_array().map_or(0, Vec::len);
    let pointers =
        members.map(|at| format!("/allOf/{at}/required")).chain(["/required".to_owned()]);
    let kept = |pointer: String| {
        let names: Value =
            schema.pointer(&pointer)?.as_array()?.iter().filter(is_demanded).cloned().collect();
        Some((pointer, names))
    };
    for (pointer, names) in pointers.filter_map(kept).collect::<Vec<_>>() {
        if let Some(required) = schema.pointer_mut(&pointer) {
            *required = names;
        }
    }
}

/// Gives each branch under a `discriminator` the values of the tag that select it.
fn pin_tags(schema: &mut Value, root: &Value) {
    let discriminator = schema["discriminator"].clone();
    let Some(tag) = discriminator["propertyName"].as_str() else { return };
    let last_segment = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
    let mut mapped: HashMap<String, Vec<&str>> = HashMap::new();
    for (value, target) in discriminator["mapping"].as_object().into_iter().flatten() {
        mapped.entry(last_segment(target.as_str().unwrap_or_default())).or_default().push(value);
    }
    for keyword in ["oneOf", "anyOf"] {
        for branch in schema.get_mut(keyword).and_then(Value::as_array_mut).into_iter().flatten() {
            let Some(name) = branch["$ref"].as_str().map(last_segment) else { continue };
            let mut values = mapped.get(&name).cloned().unwrap_or(vec![&name]);
            values.sort_unstable();
            // A branch that lists its own tags keeps them, unless it shares one list with the others.
            let has_own = |part: &&Value| {
                let is_narrower = |listed: &Vec<Value>| {
                    listed.len() <= values.len()
                        || !values.iter().all(|value| listed.contains(&json!(value)))
                };
                part.get("const").is_some() || part["enum"].as_array().is_some_and(is_narrower)
            };
            if !of_property(&merged(branch, root), tag, root).iter().any(has_own) {
                let tagged = json!({"properties": {tag: {"enum": values}}, "required": [tag]});
                also_require(branch, tagged);
            }
        }
    }
}
