//! `#[cfg_attr]` inside an item, which the compiler expands only after our attribute has run.

use syn::{Attribute, Meta, Token, parse_quote, punctuated::Punctuated};

/// One of our attributes, and the predicate under which it applies.
pub struct Conditional {
    pub meta: Meta,
    pub predicate: Option<Meta>,
}

/// Takes the attributes that `is_ours` names out of the list, also from inside a `cfg_attr`.
/// Its second argument says whether an attribute is inside one.
pub fn take(
    attributes: &mut Vec<Attribute>,
    is_ours: impl Fn(&Meta, bool) -> bool,
) -> Vec<Conditional> {
    let mut taken = Vec::new();
    attributes.retain_mut(|attribute| {
        if is_ours(&attribute.meta, false) {
            taken.push(Conditional { meta: attribute.meta.clone(), predicate: None });
            return false;
        }
        if !attribute.path().is_ident("cfg_attr") {
            return true;
        }
        let parts = attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
        let mut parts = parts.into_iter().flatten();
        let Some(predicate) = parts.next() else { return true };
        let (ours, others): (Vec<_>, Vec<_>) = parts.partition(|meta| is_ours(meta, true));
        if ours.is_empty() {
            return true;
        }
        taken.extend(
            ours.into_iter().map(|meta| Conditional { meta, predicate: Some(predicate.clone()) }),
        );
        attribute.meta = parse_quote!(cfg_attr(#predicate, #(#others),*));
        !others.is_empty()
    });
    taken
}
