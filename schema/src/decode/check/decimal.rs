//! Decimals reach serde as text, so that no float comes between the model's digits and the type.

use super::Checker;
use crate::{
    decode::{
        ProblemKind,
        natural::{DecimalText, NaturalValue},
        tree::Node,
    },
    json::Digits,
    shape::{Decimal, Shape},
};

/// What rust_decimal holds: an integer of 96 bits, with the point up to 28 places from its end.
const MAX_SCALE: usize = 28;
const MAX_UNSCALED: u128 = (1 << 96) - 1;

impl<'a> Checker<'a> {
    pub(super) fn decimal(
        &mut self,
        node: &Node,
        shape: &Shape,
        rules: &Decimal,
    ) -> Option<NaturalValue<'a>> {
        let written = match node {
            Node::String(quoted) => quoted.text.to_string(),
            Node::Number(digits) => digits.to_string(),
            Node::Integer(integer) => integer.to_string(),
            _ => return self.mismatch(node, shape),
        };
        let decimal = match exact_decimal(written, rules) {
            Ok(decimal) => decimal,
            Err(Unfit::Invalid) => return self.mismatch(node, shape),
            Err(Unfit::TooLong) => {
                let message = || {
                    format!(
                        "{node} has over {} digits on one side of the point",
                        Decimal::MAX_DIGITS
                    )
                };
                return self.problem(node, shape, ProblemKind::Limit, message);
            }
        };
        // An earlier variant could take a string, and both types read an integer exactly.
        if self.in_untagged
            && let Node::Integer(integer) = node
        {
            return Some(NaturalValue::Signed((*integer).into()));
        }
        if decimal.is_wide && self.in_untagged {
            // Another variant could take what the decimal refuses.
            return self.problem(node, shape, ProblemKind::Invalid, || DecimalText::too_wide(node));
        }
        Some(NaturalValue::Decimal(Box::new(decimal)))
    }
}

pub(crate) enum Unfit {
    Invalid,
    TooLong,
}

pub(crate) fn exact_decimal(written: String, rules: &Decimal) -> Result<DecimalText, Unfit> {
    let digits = Digits::parse(&written).ok_or(Unfit::Invalid)?;
    if digits.whole_digits().max(digits.fraction_digits()).max(written.len() / 3)
        > Decimal::MAX_DIGITS
    {
        return Err(Unfit::TooLong);
    }
    let plain = if written.contains(['e', 'E']) { digits.to_string() } else { written };
    if !rules.number.admits_exactly(&digits) || !rules.text.admits(&plain) {
        return Err(Unfit::Invalid);
    }
    let is_wide = !fits_rust_decimal(&digits);
    // The two types have one schema. rust_decimal rounds a wide number in silence, but refuses
    // it in this spelling, which bigdecimal reads exactly.
    let text = if is_wide { digits.scientific() } else { plain };
    Ok(DecimalText { text, digits, is_wide })
}

pub(crate) fn fits_rust_decimal(digits: &Digits) -> bool {
    let unscaled = || digits.to_string().replace(['-', '.'], "").parse::<u128>();
    digits.fraction_digits() <= MAX_SCALE
        && digits.whole_digits() <= MAX_SCALE + 1
        && unscaled().is_ok_and(|number| number <= MAX_UNSCALED)
}
