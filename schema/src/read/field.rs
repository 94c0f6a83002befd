//! A field's default, and what `null` is to it.

use std::sync::Arc;

use serde_json::Value;

use super::{part::Part, reader::Reader};
use crate::{
    json::Digits,
    shape::{Field, Kind, NullRole, Shape, ShownDefault},
};

/// Our own keyword. In a derived schema it marks a field with three states: absent, `null` or a
/// value.
pub const THREE_STATES: &str = "x-toolwright-patch";

/// Our own keyword, with the earlier names of a parameter.
pub(super) const ALIASES: &str = "x-toolwright-aliases";

impl<'a> Reader<'a> {
    /// Completes a field with its default, and with what `null` is to it.
    pub fn read_field(&mut self, mut field: Field, parts: &[Part<'a>]) -> Result<Field, String> {
        let parts = self.expand(parts)?;
        if self.derived {
            let aliases = parts.iter().filter_map(|part| part.schema[ALIASES].as_array()).flatten();
            field.aliases = aliases.filter_map(Value::as_str).map(str::to_owned).collect();
        }
        field.default = self.read_default(&parts, &field.shape);
        field.shown_default = field.default.clone().filter(|_| self.derived).map(|mut value| {
            let is_wide = !self.decimals_to_numbers(&mut value, &field.shape);
            Arc::new(ShownDefault { value, is_wide })
        });
        let defaults = || parts.iter().filter_map(|part| part.schema.get("default"));
        if parts.iter().any(|part| part.has(THREE_STATES)) {
            // schemars does not know that a `Patch` may be absent. A newtype around one may not.
            let mut around = parts.iter().take_while(|part| !part.has(THREE_STATES));
            let is_bare = around.all(|part| !part.has("$ref"));
            field.required &= !(self.derived && is_bare);
            field.shape.nullable = true;
            field.null = NullRole::Clears;
        } else if !self.derived {
            if self.is_nullable(&field.shape, &parts) && !defaults().any(Value::is_null) {
                field.null = NullRole::Clears;
            }
        } else if field.default.is_some() {
            field.null = NullRole::OverridesDefault;
        } else if defaults().all(Value::is_null) {
            field.null = NullRole::Redundant;
        }
        if field.required {
            field.null = NullRole::Offered;
        }
        Ok(field)
    }

    /// Changes each decimal in `value` into a number. Says whether a number holds every one.
    fn decimals_to_numbers(&self, value: &mut Value, shape: &Shape) -> bool {
        let mut parts = Vec::new();
        match (&shape.kind, value) {
            (Kind::Decimal(_), value @ Value::String(_)) => {
                let number =
                    value.as_str().and_then(Digits::parse).and_then(|digits| digits.to_number());
                return number.map(|number| *value = number.into()).is_some();
            }
            (Kind::Ref(index), value) => parts.push((value, &self.definitions[*index].shape)),
            (Kind::Union(union), value) => {
                if let Some(branch) = union.branches.iter().find(|it| is_written_by(value, it)) {
                    parts.push((value, branch));
                }
            }
            (Kind::List(list), Value::Array(items)) => {
                parts.extend(items.iter_mut().zip(list.positions()))
            }
            (Kind::Tuple(shapes), Value::Array(items)) => {
                parts.extend(items.iter_mut().zip(shapes))
            }
            (Kind::Object(object), Value::Object(members)) => {
                for (name, member) in members {
                    let declared = object.field(name).map(|field| &field.shape);
                    let shape = declared.or(object.rest.as_ref().map(|rest| &rest.1));
                    parts.extend(shape.map(|shape| (member, shape)));
                }
            }
            _ => {}
        }
        let mut holds_all = true;
        for (part, shape) in parts {
            holds_all &= self.decimals_to_numbers(part, shape);
        }
        holds_all
    }

    /// Whether the shape names `null` among its values.
    fn is_nullable(&self, shape: &Shape, parts: &[Part<'a>]) -> bool {
        let is_nullable = |branch: &Shape| match branch.kind {
            Kind::Ref(index) => self.definitions[index].shape.nullable,
            _ => false,
        };
        // A recursive definition may not be finished yet, so its own keywords must tell.
        shape.nullable
            || shape.alternatives().iter().any(is_nullable)
            || matches!(shape.kind, Kind::Ref(_)) && parts.iter().any(Part::names_null)
    }

    /// The default, if it is the same on every run.
    fn read_default(&self, parts: &[Part<'a>], shape: &Shape) -> Option<Value> {
        let is_set = matches!(&shape.kind, Kind::List(list) if list.unique);
        let canonical = |value: &Value| {
            let mut value = value.clone();
            value.sort_all_objects();
            if let Some(items) = value.as_array_mut().filter(|_| is_set) {
                items.sort_by_cached_key(Value::to_string);
            }
            value
        };
        let part = parts.iter().find(|part| part.has("default"))?;
        let default = canonical(&part.schema["default"]);
        // Deriving the hint computed the default again, so a change shows. A date is likely
        // today's.
        let changed = part.hint.get("default").is_some_and(|again| canonical(again) != default);
        let is_date = matches!(&shape.kind, Kind::String(text) if text.formats.iter().any(|f| f.name.contains("date")));
        let unstated = default.is_null() || changed || self.derived && is_date;
        (!unstated).then_some(default)
    }
}

/// Whether serde could have written `value` for this variant, as far as its outside shows.
fn is_written_by(value: &Value, variant: &Shape) -> bool {
    let fits = |field: &Field| match value.get(&field.name) {
        Some(member) => field.shape.constant().is_none_or(|tag| member == tag),
        None => !field.required,
    };
    match &variant.kind {
        Kind::Object(object) => value.is_object() && object.fields.iter().all(fits),
        Kind::List(_) | Kind::Tuple(_) => value.is_array(),
        Kind::Decimal(_) => value.as_str().and_then(Digits::parse).is_some(),
        Kind::String(_) => value.is_string(),
        _ => false,
    }
}
