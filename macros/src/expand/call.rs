//! The closures that call the function, its `confirm_if` and its `preview` with decoded values.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{ExprPath, Ident, ReceiverKind, spanned::Spanned};

use super::{
    param::borrows,
    spans::{at, local, located},
};
use crate::{
    function::{Function, Param},
    types::{self, Passing},
};

pub fn state_type(param: &Param) -> Option<TokenStream> {
    types::referent(&param.ty).filter(|_| param.is_state).map(ToTokens::to_token_stream)
}

/// The closure from decoded values to the future of the call.
pub fn start(function: &Function, path: &TokenStream, private: &TokenStream) -> TokenStream {
    let [this, context, call, result, value] =
        ["this", "context", "call", "result", "value"].map(local);
    let receiver = function.signature.receiver().map(|receiver| match &receiver.kind {
        ReceiverKind::Typed(_, ty) if types::referent(ty).is_none() => quote!(#this),
        _ => quote!(&#this),
    });
    let share = share_instance(receiver.is_some(), private);
    let passed = receiver.into_iter().chain(variables(function).map(|(name, param)| {
        match types::owned(&param.ty).1 {
            _ if param.is_state => quote!(#name),
            Passing::Owned => quote!(#name),
            Passing::Borrowed => quote!(&#name),
            Passing::Mutable => quote!(&mut #name),
            Passing::OptionDeref => quote!(#name.as_deref()),
            Passing::OptionRef => quote!(#name.as_ref()),
        }
    }));
    let lookups = lookups(function, &quote!(#private::From::from(#value)), private);
    let wait = function.is_async().then(|| quote!(.await));
    let returned = function.result().map_or(function.signature.ident.span(), Spanned::span);
    let [success, failure] = ["success", "failure"].map(|method| Ident::new(method, returned));
    let body = quote! {
        #lookups
        let #result = #path(#(#passed),*) #wait;
        let #result = #private::probe(&#result).split(#result);
        match #result {
            #private::Result::Ok(#value) => #private::probe(&#value).#success(#value),
            #private::Result::Err(#value) => #private::probe(&#value).#failure(#value),
        }
    };
    let work = if function.is_async() {
        let has_state = function.params.iter().any(|param| param.is_state);
        let call = has_state.then(|| quote!(let #call = #context.call();));
        let private = located(private, function.signature.ident.span());
        quote_spanned! {at(&function.signature.ident)=>
            #call
            #private::drop_values_that_are_not_send_before_each_await(async move { #body })
        }
    } else {
        quote!(#private::blocking(#context.call(), move |#call| { #body }))
    };
    let values = values_pattern(function, true);
    quote!({ #share move |#values, #context| { #share #work } })
}

/// The closure that says whether a call needs approval. If it lacks state, the call does.
pub fn rule(function: &Function, path: &ExprPath, private: &TokenStream) -> TokenStream {
    let (values, call) = (values_pattern(function, false), local("call"));
    let share = share_instance(takes_instance(function, path), private);
    let (lookups, called) =
        (lookups(function, &quote!(true), private), lend_to(function, path, private));
    quote!({ #share move |#values, #call| { #lookups #called } })
}

pub fn preview(function: &Function, path: &ExprPath, private: &TokenStream) -> TokenStream {
    let [call, result, value] = ["call", "result", "value"].map(local);
    let (values, called) = (values_pattern(function, false), lend_to(function, path, private));
    let share = share_instance(takes_instance(function, path), private);
    let lookups =
        lookups(function, &quote!(#private::Result::Err(#private::From::from(#value))), private);
    let [text, failure] = ["preview_text", "failure"].map(|method| Ident::new(method, path.span()));
    let future = quote_spanned! {at(path)=>
        #private::Box::pin(async move {
            #lookups
            let #result = { let #result = #called; #private::probe(&#result).future(#result) }.await;
            match #private::probe(&#result).split(#result) {
                #private::Result::Ok(#value) => #private::Result::Ok(#private::probe(&#value).#text(#value)),
                #private::Result::Err(#value) => #private::Result::Err(#private::probe(&#value).#failure(#value)),
            }
        })
    };
    quote!({ #share move |#values, #call| { #share #future } })
}

fn variables(function: &Function) -> impl DoubleEndedIterator<Item = (Ident, &Param)> {
    function
        .params
        .iter()
        .enumerate()
        .map(|(index, param)| (local(&format!("argument{index}")), param))
}

/// The decoded values are a nested list: `(first, (second, ()))`.
fn values_pattern(function: &Function, is_owned: bool) -> TokenStream {
    let arguments = variables(function).filter(|(_, param)| !param.is_state);
    arguments.rev().fold(quote!(()), |rest, (name, param)| {
        let is_mutable = is_owned && types::owned(&param.ty).1 == Passing::Mutable;
        let mutability = is_mutable.then(|| quote!(mut));
        quote!((#mutability #name, #rest))
    })
}

/// Binds each state, and each argument that borrows. If one fails, the closure returns `on_error`.
fn lookups(function: &Function, on_error: &TokenStream, private: &TokenStream) -> TokenStream {
    let [call, value] = ["call", "value"].map(local);
    let lookup = |(name, param): (Ident, &Param)| {
        let (owned, passing) = types::owned(&param.ty);
        let mutability = (passing == Passing::Mutable).then(|| quote!(mut));
        let found = match state_type(param) {
            Some(ty) => quote!(#call.state::<#ty>()),
            None if borrows(param) => quote!(#private::borrow::<#owned>(&#name)),
            None => return None,
        };
        Some(quote! {
            let #mutability #name = match #found {
                #private::Result::Ok(#value) => #value,
                #private::Result::Err(#value) => return #on_error,
            };
        })
    };
    variables(function).filter_map(lookup).collect()
}

fn share_instance(is_needed: bool, private: &TokenStream) -> Option<TokenStream> {
    let this = local("this");
    is_needed.then(|| quote!(let #this = #private::Arc::clone(&#this);))
}

/// A rule or a preview of a method is a method too if its path begins with `Self`.
fn takes_instance(function: &Function, path: &ExprPath) -> bool {
    let begins_with_self = path.path.segments.first().is_some_and(|first| first.ident == "Self");
    begins_with_self && function.signature.receiver().is_some()
}

/// Calls `path` with the tool's parameters, each by reference or cloned, as it takes them.
fn lend_to(function: &Function, path: &ExprPath, private: &TokenStream) -> TokenStream {
    let (this, private) = (local("this"), located(private, path.span()));
    let receiver = takes_instance(function, path).then(|| quote!(&#this));
    let passed = receiver.into_iter().chain(variables(function).map(|(mut name, param)| {
        name.set_span(name.span().located_at(path.span()));
        if param.is_state {
            return quote!(#name);
        }
        let reference = borrows(param).then(|| quote!(&));
        quote_spanned!(at(path)=> #private::FromArgument::from_argument(#reference #name))
    }));
    quote_spanned!(at(path)=> #path(#(#passed),*))
}
