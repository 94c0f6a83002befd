//! Finds the part of a request that a server refused, so that it can be sent again without.
//!
//! Providers give these refusals no code of their own, so their words must tell.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{exchange::Exchanges, file_errors::blames_file, files::next_suspects};
use crate::{
    agent::model::{body::Body, request::ModelRequest},
    error::{Error, ErrorKind},
    formats::{
        api::Api,
        shared::{failure::mentions, request::Omitted},
    },
    message::Message,
};

const SCHEMA_WORDS: &[&str] = &[
    "strict",
    "schema",
    "grammar",
    "too many optional",
    "union types",
    "validated",
    "structured_outputs",
    "structured output",
    // The place of the error, and how Anthropic's check of a schema begins.
    "tools.",
    "tools[",
    "' type, ",
];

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

/// Adds what `error` refuses to `omitted`, and names it. Gives `None` if there is nothing to add.
pub(super) fn omit_refused(
    omitted: &mut Omitted,
    error: &Error,
    api: &Api,
    exchanges: &Exchanges<'_>,
    body: &Body,
) -> Option<&'static str> {
    if !may_be_refusal(error) {
        return None;
    }
    let request = exchanges.request;
    let message = error.message().to_lowercase().replace("restrict", "");
    let is_invalid = matches!(error.status(), Some(400 | 422));
    let mut turns = request.history().iter().filter_map(Message::turn);
    if !omitted.extras && mentions(&message, api.names_of_extras) {
        omitted.extras = true;
        Some("fields that only some models take")
    } else if !omitted.container
        && matches!(error.status(), Some(400..500))
        && message.contains("container")
        && turns.any(|turn| turn.container.is_some())
    {
        omitted.container = true;
        Some("the container of an earlier turn")
    } else if body.has_tool_search && mentions(&message, &["tool_search", "tool search", "defer"]) {
        omitted.tool_search = true;
        Some("its own tool search")
    } else if body.has_strict_schemas && is_invalid && mentions(&message, SCHEMA_WORDS) {
        omitted.strict = true;
        Some("strict schemas")
    } else if blames_file(error) {
        let suspects = next_suspects(exchanges, omitted, error)?;
        omitted.attachments.extend(suspects);
        Some("an image or a document")
    } else {
        None
    }
}

/// The end of an outage would be credited to whatever was left out last.
pub(super) fn may_be_refusal(error: &Error) -> bool {
    error.kind() == ErrorKind::Provider && !matches!(error.status(), Some(408 | 409 | 501..))
}
