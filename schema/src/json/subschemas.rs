//! Finds the subschemas of a written schema, wherever a reference could point.

use serde_json::Value;

/// Their values are data, however much they look like schemas.
const DATA: [&str; 7] =
    ["const", "enum", "default", "example", "examples", "dependentRequired", "discriminator"];
/// Their keys are names, however much they look like keywords.
const NAMED: [&str; 6] =
    ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];

/// The object schemas directly inside this one.
pub(crate) fn subschemas(schema: &Value) -> Vec<&Value> {
    let mut found = Vec::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match value {
            _ if DATA.contains(&keyword.as_str()) => {}
            Value::Object(named) if NAMED.contains(&keyword.as_str()) => {
                found.extend(named.values())
            }
            Value::Array(members) => found.extend(members),
            other => found.push(other),
        }
    }
    found.retain(|inner| inner.is_object());
    found
}

/// Changes each object schema, after those inside it, but none under the `skipped` keywords.
pub(crate) fn rewrite(schema: &mut Value, skipped: &[&str], change: &mut impl FnMut(&mut Value)) {
    let Some(members) = schema.as_object_mut() else { return };
    for (keyword, value) in members {
        let inner = |inner| rewrite(inner, skipped, change);
        match value {
            _ if DATA.contains(&keyword.as_str()) || skipped.contains(&keyword.as_str()) => {}
            Value::Object(named) if NAMED.contains(&keyword.as_str()) => {
                named.values_mut().for_each(inner);
            }
            Value::Array(members) => members.iter_mut().for_each(inner),
            other => rewrite(other, skipped, change),
        }
    }
    change(schema);
}

/// Adds a member to the schema's `allOf`, which leaves every pointer into it as it is.
pub(crate) fn also_require(schema: &mut Value, more: Value) {
    let Some(members) = schema.as_object_mut() else { return };
    if let Value::Array(all) = members.entry("allOf").or_insert(Value::Array(Vec::new())) {
        all.push(more);
    }
}
