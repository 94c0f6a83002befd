//! A saved conversation as the messages that `useChat` begins with.

use serde_json::{Value, json};
use toolwright::{Conversation, Input, Message, Pending, Registry, ToolCall, Turn};

use crate::chunks::{approval_id, arguments_of, file_part, output_of, question_part, result_parts};

/// The conversation as the `messages` of `useChat`, for a page that is loaded anew. `tools` decodes
/// the arguments of its calls. Reasoning, progress and output are not saved, so they are not here.
pub fn ui_messages(conversation: &Conversation, tools: &Registry) -> Vec<Value> {
    let (mut messages, mut place, pending) = (Vec::new(), 0, conversation.pending());
    // All the turns that answer one prompt are one message.
    for group in conversation.messages().chunk_by(|one, next| one.turn().and(next.turn()).is_some())
    {
        messages.push(match &group[0] {
            first @ Message::User(prompt) => json!({"id": prompt_id(place, first), "role": "user", "parts": prompt_parts(prompt)}),
            _ => {
                let parts = group.iter().filter_map(Message::turn).flat_map(|turn| turn_parts(turn, tools, &pending));
                json!({"id": format!("answer-{place}"), "role": "assistant", "parts": Value::from_iter(parts)})
            }
        });
        place += group.len();
    }
    messages
}

/// The id by which a client knows the message at this place, if that is a prompt.
pub(crate) fn prompt_id(place: usize, message: &Message) -> Option<String> {
    let Message::User(prompt) = message else { return None };
    Some(prompt.id().map_or_else(|| format!("prompt-{place}"), str::to_owned))
}

pub(crate) fn prompt_parts(prompt: &Input) -> Vec<Value> {
    let images = prompt.images().iter().map(|image| file_part(image.media_type(), image.base64()));
    let documents = prompt.documents().iter().map(|document| {
        let mut part = file_part(document.media_type(), document.base64());
        part["filename"] = document.name().into();
        part
    });
    images.chain(documents).chain([json!({"type": "text", "text": prompt.text()})]).collect()
}

fn turn_parts(turn: &Turn, tools: &Registry, pending: &[Pending]) -> Vec<Value> {
    let mut parts = vec![json!({"type": "step-start"})];
    parts.extend(
        (!turn.text().is_empty())
            .then(|| json!({"type": "text", "text": turn.text(), "state": "done"})),
    );
    for call in turn.calls() {
        let question = pending.iter().find(|it| it.key() == call.key());
        parts.push(call_part(call, arguments_of(turn, call, tools), question));
        parts.extend(question.map(question_part));
        parts.extend(result_parts(call));
    }
    parts
}

fn call_part(call: &ToolCall, input: Value, question: Option<&Pending>) -> Value {
    let mut part = match (call.outcome(), question) {
        (Some(outcome), _) if outcome.is_error() => {
            json!({"state": "output-error", "errorText": outcome.text()})
        }
        (Some(outcome), _) => json!({"state": "output-available", "output": output_of(outcome)}),
        (None, Some(question)) => {
            json!({"state": "approval-requested", "approval": {"id": approval_id(question)}})
        }
        (None, None) => json!({"state": "input-available"}),
    };
    part["type"] = format!("tool-{}", call.name()).into();
    (part["toolCallId"], part["input"]) = (call.key().into(), input);
    part
}
