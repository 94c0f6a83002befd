//! Gives a registry its state and hooks.

use std::sync::Arc;

use super::Registry;
use crate::{
    error::{Error, ErrorKind},
    message::{Outcome, Progress},
    tool::{
        Call, Need, Tool,
        call::{Hook, missing_state},
        work::Next,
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
        let hook: Hook = Arc::new(move |call, next| Box::pin(hook(call, next)));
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
        Arc::make_mut(&mut self.scope).progress_listeners.push(Arc::new(listener));
        self
    }

    /// Whether `tool` has a flag, a timeout, a hook or a rule here that `original` lacks in `other`.
    #[cfg(feature = "agent-core")]
    pub(crate) fn adds_policy(&self, tool: &Tool, other: &Self, original: &Tool) -> bool {
        let flags = |tool: &Tool| {
            (
                tool.0.confirm,
                tool.0.exclusive,
                tool.0.answered_later,
                tool.0.read_only,
                tool.0.timeout,
                tool.0.max_result_bytes,
            )
        };
        let callbacks = |registry: &Self, tool: &Tool| {
            let mut addresses = Vec::new();
            for scope in registry.scope.around(&tool.0.layers) {
                addresses.extend(scope.hooks.iter().map(|hook| Arc::as_ptr(hook).addr()));
                addresses.extend(scope.rules.iter().map(|rule| Arc::as_ptr(rule).addr()));
                addresses
                    .extend(scope.approver.iter().map(|approver| Arc::as_ptr(approver).addr()));
            }
            addresses
        };
        let known = callbacks(other, original);
        flags(tool) != flags(original) || callbacks(self, tool).iter().any(|it| !known.contains(it))
    }

    /// This registry as a sub-agent's: inside the state, hooks and approval of `caller`.
    #[cfg(feature = "agent-core")]
    pub(crate) fn inheriting(mut self, caller: &Call) -> Self {
        let own = Arc::make_mut(&mut self.scope);
        // The first of a type is found, so the caller's user comes before any default here.
        let inherited = caller.scopes().flat_map(|scope| scope.states.iter().cloned());
        let mut seen = std::collections::HashSet::new();
        own.states =
            inherited.chain(own.states.drain(..)).filter(|(id, _)| seen.insert(*id)).collect();
        let (_, layers, scope) = caller.parts();
        let mut parent = scope.clone();
        for layer in layers.iter().rev().filter(|layer| !layer.scope.of_one_tool) {
            parent = Arc::new(crate::tool::call::Scope {
                parent: Some(parent),
                ..(*layer.scope).clone()
            });
        }
        own.parent = Some(parent);
        self
    }
}
