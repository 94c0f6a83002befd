//! The options inside `#[tool(..)]` and `#[arg(..)]`.

use proc_macro2::{Group, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    Error, Expr, ExprPath, Ident, Lit, LitStr, Path, Result, Token, Type, bracketed,
    ext::IdentExt,
    meta::ParseNestedMeta,
    parenthesized,
    parse::{Parse, ParseStream, Parser},
    punctuated::Punctuated,
    token,
};

const TOOL: &[&str] = &[
    "name",
    "description",
    "example",
    "tags",
    "confirm",
    "confirm_if",
    "guard",
    "preview",
    "read_only",
    "trusted",
    "exclusive",
    "answered_later",
    "deferred",
    "title",
    "idempotent",
    "non_destructive",
    "closed_world",
    "timeout",
    "max_result_bytes",
    "crate",
];
const ARG: &[&str] = &[
    "default",
    "rename",
    "alias",
    "flatten",
    "with",
    "min",
    "max",
    "min_len",
    "max_len",
    "pattern",
    "format",
    "exclusive_min",
    "exclusive_max",
    "multiple_of",
    "as",
    "check",
    "choices",
    "grounded",
];
const REPEATABLE: &[&str] = &["example", "alias", "check"];

#[derive(Default)]
pub struct ToolOptions {
    pub name: Option<LitStr>,
    pub description: Option<Expr>,
    pub title: Option<Expr>,
    pub examples: Vec<Example>,
    pub confirm_if: Option<Callback>,
    pub guard: Option<Callback>,
    pub preview: Option<Callback>,
    pub max_result_bytes: Option<Expr>,
    pub tags: Vec<LitStr>,
    /// The options without a value, such as `confirm`. Each is also the name of a builder method.
    pub flags: Vec<Ident>,
    pub timeout_millis: Option<u64>,
    pub krate: Option<Path>,
    pub given: Vec<Ident>,
}

/// The function of `guard`, `confirm_if`, `preview` or `choices`.
pub struct Callback {
    pub path: ExprPath,
    /// The tool's parameters that it takes, as in `is_large(cents)`. Without a list it takes them all.
    pub names: Option<Vec<Ident>>,
}

impl Callback {
    /// The function's path, as it was written.
    pub fn name(&self) -> String {
        self.path.to_token_stream().to_string().replace(' ', "")
    }
}

impl Parse for Callback {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let path = input.parse()?;
        if input.peek(Token![.]) {
            return Err(input.error("not a function's path"));
        } else if !input.peek(token::Paren) {
            return Ok(Self { path, names: None });
        }
        let inside;
        parenthesized!(inside in input);
        let names = inside.parse_terminated(Ident::parse_any, Token![,])?;
        Ok(Self { path, names: Some(names.into_iter().collect()) })
    }
}

pub enum Example {
    /// An object in braces, for `json!`.
    Json(Group),
    /// JSON text, or a `Value`.
    Expression(Box<Expr>),
}

impl Parse for Example {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.peek(token::Brace) {
            input.parse().map(Self::Json)
        } else {
            input.parse().map(Self::Expression)
        }
    }
}

#[derive(Default)]
pub struct ArgOptions {
    /// The keyword, and its value unless that is the type's own default.
    pub default: Option<(Ident, Option<Expr>)>,
    pub rename: Option<LitStr>,
    pub aliases: Vec<LitStr>,
    pub with: Option<Type>,
    /// The type to decode for a generic parameter, from `as = Type`.
    pub named_type: Option<Type>,
    pub checks: Vec<ExprPath>,
    pub choices: Option<Callback>,
    pub grounded: bool,
    pub flatten: bool,
    pub constraints: Vec<(Ident, Expr)>,
    pub given: Vec<Ident>,
}

impl ToolOptions {
    /// What was read before an error stays, so that the name and the crate's path are still right.
    pub fn read(&mut self, tokens: TokenStream) -> Result<()> {
        syn::meta::parser(|meta| self.read_one(&meta)).parse2(tokens)
    }

    pub fn crate_path(&self) -> TokenStream {
        self.krate.as_ref().map_or_else(|| quote!(::toolwright), ToTokens::to_token_stream)
    }

    fn read_one(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        let option = known(meta, TOOL, &mut self.given)?;
        match option.to_string().as_str() {
            "name" => self.name = Some(value(meta, "\"get_weather\"")?),
            "description" => self.description = Some(value(meta, "\"What the tool does.\"")?),
            "title" => self.title = Some(value(meta, "\"Weather forecast\"")?),
            "example" => self.examples.push(value(meta, "{\"city\": \"Oslo\"}")?),
            "confirm_if" => self.confirm_if = Some(callback(meta, "function(parameter)")?),
            "guard" => self.guard = Some(callback(meta, "function(parameter, state)")?),
            "preview" => self.preview = Some(callback(meta, "function(parameter)")?),
            "max_result_bytes" => self.max_result_bytes = Some(value(meta, "8192")?),
            "timeout" => self.timeout_millis = Some(millis(&duration(meta)?)?),
            "crate" => {
                let input = meta.value()?;
                let quoted = input.peek(LitStr).then(|| input.parse::<LitStr>()?.parse());
                self.krate = Some(quoted.unwrap_or_else(|| input.parse())?);
            }
            "tags" => {
                let list = || {
                    let input = meta.value()?;
                    let inside;
                    bracketed!(inside in input);
                    Punctuated::<LitStr, Token![,]>::parse_terminated(&inside)
                };
                self.tags.extend(list().map_err(|error| expected(meta, &error, "[\"billing\"]"))?);
            }
            _ => self.flags.push(flag(meta, option)?),
        }
        Ok(())
    }
}

