//! Which calls need a yes, and how they get one.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
    sync::Arc,
};

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::{
    Call, Registry, Tool,
    job::{Job, caught},
    scope::{Layer, Scope},
};
use crate::{Outcome, Pending, ToolCall, ToolError, Turn, decode::same_value, message::Status};

pub(super) type Rule = Arc<dyn Fn(&Value, &Call) -> bool + Send + Sync>;
pub(super) type Approver = Arc<dyn Fn(Pending, Call) -> BoxFuture<'static, Decision> + Send + Sync>;
pub(super) type Preview =
    Arc<dyn Fn(Value, Call) -> BoxFuture<'static, Result<String, ToolError>> + Send + Sync>;

/// The answer of an [approval callback](Registry::on_approval).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// Run this call, once.
    Approve,
    /// Do not run it, and tell the model this reason.
    Deny(String),
}

impl Tool {
    /// A call needs a yes where `rule` holds for its validated arguments.
    #[must_use]
    pub fn confirm_if(self, rule: impl Fn(&Value, &Call) -> bool + Send + Sync + 'static) -> Self {
        let mut scope = Scope::default();
        scope.rules.push(Arc::new(rule));
        scope.of_one_tool = true;
        self.edit(|tool| tool.layers.push(Layer { scope: scope.into(), name: tool.name.clone() }))
    }

    /// Says what a call would do, for whoever approves it: see [`Pending::preview`].
    ///
    /// `describe` gets the validated arguments. If it fails, that is the call's result, and nobody
    /// is asked.
    #[must_use]
    pub fn preview<F, R>(self, describe: F) -> Self
    where
        F: Fn(Value, Call) -> R + Send + Sync + 'static,
        R: Future<Output = Result<String, ToolError>> + Send + 'static,
    {
        let preview: Preview = Arc::new(move |arguments, call| Box::pin(describe(arguments, call)));
        self.edit(|tool| tool.preview = Some(preview))
    }
}

impl Registry {
    /// A call of any tool needs a yes where `rule` holds for it and its validated arguments.
    #[must_use]
    pub fn confirm_if(
        mut self,
        rule: impl Fn(&Value, &Call) -> bool + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.scope).rules.push(Arc::new(rule));
        self
    }

    /// Asks `approver` about each call that needs a yes, one at a time within a turn.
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
        let approver: Approver = Arc::new(move |pending, call| Box::pin(approver(pending, call)));
        Arc::make_mut(&mut self.scope).approver = Some(approver);
        self
    }

    /// The calls of `turn` that need a yes, and that neither have an answer nor will get one from
    /// a [callback](Self::on_approval). Nothing runs but the previews.
    ///
    /// Answer with [`Turn::approve`] or [`Turn::deny`], then [`run`](Self::run) the turn.
    ///
    /// ```
    /// # use toolwright::{Error, Format, Registry, Turn};
    /// # async fn example(registry: Registry, body: &str) -> Result<(), Error> {
    /// let mut turn = Turn::read(Format::Chat, body)?;
    /// for pending in registry.review(&mut turn).await {
    ///     turn.deny(pending.key(), "Not outside office hours.")?;
    /// }
    /// registry.run(&mut turn).await;
    /// # Ok(()) }
    /// ```
    pub async fn review(&self, turn: &mut Turn) -> Vec<Pending> {
        self.drop_excess_calls(turn);
        let mut waiting = Vec::new();
        for call in turn.calls.iter_mut().take(self.limits.calls_per_turn) {
            if !matches!(call.status, Status::New | Status::Pending(_) | Status::Approved(_)) {
                continue;
            }
            let mut job = self.prepare(turn.format, &call.name, &call.arguments, Some(call));
            job.apply_approval(call);
            if job.approver().is_none()
                && let Some(pending) = job.pending().await
            {
                call.status = Status::Pending(Box::new(pending.clone()));
                call.three_states = job.three_states;
                waiting.push(pending);
            }
        }
        waiting
    }
}

