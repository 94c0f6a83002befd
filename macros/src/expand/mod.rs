//! Writes the expression that makes a function's `Tool`.

mod call;
mod param;
mod spans;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

use crate::{function::Function, options::Example, types};

pub use self::spans::local;

/// `path` is how the function is called. A method's instance is in the variable `local("this")`.
pub fn tool(function: &Function, path: &TokenStream, krate: &TokenStream) -> TokenStream {
    let private = quote!(#krate::__private);
    let options = &function.options;
    let signature = signature(function, &private);
    let params = function.arguments().rev().fold(quote!(()), |rest, param| {
        let param = param::declare(param, &private);
        quote!((#param, #rest))
    });
    let start = call::start(function, path, &private);
    let mut reviews = call::checks(function, &private);
    for (callback, can_deny, method) in
        [(&options.guard, true, "guard_answer"), (&options.confirm_if, false, "rule_answer")]
    {
        reviews.extend(callback.iter().map(|callback| {
            let (name, guard) =
                (callback.name(), call::review(function, callback, method, &private));
            quote!(.guard(#name, #can_deny, #guard))
        }));
    }
    let preview =
        options.preview.iter().map(|it| call::review(function, it, "preview_text", &private));
    reviews.extend(quote!(#(.preview(#preview))*));
    let mut tool = if reviews.is_empty() {
        quote!(#private::tool(#signature, #params, #start))
    } else {
        quote!(#private::Reviewed::new(#params) #reviews .tool(#signature, #start))
    };
    for param in function.arguments() {
        let name = param.name();
        if let Some(callback) = &param.options.choices {
            let list = call::choices(function, param, callback, &private);
            let code = callback.name();
            tool = quote!(#private::with_choices(#tool, (#name, #code), #list));
        }
        tool.extend(param.options.grounded.then(|| quote!(.grounded(#name))));
    }
    tool.extend(builder_calls(function, &private));
    // The options were applied whatever their `cfg_attr` says, which is right only while it holds.
    let guards = function.params.iter().flat_map(|param| &param.conditions).map(|condition| {
        let message =
            "a parameter's options must be on whenever the tool is; give both the same `cfg_attr`";
        quote_spanned!(condition.span()=> #[cfg(not(#condition))] ::std::compile_error!(#message);)
    });
    quote!({ #(#guards)* #tool })
}

fn signature(function: &Function, private: &TokenStream) -> TokenStream {
    let (name, docs) = (function.tool_name(), &function.docs);
    let is_named = |ty: &TokenStream| {
        !types::mentions(ty.clone(), "impl")
            && !function.settled.iter().any(|name| types::has_word(ty, name))
    };
    let result = function.result().map(ToTokens::to_token_stream);
    let result = result.filter(is_named).map(types::without_lifetimes);
    let returns = match &result {
        Some(ty) => quote!(#private::Probe::<#ty>::NEW.success_type().result_schema()),
        None => quote!(#private::Option::None),
    };
    let mut tokens = quote!(#private::Signature::new(#name, &[#(#docs),*], #returns));
    tokens.extend(result.map(|ty| quote!(.returning::<#ty>())));
    tokens.extend(function.options.description.iter().map(|text| quote!(.description(#text))));
    for param in &function.params {
        let name = param.rust_name().unwrap_or_default();
        tokens.extend(call::state_type(param).map(|ty| quote!(.needs::<#ty>(#name))));
    }
    tokens
}

fn builder_calls(function: &Function, private: &TokenStream) -> TokenStream {
    let options = &function.options;
    let (flags, tags) = (&options.flags, &options.tags);
    let mut tokens = quote!(#(.#flags())*);
    if !tags.is_empty() {
        tokens.extend(quote!(.tags([#(#tags),*])));
    }
    tokens.extend(
        options.timeout_millis.map(|ms| quote!(.timeout(#private::Duration::from_millis(#ms)))),
    );
    tokens.extend(options.title.iter().map(|title| quote!(.with_title(#title))));
    tokens.extend(options.max_result_bytes.iter().map(|bytes| quote!(.max_result_bytes(#bytes))));
    tokens.extend(options.examples.iter().map(|example| match example {
        Example::Json(object) => quote!(.example(#private::json!(#object))),
        Example::Expression(arguments) => quote!(.example(#arguments)),
    }));
    tokens
}
