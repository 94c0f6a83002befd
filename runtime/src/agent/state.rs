//! The saved fields of a conversation.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    compaction::draft::SummaryDraft, history::History, message::Message, prefixes::Prefixes,
    refusals::Refusals,
};
use crate::message::{Usage, UsageByModel};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    pub revision: u64,
    pub messages: History,
    pub usage: Usage,
    /// It leaves out what an older release counted, which saves `usage` alone.
    #[serde(default, skip_serializing_if = "UsageByModel::is_empty")]
    pub usage_by_model: UsageByModel,
    #[serde(flatten)]
    pub prefixes: Prefixes,
    #[serde(flatten)]
    pub refusals: Refusals,
    /// The tools that routing chose at the first prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offered: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<Summary>,
    /// The finished parts of the next summary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary_draft: Option<SummaryDraft>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cut_effects: Vec<CutEffect>,
}

/// A call with an effect that a rewind removed. It still counts for limits and for grounding.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct CutEffect {
    /// How many of the messages came before it.
    pub after: usize,
    pub tool: String,
    /// Its own, and those of its sub-agent's calls.
    pub arguments: Vec<String>,
}

/// What requests send in place of the first messages.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Summary {
    pub text: String,
    /// How many of the first messages it stands for.
    pub replaces: usize,
    /// The length of the history when it was made.
    pub made_at: usize,
}

impl Summary {
    pub fn fits(&self, messages: &[Message]) -> bool {
        self.replaces <= self.made_at && self.made_at <= messages.len()
    }

    /// Counts from this message on. It gives `false` if it does not stand for all before that.
    pub fn skip(&mut self, messages: usize) -> bool {
        let moved = self.replaces.checked_sub(messages).zip(self.made_at.checked_sub(messages));
        moved.map(|moved| (self.replaces, self.made_at) = moved).is_some()
    }

    /// Takes back [`skip`](Self::skip).
    pub fn unskip(&mut self, messages: usize) {
        self.replaces += messages;
        self.made_at += messages;
    }
}

/// All that a run needs to know of the first messages, once they are compacted. Its serde form is
/// part of a saved header.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Skipped {
    pub messages: usize,
    pub turns: usize,
    /// How often each tool has run.
    pub calls: BTreeMap<String, usize>,
    /// A hash of each call that failed since the last prompt.
    pub failures: Vec<u64>,
}
