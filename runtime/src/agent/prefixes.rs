//! Claude binds its thinking to the instructions and tools before it. A prefix is their fingerprint.

use serde::{Deserialize, Serialize};

use super::{message::Message, requests::api_of};
use crate::formats::Format;

/// Claude on Chat has a prefix of its own, so that a fallback to it costs neither model its thinking.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Prefixes {
    #[serde(skip_serializing_if = "Option::is_none")]
    prefix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chat_prefix: Option<String>,
}

fn is_chat(format: Format) -> bool {
    matches!(format, Format::Chat | Format::OpenChat)
}

impl Prefixes {
    /// Whether the thinking of the turns in this format is bound to another prefix.
    pub fn differ(&self, format: Format, prefix: &str) -> bool {
        let known = if is_chat(format) { &self.chat_prefix } else { &self.prefix };
        known.as_deref() != Some(prefix)
    }

    pub fn set(&mut self, format: Format, prefix: String) {
        *if is_chat(format) { &mut self.chat_prefix } else { &mut self.prefix } = Some(prefix);
    }
}

/// Drops the thinking that is bound to the prefix of this format.
pub(super) fn drop_bound_blocks(history: &mut [Message], format: Format) {
    for message in history {
        if let Message::Assistant(turn) = message
            && is_chat(turn.format) == is_chat(format)
            && let Ok(api) = api_of(turn.format)
        {
            (api.drop_bound_thinking)(&mut turn.native);
        }
    }
}
