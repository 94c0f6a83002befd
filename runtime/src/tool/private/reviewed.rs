//! A function with a `check`, a `guard`, a `confirm_if` or a `preview`.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::sync::Mutex;

use super::{
    function::{Signature, Start, build},
    param_list::Params,
};
use crate::{
    message::{Outcome, Permission},
    secrets::scrubbed,
    target::{self, portable},
    tool::{
        Tool, TypedGuard,
        body::{BoundFunction, TypedReview},
        call::{Answer, Call},
    },
};

pub(super) type Answering<'a, T> = target::BoxFuture<'a, Result<T, Outcome>>;
/// The name of a parameter, the source text of its check, and a function that says why its value is refused.
type Check<V> = (&'static str, &'static str, Box<dyn Fn(&V) -> Option<String> + Send + Sync>);
type Callback<V, T> = Box<dyn for<'a> Fn(&'a V, &'a Call) -> Answering<'a, T> + Send + Sync>;

pub struct Reviewed<P: Params> {
    params: P,
    checks: Vec<Check<P::Values>>,
    guards: Vec<(TypedGuard, Callback<P::Values, Permission>)>,
    preview: Option<Callback<P::Values, String>>,
}

impl<P: Params<Values: Send + 'static>> Reviewed<P> {
    pub fn new(params: P) -> Self {
        Self { params, checks: Vec::new(), guards: Vec::new(), preview: None }
    }

    pub fn check(
        mut self,
        name: &'static str,
        code: &'static str,
        check: impl Fn(&P::Values) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.checks.push((name, code, Box::new(check)));
        self
    }

    pub fn guard(
        mut self,
        name: &'static str,
        can_deny: bool,
        guard: impl for<'a> Fn(&'a P::Values, &'a Call) -> Answering<'a, Permission>
        + target::Send
        + target::Sync
        + 'static,
    ) -> Self {
        let guard = portable(guard);
        self.guards.push((
            TypedGuard { name, can_deny },
            Box::new(move |values, call| guard(values, call)),
        ));
        self
    }

    pub fn preview(
        self,
        preview: impl for<'a> Fn(&'a P::Values, &'a Call) -> Answering<'a, String>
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
        let Self { params, checks, guards, preview } = self;
        let ((names, guards), has_preview) = (guards.into_iter().unzip(), preview.is_some());
        let check_codes = checks.iter().map(|(name, code, _)| (*name, *code)).collect();
        let start = portable(start);
        let start: Start<_> = Box::new(move |values, call| start(values, call));
        let functions = Arc::new(Functions { checks, guards, preview, start });
        let start_after_review = move |values, call: &Call| {
            let values = Mutex::new(Some(values));
            let held = Arc::new(HeldValues { values, functions: functions.clone() });
            let work = Box::pin(held.clone().run(call.clone()));
            BoundFunction { work, typed_review: Some(held) }
        };
        let tool = build(signature, params, Box::new(start_after_review));
        tool.edit(|tool| {
            (tool.typed_guards, tool.has_typed_preview) = (names, has_preview);
            tool.signature_notes.checks = check_codes;
        })
    }
}

struct Functions<V> {
    checks: Vec<Check<V>>,
    guards: Vec<Callback<V, Permission>>,
    preview: Option<Callback<V, String>>,
    start: Start<V>,
}

/// The decoded values of one call. The guards and the preview borrow them, and the function takes them.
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

    async fn lend_to<T>(&self, callback: &Callback<V, T>, call: &Call) -> Result<T, Outcome> {
        let values = self.values.lock().await;
        let answering = portable(callback(values.as_ref().ok_or_else(Outcome::interrupted)?, call));
        answering.await
    }
}

impl<V: Send> TypedReview for HeldValues<V> {
    fn problems(&self) -> Vec<(&'static str, String)> {
        // Nothing else has the values before their checks.
        let Ok(values) = self.values.try_lock() else { return Vec::new() };
        let problem =
            |(name, _, check): &Check<V>| Some((*name, scrubbed(check(values.as_ref()?)?)));
        self.functions.checks.iter().filter_map(problem).collect()
    }

    fn guard<'a>(&'a self, place: usize, call: &'a Call) -> Answer<'a, Permission> {
        Box::pin(self.lend_to(&self.functions.guards[place], call))
    }

    fn preview<'a>(&'a self, call: &'a Call) -> Answer<'a, Option<String>> {
        Box::pin(async move {
            let Some(preview) = &self.functions.preview else { return Ok(None) };
            self.lend_to(preview, call).await.map(Some)
        })
    }
}

/// How a guard or a preview can take an argument of type `T`.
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
    [T: ?Sized] Box<T> => &'a T, Box::as_ref;
    [T: ?Sized + ToOwned] Cow<'_, T> => &'a T, Cow::as_ref;
    [T] Vec<T> => &'a [T], Vec::as_slice;
    [T] Option<T> => Option<&'a T>, Option::as_ref;
    [] Option<String> => Option<&'a str>, Option::as_deref;
    [] Option<PathBuf> => Option<&'a Path>, Option::as_deref;
    [T] Option<Vec<T>> => Option<&'a [T]>, Option::as_deref;
}
