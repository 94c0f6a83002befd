//! What endpoints have refused in one conversation, so that it is not sent to them again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::message::turn::RequestNotes;

/// An endpoint is named by its fingerprint.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Refusals {
    /// The endpoints that refused strict schemas.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_strict: Vec<String>,
    /// The endpoints that refused a constraint as a keyword.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub in_words: Vec<String>,
    /// For each endpoint that refused its earlier reasoning, the origin of its turns since then.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub new_origins: BTreeMap<String, String>,
    /// For each endpoint, the keys of the images and documents that it refused.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub refused_attachments: BTreeMap<String, Vec<String>>,
    /// Those of the refused keys whose files are sent again with the next prompt.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refused_until_prompt: Vec<String>,
}

impl Refusals {
    /// Takes the notes of the request for a turn with this origin.
    pub fn remember(&mut self, origin: String, notes: RequestNotes) {
        let endpoint = notes.endpoint.unwrap_or_else(|| origin.clone());
        self.not_strict.extend(notes.refused_strict.then(|| endpoint.clone()));
        self.in_words.extend(notes.refused_constraints.then(|| endpoint.clone()));
        if !notes.refused_attachments.is_empty() {
            self.refused_attachments.insert(endpoint.clone(), notes.refused_attachments);
            self.refused_until_prompt.extend(notes.refused_until_prompt);
        }
        if origin != endpoint {
            self.new_origins.insert(endpoint, origin);
        }
    }

    /// Forgets the refusals of files that hold only until the next prompt.
    pub fn expire_at_prompt(&mut self) {
        let expired = std::mem::take(&mut self.refused_until_prompt);
        self.refused_attachments.retain(|_, keys| {
            keys.retain(|key| !expired.contains(key));
            !keys.is_empty()
        });
    }
}
