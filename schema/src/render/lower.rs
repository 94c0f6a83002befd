//! Rewrites a natural schema into the wire forms that a format demands. The decoder undoes each.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Rules;
use crate::{
    shape::{Definition, Field, Kind, List, NullRole, Object, Schema, Shape, Types, Union},
    text::{Names, add_line, safe_name},
};

pub(crate) fn lower(natural: &Schema, rules: &Rules) -> Schema {
    let lowering = Lowering { natural, rules };
    let mut root = lowering.shape(natural.resolve(&natural.root));
    root.description.clone_from(&natural.root.description);
    if matches!(natural.root.kind, Kind::Ref(_)) {
        add_line(&mut root.description, &natural.resolve(&natural.root).description);
    }
    root.nullable = false;
    if !matches!(root.kind, Kind::Object(_)) {
        // Free-form arguments may be none at all.
        let may_be_empty = matches!(&root.kind, Kind::JsonText(inner) if matches!(&inner.kind, Kind::Object(map) if map.length.min == 0));
        let field = Field { required: !may_be_empty, ..Field::required("arguments", root) };
        root = Kind::Wrapped(Object::of([field])).into();
    }
    let lower_definition = |definition: &Definition| Definition {
        name: definition.name.clone(),
        shape: lowering.shape(&definition.shape),
        recursive: definition.recursive,
    };
    let definitions = natural.definitions.iter().map(lower_definition).collect();
    Schema { root, definitions, derived: natural.derived, validator: natural.validator.clone() }
}

/// Whether this shape, or one of its branches, is a recursive reference that cannot be null.
pub(super) fn is_recursive_reference(schema: &Schema, shape: &Shape) -> bool {
    match &shape.kind {
        _ if shape.nullable => false,
        Kind::Ref(index) => schema.definitions[*index].recursive,
        Kind::Union(union) => {
            union.branches.iter().any(|branch| is_recursive_reference(schema, branch))
        }
        _ => false,
    }
}

fn wrapped(name: &str, shape: Shape) -> Shape {
    Kind::Wrapped(Object::of([Field::required(name, shape)])).into()
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    JsonText,
    Entries,
}

struct Lowering<'a> {
    natural: &'a Schema,
    rules: &'a Rules,
}

