//! Reads a conversation without its compacted messages.

use toolwright::{Conversation, Error};

use crate::{
    Store,
    conversation::find_call,
    format::{HEAD, MARK, PROMPT, RESULT, STATE, message_name},
    rows::{MAX_ATTEMPTS, Rows, back_off, too_many_attempts},
};

impl<'a> Rows<'a> {
    /// All the rows that a run needs, as they were under one head.
    pub async fn read_recent(store: &'a Store, id: &'a str) -> Result<Self, Error> {
        for attempt in 0..MAX_ATTEMPTS {
            let before = Self::read(store, id, HEAD).await?;
            let Some(head) = before.head()? else { return Self::read(store, id, "").await };
            let skipped = Conversation::skippable_parts(head.conversation.get())?;
            if skipped == 0 {
                return Self::read(store, id, "").await;
            }
            let mut rows = Self::read(store, id, MARK).await?;
            rows.skipped = skipped;
            let mut prefixes = prefixes_of_messages(skipped, head.messages);
            prefixes.push(PROMPT.to_owned());
            rows.read_more(&prefixes).await?;
            // Those rows change only together with the head, so it is read before and after them.
            rows.read_more(&[STATE]).await?;
            if rows.tag(HEAD) != before.tag(HEAD) {
                back_off(attempt).await;
                continue;
            }
            let keys = rows.names_under(RESULT);
            if !keys.is_empty() {
                let recent = rows.as_saved(&head)?;
                // A late result belongs in a compacted message.
                if keys.iter().any(|key| find_call(&recent, key).is_none()) {
                    return Self::read(store, id, "").await;
                }
            }
            return Ok(rows);
        }
        Err(too_many_attempts(id))
    }
}

/// A database reads by prefix. These cover the messages from `first` to `end`, and no earlier one.
fn prefixes_of_messages(mut first: usize, end: usize) -> Vec<String> {
    let mut prefixes = Vec::new();
    while first < end {
        let name = message_name(first);
        let prefix = name.trim_end_matches('0');
        first = first.saturating_add(10_usize.saturating_pow((name.len() - prefix.len()) as u32));
        prefixes.push(prefix.to_owned());
    }
    prefixes
}
