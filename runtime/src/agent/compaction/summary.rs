//! Has a model write a summary, or the next part of one.

use super::{answer::summary_in, draft::SummaryDraft, transcript::transcript, view::introduced};
use crate::{
    agent::{
        conversation::Conversation,
        message::Message,
        model::{
            backend::{Backend, EventSink},
            request::ModelRequest,
        },
        report::{Performed, SavedError, SummaryOutcome},
        settings::Agent,
    },
    error::{Error, ErrorKind},
    message::{ToolCall, Turn, UsageByModel},
    tool::Tool,
};

/// The messages of a [`Step::Compact`](crate::Step::Compact).
#[derive(Debug)]
pub struct SummaryRequest {
    conversation: Conversation,
    keep: usize,
}

impl SummaryRequest {
    pub(super) fn new(conversation: &Conversation, keep: usize) -> Self {
        Self { conversation: conversation.clone(), keep }
    }
}

impl Agent {
    /// Asks for a summary with one request. The listeners get only its usage.
    ///
    /// A transcript that is too long for the model is summarised in parts, and each part is a step.
    pub(in crate::agent) async fn write_summary(&self, request: SummaryRequest) -> Performed {
        let SummaryRequest { conversation, keep } = request;
        let (revision, recent) = (conversation.revision(), conversation.recent_messages());
        let transcript = transcript(&recent[..recent.len() - keep]);
        let draft = SummaryDraft::of(
            conversation.state().summary_draft.as_ref(),
            conversation.summary().unwrap_or_default(),
            &transcript,
        );
        let asking = self.ask_for_summary(&conversation, &draft.text, draft.next_part(&transcript));
        let Some(answer) = self.settings.unless_cancelled(asking).await else {
            return Performed::Compact { revision, outcome: None, cost: UsageByModel::default() };
        };
        self.report_cost(&answer);
        let cost = answer.as_ref().map_or_else(Error::cost, Turn::cost);
        let calls = recent.iter().filter_map(Message::turn).flat_map(Turn::calls);
        let registered = self.registry.iter().map(Tool::name);
        let tools = registered.chain(calls.map(ToolCall::tool_name)).collect();
        let outcome = match answer.as_ref().map(|turn| summary_in(turn, &tools)) {
            Ok(Ok(text)) => match draft.after_part(&transcript, text) {
                Some(draft) => SummaryOutcome::Unfinished(draft),
                None => SummaryOutcome::Finished { text: text.to_owned(), keep },
            },
            // The request itself did not fail, so a run that this ends has only its overflow to report.
            Ok(Err(flaw)) => {
                SummaryOutcome::Failed(SavedError(Error::new(ErrorKind::ContextOverflow, flaw)))
            }
            Err(error) if is_overflow(error) => match draft.after_overflow(&transcript) {
                Some(draft) => SummaryOutcome::Unfinished(draft),
                None => SummaryOutcome::NoPartFits(SavedError(error.clone())),
            },
            Err(error) => SummaryOutcome::Failed(SavedError(error.clone())),
        };
        Performed::Compact { revision, outcome: Some(outcome), cost }
    }

    async fn ask_for_summary(
        &self,
        conversation: &Conversation,
        summary: &str,
        part: &str,
    ) -> Result<Turn, Error> {
        let policy = self.settings.compaction.clone().unwrap_or_default();
        let tools = self.listed_tools(&self.registry, &self.registry, conversation)?;
        let before = if summary.is_empty() { String::new() } else { introduced(summary) + "\n\n" };
        // The instructions are in the prompt, where a hook that sets the system prompt leaves them.
        let prompt =
            format!("<transcript>\n{before}{part}</transcript>\n\n{}", policy.instructions);
        let mut request = ModelRequest::new([Message::User(prompt.into())], tools.clone());
        request.is_for_summary = true;
        let mut request = self.apply_request_hooks(request).await?;
        // The tools were there only for hooks that look one up by name.
        request.tools = tools.filter(|_| false);
        policy.model.as_ref().unwrap_or(&self.model).ask(&request, &EventSink::new(|_| {})).await
    }
}

/// Some providers begin an answer, and cut it off when the window is full.
pub(in crate::agent) fn is_overflow(error: &Error) -> bool {
    error.kind() == ErrorKind::ContextOverflow
        || matches!(error.code(), Some("model_context_window_exceeded" | "model_length"))
}
