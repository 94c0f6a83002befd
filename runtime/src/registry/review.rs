//! The third step of a call: whether it may run. It asks the rules, the preview and the approver.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
};

use serde_json::Value;

use super::{
    decode::DecodedCall,
    request::{RequestRef, Verdict},
};
use crate::{
    formats::Format,
    message::{Outcome, Pending, Status, ToolCall, ToolError},
    target::timed,
    tool::{Call, body::JsonView, call::Approver, work::catch_panic},
};

impl DecodedCall {
    /// Finds out whether the call needs approval. `is_json_inexact` says that the JSON may differ
    /// from what the function gets. Every rule that reads the JSON then counts as holding.
    pub(super) fn ask_rules(&mut self, is_json_inexact: bool) {
        let Some(tool) = &self.tool else { return };
        let arguments = || self.json_arguments().filter(|_| !is_json_inexact);
        let outermost_depth = || {
            let typed_rule_holds =
                || self.typed_review.as_ref().is_some_and(|it| it.needs_approval(&self.call));
            let mut found = (tool.0.confirm || typed_rule_holds()).then_some(0);
            let has_rules = self.call.scopes().any(|scope| scope.rules().next().is_some());
            let scopes = (has_rules && !tool.0.ignores_rules).then(|| self.call.in_each_scope());
            for (depth, (scope, call)) in scopes.into_iter().flatten().enumerate() {
                if scope.rules().any(|rule| arguments().is_none_or(|json| rule(json, &call))) {
                    found = Some(depth);
                }
            }
            found
        };
        match catch_unwind(AssertUnwindSafe(outermost_depth)) {
            Ok(depth) => self.approval_depth = depth,
            Err(panic) => self.refuse(Outcome::panicked(panic)),
        }
    }

    /// Applies the limits before it asks for approval, so that nobody is asked about a refused call.
    pub(super) async fn review(&mut self, request: &RequestRef<'_>) -> Verdict {
        if request.can_pause && request.status.suspended().is_some() {
            return Verdict::NeedsAnswer;
        }
        if let Some(tool) = self.tool_to_run().filter(|tool| !tool.0.is_uncounted)
            && let Some(limit) = request.reached_limits.iter().find(|it| it.covers(tool.name()))
        {
            let refusal = Outcome::not_run(&limit.reason);
            self.refuse(refusal.clone());
            return Verdict::OverCallLimit(refusal);
        }
        // The box keeps the future of the usual call small.
        let shown = match self.needs_approval() {
            true => Box::pin(self.seek_approval(request)).await,
            false => None,
        };
        match (&self.refusal, shown) {
            (Some(refusal), _) => Verdict::Refused(Outcome::clone(refusal)),
            (None, Some(shown)) if self.needs_approval() => Verdict::NeedsApproval(shown),
            (None, Some(shown)) => Verdict::ApprovedByCallback(shown),
            (None, None) => Verdict::Ready,
        }
    }

    /// Gives what an approver was shown just now, or must be shown.
    async fn seek_approval(&mut self, request: &RequestRef<'_>) -> Option<Pending> {
        let (approver, is_as_shown) = (self.approver(), self.is_as_shown(request.status));
        match (request.status, request.edited_arguments()) {
            (Status::Approved(_), Some(edit)) if is_as_shown => {
                let edit_error = Some(self.take_edit(edit, usize::MAX).await.err()?);
                // A callback must not approve the arguments that a person wanted changed.
                return self.preview().await.map(|shown| Pending { edit_error, ..shown });
            }
            // A second preview could differ from the one that the approver is reading.
            (Status::Pending(shown), _) if is_as_shown && approver.is_none() => {
                return Some(Pending::clone(shown));
            }
            _ if approver.is_some() && request.skips_callback => return None,
            _ => {}
        }
        let shown = self.preview().await?;
        if let Some((approver, call, depth)) = approver {
            self.ask_callback(&shown, approver, call, depth).await;
        }
        Some(shown)
    }

    /// The innermost callback that may answer, and its depth. None can overrule a scope further out.
    fn approver(&self) -> Option<(Approver, Call, usize)> {
        let mut scopes = self.call.in_each_scope().enumerate().skip(self.approval_depth?);
        scopes.find_map(|(depth, (scope, call))| Some((scope.approver.clone()?, call, depth)))
    }

    async fn ask_callback(
        &mut self,
        shown: &Pending,
        approver: Approver,
        call: Call,
        depth: usize,
    ) {
        let decision = match catch_panic(pin!(async { approver(shown.clone(), call).await })).await
        {
            Ok(decision) => decision,
            Err(panic) => return self.refuse(Outcome::panicked(panic)),
        };
        let mut decided = ToolCall::new(shown.name.clone(), String::new());
        decided.status = Status::Pending(Box::new(shown.clone()));
        if decided.decide(decision).is_err() {
            return self.refuse(Outcome::unapproved());
        }
        let Some(edit) = decided.edited_arguments() else {
            return self.apply_status(&decided.status, None);
        };
        if let Err(reason) = self.take_edit(edit, depth).await {
            self.refuse(Outcome::denied(format!(
                "The approver changed the arguments to {edit}, and those were refused. {reason}"
            )));
        }
    }

    /// Approves the call on an approver's arguments, if they pass the checks and the preview that
    /// the model's did. `depth` is that of the outermost scope for which the approver may speak.
    async fn take_edit(&mut self, arguments: &Value, depth: usize) -> Result<(), String> {
        let call = self.call.copy_with(self.call.key(), self.call.scope().clone());
        let mut edited = Self::new(call, self.tool.clone(), self.limits);
        edited.read_arguments(Format::NATURAL, &arguments.to_string(), JsonView::Now);
        edited.preview().await;
        if let Some(refusal) = &edited.refusal {
            // The refusal's own text has advice that is meant for a model.
            let problems = Vec::from_iter(refusal.problems().iter().map(ToString::to_string));
            return Err(if problems.is_empty() {
                refusal.text().into()
            } else {
                problems.join("\n")
            });
        }
        if edited.approval_depth.take().is_some_and(|needed| needed > depth) {
            return Err("They need an approval that this approver cannot give.".to_owned());
        }
        edited.edited_arguments = Some(arguments.clone());
        edited.is_plain_json = self.is_plain_json;
        *self = edited;
        Ok(())
    }

    /// The call with its preview. A preview that fails refuses the call.
    async fn preview(&mut self) -> Option<Pending> {
        let mut shown = self.to_pending(None)?;
        let (call, typed) = (self.call.clone(), self.typed_review.clone());
        let describe = self.tool_to_run()?.0.preview.clone();
        let timeout = self.timeout().filter(|_| describe.is_some() || typed.is_some());
        let describing = async {
            match (describe, typed) {
                (Some(describe), _) => Ok(Some(describe(shown.arguments.clone(), call).await?)),
                (None, Some(typed)) => typed.preview(&call).await,
                (None, None) => Ok(None),
            }
        };
        let in_time = async {
            let Some(limit) = timeout else { return describing.await };
            let late = ToolError::new("The call did not run: its preview timed out.");
            timed("timeout", limit, describing)?.await.unwrap_or_else(|_| Err(late.into()))
        };
        let preview = catch_panic(pin!(in_time)).await.map_err(Outcome::panicked).flatten();
        shown.preview = preview.map_err(|failure| self.refuse(failure)).ok()?;
        Some(shown)
    }
}
