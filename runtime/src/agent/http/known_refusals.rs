//! The parts of a request that a model has refused before.

use std::sync::{Mutex, PoisonError};

use crate::agent::{model::request::ModelRequest, requests::request::Omitted};

/// What a model takes in no conversation. Its clones share this, so each refusal costs one request.
#[derive(Default)]
pub(super) struct KnownRefusals(Mutex<Omitted>);

impl KnownRefusals {
    /// What the first attempt at a request leaves out.
    pub fn omitted(&self, request: &ModelRequest, endpoint: &String) -> Omitted {
        let in_conversation = &request.refusals;
        let attachments = in_conversation.refused_attachments.get(endpoint);
        Omitted {
            strict: !request.is_strict() || in_conversation.not_strict.contains(endpoint),
            constraints: in_conversation.in_words.contains(endpoint),
            attachments: attachments.cloned().unwrap_or_default(),
            ..*self.0.lock().unwrap_or_else(PoisonError::into_inner)
        }
    }

    /// For a request that was accepted.
    pub fn remember(&self, omitted: &Omitted) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.extras |= omitted.extras;
        known.default_output_limit |= omitted.default_output_limit;
        known.tool_search |= omitted.tool_search;
        known.optional_properties |= omitted.optional_properties;
    }
}
