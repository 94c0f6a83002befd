//! Reads and checks the values that hold no others.

use std::borrow::Cow;

use serde::{
    de::{Deserializer, IntoDeserializer, Visitor},
    forward_to_deserialize_any,
};

use super::{
    Failure, GaveUp,
    failure::{Result, mark},
    fields::CLEARED,
    reader::Reader,
    scanner::{Numeral, same},
};
use crate::{
    decode::{
        check::{SERDE_JSON_PRIVATE, exact_decimal},
        natural::DecimalText,
    },
    shape::{Choices, Decimal, FEW, Kind, Shape},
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

impl<'de> Reader<'de> {
    #[inline(always)]
    pub fn scalar(&mut self, shape: &Shape) -> Result<Scalar<'de>> {
        match (self.scanner.peek(), &shape.kind) {
            (b'n', _) | (_, Kind::Null) => self.null(shape).map(|()| Scalar::Null),
            (b't' | b'f', kind) => self.boolean(kind).map(Scalar::Boolean),
            (_, Kind::Decimal(rules)) => self.decimal(rules).map(Scalar::Decimal),
            (b'"', kind) => self.text(kind).map(Scalar::Text),
            (_, kind) => self.number(kind),
        }
    }

    #[inline]
    pub fn null(&mut self, shape: &Shape) -> Result<()> {
        match shape.kind {
            _ if shape.nullable => self.scanner.expect_word("null"),
            Kind::Any => self.scanner.expect_word("null"),
            _ if std::ptr::eq(shape, &CLEARED) => self.scanner.skip_value().map(drop),
            _ => Err(GaveUp),
        }
    }

    /// Takes the next value if it is `null`, in any of its forms.
    #[inline]
    pub fn take_null(&mut self, shape: &Shape) -> Result<bool> {
        match (self.scanner.peek(), &shape.kind) {
            (b'n', _) | (_, Kind::Null) => self.null(shape).map(|()| true),
            (b'"', Kind::JsonText(inner)) => self.take_null_in_text(inner),
            _ => Ok(false),
        }
    }

    fn take_null_in_text(&mut self, inner: &Shape) -> Result<bool> {
        let mut ahead = self.scanner;
        if !ahead.string()?.trim_start().starts_with('n') {
            return Ok(false);
        }
        let outer = self.enter_text()?;
        self.null(inner)?;
        self.leave_text(outer).map(|()| true)
    }

    #[inline]
    pub fn boolean(&mut self, kind: &Kind) -> Result<bool> {
        let value = self.scanner.boolean()?;
        match kind {
            Kind::Boolean | Kind::Any => Ok(value),
            Kind::Choice(choices) if choices.find(&value.into()).is_some() => Ok(value),
            _ => Err(GaveUp),
        }
    }

    #[inline(always)]
    pub fn text(&mut self, kind: &Kind) -> Result<Cow<'de, str>> {
        let text = self.scanner.string()?;
        if admits_text(kind, &text) { Ok(text) } else { Err(GaveUp) }
    }

    #[inline(always)]
    pub fn number(&mut self, kind: &Kind) -> Result<Scalar<'de>> {
        match self.scanner.number()? {
            Numeral::Integer(value) if admits_integer(kind, value) => Ok(Scalar::Integer(value)),
            Numeral::Integer(_) => Err(GaveUp),
            Numeral::Float(text) => {
                let value: f64 = text.parse().map_err(|_| GaveUp)?;
                match kind {
                    Kind::Number(range) if range.admits(value) && !range.must_be_exact => {}
                    Kind::Any if value.is_finite() => {}
                    _ => return Err(GaveUp),
                }
                Ok(Scalar::Float(value))
            }
        }
    }

    pub fn decimal(&mut self, rules: &Decimal) -> Result<Box<DecimalText>> {
        let written = match self.scanner.peek() {
            b'"' => self.scanner.string()?.into_owned(),
            _ => match self.scanner.number()? {
                Numeral::Integer(value) => value.to_string(),
                Numeral::Float(text) => text.to_owned(),
            },
        };
        exact_decimal(written, rules).map(Box::new).map_err(|_| GaveUp)
    }
}

#[inline(always)]
pub(super) fn admits_integer(kind: &Kind, value: i128) -> bool {
    match kind {
        Kind::Integer(range) => range.admits(value),
        // The checker rounds a wider one itself.
        Kind::Number(range) => {
            let bits = if range.single { f32::MANTISSA_DIGITS } else { i64::BITS - 1 };
            value.unsigned_abs() < 1 << bits && range.admits_integer(value)
        }
        Kind::Choice(choices) => lists_integer(choices, value),
        other => matches!(other, Kind::Any),
    }
}

fn lists_integer(choices: &Choices, value: i128) -> bool {
    i64::try_from(value).is_ok_and(|value| choices.find(&value.into()).is_some())
}

#[inline(always)]
pub(super) fn admits_text(kind: &Kind, text: &str) -> bool {
    matches!(kind, Kind::String(rules) if rules.is_free()) || admits_restricted_text(kind, text)
}

fn admits_restricted_text(kind: &Kind, text: &str) -> bool {
    match kind {
        Kind::String(rules) => rules.admits(text),
        Kind::Choice(choices) if choices.len() > FEW => choices.name(text).is_some(),
        Kind::Choice(choices) => choices.iter().any(|choice| {
            choice.value.as_str().is_some_and(|own| same(own.as_bytes(), text.as_bytes()))
        }),
        other => matches!(other, Kind::Any),
    }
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

#[inline(always)]
pub(super) fn visit_integer<'de, V: Visitor<'de>>(value: i128, visitor: V) -> Result<V::Value> {
    match (u64::try_from(value), i64::try_from(value)) {
        (Ok(value), _) => visitor.visit_u64(value),
        (_, Ok(value)) => visitor.visit_i64(value),
        _ => visitor.visit_i128(value),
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
        name: &'static str,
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
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let Self::Text(name) = self else { return Err(mark()) };
        visitor.visit_enum((&*name).into_deserializer())
    }

    give_up_at! {
        deserialize_bool() deserialize_f32() deserialize_f64() deserialize_option() deserialize_seq()
        deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize) deserialize_map()
        deserialize_struct(&'static str, &'static [&'static str])
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 char bytes byte_buf unit unit_struct identifier
        ignored_any
    }
}
