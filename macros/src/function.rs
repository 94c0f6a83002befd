//! A function's signature as a tool, and the function with our attributes taken off.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{
    Attribute, Expr, ExprLit, FnArg, Ident, Lit, Meta, Pat, PatType, Signature, Type,
    ext::IdentExt, parse_quote,
};

use crate::{
    Errors,
    options::{ArgOptions, ToolOptions},
};

pub struct Function {
    pub options: ToolOptions,
    pub signature: Signature,
    pub docs: Vec<Expr>,
    pub cfgs: Vec<Attribute>,
    pub params: Vec<Param>,
}

pub struct Param {
    pub pattern: Pat,
    pub ty: Type,
    pub docs: Vec<Expr>,
    pub is_state: bool,
    pub options: ArgOptions,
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
        let docs: Vec<_> = attributes.iter().filter_map(doc).collect();
        if let Some(description) = read.description.as_ref().filter(|_| docs.is_empty())
            && matches!(description, Expr::Lit(_) | Expr::Macro(_))
        {
            attributes.push(parse_quote!(#[doc = #description]));
        }
        attributes.extend(parameter_docs(&params));
        let cfgs = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        let cfgs = cfgs.cloned().collect();
        Self { options: read, signature: signature.clone(), docs, cfgs, params }
    }

    pub fn tool_name(&self) -> String {
        let own = || self.signature.ident.unraw().to_string();
        self.options.name.as_ref().map_or_else(own, |name| name.value())
    }

    /// The parameters that the model supplies.
    pub fn arguments(&self) -> impl DoubleEndedIterator<Item = &Param> {
        self.params.iter().filter(|param| !param.is_state)
    }
}

impl Param {
    fn take(typed: &mut PatType, errors: &mut Errors) -> Self {
        let (mut docs, mut is_state, mut options) = (Vec::new(), false, ArgOptions::default());
        typed.attrs.retain(|attribute| {
            let name = attribute.path().get_ident().map(Ident::to_string).unwrap_or_default();
            match (name.as_str(), &attribute.meta) {
                ("doc", _) => docs.extend(doc(attribute)),
                ("state", Meta::Path(_)) => is_state = true,
                ("state", _) => {
                    is_state = true;
                    errors.at(attribute, "`#[state]` takes no options; write it alone");
                }
                ("arg", _) => _ = errors.check(attribute.parse_nested_meta(|m| options.read_one(&m))),
                ("serde" | "schemars", _) => errors.at(
                    attribute,
                    "a parameter takes its options in `#[arg(..)]`, as in `#[arg(default, max = 10)]`",
                ),
                ("cfg", _) => {
                    let fix = "put `#[cfg]` on the whole function";
                    errors.at(attribute, format!("a tool's parameter cannot be conditional; {fix}"));
                    return true;
                }
                _ => return true,
            }
            false
        });
        Self { pattern: (*typed.pat).clone(), ty: (*typed.ty).clone(), docs, is_state, options }
    }

    /// The name that the model sees, unless the parameter is a pattern.
    pub fn name(&self) -> Option<String> {
        match (&self.options.rename, &self.pattern) {
            (Some(name), _) => Some(name.value()),
            (_, Pat::Ident(plain)) if plain.subpat.is_none() => {
                Some(plain.ident.unraw().to_string())
            }
            _ if self.options.flatten => Some(self.ty.to_token_stream().to_string()),
            _ => None,
        }
    }
}

fn doc(attribute: &Attribute) -> Option<Expr> {
    let pair = attribute.meta.require_name_value().ok()?;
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
