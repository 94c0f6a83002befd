//! Finds the part of a request that a server refused, so that it can be sent again without.
//!
//! Providers give these refusals no code of their own, so their words must tell.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::{
    agent::model::{body::Body, request::ModelRequest},
    error::{Error, ErrorKind},
    formats::api::Api,
    message::{Message, Outcome, ToolCall},
    wire::{failure::mentions, request::Omitted},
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
const ATTACHMENT_WORDS: &[&str] =
    &["image", "document", "pdf", "file", "media", "multimodal", "vision", "content block"];
/// Local servers refuse a file with a 500, and others inside a stream. So do their outages, which
/// leaves only the plainest words.
const PLAIN_ATTACHMENT_WORDS: &[&str] = &["image", "pdf"];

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
    request: &ModelRequest,
    body: &Body,
) -> Option<&'static str> {
    // The end of an outage would be credited to whatever was left out last.
    let is_outage = matches!(error.status(), Some(408 | 409 | 501..));
    if error.kind() != ErrorKind::Provider || is_outage {
        return None;
    }
    let message = error.message().to_lowercase().replace("restrict", "").replace("profile", "");
    let is_invalid = matches!(error.status(), Some(400 | 422));
    let attachment_words = match error.status() {
        Some(400..500) => ATTACHMENT_WORDS,
        _ => PLAIN_ATTACHMENT_WORDS,
    };
    let mut turns = request.history().iter().filter_map(Message::turn);
    if !omitted.extras && mentions(&message, api.names_of_extras) {
        omitted.extras = true;
        Some("fields that only some models take")
    } else if !omitted.container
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
    } else if error.status() == Some(413) || mentions(&message, attachment_words) {
        let suspects = next_attachments(request, &omitted.attachments)?;
        omitted.attachments.extend(suspects);
        Some("an image or a document")
    } else {
        None
    }
}

/// The files to suspect: those that the server has never accepted, and then all. The latest prompt
/// is never answered without its files.
fn next_attachments(request: &ModelRequest, omitted: &[String]) -> Option<Vec<String>> {
    let history = request.history();
    let latest_prompt = history.iter().rposition(|message| message.turn().is_none());
    let keys_from = |first: usize| {
        let messages = history.iter().enumerate().skip(first);
        let earlier = messages.filter(|(place, _)| Some(*place) != latest_prompt);
        let keys = earlier.flat_map(|(_, message)| attachment_keys(message));
        keys.filter(|key| !omitted.contains(key)).collect::<Vec<_>>()
    };
    let last_turn = history.iter().rposition(|message| message.turn().is_some()).unwrap_or(0);
    [last_turn, 0].into_iter().map(keys_from).find(|keys| !keys.is_empty())
}

fn attachment_keys(message: &Message) -> Vec<String> {
    match message {
        Message::User(prompt) => {
            Vec::from_iter(prompt.has_attachments().then(|| prompt.attachments_key()))
        }
        Message::Assistant(turn) => {
            let has_files = |call: &&ToolCall| call.outcome().is_some_and(Outcome::has_attachments);
            turn.calls.iter().filter(has_files).map(|call| call.key.clone()).collect()
        }
    }
}
