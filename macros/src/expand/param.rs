//! Declares one parameter that the model supplies.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Ident, Type, spanned::Spanned};

use super::spans::{at, local, located};
use crate::{
    function::{Param, string_literal, ungrouped},
    lending,
    types::{self, Passing},
    validate::number_literal,
};

pub fn declare(param: &Param, private: &TokenStream) -> TokenStream {
    let owned = param.decoded_type().into_token_stream();
    let (name, docs, options) = (param.name(), &param.docs, &param.options);
    // An unfit type is reported at the receiver of the probe's method, so that takes the type's place.
    let (mut tokens, writer) = if let Some(adapter) = &options.with {
        let wrapped = wrap_adapter(adapter, &param.ty, private);
        let probe = quote!(#private::Probe::<#private::Adapted<#owned, #wrapped>>::NEW);
        (
            quote_spanned!(adapter.span()=> { let probe = #probe; probe.adapted(#name, &[#(#docs),*]) }),
            quote!(#probe.adapted_writer()),
        )
    } else if borrows(param) {
        let (lasting, value) = (types::with_lifetime(owned.clone(), "static"), local("value"));
        (
            quote!(#private::borrowing::<#lasting>(#name, &[#(#docs),*], |#value| #value.check::<#owned>())),
            quote!(),
        )
    } else {
        let probe = quote!(#private::Probe::<#owned>::NEW);
        (
            quote_spanned!(param.ty.span()=> { let probe = #probe; probe.param(#name, &[#(#docs),*]) }),
            quote!(#probe.writer()),
        )
    };
    if let Some((keyword, value)) = &options.default {
        tokens.extend(default(param, keyword, value.as_ref(), &writer, private));
        if !matches!(value, Some(Expr::Lit(_))) {
            let code = value.as_ref().map_or_else(|| "Default::default()".to_owned(), source_text);
            tokens.extend(quote!(.default_code(#code)));
        }
    }
    if let Some(adapter) = &options.with {
        let ty = types::inside_option(&param.ty).unwrap_or(&param.ty);
        let code = format!("{} for {}", source_text(adapter), source_text(ty));
        tokens.extend(quote!(.adapter_code(#code)));
    }
    for (option, value) in &options.constraints {
        let option = option.to_string();
        let value = number_literal(value).map_or_else(|| quote!(#value), |digits| quote!(#digits));
        tokens.extend(quote!(.constraint(#option, #value)));
    }
    if let Some(rust_name) = param.rust_name().filter(|_| options.rename.is_some()) {
        tokens.extend(quote!(.declared_as(#rust_name)));
    }
    tokens.extend(options.aliases.iter().map(|alias| quote!(.alias(#alias))));
    tokens.extend(options.flatten.then(|| quote!(.flatten())));
    tokens
}

/// Without spaces, which each compiler version may place differently.
pub fn source_text(code: &impl ToTokens) -> String {
    code.to_token_stream().to_string().split_whitespace().collect()
}

/// Whether the type may borrow from the arguments, as `Query<'a>` does.
pub fn borrows(param: &Param) -> bool {
    let is_double_option = types::inside_option(&param.ty).and_then(types::inside_option).is_some();
    types::has_lifetime(param.decoded_type().into_token_stream())
        && param.options.with.is_none()
        && param.options.default.is_none()
        && !is_double_option
}

/// A parameter that is an `Option` or a `Patch` needs only the adapter of what is inside.
fn wrap_adapter(adapter: &Type, ty: &Type, private: &TokenStream) -> TokenStream {
    let in_option = types::inside_option(ty);
    if matches!(types::name(adapter).as_deref(), Some("Option" | "Patch")) {
        quote!(#adapter)
    } else if types::inside(ty, "Patch").or(in_option.and_then(types::inside_option)).is_some() {
        quote!(#private::Patch<#adapter>)
    } else if in_option.is_some() {
        quote!(#private::Option<#adapter>)
    } else {
        quote!(#adapter)
    }
}

fn default(
    param: &Param,
    keyword: &Ident,
    value: Option<&Expr>,
    writer: &TokenStream,
    private: &TokenStream,
) -> TokenStream {
    let is_adapted = param.options.with.is_some();
    let ty = types::without_lifetimes(param.ty.to_token_stream());
    let (owned, passing) = types::owned(&param.ty);
    let made = match value {
        None => quote_spanned!(keyword.span()=> ::std::default::Default::default()),
        Some(literal)
            if is_adapted
                && (string_literal(literal).is_some() || number_literal(literal).is_some()) =>
        {
            return quote!(.written_default(#private::json!(#literal)));
        }
        Some(text) if string_literal(text).is_some() => {
            let private = located(private, text.span());
            quote_spanned!(at(text)=> #private::FromText::from_text(#text))
        }
        Some(value) if lending::has_references(&owned) => {
            let borrowed = local("borrowed");
            let converted = lending::own(&owned, quote!(#borrowed));
            quote!({ let #borrowed: #ty = #value; let #borrowed = &#borrowed; #converted })
        }
        // A generic parameter takes a borrowed value too, as in `default = Path::new(".")`.
        Some(value) if param.is_generic && is_converted(&owned) => {
            quote!(#private::From::from(#value))
        }
        Some(value) if passing == Passing::Owned => value.to_token_stream(),
        Some(value) => {
            let borrowed = local("borrowed");
            quote!({ let #borrowed: #ty = #value; #private::ToOwned::to_owned(#borrowed) })
        }
    };
    let is_stated =
        value.is_none_or(|value| is_constant(value) || is_adapted && is_constant_duration(value));
    let stated = is_stated.then(|| quote!(.stated(#writer)));
    quote!(.default(|| #made) #stated)
}

fn is_converted(owned: &Type) -> bool {
    matches!(types::name(owned).as_deref(), Some("String" | "PathBuf" | "Vec" | "Box"))
}

/// Such as `Duration::from_secs(30)`.
fn is_constant_duration(expr: &Expr) -> bool {
    let Expr::Call(call) = ungrouped(expr) else { return false };
    types::mentions(call.func.to_token_stream(), "Duration") && call.args.iter().all(is_constant)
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
