//! Changes to the range of an integer, a float or a decimal.

use serde_json::Value;

use super::{
    Impact::{Breaking, Note, Safe, Unknown, Widening},
    comparison::Comparison,
    describe,
    impact::readable,
};
use crate::{
    json::{Digits, Json},
    shape::{Bound, Kind, Number, is_multiple, noun},
};

pub(super) struct Range {
    noun: &'static str,
    min: Option<Bound>,
    max: Option<Bound>,
    step: Option<f64>,
    is_whole: bool,
    is_nonzero: bool,
    is_f32: bool,
    must_be_exact: bool,
    /// It can be written as a string, which holds any number of digits.
    is_text: bool,
}

impl Range {
    pub fn of(kind: &Kind) -> Option<Self> {
        let range = match kind {
            Kind::Integer(integer) => {
                let bound = |value: i128, none| {
                    (value != none).then(|| Bound::new(Digits::of(value), false))
                };
                Self {
                    min: bound(integer.min, i128::MIN),
                    max: bound(integer.max, i128::MAX),
                    step: integer.step,
                    is_whole: true,
                    is_nonzero: integer.nonzero,
                    ..Self::of_number(&Number::of_width(false), false)
                }
            }
            Kind::Number(number) => Self::of_number(number, false),
            Kind::Decimal(decimal) => Self::of_number(&decimal.number, true),
            _ => return None,
        };
        Some(Self { noun: noun(kind), ..range })
    }

    pub fn of_number(number: &Number, is_text: bool) -> Self {
        let stated = |bound: &Bound| (bound.value.abs() < f64::MAX).then(|| bound.clone());
        Self {
            noun: "a number",
            min: stated(&number.min),
            max: stated(&number.max),
            step: number.step,
            is_whole: false,
            is_nonzero: false,
            is_f32: number.single,
            must_be_exact: number.must_be_exact,
            is_text,
        }
    }

    fn is_too_low(&self, value: &Digits) -> bool {
        self.min
            .as_ref()
            .is_some_and(|min| *value < min.digits || *value == min.digits && min.exclusive)
    }

    fn is_too_high(&self, value: &Digits) -> bool {
        self.max
            .as_ref()
            .is_some_and(|max| *value > max.digits || *value == max.digits && max.exclusive)
    }

    fn is_off_step(&self, value: &Digits) -> bool {
        self.step.is_some_and(|step| !value.is_multiple_of(&Digits::of(step)))
    }

    /// Values of this range for which `breaks` holds, starting with those next to `near`.
    fn suspects(&self, near: Option<&Bound>, breaks: impl Fn(&Digits) -> bool) -> Vec<Json> {
        let step = self.step.unwrap_or(1.0);
        let mut values = Vec::new();
        let zero = Bound::new(Digits::default(), false);
        for bound in [near, Some(&zero), self.min.as_ref(), self.max.as_ref()].into_iter().flatten()
        {
            let whole = bound.digits.rounded(false);
            values.extend([0, 1, -1, 2, -2, 3].map(|by| Digits::of(whole.saturating_add(by))));
            values.push(bound.digits.clone());
            let steps = (bound.value / step).floor();
            let multiples = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0].map(|by| (steps + by) * step);
            let others = [0.5, -0.5, 0.01, -0.01, 0.123_456_789_012].map(|by| bound.value + by);
            // Fewer digits hide the error of the float's arithmetic.
            let floats = multiples.into_iter().chain(others).chain([bound.value * 2.0]);
            values.extend(floats.filter_map(|value| Digits::parse(&format!("{value:.13e}"))));
        }
        let fits = |value: &Digits| {
            !(self.is_too_low(value) || self.is_too_high(value) || self.is_off_step(value))
                && (!self.is_whole || value.fraction_digits() == 0)
        };
        let json = |value: Digits| match self.is_text {
            true => Some(value.to_string().into()),
            false => value.to_number().map(|number| Value::Number(number).into()),
        };
        values.into_iter().filter(|value| fits(value) && breaks(value)).filter_map(json).collect()
    }
}

