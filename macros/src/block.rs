//! `#[tool]` on an `impl` block or a trait: one method that gives the entries of its tools.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Attribute, Ident, ImplItem, ItemImpl, ItemTrait, Meta, Signature, TraitItem, ext::IdentExt,
    parse_quote,
};

use crate::{
    cfg_attr,
    conversion::settle_arguments,
    errors::Errors,
    expand::{self, local},
    function::Function,
    generics::outlive_static,
    options::ToolOptions,
    types,
    validate::{Place, future_error, validate},
};

pub fn expand_impl(options: TokenStream, mut block: ItemImpl, errors: &mut Errors) -> TokenStream {
    let mut entries = Entries::new(options, Place::Impl, errors);
    let owner = match &block.trait_ {
        Some((path, _)) => quote!(<Self as #path>),
        None => quote!(Self),
    };
    for item in &mut block.items {
        match item {
            ImplItem::Fn(method) => entries.add(&mut method.attrs, &mut method.sig, &owner, errors),
            ImplItem::Macro(_) => entries.has_macros = true,
            _ => {}
        }
    }
    if let Some((path, _)) = &block.trait_
        && !entries.statements.is_empty()
    {
        entries.statements.extend(
            path.segments.last().map(|last| refuse_tool_trait(&last.ident, &entries.krate)),
        );
    }
    let mut generics = block.generics.clone();
    if !generics.params.is_empty() {
        let krate = &entries.krate;
        let bound = parse_quote!(Self: #krate::__private::Send + #krate::__private::Sync + 'static);
        generics.make_where_clause().predicates.push(bound);
    }
    let (parameters, _, bounds) = generics.split_for_impl();
    let cfgs = block.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    let ty = &block.self_ty;
    let method = entries.into_method(quote!(pub), quote!(), ty, errors);
    quote! {
        #block

        #(#cfgs)*
        impl #parameters #ty #bounds { #method }
    }
}

/// The entries come from a provided method, so every implementation and `dyn Trait` has them.
pub fn expand_trait(options: TokenStream, mut item: ItemTrait, errors: &mut Errors) -> TokenStream {
    let place = Place::Trait { has_send_futures: item.attrs.iter().any(makes_futures_send) };
    let mut entries = Entries::new(options, place, errors);
    let (name, (_, arguments, _)) = (&item.ident, item.generics.split_for_impl());
    let owner = quote!(<Self as #name #arguments>);
    for member in &mut item.items {
        match member {
            TraitItem::Fn(method) => {
                entries.add(&mut method.attrs, &mut method.sig, &owner, errors)
            }
            TraitItem::Macro(_) => entries.has_macros = true,
            _ => {}
        }
    }
    let sized = entries.needs_sized.then(|| quote!(+ ::std::marker::Sized));
    let parameters = outlive_static(&item.generics);
    let (marker, krate) = (marker_method(name), &entries.krate);
    let bounds = quote!(where Self: #krate::__private::Send + #krate::__private::Sync + 'static #sized, #(#parameters),*);
    item.items.push(parse_quote! {
        #[doc(hidden)]
        fn #marker(&self) -> #krate::__private::ToolTrait {
            #krate::__private::ToolTrait
        }
    });
    let method = entries.into_method(quote!(), bounds, &item.ident, errors);
    item.items.push(TraitItem::Verbatim(method));
    item.into_token_stream()
}

/// A macro cannot see the target, so the compiler chooses. The runtime's `target.rs` has this `cfg` too.
fn unless_send_is_needed(entry: Option<TokenStream>, error: &syn::Error) -> TokenStream {
    let is_bare_wasm = quote!(all(target_family = "wasm", target_os = "unknown"));
    let error = error.to_compile_error();
    quote!(#[cfg(#is_bare_wasm)] { #entry } #[cfg(not(#is_bare_wasm))] { #error })
}

fn marker_method(trait_name: &Ident) -> Ident {
    format_ident!("__has_tools_{}", trait_name.unraw().to_string().to_lowercase())
}

/// A second list of tools would hide the trait's, and with it any `confirm` there. The trait's own
/// marker method is found before the one that this defines for references.
fn refuse_tool_trait(trait_name: &Ident, krate: &TokenStream) -> TokenStream {
    let (marker, this) = (marker_method(trait_name), local("this"));
    let found =
        quote_spanned!(Span::call_site().located_at(trait_name.span())=> (&*#this).#marker());
    quote! {{
        trait Unmarked { fn #marker(&self) {} }
        impl<T: ?::std::marker::Sized> Unmarked for &T {}
        #krate::__private::tools_in_one_place(#found);
    }}
}

/// `#[async_trait]` and `#[trait_variant::make(Send)]`, where they expand after us.
fn makes_futures_send(attribute: &Attribute) -> bool {
    let options =
        attribute.meta.require_list().map(|list| list.tokens.to_string()).unwrap_or_default();
    is_named(&attribute.meta, "async_trait") && options.is_empty()
        || is_named(&attribute.meta, "make") && options == "Send"
}

fn is_named(meta: &Meta, name: &str) -> bool {
    meta.path().segments.last().is_some_and(|last| last.ident == name)
}

struct Entries {
    krate: TokenStream,
    method_name: Ident,
    place: Place,
    /// One for each marked method. It is empty where that has an error.
    statements: Vec<TokenStream>,
    /// The names of the tools that are not under a `cfg`.
    names: Vec<String>,
    has_macros: bool,
    /// A tool has `where Self: Sized`.
    needs_sized: bool,
}

impl Entries {
    fn new(options: TokenStream, place: Place, errors: &mut Errors) -> Self {
        let mut read = ToolOptions::default();
        errors.check(read.read(options));
        for option in read.given.iter().filter(|option| *option != "name" && *option != "crate") {
            errors.at(
                option,
                format!("`{option}` belongs to one tool; move it to a method's `#[tool]`"),
            );
        }
        let named = read.name.as_ref().and_then(|name| {
            let message = "on a block, `name` renames the method `tools`; write an identifier";
            errors.check(name.parse().map_err(|_| syn::Error::new_spanned(name, message)))
        });
        Self {
            krate: read.crate_path(),
            method_name: named.unwrap_or_else(|| format_ident!("tools")),
            place,
            statements: Vec::new(),
            names: Vec::new(),
            has_macros: false,
            needs_sized: false,
        }
    }

    /// Takes our attributes off a method, and adds its entry if it is marked.
    fn add(
        &mut self,
        attributes: &mut Vec<Attribute>,
        signature: &mut Signature,
        owner: &TokenStream,
        errors: &mut Errors,
    ) {
        // Another crate's attribute of this name can share the method, under a feature of its own.
        let own_path = format!("{}::tool", self.krate).replace(' ', "");
        let is_plain = attributes.iter().any(|attribute| is_named(&attribute.meta, "tool"));
        let marks = cfg_attr::take(attributes, |meta, is_conditional| {
            let path = meta.path().to_token_stream().to_string().replace(' ', "");
            let is_ours = path == "tool"
                || path.trim_start_matches("::") == own_path.trim_start_matches("::");
            if is_conditional { is_ours && !is_plain } else { is_named(meta, "tool") }
        });
        let original = (attributes.clone(), signature.clone());
        // There are several where each has its own `cfg_attr`.
        for mark in marks {
            (*attributes, *signature) = original.clone();
            let options = match mark.meta {
                Meta::Path(_) => TokenStream::new(),
                Meta::List(list) => list.tokens,
                Meta::NameValue(pair) => pair.value.into_token_stream(),
            };
            let mut own = Errors::default();
            let mut function = Function::take(options, attributes, signature, &mut own);
            function.cfgs.extend(mark.predicate.map(|predicate| parse_quote!(#[cfg(#predicate)])));
            settle_arguments(&mut function, &mut own);
            validate(&function, self.place, &mut own);
            let (name, cfgs) = (&signature.ident, &function.cfgs);
            if cfgs.is_empty() {
                if self.names.contains(&function.tool_name()) {
                    own.at(
                        name,
                        format!("two tools are named `{}`; rename one", function.tool_name()),
                    );
                }
                self.names.push(function.tool_name());
            }
            self.needs_sized |=
                types::mentions(signature.generics.where_clause.to_token_stream(), "Sized");
            let is_deprecated = attributes.iter().any(|it| it.path().is_ident("deprecated"));
            let allowance = is_deprecated.then(|| quote!(#[allow(deprecated)]));
            let tools = local("tools");
            let made = own
                .0
                .is_empty()
                .then(|| expand::tool(&function, &quote!(#owner::#name), &self.krate));
            let entry = made.map(|made| quote!(#(#cfgs)* #allowance #tools.push(#made);));
            self.statements.push(match future_error(&function, self.place) {
                Some(error) => unless_send_is_needed(entry, &error),
                None => entry.unwrap_or_default(),
            });
            errors.0.append(&mut own.0);
        }
    }

    fn into_method(
        self,
        visibility: TokenStream,
        bounds: TokenStream,
        block_name: impl ToTokens,
        errors: &mut Errors,
    ) -> TokenStream {
        let Self { krate, method_name, statements, .. } = self;
        // A tool that a macro writes reports its own error.
        if statements.is_empty() && !self.has_macros {
            errors
                .at(block_name, "this block has no tool; put `#[tool]` on each method that is one");
        }
        let (this, tools) = (local("this"), local("tools"));
        quote! {
            /// The registry entries of the `#[tool]` methods, which share this instance.
            #visibility fn #method_name(self: #krate::__private::Arc<Self>) -> #krate::__private::Vec<#krate::Tool> #bounds {
                let (#this, mut #tools) = (self, #krate::__private::Vec::new());
                #(#statements)*
                #tools
            }
        }
    }
}
