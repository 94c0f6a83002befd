//! A summary of a transcript that is too long for one request, while it is written part by part.

use serde::{Deserialize, Serialize};

use crate::agent::fingerprint::fingerprint;

/// A model that cannot take this much of a transcript will not take less.
const SMALLEST_PART_BYTES: usize = 256;
/// After this many parts in a row have fitted, each part is twice as long as the one before.
const PARTS_BEFORE_GROWTH: usize = 3;

/// Its serde form is part of a saved conversation, so a later run goes on from it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::agent) struct SummaryDraft {
    /// The summary of all that comes before the next part.
    pub(super) text: String,
    read_bytes: usize,
    /// The fingerprint of those bytes. The application may have cleared a result in them since.
    read_fingerprint: String,
    part_bytes: usize,
    parts_in_a_row: usize,
}

impl SummaryDraft {
    /// The saved draft if it is of this transcript, or else a new one that goes on from `summary`.
    pub(super) fn of(saved: Option<&Self>, summary: &str, transcript: &str) -> Self {
        let is_current = |draft: &Self| {
            let read = transcript.get(..draft.read_bytes);
            read.is_some_and(|read| fingerprint(read) == draft.read_fingerprint)
        };
        saved.cloned().filter(is_current).unwrap_or_else(|| Self {
            text: summary.to_owned(),
            read_bytes: 0,
            read_fingerprint: fingerprint(""),
            part_bytes: transcript.len(),
            parts_in_a_row: 0,
        })
    }

    pub(super) fn next_part<'a>(&self, transcript: &'a str) -> &'a str {
        let unread = &transcript[self.read_bytes..];
        &unread[..unread.ceil_char_boundary(self.part_bytes)]
    }

    /// The draft once `text` also covers the next part, or `None` if that part was the last.
    pub(super) fn after_part(&self, transcript: &str, text: &str) -> Option<Self> {
        let read_bytes = self.read_bytes + self.next_part(transcript).len();
        let parts_in_a_row = self.parts_in_a_row.saturating_add(1);
        let growth = if parts_in_a_row >= PARTS_BEFORE_GROWTH { 2 } else { 1 };
        (read_bytes < transcript.len()).then(|| Self {
            text: text.to_owned(),
            read_bytes,
            read_fingerprint: fingerprint(&transcript[..read_bytes]),
            part_bytes: self.part_bytes.saturating_mul(growth),
            parts_in_a_row,
        })
    }

    /// The draft once the next part did not fit, or `None` if a smaller part cannot help.
    pub(super) fn after_overflow(self, transcript: &str) -> Option<Self> {
        let part_bytes = self.next_part(transcript).len() / 2;
        (part_bytes >= SMALLEST_PART_BYTES).then_some(Self {
            part_bytes,
            parts_in_a_row: 0,
            ..self
        })
    }
}
