//! Gives each generic argument, such as `impl AsRef<Path>`, the owned type that its bounds imply.

use quote::{ToTokens, quote};
use syn::{
    Error, GenericArgument, Generics, Ident, Result, Type, TypeParamBound, WherePredicate,
    parse_quote,
};

use crate::{errors::Errors, function::Function, types};

/// A bound can name another type parameter, and so on. No real signature goes deeper.
const MAX_DEPTH: usize = 8;
const ITERATORS: [&str; 3] = ["Iterator", "ExactSizeIterator", "DoubleEndedIterator"];

/// Rewrites the types of the arguments, and notes which type parameters that settles.
pub fn settle_arguments(function: &mut Function, errors: &mut Errors) {
    let generics = function.signature.generics.clone();
    let is_in_state = |name: &Ident| {
        function.params.iter().any(|param| param.is_state && types::has_word(&param.ty, name))
    };
    let open = generics.type_params().map(|it| it.ident.clone()).filter(|it| !is_in_state(it));
    let mut settler = Settler { generics: &generics, open: open.collect(), settled: Vec::new() };
    let mut arguments = Vec::from_iter(function.params.iter_mut().filter(|it| !it.is_state));
    // A type that one argument names holds for the others with the same type parameter.
    arguments.sort_by_key(|param| param.options.named_type.is_none());
    for param in arguments {
        if let Some(named) = param.options.named_type.clone() {
            settler.note_named(&param.ty, &named);
            param.ty = named;
            continue;
        }
        let mut ty = param.ty.clone();
        if types::referent(&ty).is_some_and(is_system_text) {
            (ty, param.conversion) = (parse_quote!(&str), Some(quote!(::std::ffi::OsStr::new)));
        } else if settler.bounds(&ty).is_some_and(|bounds| has_bound(&bounds, &ITERATORS)) {
            param.conversion = Some(quote!(::std::iter::IntoIterator::into_iter));
        }
        let settled = settler.settle(&mut ty, 0);
        param.is_generic =
            ty.to_token_stream().to_string() != param.ty.to_token_stream().to_string();
        // After an error, the argument gets a type that causes no second one.
        param.ty = errors.check(settled).map_or(parse_quote!(()), |()| ty);
    }
    function.settled = settler.settled.into_iter().map(|(name, _)| name).collect();
    // The compiler infers a type parameter that only a settled one's bounds mention.
    let bounds = |name: &Ident| bounds_of(&generics, &parse_quote!(#name));
    let mentioned: Vec<_> = function.settled.iter().flat_map(bounds).collect();
    let is_inferred = |name: &&Ident| mentioned.iter().any(|bound| types::has_word(bound, name));
    function.settled.extend(settler.open.iter().filter(is_inferred).cloned());
}

struct Settler<'a> {
    generics: &'a Generics,
    /// The type parameters that no state has.
    open: Vec<Ident>,
    settled: Vec<(Ident, Option<Type>)>,
}

impl Settler<'_> {
    fn note_named(&mut self, written: &Type, named: &Type) {
        for name in self.open.iter().filter(|name| types::has_word(written, name)) {
            let is_whole = *name == types::bare(written).to_token_stream().to_string();
            self.settled.push((name.clone(), is_whole.then(|| named.clone())));
        }
    }

    fn settle(&mut self, ty: &mut Type, depth: usize) -> Result<()> {
        let parameter = self.open.iter().find(|it| **it == ty.to_token_stream().to_string());
        let parameter = parameter.cloned();
        let known = self.settled.iter().find(|(name, _)| Some(name) == parameter.as_ref());
        if let Some((_, Some(known))) = known {
            *ty = known.clone();
            return Ok(());
        }
        let Some(bounds) = self.bounds(ty) else {
            return types::children(ty).into_iter().try_for_each(|it| self.settle(it, depth));
        };
        let implied = self.implied(ty, &bounds).filter(|_| depth < MAX_DEPTH);
        // Where no type follows, other arguments of this type get one that causes no second error.
        let stand_in = implied.is_none().then(|| parse_quote!(()));
        self.settled.extend(parameter.map(|name| (name, stand_in)));
        let mut implied = implied.ok_or_else(|| no_type_follows(ty))?;
        self.settle(&mut implied, depth + 1)?;
        *ty = implied;
        Ok(())
    }

    /// The bounds of a type that stands for any type with them.
    fn bounds(&self, ty: &Type) -> Option<Vec<TypeParamBound>> {
        match ty {
            Type::ImplTrait(anonymous) => Some(anonymous.bounds.iter().cloned().collect()),
            Type::TraitObject(object) => Some(object.bounds.iter().cloned().collect()),
            _ => {
                let is_parameter =
                    self.open.iter().any(|it| *it == ty.to_token_stream().to_string());
                (is_parameter || self.is_associated(ty)).then(|| bounds_of(self.generics, ty))
            }
        }
    }

    /// Whether this is a type such as `I::Item`.
    fn is_associated(&self, ty: &Type) -> bool {
        matches!(ty, Type::Path(path) if self.open.iter().any(|name| {
            path.qself.as_ref().map_or(path.path.segments[0].ident == *name, |it| types::has_word(&it.ty, name))
        }))
    }

    fn implied(&self, subject: &Type, bounds: &[TypeParamBound]) -> Option<Type> {
        let all: Vec<_> = bounds.iter().filter_map(|it| self.implied_by(subject, it)).collect();
        let is_named = |ty: &Type, name: &str| types::name(ty).as_deref() == Some(name);
        let is_string = |ty: &&Type| is_named(ty, "String");
        // A `String` is also a path and bytes. Any other type is likely to be `Display` by itself.
        let fits_string = |ty: &Type| {
            is_string(&ty)
                || is_named(ty, "PathBuf")
                || types::inside(ty, "Vec").is_some_and(|item| is_named(item, "u8"))
        };
        let other = all.iter().find(|ty| !fits_string(ty));
        let owned = other.or(all.iter().find(is_string)).or(all.first())?;
        let must_copy = has_bound(bounds, &["Copy"]);
        Some(match types::name(owned).as_deref() {
            Some("String") if must_copy => parse_quote!(&str),
            Some("PathBuf") if must_copy => parse_quote!(&::std::path::Path),
            _ => owned.clone(),
        })
    }

    fn implied_by(&self, subject: &Type, bound: &TypeParamBound) -> Option<Type> {
        let TypeParamBound::Trait(bound) = bound else { return None };
        let target = types::arguments(&bound.path).find_map(|argument| match argument {
            GenericArgument::Type(ty) => Some(ty.clone()),
            GenericArgument::AssocType(named) if named.ident != "IntoIter" => {
                Some(named.ty.clone())
            }
            GenericArgument::Constraint(named) if named.ident == "Item" => {
                let bounds = &named.bounds;
                Some(parse_quote!(impl #bounds))
            }
            _ => None,
        });
        let string = parse_quote!(::std::string::String);
        let name = bound.path.segments.last()?.ident.to_string();
        Some(match (name.as_str(), target) {
            ("ToString" | "Display" | "ToSocketAddrs", _) => string,
            (name, item) if name == "IntoIterator" || ITERATORS.contains(&name) => {
                let item = item.unwrap_or_else(|| match subject {
                    Type::ImplTrait(_) => parse_quote!(impl Sized),
                    named => parse_quote!(#named::Item),
                });
                parse_quote!(::std::vec::Vec<#item>)
            }
            // serde writes an `OsString` differently on each platform.
            ("AsRef" | "Into", Some(target)) if is_system_text(&target) => string,
            ("AsRef" | "Deref", Some(target)) => types::owner(&target)
                .or_else(|| types::inside(&target, "Vec").map(|_| target.clone()))
                .unwrap_or_else(|| parse_quote!(::std::boxed::Box<#target>)),
            ("Borrow", Some(target)) => types::owner(&target).unwrap_or(target),
            // serde decodes an `Arc` or an `Rc` only with one of its features.
            ("Into", Some(target)) => {
                let shared = types::inside(&target, "Arc").or(types::inside(&target, "Rc"));
                shared.map_or(target.clone(), |it| types::owner(it).unwrap_or_else(|| it.clone()))
            }
            _ => return None,
        })
    }
}

fn has_bound(bounds: &[TypeParamBound], names: &[&str]) -> bool {
    bounds.iter().any(|bound| {
        let last = if let TypeParamBound::Trait(bound) = bound {
            bound.path.segments.last()
        } else {
            None
        };
        last.is_some_and(|last| names.iter().any(|name| last.ident == name))
    })
}

fn is_system_text(ty: &Type) -> bool {
    matches!(types::name(ty).as_deref(), Some("OsStr" | "OsString"))
}

/// The bounds of a type parameter or of its associated type, from its declaration and from `where`.
fn bounds_of(generics: &Generics, subject: &Type) -> Vec<TypeParamBound> {
    // `<I as IntoIterator>::Item` and `I::Item` are one type.
    let spelling = |ty: &Type| match ty {
        Type::Path(path)
            if let (Some(qself), Some(last)) = (&path.qself, path.path.segments.last()) =>
        {
            format!("{} :: {}", qself.ty.to_token_stream(), last.ident)
        }
        other => other.to_token_stream().to_string(),
    };
    let subject = spelling(subject);
    let declared = generics.type_params().filter(|it| it.ident == subject).map(|it| &it.bounds);
    let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let in_clauses = clauses.filter_map(|predicate| match predicate {
        WherePredicate::Type(it) if spelling(&it.bounded_ty) == subject => Some(&it.bounds),
        _ => None,
    });
    declared.chain(in_clauses).flatten().cloned().collect()
}

fn no_type_follows(ty: &Type) -> Error {
    let message = "name the type that the model writes here with `#[arg(as = Type)]` on the \
                   parameter; a type follows by itself only from `AsRef`, `Borrow`, `Into`, \
                   `IntoIterator`, `ToString` or `Display`";
    Error::new_spanned(ty, message)
}
