//! A function's signature as a tool, and the function with our attributes taken off.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{
    Attribute, Expr, ExprLit, FnArg, Ident, Lit, LitStr, Meta, MetaList, Pat, PatType, ReturnType,
    Signature, Type, ext::IdentExt, parse_quote,
};

use crate::{
    cfg_attr::{self, Conditional},
    errors::Errors,
    lending,
    options::{ArgOptions, ToolOptions},
    types,
};

pub struct Function {
    pub options: ToolOptions,
    pub signature: Signature,
    pub docs: Vec<Expr>,
    pub cfgs: Vec<Attribute>,
    pub params: Vec<Param>,
    /// The type parameters that the arguments settle, and that the compiler then infers.
    pub settled: Vec<Ident>,
}

pub struct Param {
    pub pattern: Pat,
    pub ty: Type,
    pub docs: Vec<Expr>,
    pub is_state: bool,
    /// Its written type is generic, and `ty` is what that implies.
    pub is_generic: bool,
    /// The function that makes the written type of a `ty`, where no coercion does.
    pub conversion: Option<TokenStream>,
    pub options: ArgOptions,
    /// The predicates of the `cfg_attr`s that its options came from.
    pub conditions: Vec<Meta>,
}

impl Function {
    /// Reads a function, takes our attributes off its parameters, and moves their docs to its own.
    pub fn take(
        options: TokenStream,
        attributes: &mut Vec<Attribute>,
        signature: &mut Signature,
        errors: &mut Errors,
    ) -> Self {
        let mut read = ToolOptions::default();
        errors.check(read.read(options));
        let params = signature.inputs.iter_mut().filter_map(|input| match input {
            FnArg::Typed(typed) => Some(Param::take(typed, errors)),
            FnArg::Receiver(_) => None,
        });
        let params: Vec<_> = params.collect();
        allow_unused_state(&read, &params, signature);
        let docs: Vec<_> = attributes.iter().filter_map(|attribute| doc(&attribute.meta)).collect();
        if let Some(description) = read.description.as_ref().filter(|_| docs.is_empty())
            && matches!(description, Expr::Lit(_) | Expr::Macro(_))
        {
            attributes.push(parse_quote!(#[doc = #description]));
        }
        attributes.extend(parameter_docs(&params));
        let cfgs = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        let cfgs = cfgs.cloned().collect();
        Self {
            options: read,
            signature: signature.clone(),
            docs,
            cfgs,
            params,
            settled: Vec::new(),
        }
    }

    pub fn tool_name(&self) -> String {
        let own = || self.signature.ident.unraw().to_string();
        self.options.name.as_ref().map_or_else(own, |name| name.value())
    }

    /// Whether a call must be awaited: it is an `async fn`, or returns a future as `#[async_trait]` does.
    pub fn is_async(&self) -> bool {
        self.signature.asyncness.is_some()
            || self.written_result().and_then(types::future_output).is_some()
    }

    pub fn written_result(&self) -> Option<&Type> {
        match &self.signature.output {
            ReturnType::Type(_, ty) => Some(ty),
            ReturnType::Default => None,
        }
    }

    /// The type of the result, once it has been awaited.
    pub fn result(&self) -> Option<&Type> {
        let written = self.written_result()?;
        types::future_output(written)
            .filter(|_| self.signature.asyncness.is_none())
            .or(Some(written))
    }

    /// Whether it returns a `Result` whose error has a lifetime, so that the error cannot be kept.
    pub fn error_borrows(&self) -> bool {
        let mut result = self.result().filter(|it| types::inside(it, "Result").is_some()).cloned();
        let error = result.iter_mut().flat_map(types::children).nth(1);
        error.is_some_and(|error| types::has_lifetime(error.to_token_stream()))
    }

    /// The parameters that the model supplies.
    pub fn arguments(&self) -> impl DoubleEndedIterator<Item = &Param> {
        self.params.iter().filter(|param| !param.is_state)
    }
}

/// A tool declares the state that its guard or its choices take, and its body need not use that.
fn allow_unused_state(options: &ToolOptions, params: &[Param], signature: &mut Signature) {
    let choices = params.iter().map(|param| &param.options.choices);
    let callbacks =
        [&options.guard, &options.confirm_if, &options.preview].into_iter().chain(choices);
    let callbacks: Vec<_> = callbacks.flatten().collect();
    let typed = signature.inputs.iter_mut().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(typed),
        FnArg::Receiver(_) => None,
    });
    for (typed, param) in typed.zip(params).filter(|(_, param)| param.is_state) {
        let is_named = |name: &Ident| param.rust_name() == Some(name.unraw().to_string());
        if callbacks
            .iter()
            .any(|it| it.names.as_ref().is_none_or(|names| names.iter().any(is_named)))
        {
            typed.attrs.push(parse_quote!(#[allow(unused_variables)]));
        }
    }
}

impl Param {
    fn take(typed: &mut PatType, errors: &mut Errors) -> Self {
        let mut param = Self {
            pattern: (*typed.pat).clone(),
            ty: (*typed.ty).clone(),
            docs: Vec::new(),
            is_state: false,
            is_generic: false,
            conversion: None,
            options: ArgOptions::default(),
            conditions: Vec::new(),
        };
        let is_ours = |meta: &Meta, _| {
            ["doc", "state", "arg", "serde", "schemars"]
                .iter()
                .any(|name| meta.path().is_ident(name))
        };
        for Conditional { meta, predicate } in cfg_attr::take(&mut typed.attrs, is_ours) {
            let name = meta.path().get_ident().map(Ident::to_string).unwrap_or_default();
            param.conditions.extend(predicate.filter(|_| name != "doc"));
            match name.as_str() {
                "doc" => param.docs.extend(doc(&meta)),
                "state" => {
                    param.is_state = true;
                    if !matches!(meta, Meta::Path(_)) {
                        errors.at(&meta, "`#[state]` takes no options; write it alone");
                    }
                }
                "arg" => {
                    let read = |list: &MetaList| list.parse_nested_meta(|option| param.options.read_one(&option));
                    errors.check(meta.require_list().and_then(read));
                }
                _ => errors.at(&meta, "a parameter takes its options in `#[arg(..)]`, as in `#[arg(default, max = 10)]`"),
            }
        }
        // rmcp's `Parameters(args)` stands for all the arguments.
        if let (Pat::TupleStruct(unpacked), None) = (&param.pattern, &param.options.rename) {
            let name = unpacked.path.segments.last();
            param.options.flatten |= name.is_some_and(|name| name.ident == "Parameters");
        }
        for attribute in typed.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg")) {
            errors.at(
                attribute,
                "a tool's parameter cannot be conditional; put `#[cfg]` on the whole function",
            );
        }
        param
    }

    /// The type that is decoded. It owns all that the function borrows, unless it has a lifetime.
    pub fn decoded_type(&self) -> Type {
        lending::owning(&types::owned(&self.ty).0)
    }

    /// Its name in Rust, unless it is a pattern.
    pub fn rust_name(&self) -> Option<String> {
        match &self.pattern {
            Pat::Ident(plain) if plain.subpat.is_none() => Some(plain.ident.unraw().to_string()),
            _ => None,
        }
    }

    /// The name that the model sees, unless the parameter is a pattern.
    pub fn name(&self) -> Option<String> {
        let of_flattened_type =
            || self.options.flatten.then(|| self.ty.to_token_stream().to_string());
        self.options
            .rename
            .as_ref()
            .map(LitStr::value)
            .or_else(|| self.rust_name())
            .or_else(of_flattened_type)
    }
}

fn doc(meta: &Meta) -> Option<Expr> {
    let pair = meta.require_name_value().ok()?;
    pair.path.is_ident("doc").then(|| pair.value.clone())
}

/// The expression inside the invisible group of a `macro_rules` fragment.
pub fn ungrouped(expr: &Expr) -> &Expr {
    if let Expr::Group(group) = expr { ungrouped(&group.expr) } else { expr }
}

pub fn string_literal(expr: &Expr) -> Option<String> {
    match ungrouped(expr) {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

/// Rust allows no doc comment on a parameter, so `cargo doc` shows them as a section.
fn parameter_docs(params: &[Param]) -> Vec<Attribute> {
    let mut lines: Vec<Attribute> = Vec::new();
    for param in params.iter().filter(|param| !param.docs.is_empty()) {
        let heading = format!(" `{}`:", param.pattern.to_token_stream()).replace("`mut ", "`");
        let docs = &param.docs;
        lines.extend([parse_quote!(#[doc = ""]), parse_quote!(#[doc = #heading])]);
        lines.extend(docs.iter().map(|doc| -> Attribute { parse_quote!(#[doc = #doc]) }));
    }
    if !lines.is_empty() {
        lines.splice(..0, [parse_quote!(#[doc = ""]), parse_quote!(#[doc = " # Parameters"])]);
    }
    lines
}
