//! A function with a `check`, a `confirm_if` or a `preview`.

use std::{
    future::{Ready, ready},
    path::{Path, PathBuf},
    sync::Arc,
};

use futures_util::future::BoxFuture;
use tokio::sync::Mutex;

use super::{
    Probe,
    function::{Signature, Start, build},
    param_list::Params,
};
use crate::{
    message::Outcome,
    secrets::scrubbed,
    target::{self, portable},
    tool::{
        Tool,
        body::{BoundFunction, TypedReview},
        call::Call,
    },
};

type Previewed<'a> = target::BoxFuture<'a, Result<String, Outcome>>;
/// The name of a parameter, and a function that says why its value is refused.
type Check<V> = (&'static str, Box<dyn Fn(&V) -> Option<String> + Send + Sync>);
type Rule<V> = Box<dyn Fn(&V, &Call) -> bool + Send + Sync>;
type Preview<V> = Box<dyn for<'a> Fn(&'a V, &'a Call) -> Previewed<'a> + Send + Sync>;

pub struct Reviewed<P: Params> {
    params: P,
    checks: Vec<Check<P::Values>>,
    rule: Option<Rule<P::Values>>,
    preview: Option<Preview<P::Values>>,
}

impl<P: Params<Values: Send + 'static>> Reviewed<P> {
    pub fn new(params: P) -> Self {
        Self { params, checks: Vec::new(), rule: None, preview: None }
    }

    pub fn check(
        mut self,
        name: &'static str,
        check: impl Fn(&P::Values) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.checks.push((name, Box::new(check)));
        self
    }

    pub fn rule(
        self,
        rule: impl Fn(&P::Values, &Call) -> bool + target::Send + target::Sync + 'static,
    ) -> Self {
        let rule = portable(rule);
        Self { rule: Some(Box::new(move |values, call| rule(values, call))), ..self }
    }

    pub fn preview(
        self,
        preview: impl for<'a> Fn(&'a P::Values, &'a Call) -> Previewed<'a>
        + target::Send
        + target::Sync
        + 'static,
    ) -> Self {
        let preview = portable(preview);
        Self { preview: Some(Box::new(move |values, call| preview(values, call))), ..self }
    }

    pub fn tool(
        self,
        signature: Signature,
        start: impl Fn(P::Values, &Call) -> BoundFunction + target::Send + target::Sync + 'static,
    ) -> Tool {
        let Self { params, checks, rule, preview } = self;
        let (has_rule, has_preview) = (rule.is_some(), preview.is_some());
        let start = portable(start);
        let start: Start<_> = Box::new(move |values, call| start(values, call));
        let functions = Arc::new(Functions { checks, rule, preview, start });
        let start_after_review = move |values, call: &Call| {
            let values = Mutex::new(Some(values));
            let held = Arc::new(HeldValues { values, functions: functions.clone() });
            let work = Box::pin(held.clone().run(call.clone()));
            BoundFunction { work, typed_review: Some(held) }
        };
        let tool = build(signature, params, Box::new(start_after_review));
        tool.edit(|tool| (tool.has_typed_rule, tool.has_typed_preview) = (has_rule, has_preview))
    }
}

struct Functions<V> {
    checks: Vec<Check<V>>,
    rule: Option<Rule<V>>,
    preview: Option<Preview<V>>,
    start: Start<V>,
}

/// The decoded values of one call. The rule and the preview borrow them, and the function takes them.
struct HeldValues<V> {
    values: Mutex<Option<V>>,
    functions: Arc<Functions<V>>,
}

impl<V> HeldValues<V> {
    async fn run(self: Arc<Self>, call: Call) -> Outcome {
        let Some(values) = self.values.lock().await.take() else { return Outcome::interrupted() };
        let work = (self.functions.start)(values, &call).work;
        work.await
    }
}

impl<V: Send> TypedReview for HeldValues<V> {
    fn problems(&self) -> Vec<(&'static str, String)> {
        // Nothing else has the values before their checks.
        let Ok(values) = self.values.try_lock() else { return Vec::new() };
        let problem = |(name, check): &Check<V>| Some((*name, scrubbed(check(values.as_ref()?)?)));
        self.functions.checks.iter().filter_map(problem).collect()
    }

    fn needs_approval(&self, call: &Call) -> bool {
        let Some(rule) = &self.functions.rule else { return false };
        let Ok(values) = self.values.try_lock() else { return true };
        values.as_ref().is_none_or(|values| rule(values, call))
    }

    fn preview<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Option<String>, Outcome>> {
        Box::pin(async move {
            let values = self.values.lock().await;
            let previewed = match (&self.functions.preview, values.as_ref()) {
                (Some(preview), Some(values)) => portable(preview(values, call)),
                _ => return Ok(None),
            };
            previewed.await.map(Some)
        })
    }
}

// A preview can be async or not.

impl<F: Future> Probe<F> {
    pub fn future(&self, future: F) -> F {
        future
    }
}

impl<T> Probe<T, 1> {
    pub fn future(&self, value: T) -> Ready<T> {
        ready(value)
    }
}

#[diagnostic::on_unimplemented(
    message = "a preview must give text for a person, and this gives `{Self}`",
    label = "not `Display`",
    note = "return a `String`, or a `Result` of one"
)]
pub trait PreviewText {}

impl<T: ToString> Probe<T> {
    pub fn preview_text(&self, text: T) -> String {
        text.to_string()
    }
}

impl<T> Probe<T, 1> {
    pub fn preview_text(&self, _: T) -> String
    where
        T: PreviewText,
    {
        String::new()
    }
}

/// How a rule or a preview can take an argument of type `T`.
#[diagnostic::on_unimplemented(
    message = "the tool's argument is a `{T}`, and this function takes a `{Self}` in its place",
    label = "takes another type than the tool",
    note = "give it the same types in the same order, each by reference, or by value if it is `Clone`"
)]
pub trait FromArgument<'a, T> {
    fn from_argument(argument: &'a T) -> Self;
}

macro_rules! from_argument {
    ($([$($bounds:tt)*] $from:ty => $to:ty, $convert:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, $($bounds)*> FromArgument<'a, $from> for $to {
            fn from_argument(argument: &'a $from) -> Self {
                $convert(argument)
            }
        }
    )*};
}

from_argument! {
    [T] T => &'a T, std::convert::identity;
    [T: Clone] T => T, T::clone;
    [] String => &'a str, String::as_str;
    [] PathBuf => &'a Path, PathBuf::as_path;
    [T] Vec<T> => &'a [T], Vec::as_slice;
    [T] Option<T> => Option<&'a T>, Option::as_ref;
    [] Option<String> => Option<&'a str>, Option::as_deref;
    [] Option<PathBuf> => Option<&'a Path>, Option::as_deref;
    [T] Option<Vec<T>> => Option<&'a [T]>, Option::as_deref;
}
