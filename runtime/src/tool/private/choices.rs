//! Takes what the function of an `#[arg(choices = ..)]` gives.

use std::{
    fmt::Display,
    iter::{Empty, empty},
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Serialize;

use super::{Probe, reviewed::Answering};
use crate::{
    message::{Outcome, ToolError},
    target::{Send, Sync, portable},
    tool::{Call, Choice, Tool},
};

pub fn with_choices(
    tool: Tool,
    (name, code): (&'static str, &'static str),
    list: impl Fn(Call) -> Answering<'static, Vec<Choice>> + Send + Sync + 'static,
) -> Tool {
    let list = portable(list);
    tool.with_lookup(name.to_owned(), Arc::new(move |call| Box::pin(portable(list(call)))))
        .edit(|tool| tool.signature_notes.choices.push((name, code)))
}

#[diagnostic::on_unimplemented(
    message = "make the function return a list of the allowed values, such as a `Vec`",
    label = "this gives `{Self}`",
    note = "an item is a value or a `(value, label)` pair, and the list can be in a `Result`"
)]
pub trait ChoiceList {}

/// The item of a list that is already an error, so that no second error follows.
#[derive(Serialize)]
pub enum NoChoice {}

impl<L: IntoIterator> Probe<L> {
    pub fn choice_list(&self, list: L) -> L::IntoIter {
        list.into_iter()
    }
}

impl<L> Probe<L, 1> {
    pub fn choice_list(&self, _: L) -> Empty<NoChoice>
    where
        L: ChoiceList,
    {
        empty()
    }
}

impl Probe<NoChoice> {
    pub fn choice<T>(&self, item: NoChoice) -> Result<Choice, Outcome> {
        match item {}
    }
}

impl Probe<Choice> {
    pub fn choice<T>(&self, choice: Choice) -> Result<Choice, Outcome> {
        Ok(choice)
    }
}

impl<V, L: Display> Probe<(V, L)> {
    pub fn choice<T>(&self, (value, label): (V, L)) -> Result<Choice, Outcome>
    where
        V: ChoiceOf<T>,
    {
        value.labelled(label)
    }
}

impl<'a, V, L: Display> Probe<&'a (V, L)> {
    pub fn choice<T>(&self, (value, label): &'a (V, L)) -> Result<Choice, Outcome>
    where
        &'a V: ChoiceOf<T>,
    {
        value.labelled(label)
    }
}

impl<V> Probe<V, 1> {
    pub fn choice<T>(&self, value: V) -> Result<Choice, Outcome>
    where
        V: ChoiceOf<T>,
    {
        value.labelled("")
    }
}

/// A value that can be a choice for a parameter of type `T`.
#[diagnostic::on_unimplemented(
    message = "list values of the parameter's type `{T}`, which must be `Serialize`",
    label = "this lists values of `{Self}`",
    note = "an item is a value or a `(value, label)` pair"
)]
pub trait ChoiceOf<T> {
    fn labelled(self, label: impl Display) -> Result<Choice, Outcome>;
}

macro_rules! choice_of {
    ($([$($bounds:tt)*] $parameter:ty: $value:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($bounds)*> ChoiceOf<$parameter> for $value {
            fn labelled(self, label: impl Display) -> Result<Choice, Outcome> {
                // As text, an `f32` has the digits that a model would write.
                let text = serde_json::to_string(&self).map_err(ToolError::new)?;
                let value: serde_json::Value = serde_json::from_str(&text).map_err(ToolError::new)?;
                Ok((value, label).into())
            }
        }
    )*};
}

choice_of! {
    [T: Serialize] T: T;
    [T: Serialize] T: &T;
    // A type alias hides these from the attribute.
    [T: Serialize] Vec<T>: T;
    [T: Serialize] Option<T>: T;
    [] String: &str;
    [] String: &&str;
    [] PathBuf: &Path;
    [] PathBuf: &str;
    [] PathBuf: String;
}
