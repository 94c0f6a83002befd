//! A decimal number exactly as it was written, for the checks that a float would get wrong.

use std::{cmp::Ordering, fmt};

/// The value is `significant` times ten to the power of `exponent`. Equal values are equal here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Digits {
    negative: bool,
    /// No zero at either end, so zero itself is empty.
    significant: String,
    exponent: i64,
}

impl Digits {
    /// Reads a number as JSON writes it. Leading zeros are allowed.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
        if !is_digits(whole) || !is_digits(fraction) {
            return None;
        }
        let exponent = i64::from(exponent.parse::<i32>().ok()?);
        let all = format!("{whole}{fraction}");
        let trailing_zeros = all.len() - all.trim_end_matches('0').len();
        let significant = all.trim_matches('0').to_owned();
        if significant.is_empty() {
            return Some(Self::default());
        }
        let exponent = exponent + trailing_zeros as i64 - fraction.len() as i64;
        Some(Self { negative: text.starts_with('-'), significant, exponent })
    }

    /// The digits of an integer, or the fewest that identify a finite float: 0.1, and not its
    /// binary expansion.
    pub fn of(number: impl fmt::LowerExp) -> Self {
        Self::parse(&format!("{number:e}")).unwrap_or_default()
    }

    pub fn to_f64(&self) -> f64 {
        self.scientific().parse().unwrap_or_default()
    }

    /// Whether the nearest `f64` is written with these same digits.
    pub fn fits_f64(&self) -> bool {
        Self::of(self.to_f64()) == *self
    }

    /// The JSON number with exactly this value, if there is one.
    pub fn to_number(&self) -> Option<serde_json::Number> {
        let number: serde_json::Number = self.to_string().parse().ok()?;
        let is_exact = Self::parse(&number.to_string()).as_ref() == Some(self);
        // A rule reads a number through `as_f64`, so that must be exact too.
        (is_exact && (self.fits_f64() || number.is_i64() || number.is_u64())).then_some(number)
    }

    /// The digits as an integer, then an exponent: `125e-2`.
    pub fn scientific(&self) -> String {
        let sign = if self.negative { "-" } else { "" };
        let significant = if self.significant.is_empty() { "0" } else { &self.significant };
        format!("{sign}{significant}e{}", self.exponent)
    }

    /// Whether rust_decimal holds this number. It has 96 bits, and up to 28 digits after the point.
    pub fn fits_rust_decimal(&self) -> bool {
        let unscaled = || self.to_string().replace(['-', '.'], "").parse::<u128>();
        self.fraction_digits() <= 28
            && self.whole_digits() <= 29
            && unscaled().is_ok_and(|number| number < 1 << 96)
    }

    /// How many digits come before the point.
    pub fn whole_digits(&self) -> usize {
        usize::try_from(self.significant.len() as i64 + self.exponent).unwrap_or(0)
    }

    /// How many digits come after the point.
    pub fn fraction_digits(&self) -> usize {
        usize::try_from(-self.exponent).unwrap_or(0)
    }

    /// The nearest integer below or above, or the end of the range that it lies beyond.
    pub fn rounded(&self, up: bool) -> i128 {
        let whole = self.significant.chars().chain(std::iter::repeat('0'));
        let whole: String = whole.take(self.whole_digits().min(40)).collect();
        let away_from_zero = self.fraction_digits() > 0 && up != self.negative;
        let magnitude = format!("0{whole}").parse::<u128>().unwrap_or(u128::MAX);
        let magnitude = magnitude.saturating_add(away_from_zero.into());
        if self.negative {
            0_i128.saturating_sub_unsigned(magnitude)
        } else {
            0_i128.saturating_add_unsigned(magnitude)
        }
    }

    pub fn is_multiple_of(&self, step: &Self) -> bool {
        if self.significant.is_empty() {
            return true;
        }
        // A step comes from a float, so it has at most 17 digits.
        let Ok(divisor @ 1..) = step.significant.parse::<u64>() else { return false };
        let Ok(zeros) = usize::try_from(self.exponent - step.exponent) else { return false };
        // Zeros only add factors of 2 and 5, and the divisor has fewer than 64 of either.
        let digits = self.significant.bytes().chain(std::iter::repeat_n(b'0', zeros.min(64)));
        let next =
            |rest: u128, digit: u8| (rest * 10 + u128::from(digit - b'0')) % u128::from(divisor);
        digits.fold(0, next) == 0
    }
}