impl Lowering<'_> {
    /// The wire form of this kind, if that form is a string or a list. Another branch of a union
    /// could be mistaken for such a form.
    fn form(&self, kind: &Kind) -> Option<Form> {
        let strict = self.rules.strict;
        match kind {
            Kind::Any if strict => Some(Form::JsonText),
            Kind::Choice(choices) if strict => {
                let nested = choices.iter().any(|c| c.value.is_array() || c.value.is_object());
                nested.then_some(Form::JsonText)
            }
            Kind::Object(object) if object.fields.is_empty() => {
                let (key, value) = object.rest.as_deref()?;
                let any_key = matches!(&key.kind, Kind::String(text) if text.is_free());
                if strict && any_key && value.kind == Kind::Any && value.description.is_empty() {
                    return Some(Form::JsonText);
                }
                self.needs_entries(value).then_some(Form::Entries)
            }
            _ => None,
        }
    }

    fn needs_entries(&self, value: &Shape) -> bool {
        self.rules.strict
            || self.rules.recursion_needs_base_case && is_recursive_reference(self.natural, value)
    }

    fn shape(&self, shape: &Shape) -> Shape {
        let kind = match (&shape.kind, self.form(&shape.kind), shape.map_parts()) {
            (kind, Some(Form::JsonText), _) => Kind::JsonText(Box::new(kind.clone().into())),
            (Kind::Object(object), Some(Form::Entries), Some((key, value))) => {
                let fields = [("key", key), ("value", value)];
                let fields = fields.map(|(name, shape)| Field::required(name, self.shape(shape)));
                let item = Kind::Object(Object::of(fields)).into();
                Kind::Entries(Box::new(List::of(item, object.length)))
            }
            (Kind::Object(object), ..) => Kind::Object(self.object(object)),
            (Kind::List(list), ..) => {
                let leading = list.leading.iter().map(|item| self.shape(item)).collect();
                Kind::List(Box::new(List { leading, item: self.shape(&list.item), ..**list }))
            }
            (Kind::Tuple(items), ..) if self.rules.tuples => {
                Kind::Tuple(items.iter().map(|item| self.shape(item)).collect())
            }
            (Kind::Tuple(items), ..) => {
                let field =
                    |(at, item): (usize, _)| Field::required(&at.to_string(), self.shape(item));
                Kind::Positions(Object::of(items.iter().enumerate().map(field)))
            }
            (Kind::Union(union), ..) => Kind::Union(self.union(union)),
            (kind, ..) => kind.clone(),
        };
        Shape { kind, description: shape.description.clone(), ..*shape }
    }

    fn object(&self, object: &Object) -> Object {
        let mut names = Names::besides(object.fields.iter().map(|field| &field.name));
        let mut lowered =
            Object { length: object.length, lenient: object.lenient, ..Object::default() };
        for field in &object.fields {
            let (mut name, mut shape) = (field.name.clone(), self.shape(&field.shape));
            let is_safe = || safe_name(&name).replace('_', ".") == name.replace('_', ".");
            let stands_for = (self.rules.safe_names && !is_safe()).then(|| name.clone());
            if stands_for.is_some() {
                add_line(&mut shape.description, &format!("Stands for {name:?}."));
                name = names.claim(&safe_name(&name));
            }
            let null_stands_for_absence = self.rules.null_is_absence
                && !field.required
                && field.null != NullRole::OverridesDefault;
            let clears = null_stands_for_absence && field.null == NullRole::Clears;
            lowered.fields.push(Field {
                name,
                stands_for,
                aliases: field.aliases.clone(),
                shape,
                default: field.default.clone(),
                shown_default: field.shown_default.clone(),
                null_stands_for_absence,
                clear_key: clears.then(|| self.clear_key(&field.shape)),
                ..*field
            });
        }
        match object.rest.as_deref() {
            Some((_, value)) if self.needs_entries(value) => {
                let map = Object { rest: object.rest.clone(), ..Object::default() };
                let mut shape = self.shape(&Kind::Object(map).into());
                shape.description = "Any further properties.".to_owned();
                let field = Field::optional(&names.claim("other_properties"), shape);
                lowered.fields.push(Field { spread: true, ..field });
            }
            Some((key, value)) => lowered.rest = Some(Box::new((key.clone(), self.shape(value)))),
            None => {}
        }
        lowered
    }

    /// A key that no object of this shape declares, so that `{key: true}` has one reading.
    fn clear_key(&self, shape: &Shape) -> String {
        let (mut declared, mut followed) = (HashSet::new(), HashSet::new());
        let mut waiting = vec![shape];
        while let Some(shape) = waiting.pop() {
            match &shape.kind {
                Kind::Object(object) => declared.extend(object.fields.iter().map(|f| &*f.name)),
                Kind::Union(union) => waiting.extend(&union.branches),
                Kind::Ref(index) if followed.insert(index) => {
                    waiting.push(self.natural.resolve(shape))
                }
                _ => {}
            }
        }
        Names::besides(declared).claim("clear")
    }

    /// A branch whose wire form could be mistaken for another branch gets an object around it.
    fn union(&self, union: &Union) -> Union {
        let form = |branch: &Shape| self.form(&self.natural.resolve(branch).kind);
        let wire_types = |branch: &Shape| match form(branch) {
            Some(Form::JsonText) => Types::STRING,
            Some(Form::Entries) => Types::ARRAY,
            None => self.natural.types(branch),
        };
        let types: Vec<_> = union.branches.iter().map(wire_types).collect();
        let lower = |(branch, own): (&Shape, &Types)| {
            let shared = || types.iter().filter(|other| other.overlaps(*own)).nth(1).is_some();
            match form(branch) {
                Some(Form::JsonText) if shared() => wrapped("json", self.shape(branch)),
                Some(Form::Entries) if shared() => wrapped("entries", self.shape(branch)),
                _ => self.shape(branch),
            }
        };
        let mut branches: Vec<_> = union.branches.iter().zip(&types).map(lower).collect();
        share_clear_forms(&mut branches);
        Union { tagged: is_tagged(&branches), branches, ..*union }
    }
}

/// Gives a property the same clear form in all branches that have the same property names.
///
/// Such branches may differ only in what they require. Otherwise a `null` would leave the property
/// alone in one branch, and clear it in another.
fn share_clear_forms(branches: &mut [Shape]) {
    let all_names =
        |object: &Object| BTreeSet::from_iter(object.fields.iter().map(|it| it.name.clone()));
    if is_tagged(branches) {
        return;
    }
    let mut clear_keys: HashMap<_, HashMap<_, _>> = HashMap::new();
    for object in branches.iter().filter_map(Shape::as_object) {
        let keys =
            object.fields.iter().filter_map(|it| Some((it.name.clone(), it.clear_key.clone()?)));
        clear_keys.entry(all_names(object)).or_default().extend(keys);
    }
    for branch in branches {
        let Kind::Object(object) = &mut branch.kind else { continue };
        let keys = &clear_keys[&all_names(object)];
        for field in object.fields.iter_mut().filter(|it| it.required && it.shape.nullable) {
            if let Some(key) = keys.get(&field.name) {
                field.clear_key = Some(key.clone());
                field.shape.nullable = false;
            }
        }
    }
}