impl Call {
    /// How many scopes lie inside the outermost one that demands a yes, if any does.
    pub(super) fn needs_yes(
        &self,
        tool: &Tool,
        arguments: &Value,
        in_doubt: bool,
    ) -> Option<usize> {
        let holds = |(depth, (scope, call)): (usize, (&Scope, Self))| {
            let holds = !tool.0.is_builtin
                && scope.rules.iter().any(|rule| in_doubt || rule(arguments, &call));
            holds.then_some(depth)
        };
        self.views()
            .enumerate()
            .filter_map(holds)
            .last()
            .or(tool.always_needs_approval().then_some(0))
    }
}

/// How far a request for approval got.
pub(super) enum Asked {
    Approved(Pending),
    /// No approver is there to answer.
    Waiting(Pending),
    /// It needed none, or is now refused.
    Settled,
}

impl Job<'_> {
    /// Settles whether the decoded call needs approval. Where the arguments cannot show exactly
    /// what the function gets, no rule can wave the call through.
    pub(super) fn apply_rules(&mut self, tool: &Tool, in_doubt: bool) {
        let Some(arguments) = &self.arguments else { return };
        match catch_unwind(AssertUnwindSafe(|| {
            self.site.call().needs_yes(tool, arguments, in_doubt)
        })) {
            Ok(asks) => self.asks = asks,
            Err(panic) => self.refuse(Outcome::panicked(panic)),
        }
    }

    /// Whether this is still the call that was pending or approved.
    pub(super) fn is_as_shown(&self, call: &ToolCall) -> bool {
        let reads_differently = self.three_states && !call.three_states;
        let is_same = |shown: &Pending| {
            let mut views = self.arguments.as_deref().into_iter().chain(&self.arguments_with_nulls);
            shown.name == self.site.name() && views.any(|now| same_value(now, &shown.arguments))
        };
        !reads_differently && call.status.shown().is_none_or(is_same)
    }

    /// An approval that still holds is the yes. One for other arguments means asking again.
    pub(super) fn apply_approval(&mut self, call: &ToolCall) {
        if matches!(call.status, Status::Approved(_)) && self.is_as_shown(call) {
            self.asks = None;
        } else if call.status.shown().is_some() && self.tool().is_some() {
            // This also keeps a call pending when the rule that caught it no longer holds.
            self.asks.get_or_insert(0);
        }
    }

    /// What to show an approver, if the call needs a yes and its preview does not fail.
    async fn pending(&mut self) -> Option<Pending> {
        let arguments = Value::clone(self.arguments.as_ref().filter(|_| self.needs_approval())?);
        let (call, timeout, mut preview) = (self.site.call(), self.timeout(), None);
        if let Some(describe) = &self.tool()?.0.preview {
            let described = pin!(async {
                let described = describe(arguments.clone(), call.clone());
                let Some(limit) = timeout else { return described.await };
                let late = |_| Err(ToolError::new("The call did not run: its preview timed out."));
                tokio::time::timeout(limit, described).await.unwrap_or_else(late)
            });
            match caught(described).await.and_then(|text| text.map_err(Outcome::from)) {
                Ok(text) => preview = Some(text),
                Err(failure) => self.refuse(failure),
            }
        }
        let (key, name) = (call.key().to_owned(), call.name().to_owned());
        self.asks.map(|_| Pending { key, name, arguments, preview })
    }

    /// The innermost approver that may answer: none can overrule a scope further out.
    pub(super) fn approver(&self) -> Option<(Approver, Call)> {
        let (depth, call) = (self.asks?, self.site.call());
        call.views().skip(depth).find_map(|(scope, call)| Some((scope.approver.clone()?, call)))
    }

    pub(super) async fn ask(&mut self) -> Asked {
        let Some(pending) = self.pending().await else { return Asked::Settled };
        let Some((approver, call)) = self.approver() else { return Asked::Waiting(pending) };
        let decision = caught(pin!(async { approver(pending.clone(), call).await })).await;
        match decision {
            Ok(Decision::Approve) => return Asked::Approved(pending),
            Ok(Decision::Deny(reason)) => self.refuse(Outcome::denied(reason)),
            Err(panic) => self.refuse(panic),
        }
        Asked::Settled
    }

    pub(super) fn refuse_unapproved(&mut self) {
        self.refuse(Outcome::denied("It needs approval, and none was given."));
    }
}
