//! Keeps a long conversation within the model's context window.
//!
//! The history stays whole. Requests send a summary in place of its earlier part.

mod answer;
pub(super) mod draft;
pub(super) mod policy;
pub(super) mod state;
pub(super) mod summary;
mod transcript;
pub(super) mod view;
mod written_call;

use self::{policy::Compaction, summary::SummaryRequest};
use super::{conversation::Conversation, run::Run, settings::Agent};
use crate::{
    agent::message::Message,
    error::Error,
    message::{Turn, Usage},
};

/// About how many bytes of a transcript make a token.
const BYTES_PER_TOKEN: usize = 4;
/// A summary of less than this is unlikely to be shorter than what it replaces.
const SMALLEST_GAIN_BYTES: usize = 1000;

impl Compaction {
    fn is_over_threshold(&self, conversation: &Conversation) -> bool {
        let latest = usage_since_compaction(conversation).next_back();
        self.at_tokens.zip(latest).is_some_and(|(most, usage)| usage.total_tokens() >= most)
    }

    /// How many of the `recent` messages stay.
    fn messages_to_keep(&self, recent: &[Message]) -> usize {
        let mut room = recent.iter().map(transcript::size).sum::<usize>() / 2;
        let fits = |message: &&Message| {
            room.checked_sub(transcript::size(message)).map(|left| room = left).is_some()
        };
        recent.iter().rev().take(self.keep_messages).take_while(fits).count().max(1)
    }
}

impl Agent {
    /// Has a model summarise the earlier messages of a conversation that has grown too long, and goes
    /// on. [`Conversation::compact`] says what that changes.
    ///
    /// The summary's tokens count as the run's, and the [request hooks](Self::on_request) see its
    /// request. If it fails, nothing is lost: the run goes on with a warning. If the conversation
    /// does not fit, the run ends with the error of the summary's request, such as
    /// [`ErrorKind::RateLimited`](crate::ErrorKind::RateLimited), or else with [`ErrorKind::ContextOverflow`](crate::ErrorKind::ContextOverflow). The conversation
    /// keeps the finished parts of a long summary, and the next try goes on from them.
    #[must_use]
    pub fn compaction(self, policy: Compaction) -> Self {
        self.edit(|settings| settings.compaction = Some(policy))
    }

    /// The summary to write before the next request, if one is due and can make it smaller.
    pub(super) fn summary_needed(&self, run: &Run) -> Result<Option<SummaryRequest>, Error> {
        let Some(policy) = &self.settings.compaction else { return Ok(None) };
        let (conversation, state) = (&run.conversation, &run.progress.compaction);
        let used = run.progress.usage.total_tokens();
        let has_tokens = self.settings.max_tokens.is_none_or(|most| used < most);
        let is_due = state.has_overflowed || policy.is_over_threshold(conversation);
        if !is_due || !state.may_ask()? || !has_tokens {
            return Ok(None);
        }
        let recent = conversation.recent_messages();
        let keep = match recent {
            // Results can be too large by themselves. A prompt is never answered from its summary.
            [Message::Assistant(_)] if state.has_overflowed => 0,
            _ => policy.messages_to_keep(recent),
        };
        // A summary cannot stand for the files that the current prompt asks about.
        let keep = match messages_from_prompt_with_files(recent) {
            Some(count) if count < recent.len() || !state.has_overflowed => keep.max(count),
            _ => keep,
        };
        let replaced = &recent[..recent.len().saturating_sub(keep)];
        let is_useful =
            !replaced.is_empty() && (state.has_overflowed || can_shorten(conversation, replaced));
        Ok(is_useful.then(|| SummaryRequest::new(conversation, keep)))
    }
}

/// Whether a summary of `replaced` would take a good part off the request. The instructions, the
/// tools and the kept messages can be over the threshold by themselves, and only the usage after a
/// compaction shows that.
fn can_shorten(conversation: &Conversation, replaced: &[Message]) -> bool {
    if conversation.summary().is_none() {
        return true;
    }
    let mut requests = usage_since_compaction(conversation).map(|usage| usage.input_tokens());
    let first = requests.next().unwrap_or_default();
    let latest = requests.next_back().unwrap_or(first);
    let bytes: usize = replaced.iter().map(transcript::size).sum();
    let tokens = (bytes.saturating_sub(SMALLEST_GAIN_BYTES) / BYTES_PER_TOKEN) as u64;
    latest.saturating_sub(first) > first / 4 || tokens > latest / 4
}

fn usage_since_compaction(conversation: &Conversation) -> impl DoubleEndedIterator<Item = Usage> {
    conversation.messages_since_compaction().iter().filter_map(Message::turn).map(Turn::usage)
}

/// How many messages there are from the latest prompt on, if that has images or documents.
fn messages_from_prompt_with_files(messages: &[Message]) -> Option<usize> {
    let place = messages.iter().rposition(|message| message.turn().is_none())?;
    let has_files = matches!(&messages[place], Message::User(prompt) if prompt.has_attachments());
    has_files.then_some(messages.len() - place)
}
