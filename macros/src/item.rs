//! The items that `#[tool]` goes on. Each survives any error, so the editor keeps working.

use proc_macro2::{Span, TokenStream};

use crate::{block, errors::Errors, free_function};

pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let has_keyword =
        |keyword: &str| item.clone().into_iter().any(|token| token.to_string() == keyword);
    let expanded = if let Ok(function) = syn::parse2(item.clone()) {
        Ok(free_function::expand(options, function, &mut errors))
    } else if has_keyword("trait") {
        syn::parse2(item.clone()).map(|item| block::expand_trait(options, item, &mut errors))
    } else if has_keyword("impl") {
        syn::parse2(item.clone()).map(|item| block::expand_impl(options, item, &mut errors))
    } else {
        let message = "`#[tool]` goes on a function, an `impl` block or a trait; move it to one";
        Err(syn::Error::new(Span::call_site(), message))
    };
    let mut output = errors.check(expanded).unwrap_or(item);
    output.extend(errors.0.iter().map(syn::Error::to_compile_error));
    output
}
