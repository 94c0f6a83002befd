//! A parameter with references inside, such as `Vec<&str>`. Its owned form is decoded, and the
//! function gets references into that.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Index, Type, TypeReference};

use crate::types;

const LISTS: [&str; 5] = ["Vec", "VecDeque", "HashSet", "BTreeSet", "LinkedList"];
const MAPS: [&str; 2] = ["HashMap", "BTreeMap"];

pub fn has_references(ty: &Type) -> bool {
    types::mentions(ty.to_token_stream(), "&")
}

/// The type with each reference replaced by its owner.
pub fn owning(ty: &Type) -> Type {
    let mut ty = ty.clone();
    if let Type::Reference(TypeReference { elem, .. }) = &ty {
        return types::owner(elem).unwrap_or_else(|| types::bare(elem).clone());
    }
    types::children(&mut ty).into_iter().for_each(|child| *child = owning(child));
    ty
}

/// An expression of type `ty`, from `value`, which is a reference to its [`owning`] form.
pub fn lend(ty: &Type, value: TokenStream) -> Option<TokenStream> {
    convert(ty, value, &|to, owner| quote!(::std::borrow::Borrow::<#to>::borrow(#owner)))
}

/// The reverse of [`lend`], for a default.
pub fn own(ty: &Type, value: TokenStream) -> Option<TokenStream> {
    convert(ty, value, &|to, lent| quote!(<#to as ::std::borrow::ToOwned>::to_owned(*#lent)))
}

/// Rebuilds the containers around each reference. Gives `None` for one that it does not know.
fn convert(
    ty: &Type,
    value: TokenStream,
    at_reference: &dyn Fn(&Type, TokenStream) -> TokenStream,
) -> Option<TokenStream> {
    let inner = |ty: &Type, value| convert(ty, value, at_reference);
    let (mut copy, name) = (types::bare(ty).clone(), types::name(ty).unwrap_or_default());
    let children = types::children(&mut copy);
    Some(match (types::bare(ty), &children[..]) {
        _ if !has_references(ty) => quote!(::std::clone::Clone::clone(#value)),
        (Type::Reference(TypeReference { mutability: None, lifetime, .. }), [to])
            if !has_references(to) && lifetime.as_ref().is_none_or(|it| it.ident != "static") =>
        {
            at_reference(to, value)
        }
        (Type::Tuple(_), items) => {
            let field = |(at, item): (usize, &&mut Type)| {
                let at = Index::from(at);
                inner(item, quote!((&#value.#at)))
            };
            let fields: Option<Vec<_>> = items.iter().enumerate().map(field).collect();
            let fields = fields?;
            quote!((#(#fields,)*))
        }
        (Type::Array(_), [item]) => {
            let item = inner(item, quote!(__item))?;
            quote!(#value.each_ref().map(|__item| #item))
        }
        (_, [item]) if name == "Option" => {
            let item = inner(item, quote!(__item))?;
            quote!(#value.as_ref().map(|__item| #item))
        }
        (_, [item, ..]) if LISTS.contains(&&*name) => {
            let item = inner(item, quote!(__item))?;
            quote!(#value.iter().map(|__item| #item).collect())
        }
        (_, [key, item, ..]) if MAPS.contains(&&*name) => {
            let (key, item) = (inner(key, quote!(__key))?, inner(item, quote!(__item))?);
            quote!(#value.iter().map(|(__key, __item)| (#key, #item)).collect())
        }
        _ => return None,
    })
}
