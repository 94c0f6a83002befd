//! Decimals reach serde as text, so that no float comes between the written digits and the type.

use super::{Node, ProblemKind};
use crate::{json::Digits, shape::Decimal};

#[derive(Clone)]
pub(crate) struct DecimalText {
    /// What serde is given.
    pub text: String,
    pub digits: Digits,
    /// It has more digits than rust_decimal holds.
    pub is_wide: bool,
}

/// Reads and checks a decimal. The error is `Limit` for too many digits, and otherwise `Invalid`.
pub(super) fn exact_decimal(written: String, rules: &Decimal) -> Result<DecimalText, ProblemKind> {
    let digits = Digits::parse(&written).ok_or(ProblemKind::Invalid)?;
    let length = digits.whole_digits().max(digits.fraction_digits()).max(written.len() / 3);
    if length > Decimal::MAX_DIGITS {
        return Err(ProblemKind::Limit);
    }
    let plain = if written.contains(['e', 'E']) { digits.to_string() } else { written };
    if !rules.number.admits_exactly(&digits) || !rules.text.admits(&plain) {
        return Err(ProblemKind::Invalid);
    }
    let is_wide = !digits.fits_rust_decimal();
    // rust_decimal and bigdecimal have the same schema. rust_decimal silently rounds a wide number,
    // but refuses it with an exponent. bigdecimal reads that form exactly.
    let text = if is_wide { digits.scientific() } else { plain };
    Ok(DecimalText { text, digits, is_wide })
}

/// The message for a number that rust_decimal would round.
pub(super) fn too_wide(written: &Node) -> String {
    format!("{written} has more digits than this decimal holds; write at most 28")
}
