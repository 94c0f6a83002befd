//! Reads and edits JSON values: the blocks that a provider wants back, and the messages that it is sent.

use serde_json::{Map, Value};
use toolwright_schema::DecodeSettings;

/// Whether a block is shallow enough for a saved conversation that holds it to open again.
pub(crate) fn is_storable(value: &Value) -> bool {
    fn within(value: &Value, levels: usize) -> bool {
        let inner = |child| levels > 0 && within(child, levels - 1);
        match value {
            Value::Array(items) => items.iter().all(inner),
            Value::Object(members) => members.values().all(inner),
            _ => true,
        }
    }
    within(value, DecodeSettings::DEEPEST)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn take(object: &mut Value, key: &str) -> Value {
    object.as_object_mut().and_then(|members| members.remove(key)).unwrap_or_default()
}

#[inline]
pub(crate) fn set(object: &mut Value, key: &str, value: impl Into<Value>) {
    if let Some(members) = object.as_object_mut() {
        members.insert(key.to_owned(), value.into());
    }
}

/// Adds a streamed piece to a member: strings and arrays grow, and anything else is replaced.
pub(crate) fn append(object: &mut Value, key: &str, piece: Value) {
    match (object.get_mut(key), piece) {
        (_, Value::Null) => {}
        (Some(Value::String(so_far)), Value::String(more)) => so_far.push_str(&more),
        (Some(Value::Array(so_far)), Value::Array(more)) => so_far.extend(more),
        (_, piece) => set(object, key, piece),
    }
}

/// An object of the members that are not null. Unlike `json!`, it copies no value.
pub(crate) fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    let mut object = Value::Object(Map::new());
    members.into_iter().for_each(|(key, value)| {
        if !value.is_null() {
            set(&mut object, key, value)
        }
    });
    object
}
