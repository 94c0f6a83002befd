//! A provider's JSON as a tree that borrows from the text.
//!
//! Servers leave out fields, or send null for them, so each accessor has a neutral answer.

use std::{borrow::Cow, mem, ops::Index};

use serde_json::{Number, Value};

use crate::error::{Error, ErrorKind};

// A tag of one byte would leave the rest unaligned, and slow to copy.
#[repr(u64)]
#[derive(Default)]
pub(crate) enum Payload<'a> {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    Text(Cow<'a, str>),
    Array(Vec<Self>),
    Object(Vec<(Cow<'a, str>, Self)>),
    /// JSON that may be the arguments of a call, exactly as it was written.
    Verbatim(&'a str),
}

/// Of two members with one key, the last counts.
impl Index<&str> for Payload<'_> {
    type Output = Self;

    #[inline(always)]
    fn index(&self, key: &str) -> &Self {
        let Self::Object(members) = self else { return &Self::Null };
        for (own, value) in members.iter().rev() {
            if own == key {
                return value;
            }
        }
        &Self::Null
    }
}

impl<'a> Payload<'a> {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn as_u64(&self) -> Option<u64> {
        if let Self::Number(number) = self { number.as_u64() } else { None }
    }

    pub fn count(&self) -> u64 {
        self.as_u64().unwrap_or_default()
    }

    pub fn verbatim(&self) -> Option<&'a str> {
        if let Self::Verbatim(json) = self { Some(json) } else { None }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    /// The first item of an array.
    pub fn first(&self) -> &Self {
        self.items().first().unwrap_or(&Self::Null)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Object(members) = self else { return None };
        members.iter_mut().rfind(|(own, _)| own == key).map(|(_, value)| value)
    }

    /// Takes a member's value, and leaves null.
    #[inline(always)]
    pub fn take(&mut self, key: &str) -> Self {
        self.get_mut(key).map(mem::take).unwrap_or_default()
    }

    /// The items of an array. Anything else but null is an error, since it may hide a call.
    pub fn take_items(&mut self, key: &str) -> Result<Vec<Self>, Error> {
        match self.take(key) {
            Self::Array(items) => Ok(items),
            Self::Null => Ok(Vec::new()),
            _ => Err(invalid(format_args!("`{key}` is not an array"))),
        }
    }

    /// The arguments that OpenAI's formats send as a string, and some servers as an object.
    pub fn into_arguments(self) -> Result<Cow<'a, str>, Error> {
        match self {
            Self::Text(arguments) => Ok(arguments),
            Self::Verbatim(quoted) if quoted.starts_with('"') => {
                serde_json::from_str(quoted).map_err(invalid)
            }
            Self::Verbatim(json) if json != "null" => Ok(json.into()),
            _ => Ok("".into()),
        }
    }

    pub fn to_value(&self) -> Result<Value, Error> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Number(number) => Value::Number(number.clone()),
            Self::Text(text) => Value::from(&**text),
            Self::Array(items) => items.iter().map(Self::to_value).collect::<Result<_, _>>()?,
            Self::Object(members) => {
                let member =
                    |(key, value): &(Cow<'_, str>, Self)| Ok((key.to_string(), value.to_value()?));
                members.iter().map(member).collect::<Result<_, Error>>()?
            }
            Self::Verbatim(json) => serde_json::from_str(json).map_err(invalid)?,
        })
    }
}

pub(crate) fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

pub(crate) fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidResponse, format!("the response cannot be read: {cause}"))
}
