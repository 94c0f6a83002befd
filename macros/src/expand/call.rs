//! The closures that call the function, and the functions that its options name.

use std::ptr;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Ident, ReceiverKind, ext::IdentExt, spanned::Spanned};

use super::{
    param::{borrows, source_text},
    spans::{at, local, located},
};
use crate::{
    function::{Function, Param},
    lending,
    options::Callback,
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
        let lent = match types::owned(&param.ty).1 {
            _ if param.is_state => quote!(#name),
            Passing::Owned => quote!(#name),
            // A generic parameter gives no type to coerce to, as with `Into<&str>`.
            Passing::Borrowed
                if param.is_generic
                    && types::referent(&param.ty).and_then(types::owner).is_some() =>
            {
                quote!(&*#name)
            }
            Passing::Borrowed => quote!(&#name),
            Passing::Mutable => quote!(&mut #name),
            Passing::OptionDeref => quote!(#name.as_deref()),
            Passing::OptionRef => quote!(#name.as_ref()),
        };
        param.conversion.as_ref().map_or(lent.clone(), |convert| quote!(#convert(#lent)))
    }));
    let lookups = lookups(function, |_| true, &quote!(#private::From::from(#value)), private);
    let wait = function.is_async().then(|| quote!(.await));
    let returned = function.result().map_or(function.signature.ident.span(), Spanned::span);
    let failure = if function.error_borrows() { "borrowed_failure" } else { "failure" };
    let [success, failure, item] = ["success", failure, "item"].map(|it| Ident::new(it, returned));
    let (limit, sending) = (local("limit"), local("sending"));
    // The result is in a block of its own, so that it need not be `Send`.
    let body = quote! {
        #lookups
        let #sending = {
            let #result = #path(#(#passed),*) #wait;
            match #private::probe(&#result).split(#result) {
                #private::Result::Ok(#value) => #private::returned(&#value).#success(#value, #limit, |#result| {
                    match #private::probe(&#result).split(#result) {
                        #private::Result::Ok(#value) => #private::probe(&#value).#item(#value),
                        #private::Result::Err(#value) => #private::Result::Err(#private::probe(&#value).#failure(#value)),
                    }
                }),
                #private::Result::Err(#value) => #private::From::from(#private::probe(&#value).#failure(#value)),
            }
        };
    };
    let work = if function.is_async() {
        let has_state = function.params.iter().any(|param| param.is_state);
        let call = has_state.then(|| quote!(let #call = #private::Clone::clone(#context);));
        let private = located(private, function.signature.ident.span());
        quote_spanned! {at(&function.signature.ident)=>
            #call
            let #limit = #private::Limit::of_future(#context);
            #private::drop_values_that_are_not_send_before_each_await(async move { #body #sending.await })
        }
    } else {
        quote!(#private::blocking(#context, move |#call| { let #limit = #private::Limit::of_thread(#call); #body #sending.wait(#call) }))
    };
    let values = values_pattern(function, true);
    quote!({ #share move |#values, #context| { #share #work } })
}

/// The closure for a guard, a rule or a preview. `method` is the probe's method for its answer.
pub fn review(
    function: &Function,
    callback: &Callback,
    method: &str,
    private: &TokenStream,
) -> TokenStream {
    let ([call, value], values) = (["call", "value"].map(local), values_pattern(function, false));
    let method = Ident::new(method, callback.path.span());
    let answer = quote_spanned!(at(&callback.path)=> #private::Result::Ok(#private::probe(&#value).#method(#value)));
    let future = answering(function, callback, |_| true, &answer, private);
    let share = share_instance(takes_instance(function, callback), private);
    quote!({ #share move |#values, #call| { #share #future } })
}

/// The closure that lists the choices of `param`.
pub fn choices(
    function: &Function,
    param: &Param,
    callback: &Callback,
    private: &TokenStream,
) -> TokenStream {
    let [call, value] = ["call", "value"].map(local);
    let [list, choice] = ["choice_list", "choice"].map(|it| Ident::new(it, callback.path.span()));
    let item = match param.options.with {
        // The choices are then the text that the model writes.
        Some(_) => quote!(::std::string::String),
        None => types::item(&param.decoded_type()).into_token_stream(),
    };
    let answer = quote_spanned! {at(&callback.path)=>
        #private::Iterator::collect(#private::Iterator::map(
            #private::probe(&#value).#list(#value),
            |#value| #private::probe(&#value).#choice::<#item>(#value),
        ))
    };
    let future = answering(function, callback, |param| param.is_state, &answer, private);
    let share = share_instance(takes_instance(function, callback), private);
    quote!({ #share move |#call| { #share #future } })
}

/// A future that calls the callback, which may be async and may fail, and then gives `answer`.
/// `is_offered` says which of the tool's parameters the callback can take.
fn answering(
    function: &Function,
    callback: &Callback,
    is_offered: fn(&Param) -> bool,
    answer: &TokenStream,
    private: &TokenStream,
) -> TokenStream {
    let ([result, value], path) = (["result", "value"].map(local), &callback.path);
    let on_error = quote!(#private::Result::Err(#private::From::from(#value)));
    let lookups = lookups(function, is_offered, &on_error, private);
    let (called, failure) =
        (lend_to(function, callback, is_offered, private), Ident::new("failure", path.span()));
    quote_spanned! {at(path)=>
        #private::Box::pin(async move {
            #lookups
            let #result = { let #result = #called; #private::probe(&#result).future(#result) }.await;
            match #private::probe(&#result).split(#result) {
                #private::Result::Ok(#value) => #answer,
                #private::Result::Err(#value) => #private::Result::Err(#private::probe(&#value).#failure(#value)),
            }
        })
    }
}

/// The calls that add each `#[arg(check = ..)]`, with a closure that says why it refuses a value.
pub fn checks(function: &Function, private: &TokenStream) -> TokenStream {
    let ([value, check], values) = (["value", "check"].map(local), values_pattern(function, false));
    let mut calls = TokenStream::new();
    for (variable, param) in variables(function) {
        let on_error = quote!(#private::Option::Some(#value.to_string()));
        let lookup = lookups(function, |it| ptr::eq(it, param), &on_error, private);
        let reference = (borrows(param) || is_lent(param)).then(|| quote!(&));
        // An absent or cleared value has nothing to check.
        let (mut given, mut ty) = (quote!(#reference #variable), &param.ty);
        while let Some(inner) = types::inside_option(ty).or(types::inside(ty, "Patch")) {
            (given, ty) = (quote!(#private::Given::given(#given)?), inner);
        }
        let name = param.name().filter(|_| !param.options.flatten).unwrap_or_default();
        for path in &param.options.checks {
            let [run, refusal] = ["run_check", "refusal"].map(|it| Ident::new(it, path.span()));
            let (private, code) = (located(private, path.span()), source_text(path));
            calls.extend(quote_spanned! {at(path)=> .check(#name, #code, |#values| {
                #lookup
                let #check = (#path, #given);
                let #value = #private::probe(&#check).#run(#check);
                #private::probe(&#value).#refusal(#value)
            })});
        }
    }
    calls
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
        let is_mutable = is_owned
            && !is_lent(param)
            && !borrows(param)
            && types::owned(&param.ty).1 == Passing::Mutable;
        let mutability = is_mutable.then(|| quote!(mut));
        quote!((#mutability #name, #rest))
    })
}

/// Binds each state, and each argument that borrows. If one fails, the closure returns `on_error`.
fn lookups(
    function: &Function,
    is_needed: impl Fn(&Param) -> bool,
    on_error: &TokenStream,
    private: &TokenStream,
) -> TokenStream {
    let [call, value] = ["call", "value"].map(local);
    let lookup = |(name, param): (Ident, &Param)| {
        let ((owned, passing), decoded) = (types::owned(&param.ty), param.decoded_type());
        let mutability = (passing == Passing::Mutable).then(|| quote!(mut));
        let found = match state_type(param) {
            Some(ty) => Some(quote!(#call.state::<#ty>())),
            None => borrows(param).then(|| quote!(#private::borrow::<#decoded>(&#name))),
        };
        let found = found.map(|found| {
            quote! {
                let #mutability #name = match #found {
                    #private::Result::Ok(#value) => #value,
                    #private::Result::Err(#value) => return #on_error,
                };
            }
        });
        let lent = lending::lend(&owned, quote!((&#name))).filter(|_| is_lent(param));
        let lent = lent.map(|lent| quote!(let #mutability #name: #owned = #lent;));
        quote!(#found #lent)
    };
    variables(function).filter(|(_, param)| is_needed(param)).map(lookup).collect()
}

/// Whether the function gets references into the decoded value, as with `Vec<&str>`.
fn is_lent(param: &Param) -> bool {
    !param.is_state && lending::has_references(&types::owned(&param.ty).0)
}

fn share_instance(is_needed: bool, private: &TokenStream) -> Option<TokenStream> {
    let this = local("this");
    is_needed.then(|| quote!(let #this = #private::Arc::clone(&#this);))
}

/// Without a list of names, a callback of a method takes `self` if its path begins with `Self`.
fn takes_instance(function: &Function, callback: &Callback) -> bool {
    let begins_with_self =
        callback.path.path.segments.first().is_some_and(|first| first.ident == "Self");
    match &callback.names {
        Some(names) => names.iter().any(|name| name == "self"),
        None => begins_with_self && function.signature.receiver().is_some(),
    }
}

/// Calls the callback with its parameters, each by reference or cloned, as it takes them.
fn lend_to(
    function: &Function,
    callback: &Callback,
    is_offered: fn(&Param) -> bool,
    private: &TokenStream,
) -> TokenStream {
    let path = &callback.path;
    let (this, private) = (local("this"), located(private, path.span()));
    let lend = |(mut variable, param): (Ident, &Param)| {
        variable.set_span(variable.span().located_at(path.span()));
        if param.is_state {
            return quote!(#variable);
        }
        let reference = (borrows(param) || is_lent(param)).then(|| quote!(&));
        quote_spanned!(at(path)=> #private::FromArgument::from_argument(#reference #variable))
    };
    let named = |name: &Ident| {
        let found = variables(function)
            .find(|(_, param)| param.rust_name() == Some(name.unraw().to_string()));
        found.map_or(quote!(&#this), lend)
    };
    let passed: Vec<_> = match &callback.names {
        Some(names) => names.iter().map(named).collect(),
        None => {
            let receiver = takes_instance(function, callback).then(|| quote!(&#this));
            receiver
                .into_iter()
                .chain(variables(function).filter(|(_, it)| is_offered(it)).map(lend))
                .collect()
        }
    };
    quote_spanned!(at(path)=> #path(#(#passed),*))
}
