//! Reads a schema that a person or another program wrote.

use serde_json::Value;

use super::{
    openapi::with_plain_keywords,
    part::Part,
    position::{Unread, read_whole},
    reader::Mode,
};
use crate::{
    json::subschemas,
    shape::{Kind, Object, Schema, Text, Types},
};

impl Schema {
    /// Reads a JSON Schema of any draft, which must describe an object.
    ///
    /// # Errors
    /// What is wrong with the schema, or which of its rules cannot be enforced.
    pub fn from_written(written: Value) -> Result<Self, String> {
        let written = with_plain_keywords(written);
        let mut schema = match read_exactly(&written) {
            Err(Unread { message, is_inexact: true }) => read_approximately(written, &message)?,
            read => read.map_err(|unread| unread.message)?,
        };
        if schema.root.kind == Kind::Any {
            let any_key = Kind::String(Text::default()).into();
            schema.root.kind = Kind::Object(Object::map(any_key, Kind::Any.into()));
        }
        if !schema.types(&schema.root).contains(Types::OBJECT) {
            return Err("the schema must describe an object".to_owned());
        }
        Ok(schema)
    }
}

fn read_exactly(written: &Value) -> Result<Schema, Unread> {
    if has_reference_under_id(written) {
        let message = "a `$ref` under another `$id` cannot be followed".to_owned();
        return Err(Unread { message, is_inexact: true });
    }
    read_whole(Part::new(written, &Value::Null), Mode::Exact)
}

/// Reads the rules that shapes can hold, and leaves the others to a validator.
#[cfg(feature = "json-schema")]
fn read_approximately(written: Value, reason: &str) -> Result<Schema, String> {
    let read = read_whole(Part::new(&written, &Value::Null), Mode::Approximate);
    let schema = read.map_err(|unread| unread.message)?;
    let validator =
        crate::shape::Validator::new(written).map_err(|cause| format!("{reason}, and {cause}"))?;
    Ok(Schema { validator: Some(validator.into()), ..schema })
}

#[cfg(not(feature = "json-schema"))]
fn read_approximately(_: Value, reason: &str) -> Result<Schema, String> {
    Err(format!("{reason}; change the schema, or turn on toolwright's feature `json-schema`"))
}

/// An `$id` below the root changes what the references inside it point to.
fn has_reference_under_id(root: &Value) -> bool {
    let mut waiting: Vec<_> = subschemas(root).into_iter().map(|inner| (inner, false)).collect();
    while let Some((schema, under_id)) = waiting.pop() {
        let under_id = under_id || schema["$id"].as_str().is_some_and(|id| !id.starts_with('#'));
        if under_id && schema["$ref"].is_string() {
            return true;
        }
        waiting.extend(subschemas(schema).into_iter().map(|inner| (inner, under_id)));
    }
    false
}
