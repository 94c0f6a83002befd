//! Every mistake that the tokens alone show, each at its token and with its fix.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Expr, Ident, Lit, ReceiverKind, ReturnType, Safety, Type, UnOp};

use crate::{
    callbacks::check_callbacks,
    errors::Errors,
    function::{Function, Param, string_literal, ungrouped},
    generics, lending,
    options::suggestion,
    types::{self, Family},
};

const FORMATS: &[&str] =
    &["date", "date-time", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid"];

/// Where the function is.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Free,
    Impl,
    Trait { has_send_futures: bool },
}

pub fn validate(function: &Function, place: Place, errors: &mut Errors) {
    // After an option that could not be read, the description may be among the unread ones.
    if errors.0.is_empty() {
        check_description(function, errors);
    }
    check_name(function, errors);
    check_generics(function, place, errors);
    check_signature(function, errors);
    check_callbacks(function, errors);
    let mut names = Vec::new();
    for param in &function.params {
        if types::mentions(param.ty.to_token_stream(), "impl") {
            errors
                .at(&param.ty, "name one type here, since a method's state cannot be `impl Trait`");
        } else if param.is_state {
            check_state(param, errors);
        } else {
            check_argument(param, &mut names, errors);
        }
    }
}

fn check_description(function: &Function, errors: &mut Errors) {
    // `Registry::new` finds out whether the flattened type has a description.
    if function.arguments().filter(|param| param.options.flatten).count() == 1 {
        return;
    }
    let texts = function.options.description.as_ref().map_or(&*function.docs, std::slice::from_ref);
    if texts.iter().all(|text| string_literal(text).is_some_and(|text| text.trim().is_empty())) {
        let message = "a tool needs a description for the model; add a doc comment, or \
                       `#[tool(description = \"..\")]`";
        errors.at(&function.signature.ident, message);
    }
}

fn check_name(function: &Function, errors: &mut Errors) {
    let name = function.tool_name();
    let valid = name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let rule = "use 1 to 64 ASCII letters, digits, `_` or `-`, starting with a letter or `_`";
    match &function.options.name {
        _ if valid => {}
        Some(given) => errors.at(given, format!("providers refuse this tool name; {rule}")),
        None => errors.at(
            &function.signature.ident,
            format!("providers refuse this tool name; set `#[tool(name = \"..\")]`, and {rule}"),
        ),
    }
}

fn check_generics(function: &Function, place: Place, errors: &mut Errors) {
    let mut names = generics::names(&function.signature.generics);
    names.retain(|name| !function.settled.contains(name));
    let is_in_schema = |name: &&&Ident| {
        function
            .arguments()
            .any(|param| types::mentions(param.ty.to_token_stream(), &name.to_string()))
    };
    if let Some(name) = names.iter().find(is_in_schema) {
        errors.at(
            name,
            "name the type that the model writes with `#[arg(as = Type)]` on the parameter, since a tool has one schema",
        );
    } else if let Some(name) = names.first().filter(|_| place != Place::Free) {
        errors.at(name, "`tools()` cannot choose a method's own type parameter; move it to the `impl` or the trait");
    }
}

/// The future of a trait's method is `Send` only if the trait says so.
pub fn future_error(function: &Function, place: Place) -> Option<syn::Error> {
    let Place::Trait { has_send_futures } = place else { return None };
    let message = "the future of this trait method is not provably `Send`; write \
                   `fn .. -> impl Future<Output = T> + Send`, or put `#[async_trait]` on the trait";
    let says_send = |ty: &Type| {
        ["Send", "BoxFuture"].iter().any(|word| types::mentions(ty.to_token_stream(), word))
    };
    match (&function.signature.asyncness, function.written_result()) {
        _ if has_send_futures || !function.is_async() => None,
        (Some(keyword), _) => Some(syn::Error::new_spanned(keyword, message)),
        (None, Some(future)) if !says_send(future) => {
            Some(syn::Error::new_spanned(&function.signature.ident, message))
        }
        (None, _) => None,
    }
}

