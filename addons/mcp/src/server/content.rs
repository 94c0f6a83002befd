//! An outcome as a tool result.

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::json;
use toolwright::{Document, Outcome};

use super::structured::OutputSchema;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
const MISFIT: &str = "The tool ran and succeeded, so do not repeat the call. But its result \
                      does not fit the tool's output schema";

pub(super) fn result(
    outcome: &Outcome,
    schema: Option<OutputSchema>,
) -> serde_json::Result<CallToolResult> {
    let mut content = vec![ContentBlock::text(outcome.text())];
    for image in outcome.images() {
        content.push(ContentBlock::image(image.base64(), image.media_type()));
    }
    for document in outcome.documents() {
        content.push(embedded(document)?);
    }
    if outcome.is_error() {
        return Ok(CallToolResult::error(content));
    }
    match schema.map(|schema| schema.structured_content(outcome.full_text())).transpose() {
        Ok(data) => {
            let mut result = CallToolResult::success(content);
            result.structured_content = data;
            Ok(result)
        }
        Err(reason) => {
            tracing::warn!(reason, "a result does not fit its tool's output schema");
            // A client throws away a success whose data does not fit, but it shows an error's text.
            content.push(ContentBlock::text(format!("{MISFIT}: {reason}.")));
            Ok(CallToolResult::error(content))
        }
    }
}

fn embedded(document: &Document) -> serde_json::Result<ContentBlock> {
    let uri = format!("attachment:///{}", utf8_percent_encode(document.name(), ESCAPED_IN_URI));
    let mut resource = json!({"uri": uri, "mimeType": document.media_type()});
    match text(document) {
        Some(text) => resource["text"] = text.into(),
        None => resource["blob"] = document.base64().into(),
    }
    serde_json::from_value(json!({"type": "resource", "resource": resource}))
}

fn text(document: &Document) -> Option<String> {
    if document.media_type() == "application/pdf" {
        return None;
    }
    let bytes = BASE64_STANDARD.decode(document.base64()).ok()?;
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}
