//! Which part of an object each parameter of a function takes.

use std::collections::HashSet;

use super::{Fill, Mismatch, Natural, Source, ask::heard};
use crate::shape::Schema;

/// Which part of the arguments each parameter takes.
#[derive(Default)]
pub struct Layout {
    pub(super) claims: Vec<Claim>,
    /// The root's fields are the parameters, in order.
    pub(super) is_one_to_one: bool,
}

/// The part that one parameter takes.
pub(crate) enum Claim {
    Property(&'static str),
    Whole,
    // An open claim also takes each property that no other parameter names.
    Properties { names: HashSet<String>, open: bool },
}

impl Claim {
    pub fn has(&self, name: &str) -> bool {
        match self {
            Self::Property(own) => *own == name,
            Self::Whole => true,
            Self::Properties { names, .. } => names.contains(name),
        }
    }
}

impl Layout {
    pub(crate) fn new(claims: Vec<Claim>, schema: &Schema) -> Self {
        let is_one_to_one = claims.iter().all(|claim| matches!(claim, Claim::Property(_)))
            && schema.root.as_object().is_some_and(|root| root.fields.len() == claims.len());
        Self { claims, is_one_to_one }
    }

    /// Hands each parameter its part of the arguments.
    pub(super) fn distribute(&self, whole: &Natural<'_>, fill: Fill<'_>) -> Result<(), Mismatch> {
        let is_free = |name: &str| !self.claims.iter().any(|claim| claim.has(name));
        let mut fill = |index, part: &Natural<'_>| fill(index, Source::checked(part));
        self.claims.iter().enumerate().try_for_each(|(index, claim)| match claim {
            Claim::Property(name) => whole.member(name).map_or(Ok(()), |own| fill(index, own)),
            Claim::Whole => fill(index, whole),
            Claim::Properties { open, .. } => {
                // A key that may be an alias goes to the type that the question is about.
                let open = *open || heard::is_about(|name| claim.has(name));
                fill(index, &whole.subset(|name| claim.has(name) || open && is_free(name)))
            }
        })
    }
}
