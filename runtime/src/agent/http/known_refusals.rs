//! The parts of a request that a model has refused before.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::agent::{model::request::ModelRequest, requests::request::Omitted};

/// What a model takes in no conversation. Its clones share this, so each refusal costs one request.
#[derive(Default)]
pub(super) struct KnownRefusals {
    extras: AtomicBool,
    tool_search: AtomicBool,
}

impl KnownRefusals {
    /// What the first attempt at a request leaves out.
    pub fn omitted(&self, request: &ModelRequest, origin: &str) -> Omitted {
        Omitted {
            strict: !request.is_strict() || request.not_strict.iter().any(|it| it == origin),
            extras: self.extras.load(Ordering::Relaxed),
            container: false,
            tool_search: self.tool_search.load(Ordering::Relaxed),
            attachments: request.refused_attachments.get(origin).cloned().unwrap_or_default(),
        }
    }

    /// For a request that was accepted.
    pub fn remember(&self, omitted: &Omitted) {
        self.extras.fetch_or(omitted.extras, Ordering::Relaxed);
        self.tool_search.fetch_or(omitted.tool_search, Ordering::Relaxed);
    }
}
