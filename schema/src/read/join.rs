//! Joins the parameters of a function into the schema of one object.

use std::ops::Range;

use serde_json::{Value, json};

use super::{Contract, Parameter};
use crate::{
    decode::{Claim, Layout},
    rustdoc::ParameterDoc,
    shape::{Kind, Schema, Shape},
};

/// The parameters of a function, as one object.
pub struct Joined {
    /// Which part of the object each parameter takes.
    pub layout: Layout,
    /// The names in the documented list of parameters that match no parameter or field.
    pub unknown_in_docs: Vec<String>,
}

impl Schema {
    /// The schema of a function's arguments. `listed` is its documented list of parameters.
    ///
    /// `derive` gives the schemas of a range of the parameters' types under a contract, as
    /// `{"allOf": [first, second], "$defs": {..}}`.
    ///
    /// # Errors
    /// Which parameter cannot work, and why.
    pub fn from_parameters(
        parameters: &[&Parameter],
        listed: &[ParameterDoc],
        derive: &dyn Fn(Range<usize>, Contract) -> Value,
    ) -> Result<(Self, Joined), String> {
        let locate = |parameter: &Parameter, error| format!("`{}`: {error}", parameter.name);
        let (mut keywords, mut claims) = (Vec::new(), Vec::new());
        for (at, parameter) in parameters.iter().enumerate() {
            let own = || Self::from_derived(&|contract| derive(at..at + 1, contract));
            let located = |error| locate(parameter, error);
            keywords.push(parameter.keywords(listed, &own).map_err(located)?);
            let claim = parameter.claim(parameters.len() == 1, &own).map_err(located)?;
            if let Some(what) = claims.iter().find_map(|earlier| collision(earlier, &claim)) {
                return Err(located(format!("another parameter also takes {what}")));
            }
            claims.push(claim);
        }
        let mut schema = Self::from_derived(&|contract| {
            let mut derived = derive(0..parameters.len(), contract);
            let mut share = |at: usize| {
                parameters[at].share(keywords[at].clone(), derived["allOf"][at].take(), contract)
            };
            let mut object =
                json!({"allOf": Value::from_iter((0..parameters.len()).map(&mut share))});
            if !matches!(claims[..], [Claim::Whole]) {
                object["type"] = "object".into();
            }
            derived["allOf"] = vec![object].into();
            derived
        })?;
        for parameter in parameters {
            parameter.check_default(&schema).map_err(|error| locate(parameter, error))?;
        }
        for parameter in parameters {
            let is_taken = |alias: &&&str| claims.iter().any(|claim| claim.has(alias));
            if let Some(alias) = parameter.aliases.iter().find(is_taken) {
                let error = format!("its alias `{alias}` is the name of another property");
                return Err(locate(parameter, error));
            }
        }
        let is_unknown = |entry: &&ParameterDoc| {
            let name = entry.name.split('.').next().unwrap_or_default();
            !parameters.iter().any(|it| it.is_named(name))
                && !describe_field(&mut schema.root, entry)
        };
        let unknown_in_docs = listed.iter().filter(is_unknown).map(|it| it.name.clone()).collect();
        let layout = Layout::new(claims, &schema);
        Ok((schema, Joined { layout, unknown_in_docs }))
    }
}

/// What both claims take, in words.
fn collision(a: &Claim, b: &Claim) -> Option<String> {
    let name = match (a, b) {
        (Claim::Properties { open: true, .. }, Claim::Properties { open: true, .. }) => {
            return Some("all further properties; flatten only one map".to_owned());
        }
        (Claim::Properties { names, .. }, other) => {
            names.iter().map(String::as_str).filter(|name| other.has(name)).min()?
        }
        (Claim::Property(name), other) if other.has(name) => name,
        _ => return None,
    };
    Some(format!("the property `{name}`; rename one"))
}

/// Gives the entry's text to a flattened field that has no docs of its own. Says whether there is a
/// field of the entry's name.
fn describe_field(arguments: &mut Shape, entry: &ParameterDoc) -> bool {
    let mut has_field = false;
    match &mut arguments.kind {
        Kind::Object(object) => {
            for field in object.fields.iter_mut().filter(|field| field.name == entry.name) {
                has_field = true;
                if field.shape.description.is_empty() {
                    field.shape.description.clone_from(&entry.text);
                }
            }
        }
        Kind::Union(union) => {
            union.branches.iter_mut().for_each(|it| has_field |= describe_field(it, entry));
        }
        _ => {}
    }
    has_field
}
