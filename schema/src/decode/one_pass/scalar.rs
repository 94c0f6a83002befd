//! A checked value that holds no others.

use std::borrow::Cow;

use serde_core::{
    de::{Deserializer, IntoDeserializer, Visitor},
    forward_to_deserialize_any,
};

use super::failure::{Failure, Result, mark};
use crate::{
    decode::{
        decimal::DecimalText,
        natural::{Name, visit_integer},
    },
    json::SERDE_JSON_PRIVATE,
};

/// A checked value. As a deserializer, it serves for a map's key or a set's item.
pub(super) enum Scalar<'de> {
    Null,
    Boolean(bool),
    Integer(i128),
    Float(f64),
    Text(Cow<'de, str>),
    Decimal(Box<DecimalText>),
}

#[inline(always)]
pub(super) fn visit_text<'de, V: Visitor<'de>>(
    text: Cow<'de, str>,
    visitor: V,
) -> Result<V::Value> {
    match text {
        Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
        Cow::Owned(text) => visitor.visit_string(text),
    }
}

/// For the requests that the checker answers by converting the value, or that no scalar fits.
macro_rules! give_up_at {
    ($($method:ident($($unused:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* _: V) -> Result<V::Value> {
            Err(mark())
        }
    )*};
}

impl<'de> Deserializer<'de> for Scalar<'de> {
    type Error = Failure;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Null => visitor.visit_unit(),
            Self::Boolean(value) => visitor.visit_bool(value),
            Self::Integer(value) => visit_integer(value, visitor),
            Self::Float(value) => visitor.visit_f64(value),
            Self::Text(text) => visit_text(text, visitor),
            Self::Decimal(decimal) => visitor.visit_str(&decimal.text),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Integer(value) => visitor.visit_string(value.to_string()),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: Name,
        visitor: V,
    ) -> Result<V::Value> {
        if name.starts_with(SERDE_JSON_PRIVATE) {
            Err(mark())
        } else {
            visitor.visit_newtype_struct(self)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: Name,
        _: &[Name],
        visitor: V,
    ) -> Result<V::Value> {
        let Self::Text(name) = self else { return Err(mark()) };
        visitor.visit_enum((&*name).into_deserializer())
    }

    give_up_at! {
        deserialize_bool() deserialize_f32() deserialize_f64() deserialize_option() deserialize_seq()
        deserialize_tuple(usize) deserialize_tuple_struct(Name, usize) deserialize_map()
        deserialize_struct(Name, &'static [Name])
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 char bytes byte_buf unit unit_struct identifier
        ignored_any
    }
}
