//! Guards that read a call's arguments as JSON. A `confirm_if` rule is the simplest guard.

use std::{future::ready, sync::Arc};

use futures_util::TryFutureExt;
use serde_json::Value;

use super::{
    Tool,
    call::{Call, Guard, Layer, Scope},
};
use crate::{
    message::{Outcome, Permission, ToolError},
    target::{Send, Sync, portable},
};

impl Tool {
    /// Asks `guard` whether each call may run, needs approval or is denied. It gets the validated
    /// arguments, and comes before any preview or question.
    ///
    /// If it fails, panics or outlasts the tool's [timeout](Self::timeout), the call does not run.
    /// A call that has waited is asked about again just before it starts, so a guard should have no
    /// effects.
    ///
    /// ```
    /// use toolwright::{Permission, Tool};
    ///
    /// struct User { is_admin: bool }
    ///
    /// fn for_admins(tool: Tool) -> Tool {
    ///     tool.guard(|_arguments, call| async move {
    ///         Ok(match call.state::<User>()?.is_admin {
    ///             true => Permission::Allow,
    ///             false => Permission::Deny("Only an admin can do this.".into()),
    ///         })
    ///     })
    /// }
    /// ```
    #[must_use]
    pub fn guard<F, R>(self, guard: F) -> Self
    where
        F: Fn(Value, Call) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Permission, ToolError>> + Send + 'static,
    {
        self.with_guard(Guard::of(guard))
    }

    /// A call needs approval where `rule` holds for its validated arguments. For a rule that must
    /// wait or can fail, use a [guard](Self::guard).
    #[must_use]
    pub fn confirm_if(self, rule: impl Fn(&Value, &Call) -> bool + Send + Sync + 'static) -> Self {
        self.with_guard(Guard::of_rule(rule))
    }

    fn with_guard(self, guard: Guard) -> Self {
        let scope = Scope { tool_guard: Some(guard), ..Scope::default() };
        let layer = Layer { scope: scope.into(), name: self.0.name.clone() };
        self.edit(|tool| Arc::make_mut(&mut tool.layers).push(layer))
    }
}

impl Guard {
    pub fn of<F, R>(guard: F) -> Self
    where
        F: Fn(Value, Call) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Permission, ToolError>> + Send + 'static,
    {
        let guard = portable(guard);
        Self {
            can_deny: true,
            ask: Arc::new(move |json, call| {
                Box::pin(portable(guard(json.clone(), call).map_err(Outcome::from)))
            }),
        }
    }

    pub fn of_rule(rule: impl Fn(&Value, &Call) -> bool + Send + Sync + 'static) -> Self {
        let rule = portable(rule);
        Self {
            can_deny: false,
            ask: Arc::new(move |json, call| {
                Box::pin(ready(Ok(Permission::ask_if(rule(json, &call)))))
            }),
        }
    }
}
