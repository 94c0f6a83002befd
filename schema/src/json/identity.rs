//! JSON values compared as JSON Schema compares them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Digits;

/// The [`identity`] of an object, given the identity of each member.
pub(crate) fn identity_of_object(entries: BTreeMap<String, String>) -> String {
    let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key:?}:{value}")).collect();
    format!("{{{}}}", entries.join(","))
}

/// Text that is the same for two values exactly when JSON Schema calls them equal.
pub(crate) fn identity(value: &Value) -> String {
    match value {
        Value::Number(number) => {
            let text = number.to_string();
            Digits::parse(&text).map_or(text, |digits| digits.scientific())
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(identity).collect::<Vec<_>>().join(","))
        }
        Value::Object(members) => identity_of_object(
            members.iter().map(|(key, value)| (key.clone(), identity(value))).collect(),
        ),
        other => other.to_string(),
    }
}

/// Whether two values are equal, with `20` equal to `20.0`.
pub fn same_value(a: &Value, b: &Value) -> bool {
    a == b || identity(a) == identity(b)
}
