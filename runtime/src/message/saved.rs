//! The version of the saved format, and the migrations from older versions.
//!
//! Turns, conversations and runs share one version number, and are always saved in the newest.
//! Each turn has the number too, since a store saves turns one by one.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::Value;

use super::{
    call::{Status, ToolCall},
    turn::{RequestNotes, Turn},
    usage::Usage,
};
use crate::formats::Format;

/// Raise it, with new fixtures, for any change that an older release would misread.
const VERSION: u64 = 3;

/// `fields` with the version beside them.
pub(crate) fn with_version(fields: impl Serialize) -> impl Serialize {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u64,
        #[serde(flatten)]
        fields: T,
    }
    Versioned { version: VERSION, fields }
}

/// Refuses a saved `what` that has no version, or one that this release does not know.
pub(crate) fn check_version<E: Error>(what: &str, saved: &Value) -> Result<u64, E> {
    match saved["version"].as_u64() {
        Some(known @ 1..=VERSION) => Ok(known),
        None | Some(0) => Err(E::custom(format!("not a saved {what}: it has no valid `version`"))),
        Some(newer) => Err(E::custom(format!(
            "the {what} has format version {newer}, and this toolwright reads up to version \
             {VERSION}; upgrade toolwright"
        ))),
    }
}

/// The fields of a saved turn.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Turn")]
struct SavedTurn {
    format: Format,
    text: String,
    calls: Vec<ToolCall>,
    usage: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    provider: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    paused: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    native: Vec<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    container: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    opaque: BTreeMap<String, Value>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    choices_told: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    request_notes: Option<Box<RequestNotes>>,
    #[serde(skip)]
    response_id: String,
    #[serde(skip)]
    stop_reason: String,
}

impl Serialize for Turn {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a>(#[serde(with = "SavedTurn")] &'a Turn);
        with_version(Fields(self)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Turn {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = Value::deserialize(deserializer)?;
        // A turn of version 1 has no number.
        let version = saved.get("version").map_or(Ok(1), |_| check_version("turn", &saved))?;
        let unmarked = if version < 3 { unmarked_calls(&saved) } else { Vec::new() };
        let mut turn = SavedTurn::deserialize(saved).map_err(D::Error::custom)?;
        for (call, _) in turn.calls.iter_mut().zip(unmarked).filter(|(_, unmarked)| *unmarked) {
            ask_again_about_nulls(call);
        }
        // Decisions and results find their call by its key.
        let keys: HashSet<_> = turn.calls.iter().map(ToolCall::key).collect();
        if keys.len() < turn.calls.len() {
            return Err(D::Error::custom("two calls of one turn have the same key"));
        }
        Ok(turn)
    }
}

/// For each call of an old turn, whether it lacks the `three_states` mark. Version 2 put that mark
/// on a call whose approver saw `null` and `{"clear": true}` as they are read today.
fn unmarked_calls(turn: &Value) -> Vec<bool> {
    let calls = turn["calls"].as_array().into_iter().flatten();
    calls.map(|call| call["three_states"] != true).collect()
}

/// Version 1 read `null` and `{"clear": true}` differently, so an approval from then may cover
/// another call than the one that would run. No schema is at hand, so any such value counts.
///
/// A saved `CallRequest` needs no migration: its approval has passed a review by today's reading.
fn ask_again_about_nulls(call: &mut ToolCall) {
    // An edited call runs on the approver's own arguments, which version 1 did not have.
    if !has_null_or_clear(&call.arguments) || call.edited_arguments.is_some() {
        return;
    }
    match &call.status {
        Status::Approved(None) => call.status = Status::New,
        Status::Approved(Some(question)) | Status::Pending(question) => {
            let mut question = question.clone();
            question.is_outdated = has_null_or_clear(&question.arguments.to_string());
            call.status = Status::Pending(question);
        }
        _ => {}
    }
}

/// Whether the JSON has a `null` or a key `clear`, also inside a string that holds JSON.
fn has_null_or_clear(json: &str) -> bool {
    fn within(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(within),
            Value::Object(members) => members.iter().any(|(key, it)| key == "clear" || within(it)),
            Value::String(text) => serde_json::from_str(text).is_ok_and(|inner| within(&inner)),
            other => other.is_null(),
        }
    }
    // Arguments that needed a repair cannot be searched by value.
    let has_word = |_| json.contains("null") || json.contains("clear");
    serde_json::from_str(json).map_or_else(has_word, |value| within(&value))
}
