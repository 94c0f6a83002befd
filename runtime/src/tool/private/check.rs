//! Calls the function of an `#[arg(check = ..)]`, however it takes the value.

use std::fmt::Display;

use super::{FromArgument, Probe};
use crate::tool::Patch;

// A plain reference comes first, since a generic function gives no type to convert to.
impl<'a, T, F: Fn(&'a T) -> R, R> Probe<(F, &'a T)> {
    pub fn run_check(&self, (check, value): (F, &'a T)) -> R {
        check(value)
    }
}

impl<'a, T, F> Probe<(F, &'a T), 1> {
    pub fn run_check<A: FromArgument<'a, T>, R>(&self, (check, value): (F, &'a T)) -> R
    where
        F: Fn(A) -> R,
    {
        check(A::from_argument(value))
    }
}

impl<T, E: Display> Probe<Result<T, E>> {
    pub fn refusal(&self, result: Result<T, E>) -> Option<String> {
        result.err().map(|error| format!("{error:#}"))
    }
}

impl<T> Probe<T, 1> {
    pub fn refusal(&self, _: T) -> Option<String>
    where
        T: CheckResult,
    {
        None
    }
}

#[diagnostic::on_unimplemented(
    message = "make the check a plain `fn` that returns a `Result` whose error is `Display`",
    label = "this gives `{Self}`",
    note = "the model reads the error, so say there what is wrong with the value"
)]
pub trait CheckResult {}

/// An argument that can be without a value.
pub trait Given<T> {
    fn given(&self) -> Option<&T>;
}

impl<T> Given<T> for Option<T> {
    fn given(&self) -> Option<&T> {
        self.as_ref()
    }
}

impl<T> Given<T> for Patch<T> {
    fn given(&self) -> Option<&T> {
        if let Self::Set(value) = self { Some(value) } else { None }
    }
}