fn check_signature(function: &Function, errors: &mut Errors) {
    let signature = &function.signature;
    if let Safety::Unsafe(token) = &signature.safety {
        errors
            .at(token, "a tool cannot be `unsafe`, since a model calls it; wrap it in a safe one");
    }
    if let ReturnType::Type(_, ty) = &signature.output
        && matches!(**ty, Type::Never(_))
    {
        errors.at(
            ty,
            "the model waits for a result; to end the run, return `Err(ToolError::fatal(..))`",
        );
    }
    let Some(receiver) = signature.receiver() else { return };
    let is_shared = match &receiver.kind {
        ReceiverKind::Reference(_, _, mutability) => mutability.is_none(),
        ReceiverKind::Typed(_, ty) => match types::bare(ty) {
            Type::Reference(reference) => reference.mutability.is_none(),
            ty => types::name(ty).as_deref() == Some("Arc"),
        },
        _ => false,
    };
    if !is_shared {
        let message = "calls share one instance; take `&self`, and keep what changes in a `Mutex`";
        errors.at(receiver, message);
    }
}

fn check_state(param: &Param, errors: &mut Errors) {
    if let Some(option) = param.options.given.first() {
        errors.at(option, "the model never sees `#[state]`, so `#[arg]` has no effect; remove one");
    }
    let message = match types::bare(&param.ty) {
        Type::Reference(reference) if reference.mutability.is_some() => {
            "calls share their state; take `&T`, and keep what changes in a `Mutex`"
        }
        Type::Reference(reference) => match types::bare(&reference.elem) {
            Type::TraitObject(_) => "state is found by its exact type; take `&Arc<dyn Trait>`",
            ty if matches!(ty, Type::Slice(_)) || types::name(ty).as_deref() == Some("str") => {
                "state is found by its exact type; take a reference to the owned type"
            }
            _ => return,
        },
        _ => "state is borrowed; take `&T`",
    };
    errors.at(&param.ty, message);
}

fn check_argument(param: &Param, names: &mut Vec<String>, errors: &mut Errors) {
    let options = &param.options;
    let place =
        options.rename.as_ref().map_or(param.pattern.to_token_stream(), ToTokens::to_token_stream);
    match param.name() {
        None => errors
            .at(place, "the model needs a name here; take `name: Type`, and unpack it in the body"),
        Some(_) if options.flatten => {}
        Some(name) if name.is_empty() => errors.at(place, "a name cannot be empty; write one"),
        Some(name) if names.contains(&name) => {
            errors.at(place, format!("two parameters are named `{name}`; rename one"));
        }
        Some(name) => names.push(name),
    }
    for alias in &options.aliases {
        if names.contains(&alias.value()) {
            errors.at(
                alias,
                format!(
                    "`{}` is already the name of a parameter; remove this alias",
                    alias.value()
                ),
            );
        }
        names.push(alias.value());
    }
    let borrows_for_ever = matches!(types::bare(&param.ty), Type::Reference(to) if to.lifetime.as_ref().is_some_and(|own| own.ident == "static"));
    if borrows_for_ever || lending::lend(&types::owned(&param.ty).0, TokenStream::new()).is_none() {
        errors.at(
            &param.ty,
            "use an owned type, such as `String`, since this cannot be borrowed from a call",
        );
    }
    let is_option = types::inside_option(&param.ty).is_some();
    if options.flatten {
        if let Some(other) = options
            .given
            .iter()
            .find(|option| !["flatten", "as", "check"].iter().any(|it| option == it))
        {
            let fix = match other == "choices" || other == "grounded" {
                true => format!("name the field with `Tool::{other}`"),
                false => "set it on the type's fields".to_owned(),
            };
            errors.at(other, format!("`{other}` cannot go with `flatten`; {fix}"));
        } else if is_option {
            errors.at(&param.ty, "an `Option` cannot be flattened; make its fields optional");
        }
        return;
    }
    if let Some((keyword, _)) = options.default.as_ref().filter(|_| is_option) {
        let message = "`null` means `None` here, so the default could never apply; remove \
                       `default` or the `Option`";
        errors.at(keyword, message);
    }
    for (option, value) in &options.constraints {
        if let Err((on_value, message)) = check_constraint(param, &option.to_string(), value) {
            let place = if on_value { value.to_token_stream() } else { option.to_token_stream() };
            errors.at(place, message);
        }
    }
}

