//! What a run remembers of its compaction.

use serde::{Deserialize, Serialize};

use crate::{
    agent::{
        conversation::Conversation,
        report::{SavedError, SummaryOutcome},
    },
    error::{Error, ErrorKind},
    message::Event,
};

/// A run sends at most this many requests without finishing a summary.
const MAX_REQUESTS: usize = 100;
/// The wait after a failed summary starts at two steps, and doubles up to this many.
const MAX_WAIT_STEPS: usize = 32;

/// Its serde form is part of a saved run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::agent) struct CompactionState {
    /// The last request did not fit.
    pub has_overflowed: bool,
    /// That request's error, until a summary is tried. It ends the run if none can be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overflow: Option<SavedError>,
    /// Why the summary failed, since the model's last turn.
    failure: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    failure_kind: Option<ErrorKind>,
    /// The whole error, with its status and its source. It stays in the process that met it.
    #[serde(skip)]
    error: Option<Error>,
    /// The requests for a summary since the last one was finished.
    #[serde(default, skip_serializing_if = "is_zero")]
    requests: usize,
    /// How many steps the latest failure made the next summary wait, and how many of them are left.
    #[serde(default, skip_serializing_if = "is_zero")]
    wait_steps: usize,
    #[serde(default, skip_serializing_if = "is_zero")]
    steps_left: usize,
}

impl CompactionState {
    pub fn is_idle(&self) -> bool {
        !self.has_overflowed && self.failure.is_none() && self.requests == 0
    }

    /// After the model's turn, a summary that failed can be tried again, once its wait is over.
    pub fn record_turn(&mut self) {
        let Self { requests, wait_steps, steps_left, .. } = *self;
        let steps_left = steps_left.saturating_sub(1);
        *self = Self { requests, wait_steps, steps_left, ..Self::default() };
    }

    /// Whether a request for a summary may be sent.
    ///
    /// # Errors
    /// If none may be sent, and the run cannot go on without a summary.
    pub(super) fn may_ask(&self) -> Result<bool, Error> {
        let cause = match &self.failure {
            Some(failure) => failure.clone(),
            None if self.requests >= MAX_REQUESTS => too_many_requests(),
            None => return Ok(self.has_overflowed || self.steps_left == 0),
        };
        if !self.has_overflowed {
            return Ok(false);
        }
        let kind = self.failure_kind.unwrap_or(ErrorKind::ContextOverflow);
        let mut error = self.error.clone().unwrap_or_else(|| Error::new(kind, cause));
        let details = &mut *error.0;
        for text in details.headline.iter_mut().chain([&mut details.message]) {
            let context =
                "the conversation does not fit in the context window, and its summary failed: ";
            text.insert_str(0, context);
        }
        // What arrived of the summary is no turn of the conversation.
        details.turn = None;
        Err(error)
    }

    pub fn record(
        &mut self,
        outcome: SummaryOutcome,
        conversation: &mut Conversation,
    ) -> Option<Event> {
        self.overflow = None;
        self.requests = self.requests.saturating_add(1);
        let error = match outcome {
            SummaryOutcome::Finished { text, keep } => match conversation.compact(&text, keep) {
                Ok(()) => {
                    *self = Self::default();
                    let messages = conversation.skipped.messages + conversation.summarised_count();
                    return Some(Event::Compacted { summary: text, messages });
                }
                Err(error) => error,
            },
            SummaryOutcome::Unfinished(draft) => {
                conversation.edit().summary_draft = Some(draft);
                if self.requests < MAX_REQUESTS {
                    return None;
                }
                Error::new(ErrorKind::ContextOverflow, too_many_requests())
            }
            SummaryOutcome::NoPartFits(SavedError(error)) => {
                // The draft itself may be what fills the window.
                conversation.edit().summary_draft = None;
                error
            }
            SummaryOutcome::Failed(SavedError(error)) => error,
        };
        tracing::warn!(%error, "the conversation was not compacted");
        let warning = format!("the conversation was not compacted: {}", error.message());
        self.failure = Some(error.message().to_owned());
        self.failure_kind = Some(error.kind());
        self.error = Some(error);
        self.wait_steps = self.wait_steps.saturating_mul(2).clamp(2, MAX_WAIT_STEPS);
        self.steps_left = self.wait_steps;
        Some(Event::warning(warning))
    }
}

fn too_many_requests() -> String {
    format!("it is unfinished after {MAX_REQUESTS} requests; the next run goes on with it")
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
