//! serde reads a flattened `Option<Struct>` as `None` if anything in the struct is missing or
//! invalid, and drops the rest of it. This finds a property that was dropped so.
//!
//! A schema does not show which properties form such a struct. But a property that is given twice
//! ends the reading of its own struct, and so hides the error that the struct had before.

use super::{
    Mismatch, Natural,
    asking::{Ask, Complaint, Complaints},
    natural::{Entry, Members, Missing, NaturalValue},
    swallowed,
};
use crate::{
    message::ProblemKind,
    schema::{Field, NullRole},
};

/// `fields` are those that were given and [may be dropped](Field::may_be_dropped). Each costs one
/// more decoding at most, however often it occurs.
pub(super) fn refuse_dropped<'t>(
    arguments: &Natural<'t>,
    fields: &[&Field],
    swallowed: &Complaints,
    ask: Ask<'_, 't>,
) -> Result<(), Mismatch> {
    if swallowed.is_empty() {
        return Ok(());
    }
    // Each further decoding forgets the marks of the first.
    let holders: Vec<_> = fields.iter().map(|field| holders(arguments, field)).collect();
    for (field, holders) in fields.iter().zip(holders) {
        let Some(object) = holders.first().and_then(|first| first.members.object) else { continue };
        let could_be_its_own = |(complaint, _): &(&Complaint, &usize)| match complaint {
            // An absent `Patch` is always called missing.
            Complaint::Missing(name) => {
                object.natural_field(name).is_some_and(|it| it.null != NullRole::Clears)
            }
            _ => true,
        };
        let suspects: Vec<_> = swallowed.iter().filter(could_be_its_own).collect();
        if suspects.is_empty() {
            continue;
        }
        let Ok(after) = ask(&with_twice(arguments, field)) else { continue };
        let count = |complaint| after.get(complaint).copied().unwrap_or_default();
        let hidden = suspects.iter().find(|(complaint, before)| count(complaint) < **before);
        // An invalid value ends the reading before the second copy is reached.
        let duplicates = after.iter().filter(|(it, _)| matches!(it, Complaint::Duplicate(_)));
        let unread = duplicates.map(|(_, count)| count).sum::<usize>() < holders.len();
        let invalid =
            suspects.iter().find(|(it, _)| unread && !matches!(it, Complaint::Missing(_)));
        if let Some((complaint, _)) = hidden.or(invalid) {
            return Err(explain(field, complaint, &holders));
        }
    }
    Ok(())
}

/// An object that gives the field.
struct Holder<'a, 't> {
    node: usize,
    members: &'a Members<'t>,
    has_refused_value: bool,
}

fn holders<'a, 't>(arguments: &'a Natural<'t>, field: &Field) -> Vec<Holder<'a, 't>> {
    let (mut found, mut waiting) = (Vec::new(), vec![arguments]);
    while let Some(value) = waiting.pop() {
        match &value.value {
            NaturalValue::Seq(items) => waiting.extend(items.iter().rev()),
            NaturalValue::Map(members) => {
                waiting.extend(members.entries.iter().rev().map(|(_, value)| value));
                let node = value.source.address();
                let has_refused_value = swallowed::is_marked(node);
                found.extend(entry(members, field).map(|_| Holder {
                    node,
                    members,
                    has_refused_value,
                }));
            }
            _ => {}
        }
    }
    found
}

/// The field's entry, unless it is a `null` that says nothing.
fn entry<'a, 't>(members: &'a Members<'t>, field: &Field) -> Option<&'a Entry<'t>> {
    let name = field.natural_name();
    members.object?.natural_field(name).filter(|own| std::ptr::eq(*own, field))?;
    members.entries.iter().find(|(key, value)| {
        matches!(key.value, NaturalValue::Str(key) if key == name)
            && (field.null == NullRole::Clears || !matches!(value.value, NaturalValue::Null))
    })
}

fn with_twice<'t>(arguments: &Natural<'t>, field: &Field) -> Natural<'t> {
    let mut varied = arguments.clone();
    varied.visit_mut(&mut |Natural { value, source }| {
        let NaturalValue::Map(members) = value else { return };
        // serde objects to the key, and never reads the value.
        let again = entry(members, field).map(|(key, _)| key.clone());
        members
            .entries
            .extend(again.map(|key| (key, Natural { value: NaturalValue::Null, source })));
    });
    varied
}

fn explain(field: &Field, complaint: &Complaint, holders: &[Holder<'_, '_>]) -> Mismatch {
    let given = &field.name;
    let (message, missing) = match complaint {
        Complaint::Missing(name) => {
            (format!("missing field `{name}`, which must come with `{given}`"), Some(*name))
        }
        Complaint::Refused(reason) => {
            (format!("`{given}`, or a property that goes with it, is invalid: {reason}"), None)
        }
        _ => (format!("`{given}`, or a property that goes with it, has the wrong type"), None),
    };
    let is_at_fault = |holder: &&Holder<'_, '_>| match missing {
        Some(name) => holder.members.absent().any(|absent| absent.natural_name() == name),
        None => holder.has_refused_value,
    };
    let node = holders.iter().find(is_at_fault).or(holders.first()).map(|holder| holder.node);
    let kind = if missing.is_some() { ProblemKind::Missing } else { ProblemKind::Invalid };
    Mismatch { kind, node, missing: missing.map(Missing::Named), ..Mismatch::new(message) }
}
