//! Checks a decimal.

use super::Checker;
use crate::{
    decode::{
        NaturalValue, Node, ProblemKind,
        decimal::{Unfit, exact_decimal, too_wide},
    },
    shape::{Decimal, Shape},
};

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
                let most = Decimal::MAX_DIGITS;
                let message = || format!("{node} has over {most} digits on one side of the point");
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
            return self.problem(node, shape, ProblemKind::Invalid, || too_wide(node));
        }
        Some(NaturalValue::Decimal(Box::new(decimal)))
    }
}
