//! One parameter of a function: its options as keywords, and its share of the arguments.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Contract, field::ALIASES, scalar::ARG_OPTIONS};
use crate::{
    decode::{Claim, DecodeSettings, meaning_as},
    rustdoc::ParameterDoc,
    shape::{Kind, Schema, Shape, Types},
    text::add_line,
};

/// What is known of a function's parameter, apart from its type.
#[derive(Default)]
pub struct Parameter {
    /// The name that the model writes.
    pub name: &'static str,
    /// The name in Rust, by which the function's doc comment lists it.
    pub rust_name: &'static str,
    /// Earlier names, which are accepted and not advertised.
    pub aliases: Vec<&'static str>,
    /// The parameter's own doc comment.
    pub description: String,
    /// Whether the type has a value for absence, as an `Option` has.
    pub is_optional: bool,
    /// Whether an adapter reads the value.
    pub is_adapted: bool,
    /// Whether the fields of its type are properties of the arguments.
    pub is_flattened: bool,
    /// Whether it has a default, stated or not.
    pub has_default: bool,
    /// The default that the model is told.
    pub default: Option<Value>,
    /// Each option such as `min` or `pattern`, with its value as text.
    pub constraints: Vec<(&'static str, String)>,
    /// An error that was found in its options.
    pub error: Option<String>,
}

/// Reads the schema of the parameter's type alone. Most parameters never need that.
type Own<'a> = &'a dyn Fn() -> Result<Schema, String>;

impl Parameter {
    /// Whether a doc comment means this parameter by `name`.
    pub(super) fn is_named(&self, name: &str) -> bool {
        let folded = |name: &str| name.replace('_', "").to_lowercase();
        [self.name, self.rust_name].map(folded).contains(&folded(name))
    }

    /// The description and the options as schema keywords. Each option must suit the type.
    pub(super) fn keywords(&self, listed: &[ParameterDoc], own: Own) -> Result<Value, String> {
        self.error.clone().map_or(Ok(()), Err)?;
        if self.is_optional && (self.has_default || self.is_flattened) {
            return Err("an `Option` or a `Patch` can take neither `default` nor `flatten`".into());
        }
        let mut keywords = json!({"description": self.description(listed)});
        if !self.aliases.is_empty() {
            keywords[ALIASES] = json!(self.aliases);
        }
        self.default.iter().for_each(|default| keywords["default"] = default.clone());
        for (option, text) in &self.constraints {
            let names = keyword_names(option, &own()?)?;
            let value = match *option {
                "pattern" | "format" => Value::from(text.as_str()),
                _ => Value::Number(text.parse().or(Err(format!("`{option}` is not a number")))?),
            };
            keywords[ARG_OPTIONS][names[0]] = text.as_str().into();
            names.into_iter().for_each(|name| keywords[name] = value.clone());
        }
        Ok(keywords)
    }

    fn description(&self, listed: &[ParameterDoc]) -> String {
        // Two parameters can differ in nothing but `_`.
        let exact = listed.iter().find(|entry| entry.name == self.rust_name);
        let entry = exact.or_else(|| listed.iter().find(|entry| self.is_named(&entry.name)));
        let entry = entry.filter(|_| self.description.is_empty());
        let mut description = entry.map_or(&self.description, |entry| &entry.text).clone();
        // An entry such as `filter.status` is about a part of the parameter.
        for ParameterDoc { name, text } in listed {
            if let Some((_, part)) = name.split_once('.').filter(|(name, _)| self.is_named(name)) {
                add_line(&mut description, &format!("{part}: {text}"));
            }
        }
        description
    }

    pub(super) fn claim(&self, is_alone: bool, own: Own) -> Result<Claim, String> {
        if !self.is_flattened {
            return Ok(Claim::Property(self.name));
        }
        let (schema, mut names, mut open) = (own()?, HashSet::new(), false);
        let is_whole = is_alone && schema.types(&schema.root).overlaps(Types::OBJECT);
        for form in schema.root_forms() {
            if !is_whole && !matches!(form.kind, Kind::Object(_) | Kind::Choice(_)) {
                return Err("`flatten` needs a struct, an enum or a map".to_owned());
            }
            names.extend(form.fields().iter().map(|field| field.name.clone()));
            names.extend(form.choices().iter().filter_map(|it| it.value.as_str().map(Into::into)));
            open |= form.map_parts().is_some();
        }
        Ok(if is_alone { Claim::Whole } else { Claim::Properties { names, open } })
    }

    /// This parameter's share of the schema of the arguments.
    pub(super) fn share(&self, mut keywords: Value, of_type: Value, contract: Contract) -> Value {
        keywords["allOf"] = vec![of_type].into();
        // The contract for serialising lists an optional field as required, so this does too.
        let is_required = !self.is_optional && !self.has_default;
        let is_listed = is_required || matches!(contract, Contract::Serialize);
        let required = Vec::from_iter(is_listed.then_some(self.name));
        match self.is_flattened {
            true => keywords,
            false => json!({"properties": {self.name: keywords}, "required": required}),
        }
    }

    /// A default that broke a constraint would reach the function unchecked.
    pub(super) fn check_default(&self, whole: &Schema) -> Result<(), String> {
        let is_restricted = self.is_adapted || !self.constraints.is_empty();
        let field = whole.root.as_object().and_then(|root| root.field(self.name));
        match (&self.default, field.filter(|_| is_restricted)) {
            (Some(default), Some(field)) if !fits(default, &field.shape, whole) => Err(format!(
                "the default {default} breaks the parameter's own constraint; change one of them, or take an `Option`"
            )),
            _ => Ok(()),
        }
    }
}

fn fits(value: &Value, shape: &Shape, schema: &Schema) -> bool {
    meaning_as(&value.clone().into(), shape, schema, DecodeSettings::DEFAULT).is_some()
}

/// The keywords that a constraint stands for, if it suits a value of this schema.
fn keyword_names(option: &'static str, schema: &Schema) -> Result<Vec<&'static str>, String> {
    let has = |types| schema.types(&schema.root).overlaps(types);
    let is_map = schema.root_forms().any(|form| form.map_parts().is_some());
    let number = (has(Types::NUMBER), "a number");
    let sized = (has(Types::STRING) || has(Types::ARRAY) || is_map, "a string, list or map");
    let (names, (suits, what)) = match option {
        "min" => (vec!["minimum"], number),
        "max" => (vec!["maximum"], number),
        "exclusive_min" => (vec!["exclusiveMinimum"], number),
        "exclusive_max" => (vec!["exclusiveMaximum"], number),
        "multiple_of" => (vec!["multipleOf"], number),
        "min_len" => (vec!["minLength", "minItems", "minProperties"], sized),
        "max_len" => (vec!["maxLength", "maxItems", "maxProperties"], sized),
        _ => (vec![option], (has(Types::STRING), "a string")),
    };
    let error = || format!("`{option}` needs {what}; remove it or change the type");
    suits.then_some(names).ok_or_else(error)
}
