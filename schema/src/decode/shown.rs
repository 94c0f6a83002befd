//! A checked value as JSON. Rules, previews and approvers see this.

use std::collections::BTreeMap;

use serde_json::{Map, Number, Value};

use super::{
    Natural, NaturalValue,
    ask::swallowed,
    natural::{Entry, Members},
    tree::address,
};
use crate::{
    json::{Digits, identity, identity_of_object},
    shape::{Field, Kind, NullRole, Shape},
};

/// What is shown of a value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum View {
    /// Only what serde is given.
    Given,
    /// Also the stated defaults that serde will add. A written schema has none.
    WithDefaults,
    /// Also every stated default, and no `null` that is the same as absence.
    Meaning,
}

impl Natural<'_> {
    pub fn show(&self, view: View) -> Value {
        match &self.value {
            NaturalValue::Seq(items) => items.iter().map(|item| item.show(view)).collect(),
            NaturalValue::Map(members) => self.show_members(members, view).into(),
            NaturalValue::Null => Value::Null,
            NaturalValue::Bool(value) => (*value).into(),
            NaturalValue::Str(text) => (*text).into(),
            number => number.as_json().map_or_else(|| self.digits_text().into(), Value::Number),
        }
    }

    pub fn to_value(&self) -> Value {
        self.show(View::Given)
    }

    fn show_members(&self, members: &Members<'_>, view: View) -> Map<String, Value> {
        let (mut shown, is_meaning) = (Map::new(), view == View::Meaning);
        for (key, value) in &members.entries {
            let (name, value) = (key.key_text(), value.show(view));
            let field = || members.object?.natural_field(&name);
            if !(is_meaning && value.is_null() && field().is_some_and(Field::null_equals_absence)) {
                shown.insert(name, value);
            }
        }
        let in_doubt = members.in_doubt && swallowed::is_marked(address(self.source));
        for field in members.absent().filter(|_| is_meaning || view != View::Given && !in_doubt) {
            let default = field.shown_default.as_ref().map(|default| &default.value);
            let default = default.or(field.default.as_ref().filter(|_| is_meaning));
            shown.extend(default.map(|value| (field.natural_name().to_owned(), value.clone())));
        }
        shown
    }

    /// Whether it holds a number that no JSON number holds, and that is shown as a string.
    pub fn has_wide_number(&self) -> bool {
        let is_wide = |field: &Field| field.shown_default.as_ref().is_some_and(|it| it.is_wide);
        self.any(&|value| match value {
            NaturalValue::Signed(_) | NaturalValue::Unsigned(_) | NaturalValue::Decimal(_) => {
                value.as_json().is_none()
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
    fn as_json(&self) -> Option<Number> {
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
