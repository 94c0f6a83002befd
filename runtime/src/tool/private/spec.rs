//! From the parameters of a function to the schema of its arguments.

use std::collections::HashSet;

use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};
use toolwright_schema::{
    ALIASES, ARG_OPTIONS, DecodeSettings, Kind, Schema, Shape, Types, read_derived, restore_bounds,
    rustdoc::{ParameterDoc, unindent},
    text::add_line,
};

use super::borrowing::BorrowCheck;

type Describe = fn(&mut SchemaGenerator) -> schemars::Schema;

/// What is known of a parameter, apart from its type.
pub struct Spec {
    pub(super) name: &'static str,
    pub(super) rust_name: &'static str,
    pub(super) aliases: Vec<&'static str>,
    pub(super) is_adapted: bool,
    pub(super) borrow_check: Option<BorrowCheck>,
    /// Why an option cannot work.
    pub(super) flaw: Option<String>,
    description: String,
    describe: Describe,
    optional: bool,
    pub(super) has_default: bool,
    pub(super) default: Option<Value>,
    /// The source text of `default` and `with`, for snapshots.
    pub(super) default_code: Option<&'static str>,
    pub(super) adapter_code: Option<&'static str>,
    pub(super) constraints: Vec<(&'static str, String)>,
    pub(super) flatten: bool,
}

/// Which part of the arguments a parameter takes.
pub(super) enum Claim {
    Property(&'static str),
    Whole,
    /// A flattened parameter's properties and, if it is open, all that no other parameter has.
    Properties {
        names: HashSet<String>,
        open: bool,
    },
}

impl Claim {
    pub fn has(&self, name: &str) -> bool {
        match self {
            Self::Property(own) => *own == name,
            Self::Whole => true,
            Self::Properties { names, .. } => names.contains(name),
        }
    }
}

/// A schema as serde reads its types, and as serde writes them.
pub(super) fn both_contracts(build: &dyn Fn(&mut SchemaGenerator) -> Value) -> [Value; 2] {
    let settings = SchemaSettings::draft2020_12;
    [settings().for_deserialize(), settings().for_serialize()].map(|it| generate(it, build))
}

fn generate(settings: SchemaSettings, build: &dyn Fn(&mut SchemaGenerator) -> Value) -> Value {
    let mut generator = settings.into_generator();
    let root = build(&mut generator);
    json!({"allOf": [root], "$defs": generator.take_definitions(true)})
}

fn read(build: &dyn Fn(&mut SchemaGenerator) -> Value) -> Result<Schema, String> {
    let [mut schema, hint] = both_contracts(build);
    let in_place = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    restore_bounds(&mut schema, || generate(in_place, build))?;
    read_derived(&schema, &hint)
}

fn read_type(describe: Describe) -> Result<Schema, String> {
    read(&|generator| describe(generator).to_value())
}

fn branches(schema: &Schema) -> impl Iterator<Item = &Shape> {
    schema.resolve(&schema.root).alternatives().iter().map(|branch| schema.resolve(branch))
}

/// The names of an enum's unit variants.
pub(super) fn listed_names(describe: Describe) -> Vec<Value> {
    let Ok(schema) = read_type(describe) else { return Vec::new() };
    let choices = branches(&schema).flat_map(|branch| match &branch.kind {
        Kind::Choice(choices) => &choices[..],
        _ => &[],
    });
    choices.map(|choice| choice.value.clone()).collect()
}

impl Spec {
    pub(super) fn new(
        name: &'static str,
        docs: &[&str],
        optional: bool,
        describe: Describe,
    ) -> Self {
        Self {
            name,
            rust_name: name,
            aliases: Vec::new(),
            is_adapted: false,
            borrow_check: None,
            flaw: None,
            description: unindent(docs),
            describe,
            optional,
            has_default: false,
            default: None,
            default_code: None,
            adapter_code: None,
            constraints: Vec::new(),
            flatten: false,
        }
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        let folded = |name: &str| name.replace('_', "").to_lowercase();
        [self.name, self.rust_name].map(folded).contains(&folded(name))
    }

    /// The schema keywords of the `#[arg]` options, each of which must suit the type.
    fn keywords(&self, listed: &[ParameterDoc]) -> Result<Map<String, Value>, String> {
        if let Some(flaw) = &self.flaw {
            return Err(flaw.clone());
        }
        if self.optional && (self.has_default || self.flatten) {
            return Err(
                "an `Option` or a `Patch` can take neither `default` nor `flatten`".to_owned()
            );
        }
        let mut keywords = Map::new();
        let mut description = self.description.clone();
        // Two parameters can differ in nothing but `_`.
        let exact = listed.iter().find(|entry| entry.name == self.rust_name);
        let entry = exact.or_else(|| listed.iter().find(|entry| self.is_named(&entry.name)));
        if let Some(entry) = entry.filter(|_| description.is_empty()) {
            description.clone_from(&entry.text);
        }
        // An entry such as `filter.status` is about a part of the parameter.
        for entry in listed {
            if let Some((_, part)) =
                entry.name.split_once('.').filter(|(name, _)| self.is_named(name))
            {
                add_line(&mut description, &format!("{part}: {}", entry.text));
            }
        }
        keywords.insert("description".to_owned(), description.into());
        if !self.aliases.is_empty() {
            keywords.insert(ALIASES.to_owned(), json!(self.aliases));
        }
        keywords.extend(self.default.clone().map(|default| ("default".to_owned(), default)));
        for (option, text) in &self.constraints {
            let schema = read_type(self.describe)?;
            let types = schema.types(&schema.root);
            let sized = types.overlaps(Types::union([Types::STRING, Types::ARRAY]))
                || branches(&schema).any(|branch| branch.map_parts().is_some());
            let (names, suits, what): (&[&str], _, _) = match *option {
                "min" => (&["minimum"], types.overlaps(Types::NUMBER), "a number"),
                "max" => (&["maximum"], types.overlaps(Types::NUMBER), "a number"),
                "min_len" => {
                    (&["minLength", "minItems", "minProperties"], sized, "a string, list or map")
                }
                "max_len" => {
                    (&["maxLength", "maxItems", "maxProperties"], sized, "a string, list or map")
                }
                _ => (std::slice::from_ref(option), types.overlaps(Types::STRING), "a string"),
            };
            if !suits {
                return Err(format!("`{option}` needs {what}; remove it or change the type"));
            }
            let value = match *option {
                "pattern" | "format" => text.as_str().into(),
                _ => {
                    Value::Number(text.parse().map_err(|_| format!("`{option}` is not a number"))?)
                }
            };
            keywords.entry(ARG_OPTIONS).or_insert(json!({}))[names[0]] = text.as_str().into();
            keywords.extend(names.iter().map(|name| ((*name).to_owned(), value.clone())));
        }
        Ok(keywords)
    }

