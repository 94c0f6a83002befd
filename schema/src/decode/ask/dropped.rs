//! Finds a property that serde dropped with a flattened `Option<Struct>`.
//!
//! serde reads such a struct as `None` if any of its fields is missing or invalid. A schema does
//! not show which properties form the struct, so we spoil one property at a time. If serde does not
//! complain, it never read that property. If its new complaint hides an earlier one, the property
//! is in the struct that had failed.

use super::{
    Ask,
    complaints::{Complaint, Complaints},
    swallowed,
};
use crate::{
    decode::{
        Mismatch, Natural, NaturalValue, ProblemKind, mismatch::Missing, natural::Members,
        tree::address,
    },
    shape::{Field, NullRole, Object},
};

/// A part of an object that was given, and that [may be dropped](Field::may_be_dropped).
#[derive(Clone, Copy)]
pub(crate) struct Droppable<'t> {
    pub object: &'t Object,
    /// `None` for the entries of a flattened map.
    pub field: Option<&'t Field>,
}

/// Refuses arguments of which serde dropped one of these parts. Each part costs at most one more
/// decoding, however often it occurs.
pub(crate) fn refuse_dropped(
    arguments: &Natural<'_>,
    parts: &[Droppable<'_>],
    before: &Complaints,
    ask: Ask<'_>,
) -> Result<(), Mismatch> {
    if before.is_empty() {
        return Ok(());
    }
    // The holders are found first, because each further decoding clears the marks of this one.
    let holders: Vec<_> = parts.iter().map(|part| part.holders(arguments)).collect();
    for (part, holders) in parts.iter().zip(holders) {
        let has_refused_value = holders.iter().any(|holder| holder.has_refused_value);
        if holders.is_empty() || !(has_refused_value || has_optional_struct(part.object)) {
            continue;
        }
        let Ok(after) = ask(&part.spoil(arguments)) else { continue };
        let count = |all: &Complaints, it: &Complaint| all.get(it).copied().unwrap_or_default();
        let new: usize = after.iter().map(|(it, now)| now.saturating_sub(count(before, it))).sum();
        let hidden = before.keys().find(|it| count(&after, it) < count(before, it));
        if hidden.is_some() || new < holders.len() {
            return Err(part.explain(hidden, before, &holders));
        }
    }
    Ok(())
}

/// Whether the object may have a flattened `Option<Struct>`. Only there can a field be absent
/// without taking `null` or having a default.
fn has_optional_struct(object: &Object) -> bool {
    let would_be_required = |field: &Field| !field.shape.nullable && field.default.is_none();
    object.fields.iter().any(|field| field.may_be_dropped && would_be_required(field))
}

/// An object that gives the part.
struct Holder<'a, 't> {
    node: usize,
    members: &'a Members<'t>,
    has_refused_value: bool,
}

impl Droppable<'_> {
    pub fn is_same(&self, other: &Self) -> bool {
        let address = |part: &Self| part.field.map(std::ptr::from_ref);
        std::ptr::eq(self.object, other.object) && address(self) == address(other)
    }

    fn holders<'a, 't>(&self, arguments: &'a Natural<'t>) -> Vec<Holder<'a, 't>> {
        let (mut found, mut waiting) = (Vec::new(), vec![arguments]);
        while let Some(value) = waiting.pop() {
            waiting.extend(value.children().rev());
            let NaturalValue::Map(members) = &value.value else { continue };
            let node = address(value.source);
            let holder = Holder { node, members, has_refused_value: swallowed::is_marked(node) };
            found.extend(self.place_in(members).map(|_| holder));
        }
        found
    }

    /// The place of the part's entry. A `null` that means the same as absence does not count.
    fn place_in(&self, members: &Members<'_>) -> Option<usize> {
        members.object.filter(|object| std::ptr::eq(*object, self.object))?;
        members.entries.iter().position(|(key, value)| {
            let own = self.object.natural_field(&key.key_text());
            let says_nothing = |field: &Field| {
                !field.required
                    && field.null != NullRole::Clears
                    && matches!(value.value, NaturalValue::Null)
            };
            own.map(std::ptr::from_ref) == self.field.map(std::ptr::from_ref)
                && !own.is_some_and(says_nothing)
        })
    }

    fn spoil<'t>(&self, arguments: &Natural<'t>) -> Natural<'t> {
        let mut spoilt = arguments.clone();
        spoilt.visit_mut(&mut |value| {
            let NaturalValue::Map(members) = &mut value.value else { return };
            let Some(place) = self.place_in(members) else { return };
            let key = match self.field {
                // A variant's field or tag. An enum would not notice a second copy.
                Some(field) if field.required => return drop(members.entries.remove(place)),
                Some(_) => members.entries[place].0.clone(),
                None => Natural::detached(NaturalValue::Null),
            };
            // serde objects to the key, and never reads the value.
            members.entries.push((key, Natural::detached(NaturalValue::Null)));
        });
        spoilt
    }

    fn explain(
        &self,
        hidden: Option<&Complaint>,
        all: &Complaints,
        holders: &[Holder<'_, '_>],
    ) -> Mismatch {
        let has_refused_value = holders.iter().any(|holder| holder.has_refused_value);
        let is_likely = |complaint: &&Complaint| match complaint {
            Complaint::Missing(name) => {
                !has_refused_value && self.object.natural_field(name).is_some()
            }
            _ => has_refused_value,
        };
        let given =
            self.field.map_or("the further properties".into(), |it| format!("`{}`", it.name));
        let (message, missing) = match hidden.or(all.keys().find(is_likely)).or(all.keys().next()) {
            Some(Complaint::Missing(name)) => {
                (format!("missing field `{name}`, which must come with {given}"), Some(*name))
            }
            Some(Complaint::Refused(reason)) => {
                (format!("what goes with {given} is missing or invalid: {reason}"), None)
            }
            _ => (format!("what goes with {given} has the wrong type"), None),
        };
        let is_at_fault = |holder: &&Holder<'_, '_>| match missing {
            Some(name) => holder.members.absent().any(|absent| absent.natural_name() == name),
            None => holder.has_refused_value,
        };
        let node = holders.iter().find(is_at_fault).or(holders.first()).map(|holder| holder.node);
        let kind = if missing.is_some() { ProblemKind::Missing } else { ProblemKind::Invalid };
        Mismatch { kind, node, missing: missing.map(Missing::Named), ..Mismatch::new(message) }
    }
}
