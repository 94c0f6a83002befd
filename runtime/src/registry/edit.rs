//! A call whose arguments an approver has changed.

use std::sync::Arc;

use serde_json::Value;

use super::{Registry, prepared::PreparedCall};
use crate::{
    formats::Format,
    message::{Outcome, Status, ToolCall},
    tool::arguments::Arguments,
};

impl PreparedCall {
    /// The same call with other arguments, which have passed the checks and the preview that the
    /// model's did. Its `approval_scope` says who would have to approve them.
    pub(super) async fn edited(&mut self, arguments: &Value) -> Result<Box<Self>, Outcome> {
        let (name, _, scope) = self.call.parts();
        let call = self.call.copy_with(self.call.key().to_owned(), scope.clone());
        let mut edited = Box::new(Self::new(call, self.tool.clone(), self.limits));
        edited.is_watched = true;
        edited.id = self.id.clone();
        let decoder = Registry { table: Arc::default(), scope: scope.clone(), limits: self.limits };
        decoder.decode_into(&mut edited, Format::NATURAL, name, &arguments.to_string());
        edited.preview().await;
        edited.edited_arguments = Some(arguments.clone());
        edited.refusal.take().map_or(Ok(edited), Err)
    }

    /// Takes on the edit that came with a stored approval. If that is refused, the call still needs
    /// approval, and this gives the reason.
    pub(super) async fn apply_stored_edit(&mut self, made: &ToolCall) -> Option<String> {
        let is_approved = matches!(made.status, Status::Approved(_));
        let is_waiting = is_approved && self.needs_approval() && self.is_as_shown(made);
        match self.edited(made.edited_arguments().filter(|_| is_waiting)?).await {
            Ok(edited) => {
                *self = *edited;
                self.approval_scope = None;
                None
            }
            Err(refusal) => Some(reason(&refusal)),
        }
    }

    /// For a call that has run: its hooks and its result name the arguments that it ran on.
    pub(super) fn recall_edit(&mut self, made: &ToolCall) {
        self.edited_arguments.clone_from(&made.edited_arguments);
        if let Some(edited) = made.edited_arguments() {
            self.arguments = Some(Arc::new(Arguments::Built(edited.clone())));
        }
    }

    /// Takes on the edit of the callback of the scope at `depth`, or refuses the call.
    pub(super) async fn apply_callback_edit(&mut self, arguments: &Value, depth: usize) {
        let flaw = match self.edited(arguments).await {
            Ok(edited) if edited.approval_scope.is_none_or(|scope| scope <= depth) => {
                *self = *edited;
                self.approval_scope = None;
                return;
            }
            Ok(_) => "They need an approval that this approver cannot give.".to_owned(),
            Err(refusal) => reason(&refusal),
        };
        self.refuse(Outcome::denied(format!(
            "The approver changed the arguments to {arguments}, and those were refused. {flaw}"
        )));
    }
}

/// Why an edit was refused, without the advice that is meant for a model.
fn reason(refusal: &Outcome) -> String {
    match refusal.problems() {
        [] => refusal.text().to_owned(),
        problems => Vec::from_iter(problems.iter().map(ToString::to_string)).join("\n"),
    }
}
