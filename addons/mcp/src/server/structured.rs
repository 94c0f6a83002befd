//! `outputSchema` and `structuredContent`, from a tool's return type.

use std::collections::BTreeSet;

use jsonschema::error::ValidationErrorKind;
use serde_json::{Map, Value, json};
use toolwright::Tool;

/// The property that holds a result which is no object, as in the official Python SDK.
const WRAPPER: &str = "result";
/// schemars' pattern for a decimal lacks the exponent that `BigDecimal` writes, as in `1E-30`.
const DECIMAL: &str = r"^-?\d+(\.\d+)?$";
const DECIMAL_WITH_EXPONENT: &str = r"^-?\d+(\.\d+)?([eE][+-]?\d+)?$";

pub(super) struct OutputSchema {
    root: Map<String, Value>,
    definitions: Map<String, Value>,
    is_wrapped: bool,
}

impl OutputSchema {
    /// There is none for a result that can be a string. It is sent as plain text, in which the
    /// string `"12"` and the number 12 look the same. There is none for a result with a 128-bit
    /// integer either, which rmcp would round.
    pub fn of(tool: &Tool, needs_object: bool) -> Option<Self> {
        let schema = tool.output_schema().filter(|schema| !has_wide_integer(schema))?;
        let Value::Object(mut root) = schema else { return None };
        let definitions = match root.remove("$defs") {
            Some(Value::Object(definitions)) => definitions,
            _ => Map::new(),
        };
        // Hosts look for the properties at the root.
        if root.len() == 1
            && let Some([Value::Object(only)]) = root.get("allOf").and_then(as_slice)
        {
            root = only.clone();
        }
        if let Some(Value::Object(named)) = referent(&root, &definitions) {
            root.remove("$ref");
            root = named.clone().into_iter().chain(root).collect();
        }
        let types = types(&root, &definitions, 0)?;
        if types.contains("string") || types.iter().all(|kind| kind == "null") {
            return None;
        }
        let is_object = types.iter().all(|kind| kind == "object");
        if is_object {
            root.insert("type".to_owned(), "object".into());
        }
        Some(Self { root, definitions, is_wrapped: needs_object && !is_object })
    }

    pub fn into_json(self) -> Value {
        let mut schema = Value::from(self.root);
        if self.is_wrapped {
            schema =
                json!({"type": "object", "properties": {WRAPPER: schema}, "required": [WRAPPER]});
        }
        // The definition that became the root stays only if the type is recursive.
        let mentions = json!([schema, self.definitions]).to_string();
        let mut definitions = self.definitions;
        definitions.retain(|name, _| {
            let is_written_plainly = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            !is_written_plainly || mentions.contains(&format!("\"#/$defs/{name}\""))
        });
        if !definitions.is_empty() {
            schema["$defs"] = definitions.into();
        }
        correct_numbers(&mut schema);
        schema
    }

    /// The data in a result's text, or why it does not fit. serde writes `NaN` as `null`, and a hook
    /// can write anything.
    pub fn structured_content(self, text: &str) -> Result<Value, String> {
        let data: Value = serde_json::from_str(text).map_err(|_| "it is not JSON")?;
        let data = if self.is_wrapped { json!({WRAPPER: data}) } else { data };
        // A schema that does not compile here is the client's to judge.
        let Ok(validator) = jsonschema::options().offline().build(&self.into_json()) else {
            return Ok(data);
        };
        if let Err(error) = validator.validate(&data) {
            let hint = match error.kind() {
                _ if error.instance().is_null() => ". NaN and infinity are written as null",
                ValidationErrorKind::Type { .. } | ValidationErrorKind::AnyOf { .. } => {
                    ". If `serialize_with` changes a field's type, the server's author must name \
                     the new type with `#[schemars(with = ..)]`"
                }
                _ => "",
            };
            return Err(format!("at \"{}\", {}{hint}", error.instance_path(), error.masked()));
        }
        Ok(data)
    }
}

fn has_wide_integer(schema: &Value) -> bool {
    match schema {
        Value::Object(members) => {
            matches!(schema["format"].as_str(), Some("int128" | "uint128"))
                || members.values().any(has_wide_integer)
        }
        Value::Array(items) => items.iter().any(has_wide_integer),
        _ => false,
    }
}

/// Corrects the pattern of decimals, and removes the formats of numbers. JSON Schema has no `uint32`
/// or `double`, and the TypeScript SDK logs a warning for each.
fn correct_numbers(schema: &mut Value) {
    match schema {
        Value::Object(members) => {
            let kinds = types(members, &Map::new(), 0).unwrap_or_default();
            if kinds.contains("number") && !kinds.contains("string") {
                members.remove("format");
            }
            if let Some(pattern) = members.get_mut("pattern").filter(|it| *it == DECIMAL) {
                *pattern = DECIMAL_WITH_EXPONENT.into();
            }
            members.values_mut().for_each(correct_numbers);
        }
        Value::Array(items) => items.iter_mut().for_each(correct_numbers),
        _ => {}
    }
}

fn as_slice(value: &Value) -> Option<&[Value]> {
    value.as_array().map(Vec::as_slice)
}

fn referent<'a>(
    schema: &Map<String, Value>,
    definitions: &'a Map<String, Value>,
) -> Option<&'a Value> {
    let name = schema.get("$ref")?.as_str()?.strip_prefix("#/$defs/")?;
    let name = percent_encoding::percent_decode_str(name).decode_utf8().ok()?;
    definitions.get(&name.replace("~1", "/").replace("~0", "~"))
}

/// The JSON types that `schema` allows, if it says.
fn types(
    schema: &Map<String, Value>,
    definitions: &Map<String, Value>,
    depth: usize,
) -> Option<BTreeSet<String>> {
    // An untagged enum can contain itself.
    if depth > 16 {
        return None;
    }
    let name = |kind: &Value| Some(kind.as_str()?.replace("integer", "number"));
    let inner = |schema: &Value| types(schema.as_object()?, definitions, depth + 1);
    match (schema.get("type"), schema.get("anyOf").or(schema.get("oneOf"))) {
        (Some(Value::Array(kinds)), _) => kinds.iter().map(name).collect(),
        (Some(kind), _) => Some([name(kind)?].into()),
        (None, Some(Value::Array(branches))) => {
            let each: Option<Vec<_>> = branches.iter().map(inner).collect();
            Some(each?.into_iter().flatten().collect())
        }
        (None, _) => inner(referent(schema, definitions)?),
    }
}