    /// A default that broke a constraint would reach the function unchecked.
    fn check_default(&self, whole: &Schema) -> Result<(), String> {
        let (Some(default), Kind::Object(object)) = (&self.default, &whole.root.kind) else {
            return Ok(());
        };
        let Some(field) = object.field(self.name) else { return Ok(()) };
        let own = Schema { root: field.shape.clone(), ..whole.clone() };
        let checked =
            toolwright_schema::checked(&default.to_string(), &own, DecodeSettings::DEFAULT, |_| {
                Ok(())
            });
        checked.map(drop).map_err(|_| {
            let fix = "change one of them, or take an `Option`";
            format!(
                "`{}`: the default {default} breaks the parameter's own constraint; {fix}",
                self.name
            )
        })
    }

    fn claim(&self, alone: bool) -> Result<Claim, String> {
        if !self.flatten {
            return Ok(Claim::Property(self.name));
        }
        let schema = read_type(self.describe)?;
        let (mut names, mut open) = (HashSet::new(), false);
        for branch in branches(&schema) {
            match &branch.kind {
                Kind::Object(object) => {
                    names.extend(object.fields.iter().map(|field| field.name.clone()));
                    open |= object.rest.is_some();
                }
                Kind::Choice(choices) => {
                    names
                        .extend(choices.iter().filter_map(|c| c.value.as_str().map(str::to_owned)));
                }
                _ if alone && schema.types(&schema.root).overlaps(Types::OBJECT) => {}
                _ => return Err("`flatten` needs a struct, an enum or a map".to_owned()),
            }
        }
        Ok(if alone { Claim::Whole } else { Claim::Properties { names, open } })
    }

    /// This parameter's share of the schema of the arguments.
    fn part(&self, keywords: &Map<String, Value>, generator: &mut SchemaGenerator) -> Value {
        let mut schema = keywords.clone();
        schema.insert("allOf".to_owned(), json!([(self.describe)(generator)]));
        if self.flatten {
            return schema.into();
        }
        // As for a struct's field, the serialising contract lists it even if it is optional.
        let is_listed =
            (!self.optional && !self.has_default) || generator.contract().is_serialize();
        let required = Vec::from_iter(is_listed.then_some(self.name));
        json!({"properties": {self.name: schema}, "required": required})
    }
}

pub(super) fn arguments_schema(
    specs: &[&Spec],
    listed: &[ParameterDoc],
) -> Result<(Schema, Vec<Claim>), String> {
    let (mut keywords, mut claims) = (Vec::new(), Vec::<Claim>::new());
    for spec in specs {
        let located = |flaw| format!("`{}`: {flaw}", spec.name);
        keywords.push(spec.keywords(listed).map_err(located)?);
        let claim = spec.claim(specs.len() == 1).map_err(located)?;
        if let Some(what) = claims.iter().find_map(|earlier| collision(earlier, &claim)) {
            return Err(located(format!("another parameter also takes {what}")));
        }
        claims.push(claim);
    }
    let schema = read(&|generator| {
        let parts = specs.iter().zip(&keywords).map(|(spec, own)| spec.part(own, generator));
        let parts: Vec<_> = parts.collect();
        match claims.as_slice() {
            [Claim::Whole] => json!({"allOf": parts}),
            _ => json!({"type": "object", "allOf": parts}),
        }
    })?;
    for spec in specs.iter().filter(|spec| spec.is_adapted || !spec.constraints.is_empty()) {
        spec.check_default(&schema)?;
    }
    for spec in specs {
        if let Some(alias) =
            spec.aliases.iter().find(|alias| claims.iter().any(|claim| claim.has(alias)))
        {
            return Err(format!(
                "`{}`: its alias `{alias}` is the name of another property",
                spec.name
            ));
        }
    }
    Ok((schema, claims))
}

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

/// The schema of a value that is all of the arguments.
#[cfg(feature = "agent-core")]
pub(super) fn whole_schema(describe: Describe) -> Result<(Schema, Vec<Claim>), String> {
    Ok((read_type(describe)?, vec![Claim::Whole]))
}
