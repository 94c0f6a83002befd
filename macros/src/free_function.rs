//! `#[tool]` on a function: the function, and `name_tool` beside it.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{
    Attribute, Signature, Visibility,
    ext::IdentExt,
    parse::{Parse, ParseStream},
};

use crate::{
    conversion::settle_arguments,
    errors::Errors,
    expand,
    function::Function,
    generics::EntryGenerics,
    placement::is_directly_in_block,
    types,
    validate::{Place, validate},
};

/// A function whose body stays tokens: it is not ours, and may be half typed.
pub struct FreeFunction {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    signature: Signature,
    body: TokenStream,
}

impl Parse for FreeFunction {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self {
            attributes: input.call(Attribute::parse_outer)?,
            visibility: input.parse()?,
            signature: input.parse()?,
            body: input.parse()?,
        })
    }
}

pub fn expand(options: TokenStream, item: FreeFunction, errors: &mut Errors) -> TokenStream {
    let FreeFunction { mut attributes, visibility, mut signature, body } = item;
    let mut function = Function::take(options, &mut attributes, &mut signature, errors);
    let original = quote!(#(#attributes)* #visibility #signature #body);
    if let Some(error) = misplaced(&signature) {
        errors.0.push(error);
        return original;
    }
    settle_arguments(&mut function, errors);
    let generics = EntryGenerics::of(&mut function);
    validate(&function, Place::Free, errors);

    let (krate, cfgs, name) = (function.options.crate_path(), &function.cfgs, &signature.ident);
    let span = name.span().resolved_at(Span::call_site());
    let entry = format_ident!("{}_tool", name.unraw(), span = span);
    let is_deprecated = attributes.iter().any(|attribute| attribute.path().is_ident("deprecated"));
    let allowance = is_deprecated.then(|| quote!(#[allow(deprecated)]));
    let doc = format!("The registry entry of the tool `{}`.", function.tool_name());
    let is_valid = errors.0.is_empty();
    let (parameters, _, bounds) = generics.declared.split_for_impl();
    let (header, made) = if is_valid {
        let turbofish = &generics.turbofish;
        (
            quote!(#parameters() -> #krate::Tool #bounds),
            expand::tool(&function, &quote!(#name #turbofish), &krate),
        )
    } else {
        (quote!(() -> #krate::Tool), quote!(#krate::__private::unbuilt()))
    };
    // `collect!` could not choose the types of a generic function.
    let is_collected = is_valid && generics.declared.params.is_empty();
    let registration = is_collected.then(|| quote!(#(#cfgs)* #krate::__register!(#entry);));
    quote! {
        #original

        #(#cfgs)*
        #[doc = #doc]
        #allowance
        #visibility fn #entry #header { #made }

        #registration
    }
}

/// A `#[tool]` block takes the attribute off its methods, so one that expands here is in no such block.
fn misplaced(signature: &Signature) -> Option<syn::Error> {
    let uses_self = signature.receiver().is_some() || types::mentions(quote!(#signature), "Self");
    let message = if is_directly_in_block() {
        "add `#[tool]` to the `impl` or the trait as well, since a function in a block is a tool only in a `#[tool]` block"
    } else if uses_self {
        "add `#[tool]` to the `impl` or the trait as well; if a macro writes this method, have it write the whole `#[tool] impl`, since a block sees only the methods that are written in it"
    } else {
        return None;
    };
    Some(syn::Error::new_spanned(&signature.ident, message))
}
