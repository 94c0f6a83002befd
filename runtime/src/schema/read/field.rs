//! A field's default, and what `null` is to it.

use serde_json::Value;

use super::{Part, Reader};
use crate::schema::{Field, Kind, NullRole, Shape};

/// Our own keyword, by which a `Patch` shows that it has three states.
pub(crate) const THREE_STATES: &str = "x-toolwright-patch";

impl<'a> Reader<'a> {
    /// Completes a field with its default, and with what `null` is to it.
    pub(super) fn read_field(
        &mut self,
        mut field: Field,
        parts: &[Part<'a>],
    ) -> Result<Field, String> {
        let parts = self.expand(parts)?;
        field.default = self.read_default(&parts, &field.shape);
        let defaults = || parts.iter().filter_map(|part| part.schema.get("default"));
        if parts.iter().any(|part| part.has(THREE_STATES)) {
            // schemars does not know that a `Patch` may be absent. A newtype around one may not.
            let is_bare = parts
                .iter()
                .take_while(|part| !part.has(THREE_STATES))
                .all(|part| !part.has("$ref"));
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
        // The hint evaluated a derived default a second time. A date is likely to be today's.
        let changed = part.hint.get("default").is_some_and(|again| canonical(again) != default);
        let is_date = matches!(&shape.kind, Kind::String(text) if text.formats.iter().any(|f| f.name.contains("date")));
        let unstated = default.is_null() || changed || self.derived && is_date;
        (!unstated).then_some(default)
    }
}
