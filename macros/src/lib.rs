//! The `#[tool]` attribute of toolwright. Depend on `toolwright`, which re-exports and documents it.
//!
//! `options` and `function` parse, `conversion` settles generic arguments, `validate` reports every mistake, and `expand` writes the entry.
//! `free_function` and `block` put those together for each kind of item.

mod block;
mod callbacks;
mod cfg_attr;
mod conversion;
mod errors;
mod expand;
mod free_function;
mod function;
mod generics;
mod guide;
mod item;
mod lending;
mod options;
mod placement;
mod types;
mod validate;

use proc_macro::TokenStream;

/// This macro is defined in `toolwright-macros`.
#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(options.into(), item.into()).into()
}

/// The text of a guide, for toolwright's own rustdoc.
#[doc(hidden)]
#[proc_macro]
pub fn __guide(path: TokenStream) -> TokenStream {
    let page = guide::page(&syn::parse_macro_input!(path as syn::LitStr).value());
    quote::quote!(#page).into()
}
