//! The schema of a dynamic tool's arguments, as another program or a person wrote it.

use serde_json::Value;

use super::{
    openapi::with_plain_keywords,
    position::{Unread, read_written},
};
use crate::shape::{Kind, Object, Schema, Text, Types};

pub struct Written {
    pub schema: Schema,
    /// Where the shape is only approximate, this validates each call.
    #[cfg(feature = "json-schema")]
    pub validator: Option<crate::shape::Validator>,
}

impl Written {
    pub fn read(schema: Value) -> Result<Self, String> {
        let schema = with_plain_keywords(schema);
        let mut written = match read_written(&schema) {
            Ok(schema) => Self {
                schema,
                #[cfg(feature = "json-schema")]
                validator: None,
            },
            Err(Unread::Invalid(flaw)) => return Err(flaw),
            Err(Unread::Inexact(reason)) => Self::approximate(schema, &reason)?,
        };
        let root = &mut written.schema.root;
        if root.kind == Kind::Any {
            let rest = Box::new((Kind::String(Text::default()).into(), Kind::Any.into()));
            root.kind = Kind::Object(Object { rest: Some(rest), ..Object::default() });
        }
        if !written.schema.types(&written.schema.root).contains(Types::OBJECT) {
            return Err("the schema must describe an object".to_owned());
        }
        Ok(written)
    }

    #[cfg(feature = "json-schema")]
    fn approximate(written: Value, reason: &str) -> Result<Self, String> {
        let schema = super::position::read_approximately(&written)?;
        let validator = crate::shape::Validator::new(written)
            .map_err(|cause| format!("{reason}, and {cause}"))?;
        Ok(Self { schema, validator: Some(validator) })
    }

    #[cfg(not(feature = "json-schema"))]
    fn approximate(_: Value, reason: &str) -> Result<Self, String> {
        Err(format!("{reason}; change the schema, or turn on toolwright's feature `json-schema`"))
    }
}
