//! Writes the expression that makes a function's `Tool`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Expr, Ident, ReceiverKind, ReturnType, Type, spanned::Spanned};

use crate::{
    function::{Function, Param, string_literal, ungrouped},
    types::{self, Passing},
    validate::number_literal,
};

/// Errors point at the user's tokens, while lints see that the code is generated.
fn at(tokens: impl ToTokens) -> Span {
    Span::call_site().located_at(tokens.span())
}

/// A variable that the user's own names cannot clash with.
pub fn local(name: &str) -> Ident {
    format_ident!("__{name}", span = Span::mixed_site())
}

/// `path` is how the function is called. A method's instance is in the variable `local("this")`.
pub fn tool(function: &Function, path: &TokenStream, krate: &TokenStream) -> TokenStream {
    let private = quote!(#krate::__private);
    let options = &function.options;
    let name = function.tool_name();
    let docs = options.description.as_ref().map_or(&*function.docs, std::slice::from_ref);
    let returns = result_schema(function, &private);
    let states = function.params.iter().filter_map(state_type);
    let params = function.arguments().rev().fold(quote!(()), |rest, param| {
        let param = declare(param, &private);
        quote!((#param, #rest))
    });
    let start = start(function, path, &private);
    let flags = &options.flags;
    let tags =
        (!options.tags.is_empty()).then_some(&options.tags).map(|tags| quote!(.tags([#(#tags),*])));
    let timeout =
        options.timeout_millis.map(|ms| quote!(.timeout(#private::Duration::from_millis(#ms))));
    quote! {
        #private::tool(
            #private::Signature::new(#name, &[#(#docs),*], #returns) #(.needs::<#states>())*,
            #params,
            #start,
        ) #(.#flags())* #tags #timeout
    }
}

fn state_type(param: &Param) -> Option<TokenStream> {
    match types::bare(&param.ty) {
        Type::Reference(reference) if param.is_state => Some(reference.elem.to_token_stream()),
        _ => None,
    }
}

fn result_schema(function: &Function, private: &TokenStream) -> TokenStream {
    match &function.signature.output {
        ReturnType::Type(_, ty) if !types::mentions(ty.to_token_stream(), "impl") => {
            let ty = types::without_lifetimes(ty.to_token_stream());
            quote!(#private::Probe::<#ty>::NEW.success_type().result_schema())
        }
        _ => quote!(#private::Option::None),
    }
}

fn declare(param: &Param, private: &TokenStream) -> TokenStream {
    let (owned, passing) = types::owned(&param.ty);
    let (name, docs) = (param.name(), &param.docs);
    let probe = quote!(#private::Probe::<#owned>::NEW);
    // An unfit type is reported at the receiver of this call, so that takes the type's place.
    let mut tokens =
        quote_spanned!(param.ty.span()=> { let probe = #probe; probe.param(#name, &[#(#docs),*]) });
    if let Some((keyword, value)) = &param.options.default {
        let ty = types::without_lifetimes(param.ty.to_token_stream());
        let made = match value {
            None => quote_spanned!(keyword.span()=> ::std::default::Default::default()),
            Some(text) if string_literal(text).is_some() => {
                let private = located(private, text.span());
                quote_spanned!(at(text)=> #private::FromText::from_text(#text))
            }
            Some(value) if passing == Passing::Owned => value.to_token_stream(),
            Some(value) => {
                let borrowed = local("borrowed");
                quote!({ let #borrowed: #ty = #value; #private::ToOwned::to_owned(#borrowed) })
            }
        };
        tokens.extend(quote!(.default(|| #made)));
        if value.as_ref().is_none_or(is_constant) {
            tokens.extend(quote!(.stated(#probe.writer())));
        }
    }
    for (option, value) in &param.options.constraints {
        let option = option.to_string();
        let value = number_literal(value).map_or_else(|| quote!(#value), |digits| quote!(#digits));
        tokens.extend(quote!(.constraint(#option, #value)));
    }
    tokens.extend(param.options.flatten.then(|| quote!(.flatten())));
    tokens
}

/// Whether an expression plainly has the same value each time. Any other default is not stated,
/// and is evaluated only for a call that needs it.
fn is_constant(expr: &Expr) -> bool {
    let is_constructor = |name: &Ident| name.to_string().starts_with(char::is_uppercase);
    match ungrouped(expr) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Unary(inner) => is_constant(&inner.expr),
        Expr::Paren(inner) => is_constant(&inner.expr),
        Expr::Reference(inner) => is_constant(&inner.expr),
        Expr::Cast(inner) => is_constant(&inner.expr),
        Expr::Binary(both) => is_constant(&both.left) && is_constant(&both.right),
        Expr::Array(list) => list.elems.iter().all(is_constant),
        Expr::Tuple(list) => list.elems.iter().all(is_constant),
        Expr::Struct(made) => {
            made.rest.is_none() && made.fields.iter().all(|f| is_constant(&f.expr))
        }
        Expr::Macro(call) if call.mac.path.is_ident("vec") => {
            let items = &call.mac.tokens;
            syn::parse2(quote!([#items])).is_ok_and(|list| is_constant(&list))
        }
        Expr::MethodCall(call) => {
            ["into", "to_string", "to_owned", "to_vec"].iter().any(|name| call.method == name)
                && is_constant(&call.receiver)
        }
        Expr::Call(call) => {
            let Expr::Path(callee) = &*call.func else { return false };
            let name = callee.path.segments.last().map(|last| &last.ident);
            name.is_some_and(|name| is_constructor(name) || name == "from")
                && call.args.iter().all(is_constant)
        }
        _ => false,
    }
}

/// The closure from decoded values to the future of the call.
fn start(function: &Function, path: &TokenStream, private: &TokenStream) -> TokenStream {
    let [this, context, call, result, value] =
        ["this", "context", "call", "result", "value"].map(local);
    let (mut bindings, mut lookups, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    let receiver = function.signature.receiver().map(|receiver| match &receiver.kind {
        ReceiverKind::Typed(_, ty) if !matches!(types::bare(ty), Type::Reference(_)) => {
            quote!(#this)
        }
        _ => quote!(&#this),
    });
    for (index, param) in function.params.iter().enumerate() {
        let name = local(&format!("argument{index}"));
        if let Some(ty) = state_type(param) {
            lookups.push(quote! {
                let #name = match #call.state::<#ty>() {
                    #private::Result::Ok(#value) => #value,
                    #private::Result::Err(#value) => return #private::From::from(#value),
                };
            });
            passed.push(quote!(#name));
            continue;
        }
        let passing = types::owned(&param.ty).1;
        bindings.push(if passing == Passing::Mutable { quote!(mut #name) } else { quote!(#name) });
        passed.push(match passing {
            Passing::Owned => quote!(#name),
            Passing::Borrowed => quote!(&#name),
            Passing::Mutable => quote!(&mut #name),
            Passing::OptionDeref => quote!(#name.as_deref()),
            Passing::OptionRef => quote!(#name.as_ref()),
        });
    }
    let values = bindings.iter().rev().fold(quote!(()), |rest, binding| quote!((#binding, #rest)));
    let returned = match &function.signature.output {
        ReturnType::Type(_, ty) => ty.span(),
        ReturnType::Default => function.signature.ident.span(),
    };
    let [success, failure] = ["success", "failure"].map(|method| Ident::new(method, returned));
    let is_async = function.signature.asyncness.is_some();
    let wait = is_async.then(|| quote!(.await));
    let share = receiver.is_some().then(|| quote!(let #this = #private::Arc::clone(&#this);));
    let passed = receiver.into_iter().chain(passed);
    let body = quote! {
        #(#lookups)*
        let #result = #path(#(#passed),*) #wait;
        let #result = #private::probe(&#result).split(#result);
        match #result {
            #private::Result::Ok(#value) => #private::probe(&#value).#success(#value),
            #private::Result::Err(#value) => #private::probe(&#value).#failure(#value),
        }
    };
    let work = if is_async {
        let call = (!lookups.is_empty()).then(|| quote!(let #call = #context.call();));
        let span = function.signature.ident.span();
        let private = located(private, span);
        quote_spanned! {at(&function.signature.ident)=>
            #call
            #private::drop_values_that_are_not_send_before_each_await(async move { #body })
        }
    } else {
        quote!(#private::blocking(#context.call(), move |#call| { #body }))
    };
    quote!({ #share move |#values, #context| { #share #work } })
}

fn located(tokens: &TokenStream, span: Span) -> TokenStream {
    let moved = tokens.clone().into_iter().map(|mut token| {
        token.set_span(token.span().located_at(span));
        token
    });
    moved.collect()
}
