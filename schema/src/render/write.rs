//! Writes a lowered schema as JSON Schema, and counts what providers limit.

use std::sync::Arc;

use serde_json::Value;

use super::{Rules, lower::is_recursive_reference};
use crate::{
    json::Json,
    shape::{
        Choice, Constraint, Decimal, Field, Kind, List, NullRole, Object, Schema, Shape, Types,
        constraints, expectation, is_width, noun, of_number, of_text,
    },
    text::{add_line, clip},
};

/// A schema as one format writes it.
#[derive(Debug)]
pub struct Rendered {
    /// The JSON Schema.
    pub json: Arc<Json>,
    /// Its size, by the measures that providers limit.
    pub counts: Counts,
    /// Each path with a constraint that the provider is only told about in words.
    pub described: Vec<(String, String)>,
}

/// The size of a rendered schema, by the measures that providers limit.
#[derive(Debug, Default)]
pub struct Counts {
    /// The properties at any depth.
    pub properties: usize,
    /// The properties that are not listed as required.
    pub optional: usize,
    /// The properties with `anyOf` or a list of types.
    pub unions: usize,
    /// The most objects that are inside one another.
    pub depth: usize,
    /// The values of all enums.
    pub enum_values: usize,
    /// The characters of all names and enum values.
    pub characters: usize,
    /// The characters of the longest enum of more than 250 values.
    pub large_enum: usize,
    /// Whether a definition contains itself.
    pub recursive: bool,
}

pub(crate) fn render(schema: &Schema, rules: &Rules) -> Rendered {
    let mut renderer = Renderer {
        schema,
        rules,
        counts: Counts::default(),
        described: Vec::new(),
        path: Vec::new(),
        depth: 0,
        used: Vec::new(),
        is_used: vec![false; schema.definitions.len()],
        needs_base_case: false,
        inlining: Vec::new(),
    };
    let mut root = renderer.node(&schema.root, None, false, Vec::new());
    let mut definitions = Vec::new();
    while let Some(&index) = renderer.used.get(definitions.len()) {
        let definition = &schema.definitions[index];
        renderer.path = vec![&definition.name];
        renderer.needs_base_case = rules.recursion_needs_base_case;
        renderer.counts.characters += definition.name.len();
        renderer.counts.recursive |= definition.recursive;
        definitions.push((definition.name.clone(), renderer.shape(&definition.shape)));
    }
    if !definitions.is_empty() {
        root.push(("$defs", Json::Object(definitions)));
    }
    let Renderer { counts, described, .. } = renderer;
    Rendered { json: Arc::new(object(root)), counts, described }
}

/// A shared definition is written once for each use, so a schema could grow exponentially. Past
/// these sizes a reference is only described.
const MAX_INLINED_CHARACTERS: usize = 50_000;
const MAX_INLINED_DEPTH: usize = 12;

