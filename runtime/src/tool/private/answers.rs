//! Takes what a guard, a rule or a preview gives, and says so if its type is wrong.

use std::future::{Ready, ready};

use super::Probe;
use crate::message::Permission;

// Each can be async or not.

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

#[diagnostic::on_unimplemented(
    message = "make the guard return a `toolwright::Permission`, or a `Result` of one",
    label = "this gives `{Self}`",
    note = "for a function that only says whether to ask, use `confirm_if`"
)]
pub trait GuardAnswer {}

impl Probe<Permission> {
    pub fn guard_answer(&self, permission: Permission) -> Permission {
        permission
    }
}

#[diagnostic::on_unimplemented(
    message = "make the rule return a `bool`, or a `Result` of one",
    label = "this gives `{Self}`",
    note = "for a function that returns a `Permission`, use `guard`"
)]
pub trait RuleAnswer {}

impl Probe<bool> {
    pub fn rule_answer(&self, holds: bool) -> Permission {
        Permission::ask_if(holds)
    }
}

impl<T> Probe<T, 1> {
    pub fn guard_answer(&self, _: T) -> Permission
    where
        T: GuardAnswer,
    {
        Permission::Ask
    }

    pub fn rule_answer(&self, _: T) -> Permission
    where
        T: RuleAnswer,
    {
        Permission::Ask
    }
}
