//! The reverse of decoding: a natural value as a model would write it in a format.

use serde_json::{Map, Value};

use crate::{
    decode::{DecodeSettings, meaning_as},
    json::Json,
    render::Rules,
    shape::{Field, Kind, NullRole, Object, Schema, Shape},
};

/// `schema` was lowered by `rules`. Gives `None` if the checker would not take the result as it is.
pub(crate) fn encode(value: &Value, schema: &Schema, rules: &Rules) -> Option<Json> {
    Encoder { schema, rules }.checked(value, &schema.root)
}

struct Encoder<'a> {
    schema: &'a Schema,
    rules: &'a Rules,
}

impl Encoder<'_> {
    fn checked(&self, value: &Value, shape: &Shape) -> Option<Json> {
        let json = self.value(value, shape)?;
        meaning_as(&json, shape, self.schema, DecodeSettings::EXACT).map(|_| json)
    }

    fn value(&self, value: &Value, shape: &Shape) -> Option<Json> {
        Some(match &shape.kind {
            _ if value.is_null() && shape.nullable => Value::Null.into(),
            Kind::Ref(_) => self.value(value, self.schema.resolve(shape))?,
            Kind::Union(union) => {
                union.branches.iter().find_map(|branch| self.checked(value, branch))?
            }
            Kind::Object(object) => self.object(value.as_object()?, object)?,
            Kind::List(list) => self.items(value, list.positions())?,
            Kind::Tuple(shapes) => self.items(value, shapes.iter())?,
            Kind::JsonText(_) => value.to_string().into(),
            Kind::Entries(_) => {
                let (key_shape, value_shape) = shape.map_parts()?;
                let entry = |(key, value): (&String, &Value)| {
                    let is_number = matches!(key_shape.kind, Kind::Integer(_));
                    let key = if is_number { key.parse().ok()? } else { Value::from(key.as_str()) };
                    let value = self.value(value, value_shape)?;
                    Some(Json::object([("key", key.into()), ("value", value)]))
                };
                Json::Array(value.as_object()?.iter().map(entry).collect::<Option<_>>()?)
            }
            Kind::Positions(object) => {
                let items = value.as_array()?.iter().enumerate();
                let members = items.map(|(place, item)| (place.to_string(), item.clone()));
                self.object(&members.collect(), object)?
            }
            Kind::Wrapped(object) => {
                let field = object.fields.first()?;
                Json::object([(&field.name, self.value(value, &field.shape)?)])
            }
            // A scalar has no wire form.
            _ => value.clone().into(),
        })
    }

    fn items<'s>(&self, of: &Value, mut shapes: impl Iterator<Item = &'s Shape>) -> Option<Json> {
        let items = of.as_array()?.iter().map(|item| self.value(item, shapes.next()?));
        items.collect::<Option<_>>().map(Json::Array)
    }

    fn object(&self, members: &Map<String, Value>, object: &Object) -> Option<Json> {
        let mut others = members.clone();
        let mut written = Vec::new();
        for field in &object.fields {
            let value = if field.spread {
                (!others.is_empty()).then(|| std::mem::take(&mut others).into())
            } else {
                others.remove(field.natural_name())
            };
            let value = value.filter(|value| !value.is_null() || field.null != NullRole::Redundant);
            if value.is_some() || self.rules.all_required {
                written.push((field.name.clone(), self.field(value.as_ref(), field)?));
            }
        }
        for (name, value) in others {
            written.push((name, self.value(&value, &object.rest.as_ref()?.1)?));
        }
        Some(Json::Object(written))
    }

    /// `value` is `None` for a field that is absent, in a format that has no absence.
    fn field(&self, value: Option<&Value>, field: &Field) -> Option<Json> {
        match (value, &field.clear_key) {
            (Some(Value::Null), Some(key)) => Some(Json::object([(key, true.into())])),
            (Some(value), _) => self.value(value, &field.shape),
            (None, _) if field.null_stands_for_absence => Some(Value::Null.into()),
            (None, _) => self.value(field.default.as_ref()?, &field.shape),
        }
    }
}
