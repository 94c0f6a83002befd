//! Decides whether a decoded call needs approval, and asks the approval callback.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
};

use serde_json::Value;
use toolwright_schema::same_value;

use super::prepared::PreparedCall;
use crate::{
    message::{Decision, Outcome, Pending, Status, ToolCall, ToolError},
    tool::{Call, Tool, call::Approver, work::catch_panic},
};

impl PreparedCall {
    /// Asks the rules. `in_doubt` means that the arguments cannot show exactly what the function
    /// gets, and then every rule counts as holding.
    pub(super) fn apply_rules(&mut self, in_doubt: bool) {
        let (Some(tool), Some(arguments)) = (&self.tool, &self.arguments) else { return };
        let outermost_scope = || {
            let typed_rule_holds = || {
                self.typed_review.as_ref().is_some_and(|review| review.needs_approval(&self.call))
            };
            let mut found = (tool.always_needs_approval() || typed_rule_holds()).then_some(0);
            for (depth, (scope, call)) in self.call.in_each_scope().enumerate() {
                if !tool.0.is_builtin
                    && scope.rules.iter().any(|rule| in_doubt || rule(arguments.get(), &call))
                {
                    found = Some(depth);
                }
            }
            found
        };
        match catch_unwind(AssertUnwindSafe(outermost_scope)) {
            Ok(scope) => self.approval_scope = scope,
            Err(panic) => self.refuse(Outcome::panicked(panic)),
        }
    }

    /// Takes into account what has happened to the call so far.
    pub(super) fn apply_status(&mut self, made: &ToolCall) {
        match &made.status {
            Status::New => {}
            // It runs only once `apply_stored_edit` has checked the edit.
            Status::Approved(_) if made.edited_arguments.is_some() => {
                if self.refusal.is_none() && self.edited_arguments != made.edited_arguments {
                    self.approval_scope.get_or_insert(0);
                }
            }
            Status::Approved(_) if self.is_as_shown(made) => self.approval_scope = None,
            Status::Approved(None) => {}
            // This also keeps a call pending when the rule that caught it no longer holds.
            Status::Pending(_) | Status::Approved(Some(_)) => {
                if self.refusal.is_none() {
                    self.approval_scope.get_or_insert(0);
                }
            }
            Status::Denied(reason) => self.refuse(Outcome::denied(reason)),
            // An approval was used up by the first start.
            Status::Started => {
                self.recall_edit(made);
                let used_approval = self.needs_approval() || self.edited_arguments.is_some();
                if used_approval || !self.tool_to_run().is_some_and(Tool::is_read_only) {
                    self.refuse(Outcome::interrupted());
                }
            }
            Status::Suspended(_) | Status::Answered(_) => {
                self.recall_edit(made);
                self.refuse(match &made.status {
                    Status::Answered(answer) => answer.clone(),
                    _ => Outcome::interrupted(),
                });
            }
            Status::Done(outcome) => self.refuse(outcome.clone()),
        }
    }

    /// Whether this is still the call that an approver was shown.
    pub(super) fn is_as_shown(&self, made: &ToolCall) -> bool {
        let is_same = |shown: &Pending| {
            let shown_arguments = self.with_current_names(&shown.arguments);
            !shown.is_outdated
                && shown.key == made.key
                && shown.name == self.call.name()
                && self
                    .arguments
                    .as_ref()
                    .is_some_and(|now| same_value(now.get(), &shown_arguments))
        };
        made.status.shown().is_none_or(is_same)
    }

    /// An approval that was given before a parameter was renamed holds through its alias.
    fn with_current_names(&self, shown: &Value) -> Value {
        let mut shown = shown.clone();
        if let (Some(tool), Some(members)) = (&self.tool, shown.as_object_mut()) {
            for field in tool.0.body.natural.root_fields() {
                if let Some(value) = field.aliases.iter().find_map(|alias| members.remove(alias)) {
                    members.insert(field.name.clone(), value);
                }
            }
        }
        shown
    }

    /// What to show an approver, if the call needs approval.
    pub(super) async fn approval_request(&mut self) -> Option<Pending> {
        if !self.needs_approval() {
            return None;
        }
        self.preview().await
    }

    /// The call with its preview. A preview that fails refuses the call.
    pub(super) async fn preview(&mut self) -> Option<Pending> {
        let arguments = self.arguments.as_ref()?.get().clone();
        let (call, timeout) = (self.call.clone(), self.timeout());
        let (describe, typed) = (self.tool_to_run()?.0.preview.clone(), self.typed_review.clone());
        let described = async {
            match (&describe, &typed) {
                (Some(describe), _) => {
                    describe(arguments.clone(), call.clone()).await.map(Some).map_err(Outcome::from)
                }
                (None, Some(typed)) => typed.preview(&call).await,
                (None, None) => Ok(None),
            }
        };
        let in_time = async {
            let has_preview = describe.is_some() || typed.is_some();
            let Some(limit) = timeout.filter(|_| has_preview) else { return described.await };
            let late =
                |_| Err(ToolError::new("The call did not run: its preview timed out.").into());
            tokio::time::timeout(limit, described).await.unwrap_or_else(late)
        };
        let preview = catch_panic(pin!(in_time)).await.flatten();
        let preview = preview.map_err(|failure| self.refuse(failure)).ok()?;
        Some(Pending {
            key: call.key().to_owned(),
            name: call.name().to_owned(),
            arguments,
            preview,
            edit_error: None,
            is_outdated: false,
        })
    }

    pub(super) fn has_approver(&self) -> bool {
        self.approver().is_some()
    }

    /// The innermost callback that may answer, and its depth: none can overrule a scope further out.
    fn approver(&self) -> Option<(Approver, Call, usize)> {
        let mut scopes = self.call.in_each_scope().enumerate().skip(self.approval_scope?);
        scopes.find_map(|(depth, (scope, call))| Some((scope.approver.clone()?, call, depth)))
    }

    /// Asks the approval callback, and gives what it was shown. Without a callback, the call still
    /// needs approval afterwards.
    pub(super) async fn ask_approver(&mut self) -> Option<Pending> {
        let pending = self.approval_request().await?;
        if let Some((approver, call, depth)) = self.approver() {
            match catch_panic(pin!(async { approver(pending.clone(), call).await })).await {
                Ok(Decision::Approve) => self.approval_scope = None,
                Ok(Decision::ApproveEdited(same)) if same_value(&same, &pending.arguments) => {
                    self.approval_scope = None
                }
                Ok(Decision::ApproveEdited(arguments)) => {
                    Box::pin(self.apply_callback_edit(&arguments, depth)).await
                }
                Ok(Decision::Deny(reason)) => self.refuse(Outcome::denied(reason)),
                Ok(Decision::Answer(_)) => self.refuse(Outcome::unapproved()),
                Err(panic) => self.refuse(panic),
            }
        }
        Some(pending)
    }
}
