//! The arguments as rules, previews and approvers see them: the checker's own reading.

use std::collections::BTreeMap;

use serde_json::{Map, Number, Value};

use super::{
    Natural,
    ask::swallowed,
    natural::{Entry, NaturalValue},
};
use crate::{
    json::{Digits, identity, identity_of_object},
    shape::{Field, Kind, NullRole, Shape},
};

/// What to put in besides the values that serde is given.
#[derive(Clone, Copy)]
pub struct View {
    /// The stated default of each absent field. A dynamic tool gets none.
    pub defaults: bool,
    /// The `null` of each two-state field that was left out, as format version 1 showed it.
    pub left_out: bool,
}

impl Natural<'_> {
    pub fn show(&self, view: View) -> Value {
        match &self.value {
            NaturalValue::Seq(items) => items.iter().map(|item| item.show(view)).collect(),
            NaturalValue::Map(members) => {
                let mut shown = Map::new();
                for (key, value) in &members.entries {
                    shown.insert(key.key_text(), value.show(view));
                }
                let in_doubt = members.in_doubt && swallowed::is_marked(self.source.address());
                for field in members.absent().filter(|_| view.defaults && !in_doubt) {
                    if let Some(default) = &field.shown_default {
                        shown.insert(field.natural_name().to_owned(), default.value.clone());
                    }
                }
                for field in members.left_out.iter().filter(|_| view.left_out) {
                    if field.null != NullRole::Clears {
                        shown.insert(field.natural_name().to_owned(), Value::Null);
                    }
                }
                shown.into()
            }
            NaturalValue::Null => Value::Null,
            NaturalValue::Bool(value) => (*value).into(),
            NaturalValue::Str(text) => (*text).into(),
            NaturalValue::Signed(_)
            | NaturalValue::Unsigned(_)
            | NaturalValue::Float(_)
            | NaturalValue::Single(_)
            | NaturalValue::Decimal(_) => {
                self.value.number().map_or_else(|| self.digits_text().into(), Value::Number)
            }
        }
    }

    /// Only what serde is given.
    pub fn to_value(&self) -> Value {
        self.show(View { defaults: false, left_out: false })
    }

    /// The value with every stated default, and without any `null` that is the same as absence.
    pub fn meaning(&self) -> Value {
        match &self.value {
            NaturalValue::Seq(items) => items.iter().map(Self::meaning).collect(),
            NaturalValue::Map(members) => {
                let mut meant = Map::new();
                for (key, value) in &members.entries {
                    let name = key.key_text();
                    let field = members.object.and_then(|object| object.natural_field(&name));
                    let is_absence = matches!(value.value, NaturalValue::Null)
                        && field.is_some_and(Field::null_equals_absence);
                    if !is_absence {
                        meant.insert(name, value.meaning());
                    }
                }
                for field in members.absent() {
                    let shown = field.shown_default.as_ref().map(|default| &default.value);
                    if let Some(default) = shown.or(field.default.as_ref()) {
                        meant.insert(field.natural_name().to_owned(), default.clone());
                    }
                }
                meant.into()
            }
            _ => self.to_value(),
        }
    }

    /// Whether it holds a number that no JSON number holds, and that is shown as a string.
    pub fn has_wide_number(&self) -> bool {
        let is_wide = |field: &Field| field.shown_default.as_ref().is_some_and(|it| it.is_wide);
        self.any(&|value| match value {
            NaturalValue::Signed(_) | NaturalValue::Unsigned(_) | NaturalValue::Decimal(_) => {
                value.number().is_none()
            }
            NaturalValue::Map(members) => members.absent().any(is_wide),
            _ => false,
        })
    }

    fn digits_text(&self) -> String {
        match &self.value {
            NaturalValue::Decimal(decimal) => decimal.digits.to_string(),
            _ => self.key_text(),
        }
    }

    /// Text that is the same for two values exactly when the function would get equal ones.
    pub(super) fn identity(&self, derived: bool) -> String {
        match &self.value {
            NaturalValue::Seq(items) => {
                let items: Vec<_> = items.iter().map(|item| item.identity(derived)).collect();
                format!("[{}]", items.join(","))
            }
            NaturalValue::Map(members) => {
                let entry = |(key, value): &Entry<'_>| (key.key_text(), value.identity(derived));
                let mut entries: BTreeMap<_, _> = members.entries.iter().map(entry).collect();
                for field in members.absent().filter(|_| derived) {
                    let value = match (&field.default, field.null) {
                        (Some(default), _) => identity_of_default(default, &field.shape),
                        (None, NullRole::Redundant) => "null".to_owned(),
                        (None, _) => continue,
                    };
                    entries.insert(field.natural_name().to_owned(), value);
                }
                identity_of_object(entries)
            }
            NaturalValue::Decimal(decimal) => decimal.digits.scientific(),
            NaturalValue::Unsigned(number) => Digits::of(number).scientific(),
            NaturalValue::Signed(number) => Digits::of(number).scientific(),
            _ => identity(&self.to_value()),
        }
    }
}

impl NaturalValue<'_> {
    /// The JSON number with exactly this value, if there is one.
    fn number(&self) -> Option<Number> {
        match self {
            Self::Signed(value) => Number::from_i128(*value),
            Self::Unsigned(value) => Number::from_u128(*value),
            Self::Float(value) => Number::from_f64(*value),
            Self::Single(value) => Number::from_f64(Digits::of(*value as f32).to_f64()),
            Self::Decimal(decimal) => decimal.digits.to_number(),
            _ => None,
        }
    }
}

fn identity_of_default(default: &Value, shape: &Shape) -> String {
    let digits = default.as_str().filter(|_| matches!(shape.kind, Kind::Decimal(_)));
    digits.and_then(Digits::parse).map_or_else(|| identity(default), |digits| digits.scientific())
}

/// Whether two values are equal, with `20` equal to `20.0`.
pub fn same_value(a: &Value, b: &Value) -> bool {
    a == b || identity(a) == identity(b)
}
