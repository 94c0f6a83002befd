//! Finds the part of a request that a server refused, so that it can be sent again without.
//!
//! Providers give these refusals no code of their own, so their words must tell.

use super::{
    exchange::Exchanges,
    file_errors::{blames_file, may_be_refusal},
    files::next_suspects,
};
use crate::{
    agent::{
        message::Message,
        model::body::Body,
        requests::{api::Api, request::Omitted},
    },
    error::Error,
    formats::shared::failure::mentions,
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
