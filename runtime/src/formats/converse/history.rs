//! A prompt, a past turn and its results as Converse messages.

use serde_json::{Value, json};

use super::read::is_call;
use crate::{
    formats::shared::{
        blocks::{append, object, set, take, text},
        history::{Past, PastCall},
    },
    message::attachment::{Attachment, inline_document, note_for},
};

/// `owner` tells this content's documents from all others, since their names must differ.
pub(crate) fn content(said: &str, attachments: Vec<Attachment<'_>>, owner: &str) -> Vec<Value> {
    // A document is refused without text beside it.
    let said = if said.trim().is_empty() { "(attached)" } else { said };
    let numbered = attachments.into_iter().zip(1..);
    let blocks =
        numbered.map(|(attachment, number)| block(attachment, &format!("{owner}-{number}")));
    [json!({"text": said})].into_iter().chain(blocks).collect()
}

fn block(attachment: Attachment<'_>, suffix: &str) -> Value {
    match attachment {
        Attachment::Image(image) => {
            let media_type = image.media_type().to_lowercase().replace("jpg", "jpeg");
            let format = media_type.trim_start_matches("image/");
            json!({"image": {"format": format, "source": {"bytes": image.base64()}}})
        }
        Attachment::Pdf(pdf) => {
            let name = format!("{} ({})", plain_words(pdf.name()), plain_words(suffix));
            json!({"document": {"name": name.trim_start(), "format": "pdf", "source": {"bytes": pdf.base64()}}})
        }
        // A request takes only five documents.
        Attachment::Text { name, text } => json!({"text": inline_document(name, &text)}),
        Attachment::Unreadable(file) => json!({"text": note_for(file.name())}),
    }
}

/// What a document's name may hold: letters, digits, hyphens and single spaces.
fn plain_words(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let mut plain = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    plain.truncate(plain.floor_char_boundary(90));
    plain.trim_end().to_owned()
}

pub(crate) fn messages(mut past: Past<'_>) -> Vec<Value> {
    let call_block = |native: Option<Value>, call: &PastCall<'_>| {
        let mut made = native.map_or_else(|| json!({}), |mut block| take(&mut block, "toolUse"));
        set(&mut made, "toolUseId", call.id.as_str());
        set(&mut made, "name", call.name.as_str());
        set(&mut made, "input", call.object());
        object([("toolUse", made)])
    };
    let mut blocks = past.blocks(is_call, |said| json!({"text": said}), call_block);
    blocks.retain(is_taken_back);
    if blocks.iter().all(is_reasoning) {
        return Vec::new();
    }
    let result = |call: &PastCall<'_>| {
        let content = content(call.result.text(), call.result.attachments(), &call.id);
        let mut result = json!({"toolUseId": call.id, "content": content});
        append(&mut result, "status", call.result.is_error().then_some("error").into());
        json!({"toolResult": result})
    };
    let results = Value::from_iter(past.calls.iter().map(result));
    let results =
        (!past.calls.is_empty()).then(|| object([("role", "user".into()), ("content", results)]));
    [object([("role", "assistant".into()), ("content", blocks.into())])]
        .into_iter()
        .chain(results)
        .collect()
}

pub(crate) fn is_reasoning(block: &Value) -> bool {
    block["reasoningContent"].is_object()
}

/// Blank text is refused, and so is reasoning that has no signature.
fn is_taken_back(block: &Value) -> bool {
    let reasoning = &block["reasoningContent"]["reasoningText"];
    let is_blank =
        *block == json!({}) || block["text"].as_str().is_some_and(|it| it.trim().is_empty());
    !is_blank && (reasoning.is_null() || !text(&reasoning["signature"]).is_empty())
}
