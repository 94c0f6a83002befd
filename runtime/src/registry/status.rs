//! Tools whose result the application gives later.

use super::prepared::PreparedCall;
use crate::{
    message::{Outcome, OutcomeKind, Pending},
    tool::Tool,
};

impl Tool {
    /// The result comes from outside: from the user, the browser or a webhook.
    ///
    /// The function only starts the work, if there is any to start. If it fails, that is the result.
    /// If it succeeds, the call is suspended: an agent's run stops, with the validated arguments in
    /// `Conversation::suspended`, and goes on after `Conversation::answer`. The function's own text
    /// is the [preview](Pending::preview) there, and the model never sees it.
    ///
    /// If the process dies while the function runs, the work may have begun. So the call is
    /// suspended all the same, without a preview.
    ///
    /// Only an agent's run can wait. Anywhere else, a sub-agent included, the call is refused before
    /// the function runs.
    #[must_use]
    pub fn answered_later(self) -> Self {
        self.edit(|tool| tool.answered_later = true)
    }

    /// Whether the result [comes from outside](Self::answered_later).
    pub fn is_answered_later(&self) -> bool {
        self.0.answered_later
    }
}

impl PreparedCall {
    pub(super) fn will_suspend(&self) -> bool {
        self.tool.as_ref().is_some_and(Tool::is_answered_later)
            && self.refusal.as_ref().is_none_or(|it| it.kind() == OutcomeKind::Suspended)
    }

    /// For a call that started and never reported. Its answer can still come, and has the outcome.
    pub(super) fn suspend_if_lost(&mut self) {
        if self.tool.as_ref().is_some_and(Tool::is_answered_later)
            && self.arguments.is_some()
            && self.refusal.as_ref().is_some_and(|it| it.kind() == OutcomeKind::Interrupted)
        {
            self.refuse(Outcome::new(OutcomeKind::Suspended, ""));
        }
    }

    /// For a caller that cannot pause.
    pub(super) fn refuse_to_suspend(&mut self) {
        if self.will_suspend() {
            self.refuse(Outcome::not_run(
                "its result comes later, and nothing here can wait for it",
            ));
        }
    }

    /// What to show whoever answers, if the call ended in this outcome by being suspended.
    pub(super) fn suspended(&self, outcome: &Outcome) -> Option<Pending> {
        if outcome.kind() != OutcomeKind::Suspended {
            return None;
        }
        Some(Pending {
            key: self.call.key().to_owned(),
            name: self.call.name().to_owned(),
            arguments: self.arguments.as_ref()?.get().clone(),
            preview: outcome.has_output().then(|| outcome.text().to_owned()),
            edit_error: None,
            is_outdated: false,
        })
    }
}
