//! The generics of the registry entry of a function that is generic in its state.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{GenericParam, Generics, Ident, Type, TypeParamBound, WherePredicate, parse_quote};

use crate::{function::Function, types};

pub struct EntryGenerics {
    pub declared: Generics,
    /// The function's own type and const parameters, as in `::<S>`.
    pub turbofish: TokenStream,
}

impl EntryGenerics {
    /// Also gives each `#[state] x: &impl Trait` of `function` a named type.
    pub fn of(function: &mut Function) -> Self {
        let own = &function.signature.generics;
        let names = names(own);
        let settled = &function.settled;
        let given =
            names.iter().map(|it| if settled.contains(it) { quote!(_) } else { quote!(#it) });
        let turbofish = match names.iter().all(|name| settled.contains(name)) {
            true => quote!(),
            false => quote!(::<#(#given),*>),
        };
        // The function's lifetimes are those of one call, and mean nothing in its entry.
        let lifetimes: Vec<_> = own.lifetimes().map(|it| it.lifetime.ident.to_string()).collect();
        let is_of_one_call = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Lifetime(it) if lifetimes.contains(&it.ident.to_string()));
        // All bounds go in the `where` clause, since clippy objects to bounds in two places.
        let (mut declared, mut bounds) = (Generics::default(), Vec::new());
        for parameter in &own.params {
            match parameter {
                GenericParam::Type(ty) if settled.contains(&ty.ident) => {}
                GenericParam::Type(ty) => {
                    let (name, traits) =
                        (&ty.ident, ty.bounds.iter().filter(|bound| !is_of_one_call(bound)));
                    declared.params.push(parse_quote!(#name));
                    bounds.push(parse_quote!(#name: #(#traits +)*));
                }
                GenericParam::Lifetime(_) => {}
                constant => declared.params.push(constant.clone()),
            }
        }
        for predicate in own.where_clause.iter().flat_map(|clause| &clause.predicates) {
            if let WherePredicate::Type(mut predicate) = predicate.clone()
                && !settled.iter().any(|name| types::has_word(&predicate.bounded_ty, name))
            {
                predicate.bounds =
                    predicate.bounds.into_iter().filter(|bound| !is_of_one_call(bound)).collect();
                bounds.push(WherePredicate::Type(predicate));
            }
        }
        for (index, param) in
            function.params.iter_mut().enumerate().filter(|(_, param)| param.is_state)
        {
            let Some(mut ty) = types::referent(&param.ty).cloned() else { continue };
            if let Type::ImplTrait(anonymous) = &ty {
                let (name, traits) = (format_ident!("State{index}"), &anonymous.bounds);
                declared.params.push(parse_quote!(#name));
                bounds.push(parse_quote!(#name: #traits));
                ty = parse_quote!(#name);
                param.ty = parse_quote!(&#name);
            }
            if mentions_any(&ty, &declared) {
                let krate = function.options.crate_path();
                bounds.push(parse_quote!(#ty: ::std::marker::Sized + #krate::__private::Send + #krate::__private::Sync + 'static));
            }
        }
        if !declared.params.is_empty() {
            bounds.extend(outlive_static(&declared));
            declared.make_where_clause().predicates.extend(bounds);
        }
        Self { declared, turbofish }
    }
}

/// The names of the type and const parameters.
pub fn names(generics: &Generics) -> Vec<&Ident> {
    let names = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(ty) => Some(&ty.ident),
        GenericParam::Const(constant) => Some(&constant.ident),
        _ => None,
    });
    names.collect()
}

fn mentions_any(ty: &Type, generics: &Generics) -> bool {
    names(generics).iter().any(|name| types::has_word(ty, name))
}

/// A tool outlives every borrow, so each type parameter must too.
pub fn outlive_static(generics: &Generics) -> Vec<WherePredicate> {
    generics.type_params().map(|ty| &ty.ident).map(|name| parse_quote!(#name: 'static)).collect()
}
