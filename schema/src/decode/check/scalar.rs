//! Checks numbers and listed values.

use super::{Checker, Fitted};
use crate::{
    decode::{
        Natural, NaturalValue, Node, ProblemKind, RepairKind,
        decimal::{exact_decimal, too_wide},
        findings::Explanation,
    },
    json::Digits,
    shape::{Choices, Decimal, Integer, Number, Shape, expectation},
};

/// The integer that these plain digits are, if 128 bits hold it.
pub(super) fn plain_integer(digits: &str) -> Option<NaturalValue<'static>> {
    let signed = digits.parse().map(NaturalValue::Signed);
    signed.or_else(|_| digits.parse().map(NaturalValue::Unsigned)).ok()
}

/// The integer that a number such as `5.0` or `12e3` is exactly. No float is involved.
fn exact_integer(number: &str) -> Option<NaturalValue<'static>> {
    let digits = Digits::parse(number)?;
    if digits.fraction_digits() > 0 || digits.whole_digits() > 39 {
        return None;
    }
    plain_integer(&digits.to_string())
}

fn is_plain(digits: &str) -> bool {
    !digits.contains(['.', 'e', 'E']) && digits != "-0"
}

impl<'a> Checker<'a> {
    fn whole_number(&mut self, node: &Node) -> Fitted<'a> {
        match node {
            Node::Integer(value) => Some(NaturalValue::Signed((*value).into())),
            Node::Number(digits) if is_plain(digits) => plain_integer(digits),
            Node::Number(digits) => {
                exact_integer(digits).filter(|_| self.repair(node, RepairKind::WholeNumber))
            }
            _ => None,
        }
    }

    pub fn integer(&mut self, node: &Node, shape: &Shape, range: &Integer) -> Fitted<'a> {
        let (min, max) = (range.min, range.max);
        let is_too_wide = match self.whole_number(node) {
            Some(value) if value.is_within(range) => return Some(value),
            Some(NaturalValue::Signed(value)) => {
                i64::try_from(value).is_err() && !(min..=max).contains(&value)
            }
            Some(_) => true,
            None => {
                matches!(node, Node::Number(digits) if float(digits).is_none_or(|n| n.abs() > 1e38))
            }
        };
        if !is_too_wide {
            return self.mismatch(node, shape);
        }
        // The schema does not spell out the range of a wide integer, so the refusal must.
        let max = if max == i128::MAX { u128::MAX.to_string() } else { max.to_string() };
        let message =
            || Explanation::unexpected(node, format!("an integer from {min} to {max}"), "");
        self.problem(node, shape, ProblemKind::Invalid, message)
    }

    pub fn number(&mut self, node: &Node, shape: &Shape, range: &Number) -> Fitted<'a> {
        let (value, plain) = match node {
            Node::Integer(value) => (*value as f64, NaturalValue::Signed((*value).into())),
            Node::Number(digits) => {
                let value = float(digits).unwrap_or(f64::INFINITY);
                let whole = digits.parse::<u64>().map(|whole| NaturalValue::Signed(whole.into()));
                (value, whole.unwrap_or(NaturalValue::Float(value)))
            }
            _ => return self.mismatch(node, shape),
        };
        let fits = match plain {
            NaturalValue::Signed(integer) => range.admits_integer(integer),
            _ => range.admits(value),
        };
        let is_f32 = range.single && self.schema.derived;
        if fits && range.must_be_exact && is_rounded(node, &plain) {
            let message =
                || format!("{node} has more digits than a number holds; write it as a string");
            self.problem(node, shape, ProblemKind::Invalid, message)
        } else if fits && is_f32 && Digits::of(value as f32) != Digits::of(value) {
            Some(NaturalValue::Single(value))
        } else if fits {
            Some(plain)
        } else if value.abs() > f32::MAX.into() {
            let (min, max) = (range.min.value, range.max.value);
            let message =
                || Explanation::unexpected(node, format!("a number from {min:?} to {max:?}"), "");
            self.problem(node, shape, ProblemKind::Invalid, message)
        } else {
            self.mismatch(node, shape)
        }
    }

    pub fn decimal(&mut self, node: &Node, shape: &Shape, rules: &Decimal) -> Fitted<'a> {
        let written = match node {
            Node::String(quoted) => quoted.text.to_string(),
            Node::Number(digits) => digits.to_string(),
            Node::Integer(integer) => integer.to_string(),
            _ => return self.mismatch(node, shape),
        };
        let decimal = match exact_decimal(written, rules) {
            Ok(decimal) => decimal,
            Err(ProblemKind::Invalid) => return self.mismatch(node, shape),
            Err(kind) => {
                let most = Decimal::MAX_DIGITS;
                let message = || format!("{node} has over {most} digits on one side of the point");
                return self.problem(node, shape, kind, message);
            }
        };
        // As a string, the number could go to an earlier variant. Both decimal types read an
        // integer exactly.
        if self.in_untagged
            && let Node::Integer(integer) = node
        {
            return Some(NaturalValue::Signed((*integer).into()));
        }
        if decimal.is_wide && self.in_untagged {
            // Another variant could take what the decimal refuses.
            return self.problem(node, shape, ProblemKind::Invalid, || too_wide(node));
        }
        Some(NaturalValue::Decimal(Box::new(decimal)))
    }

    /// A number whose type is not known: an integer stays exact, or is refused.
    pub fn any_number(&mut self, node: &Node, shape: &Shape) -> Fitted<'a> {
        let value = match node {
            Node::Number(digits) if !is_plain(digits) => float(digits).map(NaturalValue::Float),
            _ => self.whole_number(node),
        };
        let message = || format!("the number {node} is too large");
        value.or_else(|| self.problem(node, shape, ProblemKind::Invalid, message))
    }

    pub fn choice(&mut self, node: &'a Node, shape: &'a Shape, choices: &'a Choices) -> Fitted<'a> {
        if node.as_str().is_some() {
            return self.named_choice(node, shape, choices);
        }
        let natural = |value| Natural { value, source: node };
        let found = natural(self.any(node, shape)?);
        let Some(listed) = choices.find(&found.to_value()) else {
            return self.mismatch(node, shape);
        };
        let is_integer = listed.is_number() && !listed.is_f64();
        if !(is_integer && matches!(found.value, NaturalValue::Float(_))) {
            return Some(found.value);
        }
        // The integer was written like `5.0`.
        let whole = self.whole_number(node).map(natural).filter(|it| it.to_value() == *listed);
        whole.map(|whole| whole.value).or_else(|| self.mismatch(node, shape))
    }

    fn named_choice(&mut self, node: &Node, shape: &Shape, choices: &'a Choices) -> Fitted<'a> {
        let text = node.as_str().unwrap_or_default();
        let names = || choices.iter().filter_map(|choice| choice.value.as_str());
        let found = choices.name(text).or_else(|| choices.name_of_alias(text)).or_else(|| {
            choices.name_in_another_case(text).filter(|_| self.repair(node, RepairKind::Case))
        });
        let schema = self.schema;
        let explain = || Explanation::unlisted(node, expectation(schema, shape), names());
        let found = found.map(NaturalValue::Str);
        found.or_else(|| self.problem(node, shape, ProblemKind::Invalid, explain))
    }
}

fn float(digits: &str) -> Option<f64> {
    digits.parse().ok().filter(|value: &f64| value.is_finite())
}

fn is_rounded(node: &Node, read: &NaturalValue<'_>) -> bool {
    match (node, read) {
        (Node::Number(written), NaturalValue::Float(value)) => {
            Digits::parse(written) != Some(Digits::of(value))
        }
        _ => false,
    }
}
