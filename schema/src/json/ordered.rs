//! JSON that keeps the order of its properties.

use std::sync::Arc;

use serde_core::{Serialize, Serializer};
use serde_json::Value;

/// JSON that keeps the order of its properties, which `Value` does not.
#[derive(Clone, Debug)]
pub enum Json {
    /// A value whose order does not matter.
    Leaf(Value),
    /// The items of an array.
    Array(Vec<Json>),
    /// The members of an object, in order.
    Object(Vec<(String, Json)>),
    /// A part that is too large to copy, such as a whole schema.
    Shared(Arc<Json>),
}

impl Json {
    /// An object with these members.
    pub fn object<const N: usize>(members: [(&str, Json); N]) -> Self {
        Self::Object(members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    /// This value as the key of an object.
    pub(crate) fn key_text(&self) -> String {
        match self.to_value() {
            Value::String(text) => text,
            other => other.to_string(),
        }
    }

    /// Compact JSON text, with the properties in order.
    pub fn to_text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// The same JSON as a `Value`, which may sort the properties.
    pub fn to_value(&self) -> Value {
        // Every key is a string, so this cannot fail.
        serde_json::to_value(self).unwrap_or_default()
    }
}

impl<T: Into<Value>> From<T> for Json {
    fn from(value: T) -> Self {
        Self::Leaf(value.into())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Leaf(value) => value.serialize(serializer),
            Self::Shared(json) => json.as_ref().serialize(serializer),
            Self::Array(items) => serializer.collect_seq(items),
            Self::Object(members) => serializer.collect_map(members.iter().map(|(k, v)| (k, v))),
        }
    }
}
