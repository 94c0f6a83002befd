//! The jsonschema crate, for the written schemas that a shape cannot hold exactly.

use std::{cell::Cell, collections::HashSet};

use jsonschema::{Draft, Keyword, PatternOptions, ValidationError};
use serde_json::{Map, Value, json};

use super::StringFormat;
use crate::{
    json::{also_require, rewrite, subschemas},
    text::clip,
};

/// The compiled size of all of a schema's patterns, and the backtracking of one match.
const MAX_PATTERN_BYTES: usize = 32 << 20;
const MAX_BACKTRACKS: usize = 100_000;
/// Each of these levels doubles the work of compiling and of checking.
const MAX_UNEVALUATED_DEPTH: usize = 8;
const MAX_PROBLEMS: usize = 40;
/// Our own keyword, which counts each reference that is followed.
const STEP: &str = "x-toolwright-step";

thread_local! {
    /// References can make a validation take exponential time.
    static STEPS_LEFT: Cell<usize> = const { Cell::new(0) };
}

#[derive(Debug)]
pub(crate) struct Validator {
    compiled: jsonschema::Validator,
    /// The schema as it was given, which a snapshot saves.
    #[cfg_attr(not(feature = "snapshot"), expect(dead_code))]
    pub source: Value,
}

/// A JSON Pointer into the value, and what is wrong there.
pub(crate) type Violation = (String, String);

impl Validator {
    pub fn new(mut schema: Value) -> Result<Self, String> {
        if unevaluated_depth(&schema) > MAX_UNEVALUATED_DEPTH {
            return Err(format!(
                "`unevaluated` keywords are nested over {MAX_UNEVALUATED_DEPTH} deep"
            ));
        }
        let source = schema.clone();
        let (mut patterns, mut formats) = (HashSet::new(), HashSet::new());
        rewrite(&mut schema, &[], &mut |inner| {
            let Some(members) = inner.as_object_mut() else { return };
            modernise(members);
            patterns.extend(pattern_sources(members));
            formats.extend(inner["format"].as_str().map(str::to_owned));
            count_references(inner);
            allow_null(inner);
        });
        let size = (MAX_PATTERN_BYTES / patterns.len().max(1)).min(MAX_PATTERN_BYTES / 4);
        let limits = PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKS).size_limit(size);
        let mut options = jsonschema::options()
            .with_draft(Draft::Draft202012)
            .offline()
            .with_pattern_options(limits)
            .with_keyword(STEP, |_, _, _| Ok(Box::new(Step)))
            .should_validate_formats(true);
        // A format means the same whichever way a tool was loaded.
        for name in formats {
            let format = StringFormat::new(&name, false);
            options = options.with_format(name, move |text: &str| format.admits(text));
        }
        let built = options.build(&schema).map(|compiled| Self { compiled, source });
        built.map_err(|cause| {
            format!("the schema cannot be compiled: {}", clip(&cause.to_string(), 300))
        })
    }

    pub fn violations(&self, value: &Value) -> Vec<Violation> {
        let limit = 100_000 + 100 * nodes(value);
        STEPS_LEFT.set(limit);
        let is_valid = self.compiled.is_valid(value);
        if STEPS_LEFT.get() == 0 {
            return vec![(
                String::new(),
                "the arguments take too long to check; nest them less deeply".to_owned(),
            )];
        }
        if is_valid {
            return Vec::new();
        }
        // An explanation holds every failed branch, so it gets fewer steps.
        STEPS_LEFT.set(limit.min(50_000));
        let explain = |error: ValidationError<'_>| {
            (
                error.instance_path().as_str().to_owned(),
                clip(&error.masked_with("it").to_string(), 300).into_owned(),
            )
        };
        let found: Vec<_> =
            self.compiled.iter_errors(value).take(MAX_PROBLEMS).map(explain).collect();
        if found.is_empty() || STEPS_LEFT.get() == 0 {
            return vec![(
                String::new(),
                "the arguments break a rule in the schema's descriptions".to_owned(),
            )];
        }
        found
    }
}

fn unevaluated_depth(schema: &Value) -> usize {
    let has_own =
        ["unevaluatedProperties", "unevaluatedItems"].iter().any(|it| schema.get(it).is_some());
    usize::from(has_own) + subschemas(schema).into_iter().map(unevaluated_depth).max().unwrap_or(0)
}

fn nodes(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(nodes).sum(),
        Value::Object(members) => members.values().map(nodes).sum(),
        _ => 0,
    }
}

