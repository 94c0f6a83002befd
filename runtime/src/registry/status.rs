//! Applies to a decoded call what has already happened to it: an approval, a start, an answer.

use serde_json::Value;
use toolwright_schema::same_value;

use super::{clearance::Approval, decode::DecodedCall, request::RequestRef};
use crate::{
    message::{Outcome, OutcomeKind, Pending, Status},
    tool::{Tool, work::Arguments},
};

impl DecodedCall {
    /// Refuses the call, or changes whether it needs approval, as the request says.
    pub(super) fn apply_request(&mut self, request: &RequestRef<'_>) {
        self.apply_status(request.status, request.edited_arguments());
        if let Some(refusal) = request.refusal.as_deref().filter(|_| self.refusal.is_none()) {
            self.refuse(refusal.clone());
        }
        if !request.can_pause && self.will_suspend() {
            let reason = "its result comes later, and nothing here can wait for it";
            self.refuse(Outcome::not_run(reason));
        } else if request.can_pause && matches!(request.status, Status::Started) {
            self.suspend_if_lost();
        }
    }

    pub(super) fn apply_status(&mut self, status: &Status, edit: Option<&Value>) {
        match status {
            Status::New => {}
            // The call runs only once its review has checked the edit.
            Status::Approved(_) if edit.is_some() => {
                if self.edited_arguments.as_ref() != edit {
                    self.clearance.approval = Approval::Required;
                }
            }
            Status::Approved(shown) if self.is_as_shown(status) => {
                let reasons = shown.as_ref().map(|shown| shown.reasons.clone());
                self.clearance.approval = Approval::Given(reasons.unwrap_or_default());
            }
            // A pending call stays pending even if the guard that caught it no longer holds.
            Status::Pending(_) | Status::Approved(_) => {
                self.clearance.approval = Approval::Required
            }
            Status::Denied(reason) => self.refuse(Outcome::denied(reason)),
            // Only a read-only call may start again. Its review refuses it if it needs approval,
            // since its first start used that up.
            Status::Started => {
                self.recall_edit(edit);
                let is_read_only = self.tool_to_run().is_some_and(Tool::is_read_only);
                self.clearance.approval = Approval::None;
                if !is_read_only || edit.is_some() {
                    self.refuse(Outcome::interrupted());
                }
            }
            Status::Suspended(_) => {
                self.recall_edit(edit);
                self.refuse(Outcome::interrupted());
            }
            Status::Answered(answer) => {
                self.recall_edit(edit);
                self.refuse(answer.clone());
            }
            Status::Done(outcome) => self.refuse(outcome.clone()),
        }
    }

    /// The hooks and the result of a call that has run must name the arguments that it ran on.
    fn recall_edit(&mut self, edit: Option<&Value>) {
        self.edited_arguments = edit.cloned();
        if let Some(edit) = edit {
            (self.arguments, self.bound) = (Some(Arguments::of(edit.clone())), None);
        }
    }

    /// Whether this is still the call that an approver was shown, if one was shown any.
    pub(super) fn is_as_shown(&self, status: &Status) -> bool {
        status.shown().is_none_or(|shown| {
            // An alias in one variant can be the advertised name in another.
            let is_same = |now| {
                same_value(now, &shown.arguments)
                    || same_value(now, &self.with_current_names(shown.arguments.clone()))
            };
            !shown.is_outdated
                && shown.key == self.call.key()
                && shown.bound_hash.as_ref() == self.bound.as_ref().map(|bound| &bound.1)
                && shown.name == self.call.name()
                && self.json_arguments().is_some_and(is_same)
        })
    }

    /// Replaces each alias by its parameter's name, so that an approval outlives a renaming.
    fn with_current_names(&self, mut arguments: Value) -> Value {
        if let (Some(tool), Some(members)) = (&self.tool, arguments.as_object_mut()) {
            for field in tool.0.body.natural.root_fields() {
                if let Some(value) = field.aliases.iter().find_map(|alias| members.remove(alias)) {
                    members.insert(field.name.clone(), value);
                }
            }
        }
        arguments
    }

    /// Whether the call will end by waiting for [its answer](Tool::answered_later).
    pub(super) fn will_suspend(&self) -> bool {
        self.tool.as_ref().is_some_and(Tool::is_answered_later)
            && self.refusal.as_ref().is_none_or(|it| it.kind() == OutcomeKind::Suspended)
    }

    /// Refuses a call that had started, and may not start again.
    pub(super) fn refuse_as_lost(&mut self, can_pause: bool) {
        self.refuse(Outcome::interrupted());
        if can_pause {
            self.suspend_if_lost();
        }
    }

    /// The call started and never reported. Its work may have begun, so its answer can still come.
    fn suspend_if_lost(&mut self) {
        if self.tool.as_ref().is_some_and(Tool::is_answered_later)
            && self.arguments.is_some()
            && self.refusal.as_ref().is_some_and(|it| it.kind() == OutcomeKind::Interrupted)
        {
            self.refuse(Outcome::new(OutcomeKind::Suspended, ""));
        }
    }

    /// The call as an approver, or whoever answers it, is shown it.
    pub(super) fn to_pending(&self, preview: Option<String>) -> Option<Pending> {
        let (key, name) = (self.call.key().to_owned(), self.call.name().to_owned());
        let arguments = self.json_arguments()?.clone();
        let (reasons, bound_hash) = (Vec::new(), self.bound.as_ref().map(|bound| bound.1.clone()));
        Some(Pending {
            key,
            name,
            arguments,
            preview,
            edit_error: None,
            is_outdated: false,
            reasons,
            bound_hash,
        })
    }
}
