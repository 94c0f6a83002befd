//! The settings of compaction.

use crate::agent::model::Model;

const INSTRUCTIONS: &str = "Summarise the conversation above for an assistant that will continue it \
    and will see nothing else of it. Keep what the user wants, the latest request in full, decisions, \
    names, ids and figures, and each action that was taken, with its result. Be brief. Answer with the \
    summary alone.";

/// When and how an agent has a model summarise the earlier messages. See [`Agent::compaction`](crate::Agent::compaction).
///
/// ```
/// # fn example(agent: toolwright::Agent, small: toolwright::Model) {
/// let agent = agent.compaction(toolwright::Compaction::new().at_tokens(100_000).model(small));
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Compaction {
    pub(super) at_tokens: Option<u64>,
    pub(super) keep_messages: usize,
    pub(super) model: Option<Model>,
    pub(super) instructions: String,
}

impl Default for Compaction {
    fn default() -> Self {
        Self {
            at_tokens: None,
            keep_messages: 6,
            model: None,
            instructions: INSTRUCTIONS.to_owned(),
        }
    }
}

impl Compaction {
    /// Compacts after an [`ErrorKind::ContextOverflow`](crate::ErrorKind::ContextOverflow), with the agent's own model.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also compacts once the last request and its response have used this many tokens.
    ///
    /// After a compaction, the next one waits until it can shorten the request: until the request
    /// has grown by a quarter, or the messages to summarise make up a quarter of it.
    #[must_use]
    pub fn at_tokens(self, tokens: u64) -> Self {
        Self { at_tokens: Some(tokens), ..self }
    }

    /// How many of the latest messages are still sent in full: 6 by default, and at least 1. Fewer
    /// are kept where they make up more than half of the history that is sent.
    #[must_use]
    pub fn keep_messages(self, messages: usize) -> Self {
        Self { keep_messages: messages, ..self }
    }

    /// The model that writes the summary.
    #[must_use]
    pub fn model(self, model: Model) -> Self {
        Self { model: Some(model), ..self }
    }

    /// Replaces the request for a summary, which the model reads after a transcript.
    #[must_use]
    pub fn instructions(self, instructions: impl Into<String>) -> Self {
        Self { instructions: instructions.into(), ..self }
    }
}
