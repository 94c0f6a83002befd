//! The third step of a call: whether it may run. It is judged, and then perhaps previewed and approved.

use std::{borrow::Cow, collections::HashSet, pin::pin};

use serde_json::Value;

use super::{
    clearance::Approval,
    decode::DecodedCall,
    judge::in_time,
    request::{RequestRef, Verdict},
};
use crate::{
    formats::Format,
    message::{Outcome, Pending, Reason, Status, ToolCall},
    tool::{Call, body::JsonView, call::Approver, choices::text_of, work::catch_panic},
};

impl DecodedCall {
    /// Applies the limits before it asks for approval, so that nobody is asked about a refused call.
    pub(super) async fn review(&mut self, request: &RequestRef<'_>) -> Verdict {
        if let Some(sources) = self.call.sources().filter(|_| !request.skip_decoding) {
            sources.add_arguments(request.arguments);
        }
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
        let shown = match self.needs_approval() || self.arguments.is_some() && self.has_judge() {
            true => Box::pin(self.judge_and_seek_approval(request)).await,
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
    async fn judge_and_seek_approval(&mut self, request: &RequestRef<'_>) -> Option<Pending> {
        let (is_as_shown, with_grounding) =
            (self.is_as_shown(request.status), !request.is_reviewed);
        let (mut edit_error, mut new_reasons) = (None, Vec::new());
        if let (Status::Approved(shown), Some(edit)) = (request.status, request.edited_arguments())
            && is_as_shown
            && self.edited_arguments.is_none()
        {
            let asked = shown.as_ref().map_or(&[][..], |shown| shown.reasons());
            let Err((why, reasons)) = self.take_edit(edit, asked, usize::MAX, with_grounding).await
            else {
                self.clearance.is_stale = request.has_company && self.can_be_refused_later();
                return None;
            };
            (edit_error, new_reasons) = (Some(why), reasons);
        }
        self.judge(with_grounding).await;
        self.clearance.is_stale = request.has_company && self.can_be_refused_later();
        if !self.needs_approval() {
            return None;
        }
        let approver = self.approver();
        match request.status {
            // A callback must not approve the arguments that a person wanted changed.
            _ if edit_error.is_some() => {
                let mut shown = Pending { edit_error, ..self.preview().await? };
                new_reasons.retain(|reason| !shown.reasons.contains(reason));
                shown.reasons.extend(new_reasons);
                return Some(shown);
            }
            Status::Started => {
                self.refuse_as_lost(request.can_pause);
                return None;
            }
            // A second preview could differ from the one that the approver is reading.
            Status::Pending(shown)
                if is_as_shown
                    && approver.is_none()
                    && self.clearance.is_covered_by(&shown.reasons) =>
            {
                return Some(Pending::clone(shown));
            }
            _ if approver.is_some() && request.skips_callback => return None,
            _ => {}
        }
        let shown = self.preview().await?;
        if let Some((approver, call, depth)) = approver {
            self.ask_callback(&shown, approver, call, depth).await;
            self.clearance.is_stale = true;
        }
        Some(shown)
    }

    /// The innermost callback that may answer, and its depth. None can overrule a scope further out.
    fn approver(&self) -> Option<(Approver, Call, usize)> {
        let mut scopes = self.call.in_each_scope().enumerate().skip(self.clearance.depth());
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
        if let Err((reason, _)) = self.take_edit(edit, &shown.reasons, depth, true).await {
            self.refuse(Outcome::denied(format!(
                "The approver changed the arguments to {edit}, and those were refused. {reason}"
            )));
        }
    }

    /// Approves the call on an approver's arguments, if they pass all that the model's did.
    /// `asked` is what the approver was told, and `depth` is the outermost scope that they speak for.
    /// An error says why not, with any reasons for approval that the approver has not been told.
    async fn take_edit(
        &mut self,
        arguments: &Value,
        asked: &[Reason],
        depth: usize,
        with_grounding: bool,
    ) -> Result<(), (String, Vec<Reason>)> {
        let call = self.call.copy_with(self.call.key(), self.call.scope().clone());
        let mut edited = Self::new(call, self.tool.clone(), self.limits);
        edited.read_arguments(Format::NATURAL, &arguments.to_string(), JsonView::Now);
        if let (Some(before), Some(after)) = (self.json_arguments(), edited.json_arguments()) {
            edited.clearance.edited_values = changed_values(before, after);
        }
        edited.judge(with_grounding).await;
        edited.preview().await;
        if let Some(refusal) = &edited.refusal {
            // The refusal's own text has advice that is meant for a model.
            let problems = Vec::from_iter(refusal.problems().iter().map(ToString::to_string));
            let why = if problems.is_empty() { refusal.text().into() } else { problems.join("\n") };
            return Err((why, Vec::new()));
        }
        if edited.clearance.depth() > depth {
            return Err((
                "They need an approval that this approver cannot give.".to_owned(),
                Vec::new(),
            ));
        }
        let reasons = edited.clearance.reasons();
        if !edited.clearance.is_covered_by(asked) {
            let new = Vec::from_iter(reasons.into_iter().filter(|it| !it.is_covered_by(asked)));
            let told = String::from_iter(new.iter().map(|reason| format!("{reason} ")));
            return Err((format!("{told}Approve the edit again to accept that."), new));
        }
        edited.clearance.approval = Approval::Given(reasons);
        edited.edited_arguments = Some(arguments.clone());
        edited.is_plain_json = self.is_plain_json;
        *self = edited;
        Ok(())
    }

    /// The call with its preview. A preview that fails refuses the call.
    async fn preview(&mut self) -> Option<Pending> {
        let mut shown = Pending { reasons: self.clearance.reasons(), ..self.to_pending(None)? };
        let (call, typed) = (self.call.clone(), self.typed_review.clone());
        let (describe, json) =
            (self.tool_to_run()?.0.preview.clone(), self.whole_arguments()?.clone());
        let timeout = self.timeout().filter(|_| describe.is_some() || typed.is_some());
        let describing = async {
            match (describe, typed) {
                (Some(describe), _) => Ok(Some(describe(json.get().clone(), call).await?)),
                (None, Some(typed)) => typed.preview(&call).await,
                (None, None) => Ok(None),
            }
        };
        let preview = in_time("its preview", timeout, describing).await;
        shown.preview = preview.map_err(|failure| self.refuse(failure)).ok()?;
        Some(shown)
    }
}

/// The strings and numbers of `after` that `before` does not have under the same field.
fn changed_values(before: &Value, after: &Value) -> Vec<String> {
    fn scalars<'a>(json: &'a Value, path: String) -> Vec<(String, Cow<'a, str>)> {
        match json {
            Value::Array(items) => items.iter().flat_map(|it| scalars(it, path.clone())).collect(),
            Value::Object(members) => members
                .iter()
                .flat_map(|(name, it)| scalars(it, format!("{path}.{name}")))
                .collect(),
            Value::Null | Value::Bool(_) => Vec::new(),
            _ => vec![(path, text_of(json))],
        }
    }
    let before: HashSet<_> = scalars(before, String::new()).into_iter().collect();
    let changed = scalars(after, String::new()).into_iter().filter(|it| !before.contains(it));
    changed.map(|(_, text)| text.into_owned()).collect()
}