struct Step;

impl<'i> Keyword<'i> for Step {
    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(value) { Ok(()) } else { Err(ValidationError::custom("too many steps")) }
    }

    fn is_valid(&self, _: &'i Value) -> bool {
        STEPS_LEFT.replace(STEPS_LEFT.get().saturating_sub(1)) > 0
    }
}

/// Servers mix the drafts, whatever their `$schema` says, so each keyword gets its 2020-12 form.
fn modernise(schema: &mut Map<String, Value>) {
    // These are not judged, and a sloppy one would fail the metaschema.
    for annotation in [
        "$schema",
        "$comment",
        "title",
        "description",
        "examples",
        "deprecated",
        "$recursiveAnchor",
    ] {
        if schema
            .get(annotation)
            .is_some_and(|value| !value.is_object() || annotation == "examples")
        {
            schema.remove(annotation);
        }
    }
    if schema.get("items").is_some_and(Value::is_array) {
        rename(schema, "items", "prefixItems");
        rename(schema, "additionalItems", "items");
    }
    for (bound, flag) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")] {
        if schema.get(flag).is_some_and(Value::is_boolean)
            && schema.remove(flag) == Some(true.into())
        {
            rename(schema, bound, flag);
        }
    }
    if let Some(Value::Object(dependencies)) = schema.remove("dependencies") {
        for (name, needed) in dependencies {
            let needed = if needed.is_array() { json!({"required": needed}) } else { needed };
            push(schema, "allOf", json!({"dependentSchemas": {name: needed}}));
        }
    }
    let mut flagged = Vec::new();
    for (name, property) in
        schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten()
    {
        if property.as_object_mut().and_then(|property| property.remove(REQUIRED)).is_some() {
            flagged.push(name.clone());
        }
    }
    if !flagged.is_empty() {
        push(schema, "allOf", json!({"required": flagged}));
    }
    if schema.get("required").is_some_and(Value::is_boolean)
        && schema.remove("required") == Some(true.into())
    {
        schema.insert(REQUIRED.to_owned(), true.into());
    }
    let fragment = schema.get("$id").and_then(Value::as_str).and_then(|id| id.strip_prefix('#'));
    if let Some(name) = fragment.map(str::to_owned) {
        schema.remove("$id");
        if name.starts_with(char::is_alphabetic) {
            schema.insert("$anchor".to_owned(), name.into());
        }
    }
    rename(schema, "$recursiveRef", "$dynamicRef");
    if let Some(Value::String(reference)) = schema.get_mut("$ref") {
        for digit in '0'..='9' {
            *reference =
                reference.replace(&format!("/items/{digit}"), &format!("/prefixItems/{digit}"));
        }
    }
}

/// Holds draft 3's `required: true` until the object around the property is rewritten.
const REQUIRED: &str = "x-toolwright-required";

fn rename(schema: &mut Map<String, Value>, from: &str, to: &str) {
    if let Some(value) = schema.remove(from) {
        schema.insert(to.to_owned(), value);
    }
}

fn push(schema: &mut Map<String, Value>, keyword: &str, member: Value) {
    if let Value::Array(members) = schema.entry(keyword).or_insert(json!([])) {
        members.push(member);
    }
}

fn pattern_sources(schema: &Map<String, Value>) -> Vec<String> {
    let keys =
        schema.get("patternProperties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
    keys.map(String::as_str)
        .chain(schema.get("pattern").and_then(Value::as_str))
        .map(str::to_owned)
        .collect()
}

fn count_references(schema: &mut Value) {
    for keyword in ["$ref", "$dynamicRef"] {
        if let Some(target) = schema.as_object_mut().and_then(|members| members.remove(keyword)) {
            also_require(
                schema,
                json!({"if": {STEP: true}, "then": {keyword: target}, "else": false}),
            );
        }
    }
}

/// OpenAPI's `nullable`. Only the keywords that could refuse `null` move, so most pointers hold.
fn allow_null(schema: &mut Value) {
    let is_nullable = schema["nullable"] == true;
    let Some(members) = schema.as_object_mut().filter(|_| is_nullable) else { return };
    let keywords =
        ["type", "enum", "const", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
    let moved: Map<_, _> =
        keywords.iter().filter_map(|keyword| members.remove_entry(*keyword)).collect();
    also_require(schema, json!({"if": {"type": "null"}, "else": moved}));
}
