//! Has a model write a summary.

use super::{Compaction, is_overflow, transcript::transcript, view::introduced};
use crate::{
    agent::{
        Agent,
        conversation::Conversation,
        model::{
            backend::{Backend, EventSink},
            request::ModelRequest,
        },
    },
    error::{Error, ErrorKind},
    message::{Message, Turn, UsageByModel},
    registry::Registry,
};

/// A model that cannot take this much of a transcript will not take less.
const SMALLEST_PART_BYTES: usize = 256;

/// The messages of a [`Step::Compact`](crate::Step::Compact), for [`Agent::write_summary`].
#[derive(Debug)]
pub struct SummaryRequest {
    conversation: Conversation,
    keep: usize,
    tokens_left: Option<u64>,
}

/// A summary or its failure, for [`Run::record_summary`](crate::Run::record_summary).
#[derive(Debug)]
pub struct SummaryResult {
    /// The revision of the conversation that was summarised.
    pub(in crate::agent) revision: u64,
    pub(in crate::agent) keep: usize,
    /// `None` if the run was cancelled.
    pub(in crate::agent) text: Option<Result<String, Error>>,
    pub(in crate::agent) cost: UsageByModel,
}

impl SummaryRequest {
    pub(super) fn new(conversation: &Conversation, keep: usize, tokens_left: Option<u64>) -> Self {
        Self { conversation: conversation.clone(), keep, tokens_left }
    }
}

impl Agent {
    /// Does [`Step::Compact`](crate::Step::Compact). The listeners get only its usage.
    ///
    /// A transcript that is too long for the model is summarised part by part.
    pub async fn write_summary(&self, request: SummaryRequest) -> SummaryResult {
        let SummaryRequest { conversation, keep, tokens_left } = request;
        let recent = conversation.recent_messages();
        let transcript = transcript(&recent[..recent.len() - keep]);
        let mut cost = UsageByModel::default();
        let text =
            self.summarise_in_parts(&conversation, &transcript, tokens_left, &mut cost).await;
        SummaryResult { revision: conversation.revision(), keep, text: text.transpose(), cost }
    }

    async fn summarise_in_parts(
        &self,
        conversation: &Conversation,
        mut unread: &str,
        tokens_left: Option<u64>,
        cost: &mut UsageByModel,
    ) -> Result<Option<String>, Error> {
        let policy = self.settings.compaction.clone().unwrap_or_default();
        let tools = self.listed_tools(&self.registry, &self.registry, conversation)?;
        let mut summary = conversation.summary().unwrap_or_default().to_owned();
        let mut part_bytes = unread.len();
        while !unread.is_empty() {
            let (part, rest) = unread.split_at(unread.ceil_char_boundary(part_bytes));
            if tokens_left.is_some_and(|left| cost.total().total_tokens() >= left) {
                return Err(Error::config("`max_total_tokens` was reached"));
            }
            // A cancel ends the summary here, so that the parts which were paid for are counted.
            let asking = self.ask_for_summary(&policy, &tools, &summary, part);
            let Some(answer) = self.settings.unless_cancelled(asking).await else {
                return Ok(None);
            };
            self.report_cost(&answer);
            cost.add_all(&answer.as_ref().map_or_else(Error::cost, Turn::cost));
            match answer {
                Ok(turn) if turn.text().trim().is_empty() => {
                    return Err(Error::new(
                        ErrorKind::InvalidResponse,
                        "the model wrote no summary",
                    ));
                }
                Ok(turn) => (summary, unread) = (turn.text().trim().to_owned(), rest),
                Err(error) if is_overflow(&error) && part.len() / 2 >= SMALLEST_PART_BYTES => {
                    part_bytes = part.len() / 2;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Some(summary))
    }

    async fn ask_for_summary(
        &self,
        policy: &Compaction,
        tools: &Registry,
        summary: &str,
        part: &str,
    ) -> Result<Turn, Error> {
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
