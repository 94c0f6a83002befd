//! Parses a provider's JSON, and keeps the arguments of calls exactly as they were written.

use std::collections::BTreeMap;

use serde_json::{Value, value::RawValue};
use toolwright_schema::DecodeSettings;

use crate::error::{Error, ErrorKind};

/// The keys that lead to a call's arguments. Arrays on the way need no step.
pub(crate) type Path = &'static [&'static str];

/// The JSON as a `Value`, in which the member at the end of each path is a string of its own text.
pub(crate) fn parse(text: &str, paths: &[Path]) -> serde_json::Result<Value> {
    if !text.starts_with('{') || paths.is_empty() {
        return serde_json::from_str(text);
    }
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
    let member = |(key, raw): (String, &RawValue)| {
        let rests: Vec<_> =
            paths.iter().filter(|path| path[0] == key).map(|path| &path[1..]).collect();
        let value = match rests.first() {
            Some([]) => raw.get().into(),
            Some(_) if raw.get().starts_with('[') => {
                let items: Vec<&RawValue> = serde_json::from_str(raw.get())?;
                items.iter().map(|item| parse(item.get(), &rests)).collect::<Result<_, _>>()?
            }
            _ => parse(raw.get(), &rests)?,
        };
        Ok((key, value))
    };
    members.into_iter().map(member).collect()
}

/// Parses a member that was kept as text and turned out to be no call's arguments.
pub(crate) fn restore(block: &mut Value, key: &str) -> Result<(), Error> {
    if let Some(member) = block.get_mut(key) {
        *member = serde_json::from_str(text(member)).map_err(invalid)?;
    }
    Ok(())
}

/// Arguments that OpenAI's formats send as a string, and some servers as an object.
pub(crate) fn quoted_arguments(kept: &Value) -> Result<String, Error> {
    match text(kept) {
        quoted if quoted.starts_with('"') => serde_json::from_str(quoted).map_err(invalid),
        "null" => Ok(String::new()),
        plain => Ok(plain.to_owned()),
    }
}

pub(crate) fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

pub(crate) fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidResponse, format!("the response cannot be read: {cause}"))
}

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

// Servers leave out fields, or send null for them, so each of these has a neutral answer.

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub(crate) fn take(object: &mut Value, key: &str) -> Value {
    object.as_object_mut().and_then(|members| members.remove(key)).unwrap_or_default()
}

/// The items of an array. Anything else but null is an error, since it may hide a call.
pub(crate) fn take_items(object: &mut Value, key: &str) -> Result<Vec<Value>, Error> {
    match take(object, key) {
        Value::Array(items) => Ok(items),
        Value::Null => Ok(Vec::new()),
        _ => Err(invalid(format_args!("`{key}` is not an array"))),
    }
}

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
