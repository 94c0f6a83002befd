//! Applies the validator of a written schema whose rules the shapes hold only in part.

use super::{Mismatch, Natural, NaturalValue, Pass, tree::address};
use crate::shape::Schema;

/// Refuses a value that breaks one of those rules, with each problem at its place.
pub(super) fn refuse_violations(value: &Natural<'_>, schema: &Schema) -> Result<(), Mismatch> {
    let Some(validator) = &schema.validator else { return Ok(()) };
    let mut all = validator.violations(&value.to_value()).into_iter().map(|(pointer, message)| {
        let place = pointer.split('/').skip(1).try_fold(value, step).unwrap_or(value);
        Mismatch { message, node: Some(address(place.source)), ..Mismatch::new("") }
    });
    all.next().map_or(Ok(()), |first| Err(Mismatch { others: all.collect(), ..first }))
}

/// Follows one segment of a JSON Pointer.
fn step<'a, 't>(at: &'a Natural<'t>, segment: &str) -> Option<&'a Natural<'t>> {
    match &at.value {
        NaturalValue::Seq(items) => items.get(segment.parse::<usize>().ok()?),
        _ => at.member(&segment.replace("~1", "/").replace("~0", "~")),
    }
}

/// Whether the text is known to break none of those rules.
#[inline]
pub(crate) fn passes_validator(pass: Pass<'_>) -> bool {
    let Some(validator) = &pass.schema.validator else { return true };
    pass.shown().is_some_and(|value| validator.violations(&value).is_empty())
}