/// Whether each branch is a list of names, or an object whose first field rules out all others.
fn is_tagged(branches: &[Shape]) -> bool {
    let (mut objects, mut leads) = (Vec::new(), HashSet::new());
    for branch in branches {
        match &branch.kind {
            Kind::Choice(choices) if choices.iter().all(|choice| choice.value.is_string()) => {}
            Kind::Object(object) if object.rest.is_none() => match object.fields.first() {
                Some(first)
                    if first.required && leads.insert((&first.name, first.shape.constant())) =>
                {
                    objects.push(object);
                }
                _ => return false,
            },
            _ => return false,
        }
    }
    let one_tag =
        |object: &&Object| object.tag().is_some_and(|(name, _)| name == objects[0].fields[0].name);
    let names: HashSet<_> = leads.iter().map(|(name, _)| name).collect();
    objects.iter().all(one_tag)
        || names.len() == objects.len() && objects.iter().all(|object| object.fields.len() == 1)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const STRICT: Rules =
        Rules { strict: true, null_is_absence: true, tuples: false, ..Rules::NATURAL };

    fn lowered_field(name: &str, property: &Value, rules: &Rules) -> Field {
        let natural = Schema::from_written(json!({"properties": {name: property}})).unwrap();
        let Kind::Object(mut root) = lower(&natural, rules).root.kind else { panic!("no object") };
        root.fields.remove(0)
    }

    fn form(shape: &Shape) -> String {
        match &shape.kind {
            Kind::JsonText(_) => "text".into(),
            Kind::Entries(_) => "entries".into(),
            Kind::Positions(_) => "positions".into(),
            Kind::Wrapped(object) => format!("wrapped {}", object.fields[0].name),
            Kind::Union(union) => union.branches.iter().map(form).collect::<Vec<_>>().join(" or "),
            _ => "natural".into(),
        }
    }

    fn forms() -> [(Value, &'static str); 6] {
        let map = json!({"type": "object", "additionalProperties": {"type": "integer"}});
        let pair = json!({"type": "array", "prefixItems": [{"type": "string"}, {"type": "integer"}], "minItems": 2, "maxItems": 2});
        [
            (json!({"type": "string"}), "natural"),
            (json!({"type": "object"}), "text"),
            (map.clone(), "entries"),
            (pair, "positions"),
            (json!({"anyOf": [map, {"type": "boolean"}]}), "entries or natural"),
            (
                json!({"anyOf": [map, {"type": "array", "items": {"type": "string"}}]}),
                "wrapped entries or natural",
            ),
        ]
    }

    #[test]
    fn strict_rules_give_each_kind_its_wire_form() {
        for (property, expected) in forms() {
            assert_eq!(form(&lowered_field("p", &property, &STRICT).shape), expected, "{property}");
        }
    }

    #[test]
    fn natural_rules_give_no_wire_form() {
        for (property, _) in forms() {
            let found = form(&lowered_field("p", &property, &Rules::NATURAL).shape);
            assert!(found.split(" or ").all(|form| form == "natural"), "{property}: {found}");
        }
    }

    #[test]
    fn a_three_state_property_gets_a_clear_key_that_it_does_not_declare() {
        let declaring =
            json!({"type": ["object", "null"], "properties": {"clear": {"type": "boolean"}}});
        let cases = [
            (json!({"type": "string"}), None),
            (json!({"type": ["string", "null"], "default": null}), None),
            (json!({"type": ["string", "null"]}), Some("clear")),
            (declaring, Some("clear_2")),
        ];
        for (property, expected) in cases {
            assert_eq!(
                lowered_field("p", &property, &STRICT).clear_key.as_deref(),
                expected,
                "{property}"
            );
        }
    }

    #[test]
    fn a_name_that_the_format_refuses_is_replaced_and_remembered() {
        let rules = Rules { safe_names: true, ..Rules::NATURAL };
        let field = lowered_field("a b", &json!({"type": "string"}), &rules);
        assert_eq!((&*field.name, field.stands_for.as_deref()), ("a_b", Some("a b")));
    }
}
