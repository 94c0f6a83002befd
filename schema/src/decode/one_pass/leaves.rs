//! Reads and checks the values that hold no others.

use std::borrow::Cow;

use super::{
    GaveUp,
    failure::Result,
    fields::CLEARED,
    reader::Reader,
    scalar::Scalar,
    scanner::{Numeral, same},
};
use crate::{
    decode::decimal::{DecimalText, exact_decimal},
    shape::{Choices, Decimal, FEW, Kind, Shape},
};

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
                // serde_json refuses a number beyond the range of an `f64`.
                Numeral::Float(text) if text.parse().is_ok_and(f64::is_finite) => text.to_owned(),
                Numeral::Float(_) => return Err(GaveUp),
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