impl ArgOptions {
    pub fn read_one(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        if ["description", "desc", "doc", "help"].iter().any(|name| meta.path.is_ident(name)) {
            let message = "use a doc comment to describe a parameter: write `/// ..` above it";
            return Err(Error::new_spanned(&meta.path, message));
        }
        let option = known(meta, ARG, &mut self.given)?;
        match option.to_string().as_str() {
            "default" => {
                let given = meta.input.peek(Token![=]).then(|| value(meta, "10")).transpose()?;
                self.default = Some((option, given));
            }
            "rename" => self.rename = Some(value(meta, "\"name\"")?),
            "alias" => self.aliases.push(value(meta, "\"old_name\"")?),
            "with" => self.with = Some(value(meta, "toolwright::with::Seconds")?),
            "as" => self.named_type = Some(value(meta, "Vec<String>")?),
            "check" => self.checks.push(value(meta, "Type::validate")?),
            "choices" => self.choices = Some(callback(meta, "function(state)")?),
            "grounded" => self.grounded = flag(meta, option).map(|_| true)?,
            "flatten" => self.flatten = flag(meta, option).map(|_| true)?,
            "pattern" => self.constraints.push((option, value(meta, "\"^[A-Z]+$\"")?)),
            "format" => self.constraints.push((option, value(meta, "\"date\"")?)),
            _ => self.constraints.push((option, value(meta, "10")?)),
        }
        Ok(())
    }
}

/// The option's name, if it is one of `names` and was not `given` before.
fn known(meta: &ParseNestedMeta<'_>, names: &[&str], given: &mut Vec<Ident>) -> Result<Ident> {
    let option = meta.path.require_ident()?.clone();
    let written = option.to_string();
    if !names.contains(&written.as_str()) {
        let message = format!("unknown option `{written}`; {}", suggestion(&written, names));
        return Err(Error::new_spanned(option, message));
    }
    if given.contains(&option) && !REPEATABLE.contains(&written.as_str()) {
        return Err(Error::new_spanned(option, format!("`{written}` is given twice; remove one")));
    }
    given.push(option.clone());
    Ok(option)
}

pub fn suggestion(written: &str, names: &[&str]) -> String {
    let scored = names.iter().map(|name| (strsim::jaro(written, name), name));
    match scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, name)) => format!("did you mean `{name}`?"),
        None => format!("use one of {}", names.join(", ")),
    }
}

fn value<T: Parse>(meta: &ParseNestedMeta<'_>, example: &str) -> Result<T> {
    meta.value().and_then(|input| input.parse()).map_err(|error| expected(meta, &error, example))
}

fn callback(meta: &ParseNestedMeta<'_>, example: &str) -> Result<Callback> {
    let rest = meta.input.fork();
    let is_code = rest.parse::<Token![=]>().is_ok() && rest.peek(Ident::peek_any);
    value(meta, example).map_err(|error| {
        let option = meta.path.to_token_stream();
        let message = format!(
            "name a function and list the tool's parameters that it takes, without `&`, as in `{option} = {example}` \
             or `{option} = Self::method(self)`"
        );
        if is_code { Error::new(error.span(), message) } else { error }
    })
}

fn expected(meta: &ParseNestedMeta<'_>, error: &Error, example: &str) -> Error {
    let option = meta.path.get_ident().map(Ident::to_string).unwrap_or_default();
    let is_quoted = meta.input.peek(LitStr) && !example.starts_with(['"', '[']);
    let needed = match meta.input.is_empty() || meta.input.peek(Token![,]) {
        true => "needs a value",
        false if is_quoted => "takes no quotes",
        false => "takes another kind of value",
    };
    let message = format!("`{option}` {needed}, as in `{option} = {example}`");
    if meta.input.is_empty() {
        return Error::new_spanned(&meta.path, message);
    }
    Error::new(error.span(), message)
}

fn flag(meta: &ParseNestedMeta<'_>, option: Ident) -> Result<Ident> {
    if meta.input.is_empty() || meta.input.peek(Token![,]) {
        return Ok(option);
    }
    Err(Error::new_spanned(&option, format!("`{option}` takes no value; write it alone")))
}

fn duration(meta: &ParseNestedMeta<'_>) -> Result<LitStr> {
    let (number, lacks_unit) = match value(meta, "\"30s\"")? {
        Lit::Str(text) => return Ok(text),
        Lit::Int(number) => (number.to_token_stream(), number.suffix().is_empty()),
        Lit::Float(number) => (number.to_token_stream(), number.suffix().is_empty()),
        other => {
            return Err(Error::new_spanned(other, "write a duration, as in `timeout = \"30s\"`"));
        }
    };
    let unit = if lacks_unit { "s" } else { "" };
    let message = format!(
        "write `timeout = \"{number}{unit}\"`: a duration is in quotes, with a unit (ms, s, m or h)"
    );
    Err(Error::new_spanned(number, message))
}

fn millis(literal: &LitStr) -> Result<u64> {
    let text = literal.value();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let units = [("ms", 1.0), ("s", 1e3), ("m", 60e3), ("h", 3600e3)];
    let scale = units.iter().find(|(name, _)| *name == unit.trim()).map(|(_, scale)| scale);
    match (number.trim().parse::<f64>(), scale) {
        (Ok(number), Some(scale)) if number * scale >= 1.0 => Ok((number * scale).round() as u64),
        _ => Err(Error::new_spanned(
            literal,
            "invalid duration; write a number above zero and a unit (ms, s, m or h), as in \"30s\"",
        )),
    }
}
