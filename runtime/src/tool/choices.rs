//! The values that the application allows for an argument.

use std::{borrow::Cow, fmt, sync::Arc};

use serde_json::Value;
use toolwright_schema::text::clip;

use super::call::{Answer, Call};

pub(crate) type Lookup = Arc<dyn Fn(Call) -> Answer<'static, Vec<Choice>> + Send + Sync>;

/// One allowed value for [`Tool::choices`](crate::Tool::choices). It comes from a string, a number, or a pair of such a
/// value and a label, which tells the model what the value means.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub(crate) value: Value,
    pub(crate) label: String,
}

/// The text by which a value is compared with choices and sources. `7` and `7.0` have the same.
pub(crate) fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Number(number) if number.is_f64() => {
            number.as_f64().unwrap_or_default().to_string().into()
        }
        other => other.to_string().into(),
    }
}

/// As a model is told it. The label is quoted, since it can be a user's text.
impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.label {
            "" => write!(f, "{}", self.value),
            label => write!(f, "{} ({})", self.value, Value::from(clip(label, 200))),
        }
    }
}

impl<V: Into<Value>, L: fmt::Display> From<(V, L)> for Choice {
    fn from((value, label): (V, L)) -> Self {
        Self { value: value.into(), label: label.to_string() }
    }
}

macro_rules! unlabelled {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Choice {
            fn from(value: $ty) -> Self {
                (value, "").into()
            }
        }
    )*};
}

unlabelled!(Value, String, &str, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f64);
