//! The constraints on numbers, strings and lengths, and their checks.

use std::collections::BTreeSet;

use super::{Pattern, StringFormat};
use crate::json::Digits;

/// An inclusive range. A `max` of `i128::MAX` stands for no bound, so it admits every `u128`.
#[derive(Clone, Debug, PartialEq)]
pub struct Integer {
    /// The least value.
    pub min: i128,
    /// The greatest value.
    pub max: i128,
    pub(crate) step: Option<f64>,
    pub(crate) nonzero: bool,
}

impl Integer {
    pub(crate) const ANY: Self =
        Self { min: i128::MIN, max: i128::MAX, step: None, nonzero: false };

    #[inline]
    pub(crate) fn admits(&self, value: i128) -> bool {
        self.min <= value
            && value <= self.max
            && self.step.is_none_or(|step| is_multiple(value, step))
            && (value != 0 || !self.nonzero)
    }
}

/// The range of a float.
#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    pub(crate) min: Bound,
    pub(crate) max: Bound,
    pub(crate) step: Option<f64>,
    /// The function gets an `f32`.
    pub(crate) single: bool,
    /// A string is allowed too, so a number that a float would round is refused.
    pub(crate) must_be_exact: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Bound {
    pub digits: Digits,
    /// The float nearest to `digits`.
    pub value: f64,
    pub exclusive: bool,
}

impl Bound {
    pub(crate) fn new(digits: Digits, exclusive: bool) -> Self {
        Self { value: digits.to_f64(), digits, exclusive }
    }
}

impl Number {
    /// Every `f32`, or every `f64`.
    pub(crate) fn of_width(single: bool) -> Self {
        // `f32::MAX` as it is printed, which is a little above its exact value.
        let magnitude = if single { 3.402_823_5e38 } else { f64::MAX };
        let bound = |value: f64| Bound::new(Digits::of(value), false);
        let (min, max) = (bound(-magnitude), bound(magnitude));
        Self { min, max, step: None, single, must_be_exact: false }
    }

    /// Whether `value` fits, and still does as the float that the function gets.
    #[inline]
    pub(crate) fn admits(&self, value: f64) -> bool {
        let Self { min, max, step, single, .. } = self;
        (value > min.value || value == min.value && !min.exclusive)
            && (value < max.value || value == max.value && !max.exclusive)
            && step.is_none_or(|step| is_multiple(value, step))
            && (!single || self.admits_as_single(value as f32))
    }

    /// Rounding to an `f32` keeps the order of values. So it matters only for a step, or on a
    /// bound.
    fn admits_as_single(&self, value: f32) -> bool {
        let is_on_bound = value == self.min.value as f32 || value == self.max.value as f32;
        !is_on_bound && self.step.is_none() || self.admits_exactly(&Digits::of(value))
    }

    /// An integer can have more digits than the float that stands for it.
    #[inline]
    pub(crate) fn admits_integer(&self, value: i128) -> bool {
        let float_is_exact = value.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS;
        self.admits(value as f64) && (float_is_exact || self.admits_exactly(&Digits::of(value)))
    }

    /// Checks exact digits. A bound that is only the end of an `f64`'s range is ignored.
    pub(crate) fn admits_exactly(&self, value: &Digits) -> bool {
        let Self { min, max, step, .. } = self;
        let is_above = *value > min.digits || *value == min.digits && !min.exclusive;
        let is_below = *value < max.digits || *value == max.digits && !max.exclusive;
        (is_above || min.value == f64::MIN)
            && (is_below || max.value == f64::MAX)
            && step.is_none_or(|step| value.is_multiple_of(&Digits::of(step)))
    }
}

/// A number of exact digits, written as a number or as a string: rust_decimal's or bigdecimal's.
#[derive(Clone, Debug, PartialEq)]
pub struct Decimal {
    pub(crate) number: Number,
    pub(crate) text: Text,
}

impl Decimal {
    /// The pattern by which schemars describes both types.
    pub(crate) const PATTERN: &str = r"^-?\d+(\.\d+)?([eE]\d+)?$";
    /// On either side of the point. `1e999999999` would stall any arithmetic.
    pub(crate) const MAX_DIGITS: usize = 4096;
}

/// By decimal digits, so that 0.3 is a multiple of 0.1.
#[inline(never)]
pub(crate) fn is_multiple(value: impl std::fmt::LowerExp, step: f64) -> bool {
    Digits::of(value).is_multiple_of(&Digits::of(step))
}

/// An inclusive range of characters, items or properties.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Length {
    /// The least count.
    pub min: usize,
    /// The greatest count. `usize::MAX` stands for no bound.
    pub max: usize,
}

impl Default for Length {
    fn default() -> Self {
        Self { min: 0, max: usize::MAX }
    }
}

impl Length {
    pub(crate) fn exactly(length: usize) -> Self {
        Self { min: length, max: length }
    }

    #[inline]
    pub(crate) fn admits(self, length: usize) -> bool {
        self.min <= length && length <= self.max
    }
}

/// The constraints on a string.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    pub(crate) length: Length,
    pub(crate) patterns: Vec<Pattern>,
    pub(crate) formats: Vec<StringFormat>,
    /// The constraints are those of a type with a name, which is likely to check them itself.
    pub(crate) of_named_type: bool,
    /// The bounds of a Rust type that also reads a number from a string.
    pub(crate) as_number: Option<Box<Number>>,
    /// The keys that an open object forbids.
    pub(crate) excluded: BTreeSet<String>,
}

impl Text {
    #[inline]
    pub(crate) fn is_free(&self) -> bool {
        self.length == Length::default()
            && self.patterns.is_empty()
            && self.formats.is_empty()
            && self.as_number.is_none()
            && self.excluded.is_empty()
    }

    pub(crate) fn admits(&self, text: &str) -> bool {
        // A character has one to four bytes, so most lengths need no count.
        (text.len() <= self.length.max && text.len() / 4 >= self.length.min
            || self.length.admits(text.chars().count()))
            && self.formats.iter().all(|format| format.admits(text))
            && self.patterns.iter().all(|pattern| pattern.is_match(text))
            && self.as_number.as_ref().is_none_or(|range| fits_as_number(text, range))
            && !self.excluded.contains(text)
    }
}

/// A word such as "auto" passes. Anything that some parser could read as a number must be a plain one.
fn fits_as_number(text: &str, range: &Number) -> bool {
    match Digits::parse(text) {
        Some(digits) => range.admits_exactly(&digits),
        None => !text.contains(char::is_numeric) && text.trim().parse::<f64>().is_err(),
    }
}
