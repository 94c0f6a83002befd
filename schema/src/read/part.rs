//! One of the schemas that describe a position, and the keywords that we know.

use serde_json::{Value, json};

use crate::shape::Types;

pub(super) const UNIONS: [&str; 2] = ["oneOf", "anyOf"];

/// Keywords that restrict values in ways that a shape cannot hold.
const UNSUPPORTED: [&str; 8] = [
    "not",
    "if",
    "contains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "$dynamicRef",
    "$recursiveRef",
];

/// An enforced keyword, the type that it implies, and the types of its own value.
type Keyword = (&'static str, Option<Types>, Types);

const SCHEMA: Types = Types(Types::OBJECT.0 | Types::BOOLEAN.0);
const NUMBER_OR_FLAG: Types = Types(Types::NUMBER.0 | Types::BOOLEAN.0);
const KEYWORDS: [Keyword; 26] = [
    ("type", None, Types::ALL),
    ("const", None, Types::ALL),
    ("enum", None, Types::ARRAY),
    ("format", None, Types::STRING),
    ("minimum", Some(Types::NUMBER), Types::NUMBER),
    ("maximum", Some(Types::NUMBER), Types::NUMBER),
    ("exclusiveMinimum", Some(Types::NUMBER), NUMBER_OR_FLAG),
    ("exclusiveMaximum", Some(Types::NUMBER), NUMBER_OR_FLAG),
    ("multipleOf", Some(Types::NUMBER), Types::NUMBER),
    ("minLength", Some(Types::STRING), Types::INTEGER),
    ("maxLength", Some(Types::STRING), Types::INTEGER),
    ("pattern", Some(Types::STRING), Types::STRING),
    ("items", Some(Types::ARRAY), Types(SCHEMA.0 | Types::ARRAY.0)),
    ("prefixItems", Some(Types::ARRAY), Types::ARRAY),
    ("unevaluatedItems", Some(Types::ARRAY), SCHEMA),
    ("minItems", Some(Types::ARRAY), Types::INTEGER),
    ("maxItems", Some(Types::ARRAY), Types::INTEGER),
    ("uniqueItems", Some(Types::ARRAY), Types::BOOLEAN),
    ("properties", Some(Types::OBJECT), Types::OBJECT),
    ("required", None, Types(Types::ARRAY.0 | Types::BOOLEAN.0)),
    ("additionalProperties", Some(Types::OBJECT), SCHEMA),
    ("unevaluatedProperties", Some(Types::OBJECT), SCHEMA),
    ("patternProperties", Some(Types::OBJECT), Types::OBJECT),
    ("propertyNames", Some(Types::OBJECT), SCHEMA),
    ("minProperties", Some(Types::OBJECT), Types::INTEGER),
    ("maxProperties", Some(Types::OBJECT), Types::INTEGER),
];

pub(super) type Identity = (*const Value, Option<*const Value>, u8);

/// One of the schemas that describe a position.
#[derive(Clone, Copy, Default)]
pub(super) struct Part<'a> {
    pub schema: &'a Value,
    /// The same place in the schema for serialising, or null. It shows the declared order of
    /// fields.
    pub hint: &'a Value,
    /// The last segment of the reference that led here.
    pub name: Option<&'a str>,
    /// A bit for each of [`UNIONS`] whose branch has been chosen.
    pub settled: u8,
    /// A schema that applies only under a condition. It restricts nothing, and only names properties.
    pub conditional: Option<&'a Value>,
}

impl<'a> Part<'a> {
    pub fn new(schema: &'a Value, hint: &'a Value) -> Self {
        Self { schema, hint, name: None, settled: 0, conditional: None }
    }

    pub fn into_conditional(self) -> Self {
        static ANYTHING: Value = Value::Bool(true);
        Self { conditional: Some(self.schema), ..Self::new(&ANYTHING, self.hint) }
    }

    pub fn identity(&self) -> Identity {
        (self.schema, self.conditional.map(std::ptr::from_ref), self.settled)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Self { settled: other.settled, ..*self }.identity() == other.identity()
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.schema.get(keyword).is_some()
    }

