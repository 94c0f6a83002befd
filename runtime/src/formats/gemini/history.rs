//! A prompt, a past turn and its results as Gemini contents.

use serde_json::{Value, json};

use super::read::{is_call, is_plain_text};
use crate::{
    formats::shared::{
        blocks::{append, object, set, take},
        history::{Past, PastCall},
    },
    message::attachment::{Attachment, PDF, inline_document, note_for},
};

pub(crate) fn parts(said: &str, attachments: Vec<Attachment<'_>>) -> Vec<Value> {
    let said = (!said.is_empty()).then(|| json!({"text": said}));
    said.into_iter().chain(attachments.into_iter().map(part)).collect()
}

fn part(attachment: Attachment<'_>) -> Value {
    let inline = |media_type, data| json!({"inlineData": {"mimeType": media_type, "data": data}});
    match attachment {
        Attachment::Image(image) => inline(image.media_type(), image.base64()),
        Attachment::Pdf(pdf) => inline(PDF, pdf.base64()),
        Attachment::Text { name, text } => json!({"text": inline_document(name, &text)}),
        Attachment::Unreadable(file) => json!({"text": note_for(file.name())}),
    }
}

pub(crate) fn messages(mut past: Past<'_>) -> Vec<Value> {
    let call_part = |native: Option<Value>, call: &PastCall<'_>| {
        // Gemini refuses a call with no signature, but has this one for calls made elsewhere.
        let mut part = native.unwrap_or_else(|| {
            json!({"functionCall": {"id": "", "args": null}, "thoughtSignature": "skip_thought_signature_validator"})
        });
        let mut made = take(&mut part, "functionCall");
        for (key, value) in [("id", call.id.as_str().into()), ("args", call.object())] {
            made.get_mut(key).into_iter().for_each(|member| *member = Value::clone(&value));
        }
        set(&mut made, "name", call.name.as_str());
        set(&mut part, "functionCall", made);
        part
    };
    let made = past.blocks(is_call, |said| json!({"text": said}), call_part);
    if made.iter().all(|part| is_plain_text(part) && part["text"] == "") {
        return Vec::new();
    }
    let result = |(call, part): (&PastCall<'_>, &Value)| {
        let key = if call.result.is_error() { "error" } else { "output" };
        let mut response = json!({"name": call.name, "response": {key: call.result.text()}});
        append(&mut response, "id", part["functionCall"]["id"].clone());
        json!({"functionResponse": response})
    };
    let results = past.calls.iter().zip(made.iter().filter(|part| is_call(part))).map(result);
    // After the responses, since only the newest models take files inside one. Vertex refuses a
    // content that holds both.
    let with_files = past.calls.iter().filter(|call| call.result.has_attachments());
    let files = with_files.flat_map(|call| {
        parts(&format!("The result of {} includes:", call.name), call.result.attachments())
    });
    let answers =
        [results.collect(), Vec::from_iter(files)].into_iter().filter(|it| !it.is_empty());
    let answers = answers.map(|parts| json!({"role": "user", "parts": parts}));
    [object([("role", "model".into()), ("parts", made.into())])]
        .into_iter()
        .chain(answers)
        .collect()
}
