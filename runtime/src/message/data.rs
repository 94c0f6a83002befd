//! The part of a result that is for the application alone.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// serde_json opens nothing deeper than 128 levels, and a saved conversation needs some of those.
const MAX_DEPTH: usize = 64;

/// Clones share the value, since each request and each save copies a turn.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Value")]
pub(super) struct Data(Arc<Value>);

impl Data {
    /// `null` is no data.
    pub fn new(value: Value) -> Option<Self> {
        (!value.is_null()).then(|| value.into())
    }

    pub fn get(&self) -> &Value {
        &self.0
    }

    pub fn fits(&self, bytes: usize) -> bool {
        is_within(&self.0, MAX_DEPTH) && self.0.to_string().len() <= bytes
    }
}

fn is_within(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => depth > 0 && items.iter().all(|it| is_within(it, depth - 1)),
        Value::Object(members) => depth > 0 && members.values().all(|it| is_within(it, depth - 1)),
        _ => true,
    }
}

impl From<Value> for Data {
    fn from(value: Value) -> Self {
        Self(Arc::new(value))
    }
}

impl Serialize for Data {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}
