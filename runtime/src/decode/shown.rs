//! The arguments as rules, previews and approvers see them: the checker's own reading.

use serde_json::{Map, Number, Value};

use super::natural::{Natural, Plain};
use crate::schema::{Digits, NullRole};

/// What to put in besides the values that serde is given.
#[derive(Clone, Copy)]
pub(crate) struct View {
    /// The stated default of each absent field. A dynamic tool gets none.
    pub defaults: bool,
    /// The `null` of each two-state field that was left out, as format version 1 showed it.
    pub left_out: bool,
}

impl Natural<'_> {
    pub fn show(&self, view: View) -> Value {
        match &self.value {
            Plain::Seq(items) => items.iter().map(|item| item.show(view)).collect(),
            Plain::Map(members) => {
                let mut shown = Map::new();
                for (key, value) in &members.entries {
                    shown.insert(key.key_text(), value.show(view));
                }
                for field in members.absent.iter().filter(|_| view.defaults) {
                    let default = field.default.clone();
                    shown.extend(default.map(|default| (field.natural_name().to_owned(), default)));
                }
                for field in members.left_out.iter().filter(|_| view.left_out) {
                    if field.null != NullRole::Clears {
                        shown.insert(field.natural_name().to_owned(), Value::Null);
                    }
                }
                shown.into()
            }
            _ => self.to_value(),
        }
    }
}

/// Whether two values are equal, with `20` equal to `20.0`.
pub(crate) fn same_value(a: &Value, b: &Value) -> bool {
    let digits = |number: &Number| Digits::parse(&number.to_string());
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => digits(a) == digits(b),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_value(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            let is_in_b = |(key, a)| b.get::<String>(key).is_some_and(|b| same_value(a, b));
            a.len() == b.len() && a.iter().all(is_in_b)
        }
        _ => a == b,
    }
}
