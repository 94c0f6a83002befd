//! What the spelling of a type shows. Traits decide the rest, at the type's use.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{
    GenericArgument, Path, PathArguments, Type, TypeArray, TypeGroup, TypeParamBound, TypeParen,
    TypeReference, TypeSlice, parse_quote_spanned, spanned::Spanned,
};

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
pub fn arguments(path: &Path) -> impl Iterator<Item = &GenericArgument> {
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

/// The type of the single values in a parameter, inside its options, lists and pointers.
pub fn item(ty: &Type) -> Type {
    const HOLDERS: &[&str] =
        &["Option", "Patch", "Vec", "VecDeque", "HashSet", "BTreeSet", "Box", "Arc", "Cow"];
    match bare(ty) {
        Type::Slice(TypeSlice { elem, .. }) | Type::Array(TypeArray { elem, .. }) => item(elem),
        ty => match HOLDERS.iter().find_map(|holder| inside(ty, holder)) {
            Some(inner) => item(inner),
            None => owner(ty).unwrap_or_else(|| ty.clone()),
        },
    }
}

/// The types that are written directly inside this one.
pub fn children(ty: &mut Type) -> Vec<&mut Type> {
    match ty {
        Type::Reference(TypeReference { elem, .. })
        | Type::Slice(TypeSlice { elem, .. })
        | Type::Array(TypeArray { elem, .. })
        | Type::Paren(TypeParen { elem, .. })
        | Type::Group(TypeGroup { elem, .. }) => vec![elem],
        Type::Tuple(tuple) => tuple.elems.iter_mut().collect(),
        Type::Path(path) => match path.path.segments.last_mut().map(|last| &mut last.arguments) {
            Some(PathArguments::AngleBracketed(inside)) => (inside.args.iter_mut())
                .filter_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None })
                .collect(),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// The type that owns a `str`, a `Path` or a slice.
pub fn owner(borrowed: &Type) -> Option<Type> {
    let span = borrowed.span();
    match (bare(borrowed), name(borrowed).as_deref()) {
        (Type::Slice(TypeSlice { elem, .. }), _) => {
            Some(parse_quote_spanned!(span=> ::std::vec::Vec<#elem>))
        }
        (_, Some("str")) => Some(parse_quote_spanned!(span=> ::std::string::String)),
        (_, Some("Path")) => Some(parse_quote_spanned!(span=> ::std::path::PathBuf)),
        _ => None,
    }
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

/// The type that owns a parameter's value, and how to pass it. It can still hold references.
pub fn owned(ty: &Type) -> (Type, Passing) {
    // The standard `Path` is not the only type of that name, so its own impl names its owner.
    let owner = |borrowed: &Type| match name(borrowed).as_deref() {
        Some("Path") => {
            Some(parse_quote_spanned!(ty.span()=> <#borrowed as ::std::borrow::ToOwned>::Owned))
        }
        _ => owner(borrowed),
    };
    let (owned, passing) = match (bare(ty), inside_option(ty).map(bare)) {
        (Type::Reference(TypeReference { elem, mutability, .. }), _) => {
            let passing = if mutability.is_some() { Passing::Mutable } else { Passing::Borrowed };
            (owner(elem).unwrap_or_else(|| bare(elem).clone()), passing)
        }
        (_, Some(Type::Reference(TypeReference { elem, mutability: None, .. }))) => {
            let (inner, passing) = owner(elem)
                .map_or((bare(elem).clone(), Passing::OptionRef), |it| (it, Passing::OptionDeref));
            (parse_quote_spanned!(ty.span()=> ::std::option::Option<#inner>), passing)
        }
        _ => (ty.clone(), Passing::Owned),
    };
    (syn::parse2(without_lifetimes(owned.to_token_stream())).unwrap_or(owned), passing)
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

pub fn has_word(code: &impl ToTokens, word: &Ident) -> bool {
    mentions(code.to_token_stream(), &word.to_string())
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