type Members = Vec<(&'static str, Json)>;

fn object(members: Members) -> Json {
    Json::Object(members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

fn typed(name: &str) -> Members {
    vec![("type", name.into())]
}

struct Renderer<'a> {
    schema: &'a Schema,
    rules: &'a Rules,
    counts: Counts,
    described: Vec<(String, String)>,
    path: Vec<&'a str>,
    depth: usize,
    used: Vec<usize>,
    is_used: Vec<bool>,
    /// The format needs a base case for each recursive type, and none lies between its definition
    /// and this position.
    needs_base_case: bool,
    /// The definitions that are being written out around this position.
    inlining: Vec<usize>,
}

impl<'a> Renderer<'a> {
    fn shape(&mut self, shape: &'a Shape) -> Json {
        object(self.node(shape, None, shape.nullable, Vec::new()))
    }

    /// `extra` is one more branch after the shape's own. `closing` has the notes that end the
    /// description.
    fn node(
        &mut self,
        shape: &'a Shape,
        extra: Option<Members>,
        nullable: bool,
        closing: Vec<String>,
    ) -> Members {
        let mut notes = Vec::new();
        let mut branches = self.inside(nullable, |this| this.branches(&shape.kind, &mut notes));
        branches.extend(extra);
        notes.extend(closing);
        let description = describe(shape, self.inlined_target(shape), &notes);
        if !self.inlining.is_empty() {
            self.counts.characters += description.len() + 1;
        }
        if nullable && !matches!(shape.kind, Kind::Null | Kind::Any) {
            self.allow_null(&mut branches);
        }
        // OpenAI takes no keyword beside `$ref`.
        let is_reference = matches!(shape.kind, Kind::Ref(_)) && !self.rules.inlines_references;
        let described_ref = is_reference && !description.is_empty();
        let mut members = if branches.len() == 1 && !described_ref {
            branches.remove(0)
        } else {
            vec![("anyOf", Json::Array(branches.into_iter().map(object).collect()))]
        };
        if !description.is_empty() {
            let after_type = members.first().is_some_and(|(key, _)| *key == "type");
            members.insert(usize::from(after_type), ("description", description.into()));
        }
        members
    }

    /// A list of types is shortest, but Anthropic refuses one beside `enum`, and Gemini does not
    /// see its `null` as the base case of a recursive type.
    fn allow_null(&self, branches: &mut Vec<Members>) {
        if let [only] = branches.as_mut_slice()
            && !self.rules.recursion_needs_base_case
            && only.iter().all(|(key, _)| *key != "enum")
            && let Some(("type", Json::Leaf(name))) = only.first_mut()
        {
            *name = vec![name.take(), "null".into()].into();
        } else {
            branches.push(typed("null"));
        }
    }

    fn branches(&mut self, kind: &'a Kind, notes: &mut Vec<String>) -> Vec<Members> {
        let mut members = match kind {
            Kind::Any => Vec::new(),
            Kind::Null => typed("null"),
            Kind::Boolean => typed("boolean"),
            Kind::Integer(_) => typed("integer"),
            Kind::Number(_) => typed("number"),
            Kind::String(_) => typed("string"),
            Kind::Decimal(decimal) => return self.decimal(kind, decimal, notes),
            Kind::Choice(choices) => return self.choices(choices, notes),
            Kind::Union(union) => {
                let branch = |it: &'a Shape| self.node(it, None, it.nullable, Vec::new());
                return union.branches.iter().map(branch).collect();
            }
            Kind::Ref(index) if self.rules.inlines_references => {
                return self.inlined(*index, notes);
            }
            Kind::Ref(index) => {
                if !std::mem::replace(&mut self.is_used[*index], true) {
                    self.used.push(*index);
                }
                vec![("$ref", format!("#/$defs/{}", self.schema.definitions[*index].name).into())]
            }
            Kind::List(list) if !list.leading.is_empty() => self.open_tuple(list, notes),
            Kind::List(list) => self.list(list, list.length.min == 0),
            Kind::Entries(list) => self.list(list, true),
            Kind::Tuple(items) => vec![
                ("type", "array".into()),
                ("prefixItems", Json::Array(items.iter().map(|item| self.shape(item)).collect())),
                ("minItems", items.len().into()),
                ("maxItems", items.len().into()),
            ],
            Kind::Object(inner) | Kind::Positions(inner) | Kind::Wrapped(inner) => {
                self.object(inner, notes)
            }
            Kind::JsonText(inner) => {
                notes.push(noun(kind).to_owned());
                if matches!(inner.kind, Kind::Choice(_)) || !constraints(&inner.kind).is_empty() {
                    self.say(notes, expectation(self.schema, inner));
                }
                typed("string")
            }
        };
        let must_allow_empty = self.needs_base_case && matches!(kind, Kind::Entries(_))
            || matches!(kind, Kind::List(list) if list.leading.iter().chain([&list.item]).any(|item| self.recurses_without_base_case(item)));
        for constraint in constraints(kind) {
            let keyword = constraint.keyword;
            let blocked = must_allow_empty && keyword == "minItems"
                || members.iter().any(|(k, _)| *k == keyword);
            if !blocked && (self.rules.takes)(keyword, &constraint.value) {
                if self.rules.also_in_words && !is_width(kind, &constraint.value) {
                    notes.push(constraint.words);
                }
                members.push((keyword, constraint.value.into()));
            } else if is_width(kind, &constraint.value) {
                notes.push(constraint.words);
            } else {
                self.say(notes, constraint.words);
            }
        }
        vec![members]
    }

    /// The definition that stands in the place of this shape, if that is a reference to inline.
    fn inlined_target(&self, shape: &'a Shape) -> Option<&'a Shape> {
        let is_inlined = self.rules.inlines_references && matches!(shape.kind, Kind::Ref(_));
        is_inlined.then(|| self.schema.resolve(shape))
    }

    /// A definition in the place of its reference. Inside itself it is only described.
    fn inlined(&mut self, index: usize, notes: &mut Vec<String>) -> Vec<Members> {
        let shape = &self.schema.definitions[index].shape;
        let is_too_large = self.counts.characters > MAX_INLINED_CHARACTERS
            || self.inlining.len() >= MAX_INLINED_DEPTH;
        if is_too_large || self.inlining.contains(&index) {
            notes.push(expectation(self.schema, shape));
            let types = self.schema.types(shape);
            let named = Types::NAMED.into_iter().filter(|(_, named)| types.contains(*named));
            return named.map(|(name, _)| typed(name)).collect();
        }
        self.inlining.push(index);
        let mut branches = self.branches(&shape.kind, notes);
        branches.extend(shape.nullable.then(|| typed("null")));
        self.inlining.pop();
        branches
    }

    /// A string or a number. Each constraint holds for both, which only words can say.
    fn decimal(&mut self, kind: &Kind, decimal: &Decimal, notes: &mut Vec<String>) -> Vec<Members> {
        for constraint in constraints(kind) {
            self.say(notes, constraint.words);
        }
        let branch = |name: &str, constraints: Vec<Constraint>| {
            let mut members = typed(name);
            for Constraint { keyword, value, .. } in constraints {
                let is_new = members.iter().all(|(known, _)| *known != keyword);
                if is_new && (self.rules.takes)(keyword, &value) {
                    members.push((keyword, value.into()));
                }
            }
            members
        };
        vec![branch("string", of_text(&decimal.text)), branch("number", of_number(&decimal.number))]
    }

    /// Puts into words a constraint that the provider does not take.
    fn say(&mut self, notes: &mut Vec<String>, words: String) {
        // A long name would be repeated in the path of everything below it.
        let steps: Vec<_> = self.path.iter().map(|step| clip(step, 100)).collect();
        self.described
            .push((clip(&steps.join(".").replace(".[]", "[]"), 1000).into_owned(), words.clone()));
        notes.push(words);
    }

    fn recurses_without_base_case(&self, shape: &Shape) -> bool {
        self.needs_base_case && is_recursive_reference(self.schema, shape)
    }

    /// Renders the contents of a property, a list or a union. If that can be absent, empty or null,
    /// it is a base case, and a recursive reference inside it needs no other.
    fn inside<T>(&mut self, is_base_case: bool, render: impl FnOnce(&mut Self) -> T) -> T {
        let needs_base_case = self.needs_base_case;
        self.needs_base_case &= !is_base_case;
        let rendered = render(self);
        self.needs_base_case = needs_base_case;
        rendered
    }

    fn list(&mut self, list: &'a List, may_be_empty: bool) -> Members {
        self.path.push("[]");
        let items = self.inside(may_be_empty, |this| this.shape(&list.item));
        self.path.pop();
        vec![("type", "array".into()), ("items", items)]
    }

    /// A tuple whose length is not fixed. Most formats can only say that each item is one of these.
    fn open_tuple(&mut self, list: &'a List, notes: &mut Vec<String>) -> Members {
        let mut members = typed("array");
        if self.rules.tuples {
            let leading = list.leading.iter().map(|item| self.shape(item)).collect();
            members.push(("prefixItems", Json::Array(leading)));
            members.push(("items", self.shape(&list.item)));
            return members;
        }
        let words = |item: &Shape| expectation(self.schema, item);
        let leading: Vec<_> = list.leading.iter().map(words).collect();
        self.say(notes, format!("in order: {}; then {}", leading.join("; "), words(&list.item)));
        let mut kinds: Vec<_> = list.leading.iter().chain([&list.item]).collect();
        kinds.dedup();
        let may_be_empty =
            list.length.min == 0 || kinds.iter().any(|item| self.recurses_without_base_case(item));
        self.path.push("[]");
        let branches = self
            .inside(may_be_empty, |this| kinds.into_iter().map(|item| this.shape(item)).collect());
        self.path.pop();
        members.push(("items", Json::object([("anyOf", Json::Array(branches))])));
        members
    }

    /// A branch for each JSON type among the values.
    fn choices(&mut self, choices: &[Choice], notes: &mut Vec<String>) -> Vec<Members> {
        let values = || choices.iter().map(|choice| &choice.value);
        let all = Types::union(values().map(Types::of));
        let mut branches = Vec::new();
        for (name, types) in Types::NAMED {
            if !all.contains(types) || types == Types::INTEGER && all.contains(Types::NUMBER) {
                continue;
            }
            let listed: Vec<_> =
                values().filter(|v| types.contains(Types::of(v))).cloned().collect();
            let texts = || listed.iter().filter_map(Value::as_str);
            let mut members = typed(name);
            if self.rules.plain_enums && texts().any(|text| text.contains(['"', '\n'])) {
                self.say(notes, format!("one of {}", Value::from(listed)));
            } else {
                let length = |value: &Value| match value {
                    Value::String(text) => text.chars().count(),
                    other => other.to_string().len(),
                };
                let characters = listed.iter().map(length).sum();
                self.counts.enum_values += listed.len();
                self.counts.characters += characters;
                if listed.len() > 250 {
                    self.counts.large_enum = self.counts.large_enum.max(characters);
                }
                members.push(("enum", listed.into()));
            }
            branches.push(members);
        }
        branches
    }

    fn object(&mut self, inner: &'a Object, notes: &mut Vec<String>) -> Members {
        self.depth += 1;
        self.counts.depth = self.counts.depth.max(self.depth);
        let mut required = Vec::new();
        let mut properties = Vec::new();
        for field in &inner.fields {
            let listed = self.rules.all_required
                || field.required && !self.recurses_without_base_case(&field.shape);
            required.extend(listed.then_some(field.name.as_str()));
            let rendered = self.inside(!listed, |this| this.field(field, listed));
            properties.push((field.name.clone(), rendered));
        }
        let mut members = typed("object");
        if inner.rest.is_none() || !properties.is_empty() || self.depth == 1 {
            members.push(("properties", Json::Object(properties)));
        }
        if self.rules.strict || !required.is_empty() {
            members.push(("required", required.into()));
        }
        let others = match inner.rest.as_deref() {
            None => false.into(),
            Some((key, value)) => {
                members.extend(self.keys(key, inner.fields.is_empty(), notes));
                if *value == Kind::Any.into() { true.into() } else { self.shape(value) }
            }
        };
        members.push(("additionalProperties", others));
        self.depth -= 1;
        members
    }

    fn keys(&mut self, key: &'a Shape, alone: bool, notes: &mut Vec<String>) -> Members {
        let names = match &key.kind {
            Kind::String(text) if text.is_free() && key.description.is_empty() => {
                return Vec::new();
            }
            _ if !alone || !(self.rules.takes)("propertyNames", &Value::Null) => {
                self.say(notes, format!("each key is {}", expectation(self.schema, key)));
                return Vec::new();
            }
            Kind::Integer(integer) if integer.min < 0 => {
                Json::object([("pattern", r"^-?\d+$".into())])
            }
            Kind::Integer(_) => Json::object([("pattern", r"^\d+$".into())]),
            _ => self.shape(key),
        };
        vec![("propertyNames", names)]
    }

    /// The branch `{key: true}`.
    fn clear_form(&mut self, key: &str, nullable: bool, notes: &mut Vec<String>) -> Members {
        let unchanged = if nullable { "here null leaves it unchanged, and " } else { "" };
        notes.push(format!("{unchanged}{{\"{key}\": true}} clears it"));
        self.counts.depth = self.counts.depth.max(self.depth + 1);
        self.counts.properties += 1;
        self.counts.enum_values += 1;
        self.counts.characters += key.len() + "true".len();
        let flag = Json::object([("type", "boolean".into()), ("enum", vec![true].into())]);
        vec![
            ("type", "object".into()),
            ("properties", Json::object([(key, flag)])),
            ("required", vec![key].into()),
            ("additionalProperties", false.into()),
        ]
    }

    fn field(&mut self, field: &'a Field, listed: bool) -> Json {
        let nullable = if field.required {
            field.shape.nullable
        } else if self.rules.all_required {
            true
        } else if field.null_stands_for_absence {
            false
        } else {
            field.shape.nullable && (self.rules.optional_null || field.null != NullRole::Redundant)
        };
        let mut notes = Vec::from_iter((field.required && !listed).then(|| "required".to_owned()));
        notes.extend(field.default.iter().map(|default| format!("default: {default}")));
        let clear =
            field.clear_key.as_deref().map(|key| self.clear_form(key, nullable, &mut notes));
        self.path.push(&field.name);
        let members = self.node(&field.shape, clear, nullable, notes);
        self.path.pop();
        let is_union = |(key, value): &(&str, Json)| {
            *key == "anyOf" || *key == "type" && matches!(value, Json::Leaf(Value::Array(_)))
        };
        self.counts.properties += 1;
        self.counts.characters += field.name.chars().count();
        self.counts.optional += usize::from(!listed);
        self.counts.unions += usize::from(members.iter().any(is_union));
        object(members)
    }
}

/// The shape's own words, then those of the definition that is `inlined` for it, then the notes in
/// brackets, then what each choice means.
fn describe(shape: &Shape, inlined: Option<&Shape>, notes: &[String]) -> String {
    let mut text = shape.description.clone();
    inlined.into_iter().for_each(|inlined| add_line(&mut text, &inlined.description));
    let shape = inlined.unwrap_or(shape);
    match (text.is_empty(), notes.join("; ")) {
        (_, notes) if notes.is_empty() => {}
        (true, notes) => text = notes,
        (false, notes) => text = format!("{text} ({notes})"),
    }
    let listed = if let Kind::JsonText(inner) = &shape.kind { inner } else { shape }.choices();
    for Choice { value, description, .. } in listed.iter().filter(|it| !it.description.is_empty()) {
        let name = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let line_break = if text.is_empty() { "" } else { "\n" };
        text += &format!("{line_break}{name}: {description}");
    }
    text
}
