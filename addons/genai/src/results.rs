//! Writes the results of a turn as genai's messages.

use base64::{Engine, prelude::BASE64_STANDARD};
use genai::chat::{ChatMessage, ContentPart, ToolCall, ToolResponse};
use toolwright::{Document, Outcome, Turn};

/// One message with every result, and one with their files, since a `ToolResponse` is only text.
pub(crate) fn messages(calls: &[&ToolCall], turn: &Turn) -> Vec<ChatMessage> {
    let (mut responses, mut attachments) = (Vec::new(), Vec::new());
    let mut outcomes = turn.calls().iter().map(toolwright::ToolCall::outcome);
    for call in calls {
        // A turn drops calls far past its limit, but the provider wants an answer to each.
        let Some(outcome) = outcomes.next().flatten() else {
            let text = "Error: The call was not run: the turn has too many calls.";
            responses.push(ToolResponse::from_tool_call(call, text));
            continue;
        };
        // genai has no error flag.
        let flag = if outcome.is_error() { "Error: " } else { "" };
        responses.push(ToolResponse::from_tool_call(call, format!("{flag}{}", outcome.text())));
        for (what, file) in files(outcome) {
            let label = format!("The result of the call {} includes {what}:", call.call_id);
            attachments.extend([ContentPart::from_text(label), file]);
        }
    }
    let responses = (!responses.is_empty()).then(|| ChatMessage::from(responses));
    let attachments = (!attachments.is_empty()).then(|| ChatMessage::user(attachments));
    responses.into_iter().chain(attachments).collect()
}

/// Each file with words for it, so that the model knows of one that its provider cannot take.
fn files(outcome: &Outcome) -> impl Iterator<Item = (String, ContentPart)> {
    let images = outcome.images().iter().map(|image| {
        let file = ContentPart::from_binary_base64(image.media_type(), image.base64(), None);
        (format!("an image ({})", image.media_type()), file)
    });
    let documents = outcome.documents().iter();
    images.chain(documents.map(|it| (format!("the document {:?}", it.name()), document(it))))
}

/// Providers take only a PDF as a file.
fn document(file: &Document) -> ContentPart {
    if file.media_type() == "application/pdf" {
        let name = Some(file.name().to_owned());
        return ContentPart::from_binary_base64(file.media_type(), file.base64(), name);
    }
    let text = BASE64_STANDARD.decode(file.base64()).ok().and_then(|it| String::from_utf8(it).ok());
    ContentPart::from_text(match text.filter(|text| !text.contains('\0')) {
        // Anthropic refuses a blank part.
        Some(text) if text.trim().is_empty() => "(empty)".to_owned(),
        Some(text) => text,
        None => format!("[It was left out: {} cannot be sent to you.]", file.media_type()),
    })
}
