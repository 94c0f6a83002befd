//! The two items that `#[tool]` goes on. Either survives any error, so the editor keeps working.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{
    Attribute, Ident, ImplItem, ItemImpl, Meta, Signature, Visibility,
    ext::IdentExt,
    parse::{Parse, ParseStream},
    parse_quote,
};

use crate::{
    Errors,
    expand::{self, local},
    function::Function,
    options::ToolOptions,
    validate::validate,
};

/// A function whose body stays tokens: it is not ours, and may be half typed.
struct FreeFunction {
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

pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let mut output = if let Ok(function) = syn::parse2(item.clone()) {
        free_function(options, function, &mut errors)
    } else {
        match syn::parse2(item.clone()) {
            Ok(block) => impl_block(options, block, &mut errors),
            Err(error) => {
                let is_block = item.clone().into_iter().any(|token| token.to_string() == "impl");
                let message = "`#[tool]` goes on a function or an `impl` block; move it to one";
                errors.0.push(if is_block {
                    error
                } else {
                    syn::Error::new(Span::call_site(), message)
                });
                item
            }
        }
    };
    output.extend(errors.0.iter().map(syn::Error::to_compile_error));
    output
}

fn crate_path(options: &ToolOptions) -> TokenStream {
    options.krate.as_ref().map_or_else(|| quote!(::toolwright), ToTokens::to_token_stream)
}

fn free_function(options: TokenStream, item: FreeFunction, errors: &mut Errors) -> TokenStream {
    let FreeFunction { mut attributes, visibility, mut signature, body } = item;
    let function = Function::take(options, &mut attributes, &mut signature, errors);
    validate(&function, false, errors);
    let (krate, cfgs, name) = (crate_path(&function.options), &function.cfgs, &signature.ident);
    let span = name.span().resolved_at(Span::call_site());
    let entry = format_ident!("{}_tool", name.unraw(), span = span);
    let is_deprecated = attributes.iter().any(|attribute| attribute.path().is_ident("deprecated"));
    let allowance = is_deprecated.then(|| quote!(#[allow(deprecated)]));
    let doc = format!("The registry entry of the tool `{}`.", function.tool_name());
    let (made, registration) = if errors.0.is_empty() {
        let made = expand::tool(&function, &name.to_token_stream(), &krate);
        (made, quote!(#(#cfgs)* #krate::__register!(#entry);))
    } else {
        (quote!(#krate::__private::unbuilt()), quote!())
    };
    quote! {
        #(#attributes)* #visibility #signature #body

        #(#cfgs)*
        #[doc = #doc]
        #allowance
        #visibility fn #entry() -> #krate::Tool { #made }

        #registration
    }
}

fn impl_block(options: TokenStream, mut block: ItemImpl, errors: &mut Errors) -> TokenStream {
    let mut read = ToolOptions::default();
    errors.check(read.read(options));
    for option in read.given.iter().filter(|option| *option != "name" && *option != "crate") {
        errors
            .at(option, format!("`{option}` belongs to one tool; move it to a method's `#[tool]`"));
    }
    let named = read.name.as_ref().and_then(|name| {
        let message = "on an `impl` block, `name` renames the method `tools`; write an identifier";
        errors.check(name.parse().map_err(|_| syn::Error::new_spanned(name, message)))
    });
    let method: Ident = named.unwrap_or_else(|| format_ident!("tools"));
    let (krate, this, tools) = (crate_path(&read), local("this"), local("tools"));
    let (mut entries, mut names) = (Vec::new(), Vec::new());
    for item in &mut block.items {
        let ImplItem::Fn(item) = item else { continue };
        let Some(options) = take_tool_attribute(&mut item.attrs) else { continue };
        let mut own = Errors::default();
        let function = Function::take(options, &mut item.attrs, &mut item.sig, &mut own);
        validate(&function, true, &mut own);
        let (name, cfgs) = (&item.sig.ident, &function.cfgs);
        if cfgs.is_empty() && names.contains(&function.tool_name()) {
            own.at(name, format!("two tools are named `{}`; rename one", function.tool_name()));
        }
        names.extend(cfgs.is_empty().then(|| function.tool_name()));
        let path = match &block.trait_ {
            Some((path, _)) => quote!(<Self as #path>::#name),
            None => quote!(Self::#name),
        };
        let made = own.0.is_empty().then(|| expand::tool(&function, &path, &krate));
        entries.push(made.map(|made| quote!(#(#cfgs)* #tools.push(#made);)));
        errors.0.append(&mut own.0);
    }
    if entries.is_empty() {
        errors
            .at(&block.self_ty, "this block has no tool; put `#[tool]` on each method that is one");
    }
    let mut generics = block.generics.clone();
    if !generics.params.is_empty() {
        let bound = parse_quote!(Self: ::std::marker::Send + ::std::marker::Sync + 'static);
        generics.make_where_clause().predicates.push(bound);
    }
    let (parameters, _, bounds) = generics.split_for_impl();
    let cfgs = block.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    let ty = &block.self_ty;
    quote! {
        #block

        #(#cfgs)*
        impl #parameters #ty #bounds {
            /// The registry entries of the `#[tool]` methods, which share this instance.
            pub fn #method(self: #krate::__private::Arc<Self>) -> #krate::__private::Vec<#krate::Tool> {
                let (#this, mut #tools) = (self, #krate::__private::Vec::new());
                #(#entries)*
                #tools
            }
        }
    }
}

/// Takes `#[tool]` off a method, and gives its options.
fn take_tool_attribute(attributes: &mut Vec<Attribute>) -> Option<TokenStream> {
    let is_ours = |attribute: &Attribute| {
        attribute.path().segments.last().is_some_and(|last| last.ident == "tool")
    };
    Some(match attributes.remove(attributes.iter().position(is_ours)?).meta {
        Meta::Path(_) => TokenStream::new(),
        Meta::List(list) => list.tokens,
        Meta::NameValue(pair) => pair.value.to_token_stream(),
    })
}
