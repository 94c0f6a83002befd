//! What a registry puts around its calls: state, hooks, listeners, approval rules and an approver.

use std::{collections::HashSet, sync::Arc};

use serde_json::Value;

use super::Registry;
use crate::{
    error::{Error, ErrorKind},
    message::{Decision, Outcome, Pending, Progress},
    target::{Send, Sync, portable},
    tool::{
        Call, Need, Next, Tool,
        call::{Approver, Hook, Scope, missing_state, new_rule},
    },
};

impl Registry {
    /// Supplies the value of `#[state] x: &T`, found by its exact type.
    ///
    /// It replaces that type on this clone alone, so per-user state is
    /// `registry.clone().with_state(user)`.
    #[must_use]
    pub fn with_state<T: Send + Sync + 'static>(mut self, state: T) -> Self {
        Arc::make_mut(&mut self.scope).set_state(state);
        self
    }

    /// Checks that every tool's `#[state]` is supplied.
    ///
    /// # Errors
    /// [`ErrorKind::MissingState`], naming each tool and type.
    pub fn check(&self) -> Result<(), Error> {
        let explain = |(tool, need): (&Tool, Need)| missing_state(tool.name(), need.type_name);
        let missing: Vec<_> = self.missing().map(explain).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::MissingState, missing.join("\n")))
    }

    pub(crate) fn missing(&self) -> impl Iterator<Item = (&Tool, Need)> {
        let needs = self.iter().flat_map(|tool| tool.0.needs.iter().map(move |need| (tool, *need)));
        needs.filter(|(tool, need)| {
            self.scope.around(&tool.0.layers).all(|scope| scope.state(need.id).is_none())
        })
    }

    /// Wraps every call, refused ones too: for audit, authorisation, or rewriting errors.
    ///
    /// A hook runs after approval and before the result is cut to size. The hook added first is
    /// the outermost.
    ///
    /// ```
    /// use toolwright::{OutcomeKind, Registry};
    ///
    /// let registry = Registry::new([])?.wrap(|call, next| async move {
    ///     let outcome = next.run().await;
    ///     if outcome.kind() == OutcomeKind::Failed {
    ///         eprintln!("{} failed: {}", call.name(), outcome.text());
    ///         return outcome.with_text("The service is unavailable.");
    ///     }
    ///     outcome
    /// });
    /// # Ok::<(), toolwright::Error>(())
    /// ```
    #[must_use]
    pub fn wrap<F, R>(mut self, hook: F) -> Self
    where
        F: Fn(Call, Next) -> R + Send + Sync + 'static,
        R: Future<Output = Outcome> + Send + 'static,
    {
        let hook = portable(hook);
        let hook: Hook = Arc::new(move |call, next| Box::pin(portable(hook(call, next))));
        Arc::make_mut(&mut self.scope).hooks.insert(0, hook);
        self
    }

    /// Adds a listener for [`Call::report_progress`], on this clone alone. It should not block.
    ///
    /// ```
    /// let registry = toolwright::Registry::new([])?.on_progress(|call, progress| {
    ///     println!("{}: {:?} of {:?}", call.name(), progress.done(), progress.total());
    /// });
    /// # Ok::<(), toolwright::Error>(())
    /// ```
    #[must_use]
    pub fn on_progress(
        mut self,
        listener: impl Fn(&Call, &Progress) + Send + Sync + 'static,
    ) -> Self {
        let listener = portable(listener);
        let listeners = &mut Arc::make_mut(&mut self.scope).progress_listeners;
        listeners.push(Arc::new(move |call, progress| listener(call, progress)));
        self
    }

    /// A call of any tool needs approval where `rule` holds for it and its validated arguments.
    #[must_use]
    pub fn confirm_if(
        mut self,
        rule: impl Fn(&Value, &Call) -> bool + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.scope).rules.push(new_rule(rule));
        self
    }

    /// Asks `approver` about each call that needs approval, one at a time within a turn.
    ///
    /// Without an approver an agent pauses, and any other path refuses the call.
    ///
    /// ```
    /// use toolwright::{Decision, Registry};
    ///
    /// let registry = Registry::new([])?.on_approval(|pending, _call| async move {
    ///     match pending.arguments()["cents"].as_u64() {
    ///         Some(..=500) => Decision::Approve,
    ///         _ => Decision::Deny("Larger refunds need a manager.".into()),
    ///     }
    /// });
    /// # Ok::<(), toolwright::Error>(())
    /// ```
    #[must_use]
    pub fn on_approval<F, R>(mut self, approver: F) -> Self
    where
        F: Fn(Pending, Call) -> R + Send + Sync + 'static,
        R: Future<Output = Decision> + Send + 'static,
    {
        let ask = portable(approver);
        let approver: Approver = Arc::new(move |shown, call| Box::pin(portable(ask(shown, call))));
        Arc::make_mut(&mut self.scope).approver = Some(approver);
        self
    }

    /// How many different rules can ask for approval of this tool's calls.
    pub(crate) fn approval_rules(&self, tool: &Tool) -> usize {
        let rules = self.scope.around(&tool.0.layers).flat_map(Scope::rules);
        let different: HashSet<_> = rules.map(|rule| Arc::as_ptr(rule).addr()).collect();
        different.len() + usize::from(tool.0.has_typed_rule)
    }
}
