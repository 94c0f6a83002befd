//! What the spelling of a type shows. Traits decide the rest, at the type's use.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::{GenericArgument, Path, PathArguments, Type, TypeParamBound, spanned::Spanned};

/// The type inside any parentheses, or the invisible group of a `macro_rules` fragment.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => bare(&inner.elem),
        Type::Group(inner) => bare(&inner.elem),
        ty => ty,
    }
}

/// The last name of a path, such as `Vec`.
pub fn name(ty: &Type) -> Option<String> {
    let Type::Path(path) = bare(ty) else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}

/// The generic arguments of the last name of a path.
fn arguments(path: &Path) -> impl Iterator<Item = &GenericArgument> {
    let inside = path.segments.last().and_then(|last| match &last.arguments {
        PathArguments::AngleBracketed(inside) => Some(&inside.args),
        _ => None,
    });
    inside.into_iter().flatten()
}

/// The `T` of `Wrapper<T>` or `Wrapper<'a, T>`, if the type has this name.
pub fn inside<'a>(ty: &'a Type, wrapper: &str) -> Option<&'a Type> {
    let Type::Path(path) = bare(ty) else { return None };
    let first = arguments(&path.path).find_map(|argument| match argument {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    });
    first.filter(|_| name(ty).as_deref() == Some(wrapper))
}

pub fn inside_option(ty: &Type) -> Option<&Type> {
    inside(ty, "Option")
}

/// The `T` of `&T`.
pub fn referent(ty: &Type) -> Option<&Type> {
    if let Type::Reference(reference) = bare(ty) { Some(bare(&reference.elem)) } else { None }
}

/// The `T` of `impl Future<Output = T>`, `Pin<Box<dyn Future<Output = T>>>` or `BoxFuture<'_, T>`.
pub fn future_output(ty: &Type) -> Option<&Type> {
    let bounds = match bare(inside(ty, "Pin").and_then(|boxed| inside(boxed, "Box")).unwrap_or(ty))
    {
        Type::ImplTrait(anonymous) => &anonymous.bounds,
        Type::TraitObject(object) => &object.bounds,
        other => return inside(other, "BoxFuture"),
    };
    bounds.iter().find_map(|bound| {
        let TypeParamBound::Trait(bound) = bound else { return None };
        bound.path.segments.last().filter(|last| last.ident == "Future")?;
        arguments(&bound.path).find_map(|argument| match argument {
            GenericArgument::AssocType(output) => Some(&output.ty),
            _ => None,
        })
    })
}

/// Whether a type has a lifetime of one call. That of a `Cow` does not count, since it decodes as owned.
pub fn has_lifetime(tokens: TokenStream) -> bool {
    let text = tokens.to_string().replace(' ', "").replace("Cow<'", "").replace("'static", "");
    text.contains('\'')
}

/// How a decoded value is passed to the function.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Owned,
    Borrowed,
    Mutable,
    /// `Option<&T>`, where the owner derefs to `T` or is `T`.
    OptionDeref,
    OptionRef,
}

/// The type to decode for a parameter, and how to pass it.
pub fn owned(ty: &Type) -> (TokenStream, Passing) {
    let span = ty.span();
    let owner = |borrowed: &Type| match (bare(borrowed), name(borrowed).as_deref()) {
        (Type::Slice(_), _) | (_, Some("str" | "Path")) => {
            (quote_spanned!(span=> <#borrowed as ::std::borrow::ToOwned>::Owned), true)
        }
        _ => (borrowed.to_token_stream(), false),
    };
    let (owned, passing) = match (bare(ty), inside_option(ty).map(bare)) {
        (Type::Reference(reference), _) => {
            let mutable = reference.mutability.is_some();
            let passing = if mutable { Passing::Mutable } else { Passing::Borrowed };
            match bare(&reference.elem) {
                Type::Slice(slice) => (vec_of(&slice.elem), passing),
                other => (owner(other).0, passing),
            }
        }
        (_, Some(Type::Reference(reference))) if reference.mutability.is_none() => {
            let (inner, derefs) = match bare(&reference.elem) {
                Type::Slice(slice) => (vec_of(&slice.elem), true),
                other => owner(other),
            };
            let passing = if derefs { Passing::OptionDeref } else { Passing::OptionRef };
            (quote_spanned!(span=> ::std::option::Option<#inner>), passing)
        }
        _ => (ty.to_token_stream(), Passing::Owned),
    };
    (without_lifetimes(owned), passing)
}

fn vec_of(item: &Type) -> TokenStream {
    quote_spanned!(item.span()=> ::std::vec::Vec<#item>)
}

/// The function's own lifetimes mean nothing in its registry entry, so they become `'_`.
pub fn without_lifetimes(tokens: TokenStream) -> TokenStream {
    with_lifetime(tokens, "_")
}

pub fn with_lifetime(tokens: TokenStream, lifetime: &str) -> TokenStream {
    let mut after_tick = false;
    let erase = |token: TokenTree| {
        let is_lifetime = after_tick;
        after_tick = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match token {
            TokenTree::Ident(name) if is_lifetime && name != "static" => {
                Ident::new(lifetime, name.span()).into()
            }
            TokenTree::Group(old) => {
                let mut new = Group::new(old.delimiter(), with_lifetime(old.stream(), lifetime));
                new.set_span(old.span());
                new.into()
            }
            token => token,
        }
    };
    tokens.into_iter().map(erase).collect()
}

/// Whether the word or the sign occurs anywhere in the tokens.
pub fn mentions(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == word,
        TokenTree::Group(group) => mentions(group.stream(), word),
        TokenTree::Punct(punct) => word.starts_with(punct.as_char()),
        _ => false,
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Number,
    Text,
    Collection,
    Boolean,
}

/// The family of a standard type. `Registry::new` judges the others by their schemas.
pub fn family(ty: &Type) -> Option<Family> {
    match bare(inside_option(ty).unwrap_or(ty)) {
        Type::Reference(reference) => family(&reference.elem),
        Type::Slice(_) | Type::Array(_) => Some(Family::Collection),
        ty => match name(ty)?.as_str() {
            "u8" | "u16" | "u32" | "u64" | "u128" | "usize" | "f32" | "f64" => Some(Family::Number),
            "i8" | "i16" | "i32" | "i64" | "i128" | "isize" => Some(Family::Number),
            "String" | "str" | "char" | "PathBuf" => Some(Family::Text),
            "Vec" | "VecDeque" | "HashSet" | "BTreeSet" | "HashMap" | "BTreeMap" => {
                Some(Family::Collection)
            }
            "bool" => Some(Family::Boolean),
            _ => None,
        },
    }
}
