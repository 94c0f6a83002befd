//! Structs and maps.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::{
    conditional::{Conditional, mentioned_names},
    part::Part,
    reader::{Read, Reader},
    union::combine,
};
use crate::{
    shape::{Choice, Field, Integer, Kind, Object, Pattern, Shape, Text, Types},
    text::only,
};

const OTHERS: [&str; 2] = ["additionalProperties", "unevaluatedProperties"];

/// The keys and values of the properties that are not declared.
type Rest = Option<Box<(Shape, Shape)>>;

fn required_names(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn other_properties<'a>(parts: &[Part<'a>]) -> Vec<Part<'a>> {
    parts.iter().flat_map(|part| OTHERS.map(|keyword| part.get(keyword))).flatten().collect()
}

impl<'a> Reader<'a> {
    pub fn read_object(&mut self, parts: &[Part<'a>]) -> Read {
        let length = self.read_length(parts, ["minProperties", "maxProperties"])?;
        if let Some(map) = self.read_enum_keyed_map(parts)? {
            return Ok(Some(Kind::Object(Object { length, ..map }).into()));
        }
        if let Some(name) = shared_name(parts).filter(|_| self.derived) {
            return self.fail(format!(
                "two fields, or a field and an enum's tag, have the name `{name}`, and serde \
                 fills only one of them; rename one"
            ));
        }
        let key = self.read_key(parts)?;
        let conditionals = self.conditionals(parts)?;
        let required: HashSet<_> =
            parts.iter().flat_map(|part| required_names(part.schema)).collect();
        // The serialising contract requires an `Option` field too, unless it is flattened away.
        let always_written: HashSet<_> =
            parts.iter().flat_map(|part| required_names(part.hint)).collect();
        let (mut fields, mut forbidden) = (Vec::new(), BTreeSet::new());
        for (name, mut own) in properties_in_order(parts, &conditionals) {
            let is_declared = !own.is_empty();
            own.extend(self.rules_from_other_keywords(parts, name, is_declared)?);
            // Draft 3 put `required` on the property itself.
            let required =
                required.contains(name) || own.iter().any(|p| p.schema["required"] == true);
            let is_allowed = self.derived || key.as_ref().is_some_and(|key| admits_key(key, name));
            let shape = self.read_property(name, &own, is_declared, &conditionals)?;
            match shape.filter(|_| is_allowed) {
                Some(shape) => {
                    let is_unlisted = !required && !always_written.contains(name);
                    let may_be_dropped =
                        self.derived && (is_unlisted || is_in_optional_enum(parts, name));
                    let field = Field { required, may_be_dropped, ..Field::required(name, shape) };
                    fields.push(self.read_field(field, &own)?);
                }
                None if required && self.depth > 1 => return Ok(None),
                None if required => return self.fail(format!("no value fits `{name}`")),
                None => _ = forbidden.insert(name.to_owned()),
            }
        }
        let rest = match key.and_then(|key| excluding(key, forbidden)) {
            Some(key) => self.read_rest(parts, key)?,
            None => None,
        };
        let lenient = other_properties(parts).is_empty();
        // Keys that match no pattern are refused here, and allowed by JSON Schema.
        let has_patterns = parts.iter().any(|part| part.has("patternProperties"));
        let narrowed =
            if lenient && has_patterns && !self.derived { Types::OBJECT } else { Types::NONE };
        let object = Object { fields, rest, length, lenient, ..Object::default() };
        Ok(Some(Shape { narrowed, ..Kind::Object(object).into() }))
    }

    /// The schemas that apply to a named property through a pattern, or as an additional one.
    fn rules_from_other_keywords(
        &mut self,
        parts: &[Part<'a>],
        name: &str,
        is_declared: bool,
    ) -> Result<Vec<Part<'a>>, String> {
        if self.derived {
            // schemars closes each flattened part by itself. A map's key pattern binds only that
            // map.
            let others = other_properties(parts).into_iter();
            return Ok(others.filter(|other| !is_declared && other.schema != false).collect());
        }
        let (mut rules, mut evaluating) = (Vec::new(), HashSet::new());
        for part in parts {
            self.spend(part.schema["patternProperties"].as_object().map_or(0, |all| all.len()))?;
            let mut is_covered = part.schema["properties"].get(name).is_some();
            for (source, value) in part.entries("patternProperties") {
                let matches = self.pattern(source)?.map(|pattern| pattern.is_match(name));
                is_covered |= matches != Some(false);
                if matches == Some(true) {
                    rules.push(value);
                }
            }
            let additional = part.get("additionalProperties");
            if is_covered || additional.is_some() {
                evaluating.insert(part.identity());
            }
            rules.extend(additional.filter(|_| !is_covered));
        }
        // In an approximate reading, a condition may evaluate any property.
        let is_exact = !self.approximate;
        for part in parts.iter().filter(|part| is_exact && part.has("unevaluatedProperties")) {
            let evaluates = |part: &Part<'a>| evaluating.contains(&part.identity());
            let is_evaluated =
                evaluates(part) || self.applied_within(*part, parts)?.iter().any(evaluates);
            rules.extend(part.get("unevaluatedProperties").filter(|_| !is_evaluated));
        }
        Ok(rules)
    }

    /// A property that only conditions declare takes what any of them says.
    fn read_property(
        &mut self,
        name: &'a str,
        own: &[Part<'a>],
        is_declared: bool,
        conditionals: &[Conditional<'a>],
    ) -> Read {
        self.spend(conditionals.len() / 16)?;
        let (mut parts, mut options) = (own.to_vec(), Vec::new());
        for Conditional { part, is_test } in conditionals {
            let Some(property) = part.get("properties").and_then(|all| all.get(name)) else {
                continue;
            };
            parts.push(property.into_conditional());
            if !is_declared && !is_test {
                options.push(property);
            }
        }
        let mut shapes = Vec::new();
        for option in options {
            let shape = self.child(name, &[&parts[..], &[option]].concat())?;
            shapes.extend(shape.filter(|shape| !shapes.contains(shape)));
        }
        if shapes.is_empty() {
            return self.child(name, &parts);
        }
        Ok(combine(shapes, false))
    }

    /// What `propertyNames` allows.
    fn read_key(&mut self, parts: &[Part<'a>]) -> Read {
        let names: Vec<_> = parts.iter().filter_map(|part| part.get("propertyNames")).collect();
        let Some(mut key) = self.child("(key)", &names)? else { return Ok(None) };
        if !matches!(key.kind, Kind::String(_) | Kind::Choice(_)) {
            if key.kind != Kind::Any {
                self.inexact("`propertyNames` must describe one kind of string")?;
                let sentence = |names: &Part<'a>| format!("Each key must match {}.", names.schema);
                self.words.extend(names.iter().map(sentence));
            }
            key.kind = Kind::String(Text::default());
        }
        Ok(Some(key))
    }

    fn read_rest(&mut self, parts: &[Part<'a>], mut key: Shape) -> Result<Rest, String> {
        let others = self.rules_for_the_rest(parts)?;
        let patterns: Vec<_> = parts.iter().flat_map(|p| p.entries("patternProperties")).collect();
        let Some((_, first)) = patterns.first() else {
            // Go servers write a free-form object with empty `properties`. At the root, that is how
            // everyone writes a tool without parameters.
            let declares = |part: &Part<'a>| {
                let declared = part.schema["properties"].as_object();
                declared.is_some_and(|all| !all.is_empty() || self.path.is_empty())
            };
            if others.is_empty() && (self.derived || parts.iter().any(declares)) {
                return Ok(None);
            }
            return Ok(self.child("[]", &others)?.map(|value| Box::new((key, value))));
        };
        let open: Vec<_> = others.iter().filter(|other| other.schema != false).copied().collect();
        let values: Vec<_> =
            patterns.iter().map(|(_, value)| *value).chain(open.iter().copied()).collect();
        let closes_alone = |part: &Part<'a>| {
            let has_all_patterns = part.entries("patternProperties").len() == patterns.len();
            part.schema["additionalProperties"] == false && (!has_all_patterns || !open.is_empty())
        };
        let mut is_exact = values.iter().all(|value| value.schema == first.schema)
            && (self.derived
                || !parts.iter().any(closes_alone) && self.evaluates_patterns(parts)?);
        let sources: Vec<_> = patterns.iter().map(|(source, _)| *source).collect();
        match (sources.as_slice(), &mut key.kind) {
            _ if !open.is_empty() => {}
            // These two are how schemars describes integer keys.
            ([r"^\d+$"], kind) if self.derived => {
                *kind = Kind::Integer(Integer { min: 0, ..Integer::ANY })
            }
            ([r"^-?\d+$"], kind) if self.derived => *kind = Kind::Integer(Integer::ANY),
            (_, Kind::String(text)) => {
                let each = sources.iter().map(|source| self.pattern(source));
                text.patterns.extend(each.collect::<Result<Option<_>, _>>()?.map(Pattern::any_of));
            }
            _ => is_exact = false,
        }
        if is_exact {
            return Ok(self.child("[]", &[*first])?.map(|value| Box::new((key, value))));
        }
        self.inexact("`patternProperties` with other rules for the same keys cannot be enforced")?;
        for (source, Part { schema, .. }) in &patterns {
            self.words
                .push(format!("Under a key that matches {source}, the value must match {schema}."));
        }
        let shapes = values.iter().filter_map(|value| self.child("[]", &[*value]).transpose());
        let shapes = shapes.collect::<Result<_, _>>()?;
        Ok(combine(shapes, false).map(|value| Box::new((key, value))))
    }

    /// The schemas for undeclared properties. An `unevaluatedProperties` is left out where a schema
    /// inside it already takes every key.
    fn rules_for_the_rest(&mut self, parts: &[Part<'a>]) -> Result<Vec<Part<'a>>, String> {
        let mut rules = Vec::new();
        for part in parts {
            rules.extend(part.get("additionalProperties"));
            let Some(unevaluated) = part.get("unevaluatedProperties") else { continue };
            let takes_every_key = |inner: &Part<'a>| {
                inner.has("additionalProperties")
                    || inner.has("unevaluatedProperties") && !inner.is_same(part)
            };
            if self.derived || !self.applied_within(*part, parts)?.iter().any(takes_every_key) {
                rules.push(unevaluated);
            }
        }
        Ok(rules)
    }

    /// Whether each `unevaluatedProperties: false` takes in all the parts that allow further keys.
    fn evaluates_patterns(&mut self, parts: &[Part<'a>]) -> Result<bool, String> {
        let allowing = |parts: &[Part<'a>]| {
            let allows = |part: &&Part<'a>| {
                part.has("patternProperties") || part.has("additionalProperties")
            };
            parts.iter().filter(allows).count()
        };
        for part in parts.iter().filter(|part| part.schema["unevaluatedProperties"] == false) {
            if allowing(&self.applied_within(*part, parts)?) < allowing(parts) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// schemars writes a map with enum keys as an unnamed, closed object of equal optional fields.
    fn read_enum_keyed_map(&mut self, parts: &[Part<'a>]) -> Result<Option<Object>, String> {
        let declaring = parts.iter().filter(|part| part.has("properties"));
        let Some(part) = only(declaring) else { return Ok(None) };
        let entries = part.entries("properties");
        let Some((_, value)) = entries.first() else { return Ok(None) };
        let is_map = self.derived
            && part.name.is_none()
            && part.schema["additionalProperties"] == false
            && !part.has("required")
            && part.hint.get("required").is_none()
            && !value.has("description")
            && !value.has("default")
            && entries.iter().all(|(_, other)| other.schema == value.schema);
        if !is_map {
            return Ok(None);
        }
        let choice = |name: &str| Choice::new(name.into());
        let key = Kind::Choice(Vec::from_iter(entries.iter().map(|(name, _)| choice(name))).into());
        Ok(self.child("[]", &[*value])?.map(|value| Object::map(key.into(), value)))
    }
}

/// schemars writes a flattened `Option` that holds an enum as an `anyOf` with an empty last branch.
fn is_in_optional_enum(parts: &[Part<'_>], name: &str) -> bool {
    let is_optional = |part: &Part<'_>| {
        let last = part.members("anyOf").next_back();
        last.is_some_and(|last| last.schema.as_object().is_some_and(|rules| rules.is_empty()))
    };
    let is_of_a_variant = |part: &Part<'_>| part.schema["properties"].get(name).is_some();
    parts.iter().skip_while(|part| !is_optional(part)).skip(1).any(is_of_a_variant)
}

/// A name that two parts of one Rust type use, through `flatten` or an enum's tag.
fn shared_name<'a>(parts: &[Part<'a>]) -> Option<&'a str> {
    fn repeated<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
        let mut seen = HashSet::new();
        names.find(|name| !seen.insert(*name))
    }
    // schemars merges a flattened struct into its parent, and only `required` keeps both names.
    let merged = parts.iter().flat_map(|part| [part.schema, part.hint]);
    // A hand-written part without a `type` only narrows the properties of another.
    let objects = parts.iter().filter(|part| part.schema["type"] == "object");
    let declared = objects.flat_map(|part| part.entries("properties")).map(|(name, _)| name);
    let mut repeats = merged.filter_map(|schema| repeated(required_names(schema)));
    repeats.next().or_else(|| repeated(declared))
}

fn admits_key(key: &Shape, name: &str) -> bool {
    match &key.kind {
        Kind::String(text) => text.admits(name),
        Kind::Choice(choices) => choices.name(name).is_some(),
        _ => false,
    }
}

/// The keys that are left without these names, if any is.
fn excluding(mut key: Shape, names: BTreeSet<String>) -> Option<Shape> {
    match &mut key.kind {
        Kind::String(text) => text.excluded = names,
        Kind::Choice(choices) => {
            let is_excluded = |it: &Choice| it.value.as_str().is_some_and(|it| names.contains(it));
            choices.edit().retain(|choice| !is_excluded(choice));
            choices.first()?;
        }
        _ => {}
    }
    Some(key)
}

/// Each property with its schemas: in declared order as far as `required` lists show it, then by
/// name. A name that is only required, or that only a condition names, comes last, with no schema.
fn properties_in_order<'a>(
    parts: &[Part<'a>],
    conditionals: &[Conditional<'a>],
) -> Vec<(&'a str, Vec<Part<'a>>)> {
    let mut ordered: Vec<(&str, Vec<Part<'a>>)> = Vec::new();
    let mut places = HashMap::new();
    let mut add = |name: &'a str, schema: Option<Part<'a>>| {
        let place = *places.entry(name).or_insert(ordered.len());
        if place == ordered.len() {
            ordered.push((name, Vec::new()));
        }
        ordered[place].1.extend(schema);
    };
    for part in parts {
        let listed = required_names(part.hint).chain(required_names(part.schema));
        let declared = listed.filter(|name| part.schema["properties"].get(name).is_some());
        declared.for_each(|name| add(name, None));
        part.entries("properties").into_iter().for_each(|(name, schema)| add(name, Some(schema)));
    }
    parts.iter().flat_map(|part| required_names(part.schema)).for_each(|name| add(name, None));
    let mentioning =
        parts.iter().copied().chain(conditionals.iter().map(|conditional| conditional.part));
    mentioning.flat_map(mentioned_names).for_each(|name| add(name, None));
    ordered
}