impl Comparison<'_> {
    pub fn ranges(&mut self, old: &Range, new: &Range) {
        if old.noun != new.noun {
            self.add(Widening, format!("it took {}, and now takes {}", old.noun, new.noun));
        }
        let is_above =
            |new: &Bound, old: &Bound| (&new.digits, new.exclusive) > (&old.digits, old.exclusive);
        let is_below = |new: &Bound, old: &Bound| {
            (&new.digits, !new.exclusive) < (&old.digits, !old.exclusive)
        };
        let suspects = || old.suspects(new.min.as_ref(), |value| new.is_too_low(value));
        self.bounds("the minimum", &old.min, &new.min, is_above, suspects);
        let suspects = || old.suspects(new.max.as_ref(), |value| new.is_too_high(value));
        self.bounds("the maximum", &old.max, &new.max, is_below, suspects);

        if old.step != new.step {
            let message = describe("the step (`multipleOf`)", old.step, new.step);
            let mut old_steps = old.step.into_iter().chain(old.is_whole.then_some(1.0));
            if new.step.is_none_or(|step| old_steps.any(|old| is_multiple(old, step))) {
                self.add(if old.step.is_some() { Widening } else { Safe }, message);
            } else {
                self.add_with(
                    Breaking,
                    message,
                    old.suspects(None, |value| new.is_off_step(value)),
                );
            }
        }
        let zero = Digits::default();
        if new.is_nonzero && !old.is_nonzero && !old.is_too_low(&zero) && !old.is_too_high(&zero) {
            self.add_with(Breaking, "0 is no longer accepted", [Json::from(0)]);
        } else if old.is_nonzero && !new.is_nonzero {
            self.add(Widening, "0 is now accepted");
        }
        self.precision(old, new);
    }

    fn bounds(
        &mut self,
        what: &str,
        old: &Option<Bound>,
        new: &Option<Bound>,
        is_tighter: impl Fn(&Bound, &Bound) -> bool,
        suspects: impl FnOnce() -> Vec<Json>,
    ) {
        if old == new {
            return;
        }
        let words = |bound: &Bound| {
            format!(
                "{}{}",
                readable(&bound.digits),
                if bound.exclusive { " (exclusive)" } else { "" }
            )
        };
        let message = describe(what, old.as_ref().map(words), new.as_ref().map(words));
        if new.as_ref().is_some_and(|new| old.as_ref().is_none_or(|old| is_tighter(new, old))) {
            self.add_with(Breaking, message, suspects());
        } else {
            self.add(Widening, message);
        }
    }

    fn precision(&mut self, old: &Range, new: &Range) {
        let is_whole_within = |bits: i32| {
            let is_small = |bound: &Option<Bound>| {
                bound.as_ref().is_some_and(|it| it.value.abs() <= 2_f64.powi(bits))
            };
            old.is_whole && is_small(&old.min) && is_small(&old.max)
        };
        let fits_f32 = old.is_f32 || is_whole_within(24);
        let is_now_f64 =
            self.new.derived && !(new.is_whole || new.is_text || new.is_f32 || new.must_be_exact);
        if old.is_whole && is_now_f64 && !is_whole_within(53) {
            let suspects =
                [(1_i64 << 53) + 1, -(1 << 53) - 1].map(|large| Json::from(Value::from(large)));
            self.add_with(Breaking, "a large integer is now rounded to an `f64`", suspects);
        }
        // The decoder checks a number's step on the nearest float too.
        let has_float_step = new.step.is_some() && !(new.is_whole || new.is_text || is_now_f64);
        if old.is_whole && has_float_step && !is_whole_within(53) {
            self.add(Unknown, "an integer over 2⁵³ must now also be a multiple as a float");
        }
        if new.is_f32 && !fits_f32 {
            let is_rounded = |value: &Digits| Digits::of(value.to_f64() as f32) != *value;
            self.add_with(
                Breaking,
                "it is now rounded to an `f32`",
                old.suspects(None, is_rounded),
            );
        }
        if new.must_be_exact && !old.must_be_exact && !old.is_whole {
            self.add(
                Note,
                "a number with more digits than a float holds must now be written as a string",
            );
        }
    }
}