    pub fn text(&self, keyword: &str) -> Option<&'a str> {
        self.schema[keyword].as_str()
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        Some(Self::new(self.schema.get(key)?, &self.hint[key]))
    }

    /// The schemas in the array under `keyword`.
    pub fn members(self, keyword: &'a str) -> impl DoubleEndedIterator<Item = Self> {
        let members = self.schema[keyword].as_array().map_or(&[][..], Vec::as_slice).iter();
        members.enumerate().map(move |(at, member)| Self::new(member, &self.hint[keyword][at]))
    }

    /// The schemas in the object under `keyword`, by name whatever order the map keeps.
    pub fn entries(self, keyword: &'a str) -> Vec<(&'a str, Self)> {
        let members = self.schema[keyword].as_object().into_iter().flatten();
        let part = |name: &str, member| Self::new(member, &self.hint[keyword][name]);
        let mut entries: Vec<_> =
            members.map(|(name, it)| (name.as_str(), part(name, it))).collect();
        entries.sort_by_key(|(name, _)| *name);
        entries
    }

    /// How schemars describes `NonZeroI32` and its kin: the one use of `not` that is enforced.
    pub fn is_nonzero(&self) -> bool {
        let only_integers =
            |types: &Value| types == "integer" || *types == json!(["integer", "null"]);
        self.schema["not"] == json!({"const": 0}) && only_integers(&self.schema["type"])
    }

    /// Whether no value fits. zod writes `undefined` as `{"not": {}}`.
    pub fn is_never(&self) -> bool {
        let not = &self.schema["not"];
        self.schema == false || not == true || not.as_object().is_some_and(|rules| rules.is_empty())
    }

    pub fn unsupported_keywords(&self) -> impl Iterator<Item = &'static str> {
        let is_held = |keyword: &str| keyword == "not" && (self.is_nonzero() || self.is_never());
        UNSUPPORTED.into_iter().filter(move |keyword| self.has(keyword) && !is_held(keyword))
    }

    /// Whether its `type`, or that of one of its branches, lists `null`.
    pub fn names_null(&self) -> bool {
        let branches = UNIONS.iter().flat_map(|keyword| self.members(keyword));
        branches.chain([*self]).any(|part| match &part.schema["type"] {
            Value::Array(names) => names.iter().any(|name| name == "null"),
            name => name == "null",
        })
    }

    pub fn has_open_union(&self, which: usize) -> bool {
        self.settled & (1 << which) == 0 && self.has(UNIONS[which])
    }

    /// Whether this part restricts values, and is more than an annotation or a reference.
    pub fn constrains(&self) -> bool {
        self.is_never()
            || self.conditional.is_some()
            || self.unsupported_keywords().next().is_some()
            || (0..UNIONS.len()).any(|which| self.has_open_union(which))
            || KEYWORDS.iter().any(|(keyword, ..)| self.has(keyword))
    }

    /// The text that this part adds to a description or a field.
    pub fn annotation_bytes(&self) -> usize {
        let conditions = self.unsupported_keywords().chain(["then", "else"]);
        let keywords = ["title", "description", "default", "$ref"].into_iter().chain(conditions);
        keywords.filter_map(|keyword| self.schema.get(keyword)).map(bytes).sum()
    }

    /// The names and values that this part adds to a shape.
    pub fn rule_bytes(&self) -> usize {
        let data = ["const", "enum", "format", "pattern", "required"]
            .map(|keyword| self.schema.get(keyword));
        let maps =
            ["properties", "patternProperties"].map(|keyword| self.schema[keyword].as_object());
        let names = maps.into_iter().flatten().flat_map(|map| map.keys());
        data.into_iter().flatten().map(bytes).sum::<usize>() + names.map(String::len).sum::<usize>()
    }

    pub fn restricts_containers(&self) -> bool {
        let is_about_them = |(keyword, implied, _): &&Keyword| {
            matches!(*implied, Some(Types::ARRAY | Types::OBJECT)) || *keyword == "required"
        };
        KEYWORDS.iter().filter(is_about_them).any(|(keyword, ..)| self.has(keyword))
    }

    pub fn malformed_keyword(&self) -> Option<&'static str> {
        let applicators = ["allOf", "anyOf", "oneOf"].map(|keyword| (keyword, None, Types::ARRAY));
        let mut all =
            KEYWORDS.into_iter().chain(applicators).chain([("$ref", None, Types::STRING)]);
        let is_wrong = |(keyword, _, types): &Keyword| {
            self.schema.get(keyword).is_some_and(|value| !types.contains(Types::of(value)))
        };
        all.find(is_wrong).map(|(keyword, ..)| keyword)
    }

    /// The target of a reference into this document. Nothing else is ever looked up.
    pub fn follow(&self, reference: &'a str) -> Option<Self> {
        let pointer = percent_decoded(reference.strip_prefix('#')?)?;
        let hint = self.hint.pointer(&pointer).unwrap_or(&Value::Null);
        let name = reference.rsplit_once('/').map_or("Root", |(_, name)| name);
        Some(Self { name: Some(name), ..Self::new(self.schema.pointer(&pointer)?, hint) })
    }
}

/// About the length of a value's JSON.
fn bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 3,
        Value::Array(items) => items.iter().map(bytes).sum::<usize>() + 8,
        Value::Object(members) => {
            members.iter().map(|(key, value)| key.len() + 32 + bytes(value)).sum::<usize>() + 8
        }
        _ => 8,
    }
}

pub(super) fn percent_decoded(text: &str) -> Option<String> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (code, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(code, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}

/// The types that the keywords of an untyped schema speak of.
pub(super) fn implied_types(parts: &[Part<'_>]) -> Option<Types> {
    let any = |test: &dyn Fn(&Part<'_>) -> bool| parts.iter().any(test);
    let used = KEYWORDS.iter().filter(|(keyword, ..)| any(&|part| part.has(keyword)));
    let types = Types::union(used.filter_map(|(_, implied, _)| *implied));
    (types != Types(0))
        .then_some(types)
        .or_else(|| any(&|part| part.schema["required"].is_array()).then_some(Types::OBJECT))
        .or_else(|| any(&|part| part.has("format")).then_some(Types::STRING))
}
