//! Results that arrive after their run has ended or lost a race.

use super::conversation::{Conversation, turn_mut};
use crate::{
    message::{Event, Outcome, OutcomeKind, Status, ToolCall, UsageByModel},
    registry::request::CallResult,
};

impl Conversation {
    /// Gives a call the result that its run could not save, if the call
    /// [is started](ToolCall::is_started), was given up with "outcome unknown", or was suspended
    /// without word from its function. Otherwise this gives `false`. Replacing an outcome changes the history, so the provider's cache misses once.
    ///
    /// The revision stays, so that a store can do this at each load until the next save.
    pub fn record_late_result(&mut self, result: CallResult) -> bool {
        let count = self.messages().len();
        let state = self.edit_in_same_revision();
        let mut turns = state.messages.all_mut().iter_mut().enumerate().rev();
        let found = turns.find_map(|(position, message)| {
            let call = turn_mut(message)?.calls.iter_mut().find(|call| takes(call, &result))?;
            Some((call, position + 1 == count))
        });
        let Some((call, is_in_last_message)) = found else { return false };
        match result.suspended {
            Some(shown) => call.status = Status::Suspended(shown),
            None => call.finish(result.outcome),
        }
        state.usage += result.usage.total();
        state.usage_by_model.add_all(&result.usage);
        // Later thinking was bound to the outcome that is now gone.
        if !is_in_last_message {
            state.prefixes = Default::default();
        }
        true
    }
}

fn takes(call: &ToolCall, result: &CallResult) -> bool {
    let is_unknown = |kind| kind == OutcomeKind::Interrupted;
    let is_known = !is_unknown(result.outcome.kind());
    call.key() == result.key()
        && match &call.status {
            Status::Started => true,
            Status::Suspended(shown) => {
                let is_news = result.suspended.as_ref().is_none_or(|late| late.preview.is_some());
                is_known && is_news && shown.preview.is_none()
            }
            // The model has gone on, so the call can no longer wait for an answer.
            Status::Done(done) => is_unknown(done.kind()) && is_known && result.suspended.is_none(),
            _ => false,
        }
}

impl Event {
    /// The result that a [`CallFinished`](Self::CallFinished) or a
    /// [`CallNeedsAnswer`](Self::CallNeedsAnswer) reports, without a sub-agent's usage. A store can
    /// keep it for a run whose save has failed.
    pub fn call_result(&self) -> Option<CallResult> {
        let (outcome, suspended) = match self {
            Self::CallFinished { call, .. } => (call.outcome()?.clone(), None),
            Self::CallNeedsAnswer(shown) => {
                let text = shown.preview().unwrap_or("(no output)");
                (Outcome::new(OutcomeKind::Suspended, text), Some(shown.clone()))
            }
            _ => return None,
        };
        let (key, usage) = (self.call_key()?.into(), UsageByModel::default());
        Some(CallResult { key, outcome, usage, fatal_cause: None, suspended })
    }
}
