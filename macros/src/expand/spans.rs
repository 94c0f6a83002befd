//! The spans and the variables of generated code.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident};
use syn::{Ident, spanned::Spanned};

/// Errors point at the user's tokens, while lints see that the code is generated.
pub fn at(tokens: impl ToTokens) -> Span {
    Span::call_site().located_at(tokens.span())
}

/// A variable that the user's own names cannot clash with.
pub fn local(name: &str) -> Ident {
    format_ident!("__{name}", span = Span::mixed_site())
}

pub fn located(tokens: &TokenStream, span: Span) -> TokenStream {
    let moved = tokens.clone().into_iter().map(|mut token| {
        token.set_span(token.span().located_at(span));
        token
    });
    moved.collect()
}
