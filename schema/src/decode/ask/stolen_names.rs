//! Finds a field that never gets its value, because another field or an alias takes its name.
//!
//! A schema shows no alias, but serde's errors do. When a key is given twice, serde names the field
//! that the key fills. When a field in a flattened `Option` has lost its name, serde calls it
//! missing.

use std::{
    collections::HashSet,
    panic::{AssertUnwindSafe, catch_unwind},
};

use serde_json::Value;

use super::complaints::{self, Complaint, Complaints};
use crate::{
    decode::{Input, Natural, NaturalValue, Trial},
    examples::made_up_value,
    shape::{Field, Kind, Schema, Shape},
};

const MAX_TRIES: usize = 2000;

/// Puts a value at its place in made-up arguments.
type Surround<'a> = &'a dyn Fn(Value) -> Value;

/// A key that only this search writes. It holds the name of the key to give twice.
const TWICE: &str = "\0twice";

impl Schema {
    /// Checks that serde fills each field of a derived schema. `has_own_fields` says that the
    /// root's fields belong to a type, and are not only the parameters of a function.
    ///
    /// # Errors
    /// Which field has lost its name.
    pub fn check_field_names(&self, has_own_fields: bool, trial: Trial) -> Result<(), String> {
        let mut search = Search { schema: self, trial, followed: HashSet::new(), tries: 0 };
        if has_own_fields {
            return search.visit(&self.root, &|root| root);
        }
        self.root_fields().try_for_each(|parameter| {
            search.visit(&parameter.shape, &|value| Value::from_iter([(&*parameter.name, value)]))
        })
    }
}

struct Search<'a> {
    schema: &'a Schema,
    trial: Trial<'a>,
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
            Kind::Object(_) => self.visit_object(shape, surround),
            _ => Ok(()),
        }
    }

    fn visit_object(&mut self, shape: &Shape, surround: Surround<'_>) -> Result<(), String> {
        // serde reads a tagged or flattened part only once the fields around it are there.
        let least = self.made_up(shape);
        let with = |name: &str, value| {
            let mut members = least.as_object().cloned().unwrap_or_default();
            members.insert(name.to_owned(), value);
            Value::Object(members)
        };
        let can_miss_a_field = shape.fields().iter().any(|field| !field.shape.nullable);
        if can_miss_a_field && self.tries < MAX_TRIES {
            self.try_whole(shape, surround)?;
        }
        for field in shape.fields() {
            if shape.fields().len() > 1 && self.tries < MAX_TRIES {
                let mut twice = with(&field.name, self.made_up(&field.shape));
                twice[TWICE] = field.name.as_str().into();
                self.try_twice(&surround(twice), field, shape)?;
            }
            self.visit(&field.shape, &|value| surround(with(&field.name, value)))?;
        }
        let Some((key, values)) = shape.map_parts() else { return Ok(()) };
        let key = self.made_up(key);
        let key = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
        self.visit(values, &|value| surround(with(&key, value)))
    }

    /// Gives every field, and sees whether serde misses one all the same.
    fn try_whole(&mut self, shape: &Shape, surround: Surround<'_>) -> Result<(), String> {
        let whole =
            made_up_value(self.schema, shape, true, 0).map_or(Value::Null, |it| it.to_value());
        for complaint in self.complaints(&surround(whole.clone())).into_keys() {
            let Complaint::Missing(name) = complaint else { continue };
            // serde does not say which object it means, so no other object may have the name.
            let declarations = self.schema.shapes().filter(|it| declares(it, name));
            if declares(shape, name) && whole.get(name).is_some() && declarations.count() == 1 {
                return Err(format!(
                    "two fields have the name `{name}`, and serde fills only one of them; rename one"
                ));
            }
        }
        Ok(())
    }

    /// Gives the key of `field` twice, and sees which field serde calls a duplicate.
    fn try_twice(&mut self, arguments: &Value, field: &Field, of: &Shape) -> Result<(), String> {
        for complaint in self.complaints(arguments).into_keys() {
            let (Complaint::Duplicate(filled), name) = (complaint, &field.name) else { continue };
            if filled != name && declares(of, filled) {
                return Err(format!(
                    "`{name}` is a field's name and also an alias of `{filled}`, and serde fills only `{filled}`; rename one"
                ));
            }
        }
        Ok(())
    }

    fn complaints(&mut self, arguments: &Value) -> Complaints {
        self.tries += 1;
        let decode = || (self.trial)(Input::checked(&natural(arguments).0));
        // A type may panic on a made-up value.
        complaints::record(|| catch_unwind(AssertUnwindSafe(decode))).1
    }

    fn made_up(&self, shape: &Shape) -> Value {
        made_up_value(self.schema, shape, false, 0).map_or(Value::Null, |json| json.to_value())
    }
}

fn declares(shape: &Shape, name: &str) -> bool {
    shape.as_object().is_some_and(|object| object.field(name).is_some())
}

/// The value as serde gets it, and whether the repeated key is inside it. The entry with that key
/// goes first, because serde stops at the first made-up value that a type refuses.
fn natural(value: &Value) -> (Natural<'_>, bool) {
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
                let entry = (Natural::detached(NaturalValue::Str(name)), member);
                let at = if is_inside || is_repeated { 0 } else { entries.len() };
                entries.splice(at..at, vec![entry; 1 + usize::from(is_repeated)]);
                leads |= is_inside || is_repeated;
            }
            entries.into()
        }
    };
    (Natural::detached(value), leads)
}
