//! How an application says which calls need approval, and answers for them.

use std::{collections::HashSet, sync::Arc};

use serde_json::Value;

use super::Registry;
use crate::{
    message::{Decision, Pending, Status, ToolError, Turn},
    tool::{
        Call, Preview, Tool,
        call::{Approver, Layer, Scope},
    },
};

impl Tool {
    /// A call needs approval where `rule` holds for its validated arguments.
    #[must_use]
    pub fn confirm_if(self, rule: impl Fn(&Value, &Call) -> bool + Send + Sync + 'static) -> Self {
        let scope = Scope { rules: vec![Arc::new(rule)], of_one_tool: true, ..Scope::default() };
        let layer = Layer { scope: scope.into(), name: self.0.name.clone() };
        self.edit(|tool| Arc::make_mut(&mut tool.layers).push(layer))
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
    /// How many different rules can ask for approval of this tool's calls.
    pub(crate) fn approval_rules(&self, tool: &Tool) -> usize {
        let rules = self.scope.around(&tool.0.layers).flat_map(|scope| &scope.rules);
        let different: HashSet<_> = rules.map(|rule| Arc::as_ptr(rule).addr()).collect();
        different.len() + usize::from(tool.0.has_typed_rule)
    }

    /// A call of any tool needs approval where `rule` holds for it and its validated arguments.
    #[must_use]
    pub fn confirm_if(
        mut self,
        rule: impl Fn(&Value, &Call) -> bool + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.scope).rules.push(Arc::new(rule));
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
        let approver: Approver = Arc::new(move |pending, call| Box::pin(approver(pending, call)));
        Arc::make_mut(&mut self.scope).approver = Some(approver);
        self
    }

    /// The calls of `turn` that need approval, and that neither have an answer nor will get one from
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
            let mut prepared = self.prepare(turn.format, &call.name, &call.arguments, Some(call));
            prepared.apply_status(call);
            prepared.refuse_to_suspend();
            let edit_error = prepared.apply_stored_edit(call).await;
            if !prepared.has_approver()
                && let Some(pending) = prepared.approval_request().await
            {
                let pending = Pending { edit_error, ..pending };
                call.edited_arguments = None;
                call.status = Status::Pending(Box::new(pending.clone()));
                waiting.push(pending);
            }
        }
        waiting
    }
}
