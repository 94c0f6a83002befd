//! An outcome as rmcp's tool result.

use super::read::DATA_KEY;
use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::{from_value, json};
use toolwright::{Document, Outcome};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// An outcome as rmcp's result, for an rmcp server of your own that calls a registry.
///
/// It has the text, the images and the documents, and no `structuredContent`. The
/// [data](Outcome::data) is under `toolwright/data` in `_meta`, which hosts keep from the model. Any outcome but a
/// success is an error.
pub fn to_rmcp(outcome: &Outcome) -> CallToolResult {
    let mut content = vec![ContentBlock::text(outcome.text())];
    for image in outcome.images() {
        content.push(ContentBlock::image(image.base64(), image.media_type()));
    }
    content.extend(outcome.documents().iter().map(embedded));
    let mut result = if outcome.is_error() {
        CallToolResult::error(content)
    } else {
        CallToolResult::success(content)
    };
    result.meta = outcome.data().and_then(|data| from_value(json!({DATA_KEY: data})).ok());
    result
}

fn embedded(document: &Document) -> ContentBlock {
    let uri = format!("attachment:///{}", utf8_percent_encode(document.name(), ESCAPED_IN_URI));
    let resource = match text(document) {
        Some(text) => ResourceContents::text(text, uri),
        None => ResourceContents::blob(document.base64(), uri),
    };
    ContentBlock::resource(resource.with_mime_type(document.media_type()))
}

fn text(document: &Document) -> Option<String> {
    if document.media_type() == "application/pdf" {
        return None;
    }
    let bytes = BASE64_STANDARD.decode(document.base64()).ok()?;
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}
