//! The values that the application allows for an argument.

use std::{borrow::Cow, fmt, marker, sync::Arc};

use serde_json::Value;
use toolwright_schema::text::clip;

use super::{
    Tool,
    call::{Answer, Call},
};
use crate::{
    message::ToolError,
    target::{Send, Sync, portable},
};

pub(crate) type Lookup =
    Arc<dyn Fn(Call) -> Answer<'static, Vec<Choice>> + marker::Send + marker::Sync>;

/// One allowed value for [`Tool::choices`]. It comes from a string, a number, or a pair of such a
/// value and a label, which tells the model what the value means.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub(crate) value: Value,
    pub(crate) label: String,
}

impl Tool {
    /// The argument at `path` must be one of the values that `list` gives for this call's state. In
    /// the attribute this is `#[arg(choices = ..)]`.
    ///
    /// Each call is checked against fresh values, and a refusal names the nearest. If `list` fails,
    /// panics or outlasts the tool's [timeout](Self::timeout), the call does not run. An `Agent`
    /// tells the model the values in words. For requests of your own, see
    /// [`Registry::load_choices`](crate::Registry::load_choices).
    ///
    /// `path` names a parameter or a field inside one, such as `flights.number`, and passes through
    /// lists. [`Registry::new`](crate::Registry::new) checks it. A second list for one path replaces the first.
    ///
    /// ```
    /// struct User { projects: Vec<(u32, String)> }
    ///
    /// fn own_projects(tool: toolwright::Tool) -> toolwright::Tool {
    ///     tool.choices("project", |call| async move { Ok(call.state::<User>()?.projects.clone()) })
    /// }
    /// ```
    #[must_use]
    pub fn choices<F, R, L>(self, path: impl Into<String>, list: F) -> Self
    where
        F: Fn(Call) -> R + Send + Sync + 'static,
        R: Future<Output = Result<L, ToolError>> + Send + 'static,
        L: IntoIterator<Item: Into<Choice>>,
    {
        let list = portable(list);
        let lookup: Lookup = Arc::new(move |call| {
            let listing = list(call);
            Box::pin(portable(async { Ok(listing.await?.into_iter().map(Into::into).collect()) }))
        });
        self.with_lookup(path.into(), lookup)
    }

    pub(crate) fn with_lookup(self, path: String, lookup: Lookup) -> Self {
        self.edit(|tool| {
            tool.choices.retain(|(earlier, _)| *earlier != path);
            tool.choices.push((path, lookup));
        })
    }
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
