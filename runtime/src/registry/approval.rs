//! Which calls need a yes, and how they get one.

use std::{pin::pin, sync::Arc};

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::{
    Call, Registry, Tool,
    job::{Job, caught},
    scope::{Layer, Scope},
};
use crate::{Outcome, Pending, ToolError, Turn, message::Status};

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
    pub async fn review(&self, turn: &mut Turn) -> Vec<Pending> {
        let mut waiting = Vec::new();
        for call in turn.calls.iter_mut().take(self.limits.calls_per_turn) {
            if matches!(call.status, Status::New | Status::Pending(_))
                && let mut job = self.prepare(turn.format, &call.name, &call.arguments, Some(call))
                && job.site.scopes().all(|scope| scope.approver.is_none())
                && let Some(pending) = job.pending().await
            {
                call.status = Status::Pending(Box::new(pending.clone()));
                waiting.push(pending);
            }
        }
        waiting
    }
}

impl Call {
    pub(super) fn needs_yes(&self, tool: &Tool, arguments: &Value) -> bool {
        let holds = |(scope, call): (&Scope, Self)| scope.rules.iter().any(|r| r(arguments, &call));
        tool.needs_approval() || self.views().any(holds)
    }
}

impl Job<'_> {
    /// Whether this is still the call that an approver was shown.
    pub(super) fn is_as_shown(&self, shown: &Pending) -> bool {
        shown.name == self.site.name() && self.arguments.as_deref() == Some(&shown.arguments)
    }

    /// What to show an approver, if the call needs a yes and its preview does not fail.
    async fn pending(&mut self) -> Option<Pending> {
        let arguments = Value::clone(self.arguments.as_ref().filter(|_| self.asks)?);
        let (call, mut preview) = (self.site.call(), None);
        if let Some(describe) = &self.tool()?.0.preview {
            let described = pin!(async { describe(arguments.clone(), call.clone()).await });
            match caught(described).await.and_then(|text| text.map_err(Outcome::from)) {
                Ok(text) => preview = Some(text),
                Err(failure) => self.refuse(failure),
            }
        }
        let (key, name) = (call.key().to_owned(), call.name().to_owned());
        self.asks.then_some(Pending { key, name, arguments, preview })
    }

    /// Asks the approver. Where there is none, gives what one would be shown.
    pub(super) async fn ask(&mut self) -> Option<Pending> {
        let pending = self.pending().await?;
        let call = self.site.call();
        let found = call.views().find_map(|(scope, call)| Some((scope.approver.clone()?, call)));
        let Some((approver, call)) = found else { return Some(pending) };
        match caught(pin!(async { approver(pending, call).await })).await {
            Ok(Decision::Approve) => self.asks = false,
            Ok(Decision::Deny(reason)) => self.refuse(Outcome::denied(reason)),
            Err(panic) => self.refuse(panic),
        }
        None
    }

    pub(super) async fn ask_or_refuse(&mut self) {
        if self.ask().await.is_some() {
            self.refuse(Outcome::denied("It needs approval, and none was given."));
        }
    }
}