/// An error says whether it is about the value, as against the option.
fn check_constraint(param: &Param, option: &str, value: &Expr) -> Result<(), (bool, String)> {
    // With an adapter, a constraint is on the form that the model writes.
    let family = types::family(&param.ty).filter(|_| param.options.with.is_none());
    let fix = match (option, family) {
        (_, None)
        | (
            "min" | "max" | "exclusive_min" | "exclusive_max" | "multiple_of",
            Some(Family::Number),
        ) => None,
        ("exclusive_min" | "exclusive_max", Some(Family::Text | Family::Collection)) => {
            Some(format!(
                "a number; for a length, use `{}_len`",
                option.trim_start_matches("exclusive_")
            ))
        }
        ("multiple_of", _) => Some("a number; remove it".to_owned()),
        ("min" | "max", Some(Family::Text | Family::Collection)) => {
            Some(format!("a number; for a length, use `{option}_len`"))
        }
        ("min_len" | "max_len", Some(Family::Text | Family::Collection)) => None,
        ("min_len" | "max_len", Some(Family::Number)) => {
            Some(format!("a string or a collection; for a number, use `{}`", &option[..3]))
        }
        ("pattern" | "format", Some(Family::Text)) => None,
        ("pattern" | "format", _) => Some("a string; remove it".to_owned()),
        _ => Some("another type; remove it".to_owned()),
    };
    if let Some(fix) = fix {
        return Err((false, format!("`{option}` suits {fix}")));
    }
    let is_literal = matches!(ungrouped(value), Expr::Lit(_));
    let number = number_literal(value).and_then(|digits| digits.parse::<f64>().ok());
    let message = match (option, string_literal(value), number) {
        ("pattern", Some(pattern), _) => match regex_lite::Regex::new(&pattern) {
            Ok(_) => return Ok(()),
            Err(error) => format!(
                "invalid pattern: {error}; write a regex without look-around, backreferences or `\\p`"
            ),
        },
        ("format", Some(name), _) if FORMATS.contains(&name.as_str()) => return Ok(()),
        ("format", Some(name), _) => format!("unknown format; {}", suggestion(&name, FORMATS)),
        ("format", ..) => {
            format!("`format` takes a string literal; use one of {}", FORMATS.join(", "))
        }
        ("pattern", ..) if is_literal => "`pattern` takes a string; put it in quotes".to_owned(),
        ("pattern", ..) => return Ok(()),
        (_, _, None) if is_literal => format!("`{option}` takes a number, as in `{option} = 10`"),
        ("min_len" | "max_len", _, Some(length)) if length < 0.0 || length.fract() != 0.0 => {
            "a length is a whole number; write 0 or more".to_owned()
        }
        ("multiple_of", _, Some(step)) if step <= 0.0 => {
            "`multiple_of` must be above zero; write a positive step".to_owned()
        }
        (_, _, Some(lower)) => return check_range(param, option, lower).map_err(|it| (true, it)),
        _ => return Ok(()),
    };
    Err((true, message))
}

/// If `option` is a lower bound, checks that it leaves a value below each upper bound.
fn check_range(param: &Param, option: &str, lower: f64) -> Result<(), String> {
    let uppers: &[&str] = match option {
        "min" | "exclusive_min" => &["max", "exclusive_max"],
        "min_len" => &["max_len"],
        _ => &[],
    };
    for (other, value) in &param.options.constraints {
        let name = other.to_string();
        let upper = number_literal(value).and_then(|digits| digits.parse::<f64>().ok());
        let Some(upper) = upper.filter(|_| uppers.contains(&name.as_str())) else { continue };
        if lower > upper {
            return Err(format!("`{option}` is above `{name}`, so no value fits; swap them"));
        }
        // Two wide integers can differ and still round to one float.
        let is_equal = lower == upper && lower.abs() < 1e15;
        if is_equal && [option, &name].iter().any(|it| it.starts_with("exclusive")) {
            return Err(format!("`{option}` equals `{name}`, so no value fits; widen the range"));
        }
    }
    Ok(())
}

/// The digits of a number literal, which may be too wide for the type that Rust would infer.
pub fn number_literal(expr: &Expr) -> Option<String> {
    match ungrouped(expr) {
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            Some(format!("-{}", number_literal(&unary.expr)?))
        }
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(number) => Some(number.base10_digits().to_owned()),
            Lit::Float(number) => Some(number.base10_digits().trim_end_matches('.').to_owned()),
            _ => None,
        },
        _ => None,
    }
}
