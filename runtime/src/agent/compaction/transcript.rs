//! Messages as plain text, which any model can read without the tools.

use crate::{agent::message::Message, message::attachment::Attachment};

/// Roughly what an image or a PDF costs a model, as bytes of text.
const ATTACHMENT_BYTES: usize = 4000;

pub(super) fn transcript(messages: &[Message]) -> String {
    messages.iter().map(|message| entry(message) + "\n").collect()
}

/// A measure by which messages compare as their tokens do.
pub(super) fn size(message: &Message) -> usize {
    let files = match message {
        Message::User(prompt) => prompt.images().len() + prompt.documents().len(),
        Message::Assistant(turn) => {
            let results = turn.calls().iter().filter_map(|call| call.outcome());
            results.map(|result| result.images().len() + result.documents().len()).sum()
        }
    };
    entry(message).len() + files * ATTACHMENT_BYTES
}

fn entry(message: &Message) -> String {
    match message {
        Message::User(prompt) => line("User", &[prompt.text(), &described(prompt.attachments())]),
        Message::Assistant(turn) => {
            let mut entry = line("Assistant", &[turn.text()]);
            for call in turn.calls() {
                let result = call.result();
                let label = if result.is_error() { "Error" } else { "Result" };
                entry += &line("Call", &[call.tool_name(), " ", call.arguments()]);
                entry += &line(label, &[result.text(), &described(result.attachments())]);
            }
            entry
        }
    }
}

/// Further lines are indented, so that a tool's text cannot pass for a message of the user.
fn line(label: &str, text: &[&str]) -> String {
    format!("{label}: {}\n", text.concat().replace(['\n', '\r'], "\n    "))
}

fn described(attachments: Vec<Attachment<'_>>) -> String {
    let describe = |attachment| match attachment {
        Attachment::Image(_) => "\n[An image]".to_owned(),
        Attachment::Text { name, text } => format!("\n[The document {name}]\n{text}"),
        Attachment::Pdf(file) | Attachment::Unreadable(file) => {
            format!("\n[The document {}]", file.name())
        }
    };
    attachments.into_iter().map(describe).collect()
}
