//! What a registry puts around its calls: state, sources, hooks, listeners, guards and an approver.

use std::{any::TypeId, collections::HashSet, sync::Arc};

use serde_json::Value;

use super::Registry;
use crate::{
    error::{Error, ErrorKind},
    grounding::Sources,
    message::{Decision, Outcome, Pending, Permission, Progress, ToolError},
    target::{Send, Sync, portable},
    tool::{
        Call, Need, Next, Tool,
        call::{Approver, Guard, Hook, Scope, missing_state},
        live::Report,
    },
};

impl Registry {
    /// Supplies the value of `#[state] x: &T`, found by its exact type.
    ///
    /// It replaces that type on this clone alone, so per-user state is
    /// `registry.clone().with_state(user)`.
    #[must_use]
    pub fn with_state<T: Send + Sync + 'static>(mut self, state: T) -> Self {
        // Choices that were loaded for one user must not reach the next.
        if self.scope.state(TypeId::of::<T>()).is_some() {
            self.loaded = None;
        }
        Arc::make_mut(&mut self.scope).set_state(state);
        self
    }

    /// Supplies the [`Sources`] of one conversation, for [grounded](Tool::grounded) arguments, on
    /// this clone alone. Each call and each result is added to them.
    #[must_use]
    pub fn with_sources(mut self, sources: Sources) -> Self {
        Arc::make_mut(&mut self.scope).sources = Some(sources);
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

    /// Wraps every call, refused ones too: for audit, caching, or rewriting errors.
    ///
    /// A hook runs after the preview and the approval, so decide who may make a call in a
    /// [guard](Self::guard). It runs before the result is cut to size. The hook added first is the
    /// outermost.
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
    pub fn on_progress(self, listener: impl Fn(&Call, &Progress) + Send + Sync + 'static) -> Self {
        self.on_report(move |call, report| {
            if let Report::Progress(progress) = report {
                listener(call, progress);
            }
        })
    }

    /// Adds a listener for [`Call::write_output`], on this clone alone. It should not block.
    #[must_use]
    pub fn on_output(self, listener: impl Fn(&Call, &str) + Send + Sync + 'static) -> Self {
        self.on_report(move |call, report| {
            if let Report::Output(text) = report {
                listener(call, text);
            }
        })
    }

    fn on_report(mut self, listener: impl Fn(&Call, Report<'_>) + Send + Sync + 'static) -> Self {
        let listener = portable(listener);
        Arc::make_mut(&mut self.scope).listeners.push(Arc::new(move |call, it| listener(call, it)));
        self
    }

    /// Gives every tool this [guard](Tool::guard). It is asked before a tool's own guards, and also
    /// about the calls of sub-agents.
    ///
    /// ```
    /// use toolwright::{Permission, Registry};
    ///
    /// struct User { may_call: Vec<String> }
    ///
    /// let registry = Registry::new([])?.guard(|_arguments, call| async move {
    ///     let is_allowed = call.state::<User>()?.may_call.iter().any(|name| name == call.name());
    ///     Ok(if is_allowed { Permission::Allow } else { Permission::Deny("Not for this user.".into()) })
    /// });
    /// # Ok::<(), toolwright::Error>(())
    /// ```
    #[must_use]
    pub fn guard<F, R>(mut self, guard: F) -> Self
    where
        F: Fn(Value, Call) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Permission, ToolError>> + Send + 'static,
    {
        Arc::make_mut(&mut self.scope).guards.push(Guard::of(guard));
        self
    }

    /// A call of any tool needs approval where `rule` holds for it and its validated arguments.
    #[must_use]
    pub fn confirm_if(
        mut self,
        rule: impl Fn(&Value, &Call) -> bool + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.scope).guards.push(Guard::of_rule(rule));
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

    /// How many different guards this tool's calls have: those that can deny, or else the rules.
    pub(crate) fn count_guards(&self, tool: &Tool, can_deny: bool) -> usize {
        let guards = self.scope.around(&tool.0.layers).flat_map(Scope::guards);
        let guards = guards.filter(|guard| guard.can_deny == can_deny);
        let different: HashSet<_> = guards.map(|guard| Arc::as_ptr(&guard.ask).addr()).collect();
        different.len() + tool.0.typed_guards.iter().filter(|it| it.can_deny == can_deny).count()
    }
}