impl Ord for Digits {
    fn cmp(&self, other: &Self) -> Ordering {
        fn magnitude(digits: &Digits) -> (bool, i64, &str) {
            let first_place = digits.significant.len() as i64 + digits.exponent;
            (!digits.significant.is_empty(), first_place, &digits.significant)
        }
        match (self.negative, other.negative) {
            (false, false) => magnitude(self).cmp(&magnitude(other)),
            (true, true) => magnitude(other).cmp(&magnitude(self)),
            (negative, other_negative) => other_negative.cmp(&negative),
        }
    }
}

impl PartialOrd for Digits {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Writes no exponent, so the caller must limit the number of digits first.
impl fmt::Display for Digits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negative { "-" } else { "" };
        let (whole_digits, fraction_digits) = (self.whole_digits(), self.fraction_digits());
        let (whole, fraction) = self.significant.split_at(whole_digits.min(self.significant.len()));
        write!(f, "{sign}{whole}{}", "0".repeat(whole_digits.max(1) - whole.len()))?;
        if fraction_digits > 0 {
            write!(f, ".{}{fraction}", "0".repeat(fraction_digits - fraction.len()))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Digits;

    fn digits(text: &str) -> Digits {
        Digits::parse(text).unwrap()
    }

    #[test]
    fn each_spelling_gives_the_plain_one() {
        let cases = [
            ("12.50", "12.5"),
            ("-0.0", "0"),
            ("007", "7"),
            ("12e3", "12000"),
            ("-1.25E-3", "-0.00125"),
            ("0.5e+1", "5"),
        ];
        for (text, plain) in cases {
            assert_eq!(digits(text).to_string(), plain);
        }
    }

    #[test]
    fn anything_else_is_no_number() {
        for text in ["", "-", "+1", "1.", ".5", "1e", "1_000", " 1", "0x10", "inf", "1e99999999999"]
        {
            assert_eq!(Digits::parse(text), None, "{text}");
        }
    }

    #[test]
    fn numbers_are_ordered_by_value() {
        let rising = [
            "-1e30",
            "-2",
            "-1.5",
            "-1e-30",
            "0",
            "1e-30",
            "0.1",
            "0.10000000000000000001",
            "9",
            "10",
        ];
        for pair in rising.windows(2) {
            assert!(digits(pair[0]) < digits(pair[1]), "{pair:?}");
        }
    }

    #[test]
    fn rounding_goes_the_way_that_is_asked_and_saturates() {
        let cases = [
            ("1.5", 1, 2),
            ("-1.5", -2, -1),
            ("0.001", 0, 1),
            ("3e2", 300, 300),
            ("1e300", i128::MAX, i128::MAX),
            ("-1e300", i128::MIN, i128::MIN),
        ];
        for (text, down, up) in cases {
            assert_eq!(
                (digits(text).rounded(false), digits(text).rounded(true)),
                (down, up),
                "{text}"
            );
        }
    }

    #[test]
    fn multiples_are_exact() {
        let cases = [
            ("0.3", "0.1", true),
            ("0", "7", true),
            ("1e308", "0.0625", true),
            ("1e308", "0.123456789", false),
            ("6000000000000005", "10", false),
            ("19.995", "0.01", false),
        ];
        for (value, step, expected) in cases {
            assert_eq!(digits(value).is_multiple_of(&digits(step)), expected, "{value} / {step}");
        }
    }
}
