//! Finds a field that never gets its value, because another field or an alias takes its name.
//!
//! A schema shows no alias. But when a key is given twice, serde names the field that it fills. And
//! a field in a flattened `Option` is called missing, though its name was given.

use std::collections::HashSet;

use serde_json::Value;

use super::complaints::{self, Complaint};
use crate::{
    decode::{Natural, natural::NaturalValue, tree::Node},
    examples::made_up_value,
    shape::{Field, Kind, Object, Schema, Shape},
};

const MAX_TRIES: usize = 2000;

/// Puts a value at its place in made-up arguments.
type Surround<'a> = &'a dyn Fn(Value) -> Value;

/// A key that only this search writes. It holds the name of the key to give twice.
const TWICE: &str = "\0twice";

/// `has_own_fields` says that the root's fields are a type's, and not only a function's parameters.
pub fn refuse_stolen_names(
    schema: &Schema,
    has_own_fields: bool,
    convert: &mut dyn FnMut(&Natural<'_>),
) -> Result<(), String> {
    let mut search = Search { schema, convert, followed: HashSet::new(), tries: 0 };
    if has_own_fields {
        return search.visit(&schema.root, &|root| root);
    }
    schema.root_fields().try_for_each(|parameter| {
        search.visit(&parameter.shape, &|value| Value::from_iter([(&*parameter.name, value)]))
    })
}

struct Search<'a> {
    schema: &'a Schema,
    convert: &'a mut dyn FnMut(&Natural<'_>),
    followed: HashSet<usize>,
    tries: usize,
}

impl Search<'_> {
    fn visit(&mut self, shape: &Shape, surround: Surround<'_>) -> Result<(), String> {
        match &shape.kind {
            Kind::Ref(index) if self.followed.insert(*index) => {
                self.visit(self.schema.resolve(shape), surround)
            }
            Kind::Union(union) => union.branches.iter().try_for_each(|it| self.visit(it, surround)),
            Kind::List(list) => self.visit(&list.item, &|item| surround(vec![item].into())),
            Kind::Tuple(items) => items.iter().enumerate().try_for_each(|(at, item)| {
                let before: Vec<_> = items[..at].iter().map(|item| self.made_up(item)).collect();
                self.visit(item, &|item| surround([&before[..], &[item]].concat().into()))
            }),
            Kind::Object(object) => self.visit_object(shape, object, surround),
            _ => Ok(()),
        }
    }

    fn visit_object(
        &mut self,
        shape: &Shape,
        object: &Object,
        surround: Surround<'_>,
    ) -> Result<(), String> {
        // serde reads a tagged or flattened part only once the fields around it are there.
        let least = self.made_up(shape);
        let with = |name: &str, value| {
            let mut members = least.as_object().cloned().unwrap_or_default();
            members.insert(name.to_owned(), value);
            Value::Object(members)
        };
        let can_miss_a_field = object.fields.iter().any(|field| !field.shape.nullable);
        if can_miss_a_field && self.tries < MAX_TRIES {
            self.try_whole(shape, object, surround)?;
        }
        for field in &object.fields {
            if object.fields.len() > 1 && self.tries < MAX_TRIES {
                let mut twice = with(&field.name, self.made_up(&field.shape));
                twice[TWICE] = field.name.as_str().into();
                self.try_twice(&surround(twice), field, object)?;
            }
            self.visit(&field.shape, &|value| surround(with(&field.name, value)))?;
        }
        let Some((key, values)) = object.rest.as_deref() else { return Ok(()) };
        let key = self.made_up(key);
        let key = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
        self.visit(values, &|value| surround(with(&key, value)))
    }

    fn try_whole(
        &mut self,
        shape: &Shape,
        of: &Object,
        surround: Surround<'_>,
    ) -> Result<(), String> {
        self.tries += 1;
        let whole = made_up_value(self.schema, shape, true, 0);
        let whole = whole.and_then(|json| serde_json::to_value(json).ok()).unwrap_or_default();
        let arguments = surround(whole.clone());
        let ((), complaints) = complaints::record(|| (self.convert)(&natural(&arguments).0));
        for complaint in complaints.into_keys() {
            // serde does not say which object it means, so the name must be that of no other.
            if let Complaint::Missing(name) = complaint
                && of.field(name).and(whole.get(name)).is_some()
                && self.declarations(name) == 1
            {
                return Err(format!(
                    "two fields have the name `{name}`, and serde fills only one of them; rename one"
                ));
            }
        }
        Ok(())
    }

    /// How many objects of the schema have a field of this name.
    fn declarations(&self, name: &str) -> usize {
        let definitions = self.schema.definitions.iter().map(|definition| &definition.shape);
        let (mut waiting, mut count) = (Vec::from_iter(definitions.chain([&self.schema.root])), 0);
        while let Some(shape) = waiting.pop() {
            count +=
                usize::from(matches!(&shape.kind, Kind::Object(it) if it.field(name).is_some()));
            waiting.extend(shape.children());
        }
        count
    }

    fn try_twice(&mut self, arguments: &Value, field: &Field, of: &Object) -> Result<(), String> {
        self.tries += 1;
        let ((), complaints) = complaints::record(|| (self.convert)(&natural(arguments).0));
        for complaint in complaints.into_keys() {
            if let Complaint::Duplicate(filled) = complaint
                && filled != field.name
                && of.field(filled).is_some()
            {
                return Err(format!(
                    "`{}` is a field's name and also an alias of `{filled}`, and serde fills only \
                     `{filled}`; rename one",
                    field.name
                ));
            }
        }
        Ok(())
    }

    fn made_up(&self, shape: &Shape) -> Value {
        let made = made_up_value(self.schema, shape, false, 0);
        made.and_then(|json| serde_json::to_value(json).ok()).unwrap_or_default()
    }
}

/// Also says whether the repeated key is inside. Such an entry goes first, since serde stops at the
/// first made-up value that a type refuses.
fn natural(value: &Value) -> (Natural<'_>, bool) {
    let of = |value| Natural { value, source: &Node::Null };
    let mut leads = false;
    let value = match value {
        Value::Null => NaturalValue::Null,
        Value::Bool(value) => NaturalValue::Bool(*value),
        Value::Number(number) => (number.as_i128().map(NaturalValue::Signed))
            .unwrap_or(NaturalValue::Float(number.as_f64().unwrap_or_default())),
        Value::String(text) => NaturalValue::Str(text),
        Value::Array(items) => {
            let (items, inside): (_, Vec<_>) = items.iter().map(natural).unzip();
            leads = inside.contains(&true);
            NaturalValue::Seq(items)
        }
        Value::Object(members) => {
            let mut entries = Vec::new();
            for (name, member) in members.iter().filter(|(name, _)| *name != TWICE) {
                let (member, is_inside) = natural(member);
                let is_repeated = value[TWICE] == **name;
                let entry = (of(NaturalValue::Str(name)), member);
                let at = if is_inside || is_repeated { 0 } else { entries.len() };
                entries.splice(at..at, vec![entry; 1 + usize::from(is_repeated)]);
                leads |= is_inside || is_repeated;
            }
            entries.into()
        }
    };
    (of(value), leads)
}
