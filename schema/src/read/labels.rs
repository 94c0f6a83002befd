//! The names and docs that a schema gives its listed values, in keywords beside `enum`.

use std::collections::HashMap;

use serde_json::Value;

use super::part::Part;
use crate::json::identity;

/// Code generators each have their own keyword.
const NAMES: [&str; 4] = ["x-enum-varnames", "x-enumNames", "x-enum-names", "enumNames"];
const DOCS: [&str; 3] = ["x-enum-descriptions", "x-enumDescriptions", "enumDescriptions"];

/// The name and the docs of each number, by its identity. A string is its own name.
pub(super) fn labels<'a>(parts: &[Part<'a>]) -> HashMap<String, [&'a str; 2]> {
    let mut labels = HashMap::new();
    for &Part { schema, .. } in parts {
        let Some(values) = schema["enum"].as_array() else { continue };
        for (at, value) in values.iter().enumerate().filter(|(_, value)| value.is_number()) {
            let text = |keyword: &&str| match &schema[*keyword] {
                // A list of another length would give a value the name of its neighbour.
                Value::Array(texts) if texts.len() == values.len() => texts[at].as_str(),
                Value::Object(texts) => texts.get(&value.to_string())?.as_str(),
                _ => None,
            };
            let label = [NAMES.iter().find_map(text), DOCS.iter().find_map(text)];
            if label != [None, None] {
                labels
                    .entry(identity(value))
                    .or_insert(label.map(|it| it.unwrap_or_default().trim()));
            }
        }
    }
    labels
}
