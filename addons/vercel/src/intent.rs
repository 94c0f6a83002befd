//! Works out what a request asks of the server's conversation, and applies that.

use std::{borrow::Cow, collections::HashMap};

use serde_json::{Value, json};
use toolwright::{
    Conversation, ErrorKind, Input, Message, Output, Registry, ToolCall, ToolError, Turn,
};

use crate::{
    chunks::{Chunks, approval_id, arguments_of},
    history::{prompt_id, prompt_parts},
    request::{ChatRequest, Trigger, UiMessage},
};

/// What to tell the user of a request that runs nothing.
type Refusal = Cow<'static, str>;

pub(crate) struct Intent<'a> {
    pub request: &'a ChatRequest,
    pub conversation: &'a mut Conversation,
    pub tools: &'a Registry,
    /// Gets what the client must be shown before the run's own events.
    pub chunks: &'a mut Chunks,
}

impl Intent<'_> {
    /// Gives the prompt to run, or `None` to resume.
    pub fn apply(mut self) -> Result<Option<Input>, Refusal> {
        let request = self.request;
        let message = request.subject().ok_or("The request has no message.")?;
        if message.role == "assistant" {
            return self.take_answers(message).map(|()| None);
        } else if message.role != "user" {
            return Err("Only a user's message can be sent.".into());
        }
        let (prompt, is_edit) =
            (message.to_prompt()?, request.message_id.as_ref() == Some(&message.id));
        let replaces = is_edit || request.trigger == Trigger::RegenerateMessage;
        let Some(place) = self.places().remove(&message.id) else {
            let end = self.conversation.messages().len();
            // The server refused this prompt. Where the client replaces it, what followed it goes too.
            let keep = match self.end_of_earlier_answer(message).filter(|_| replaces) {
                None if is_edit && end > 0 => {
                    return Err("The server does not have this message. Send it anew.".into());
                }
                keep => keep.unwrap_or(end),
            };
            return self.rewind(keep, Some(&prompt)).map(|()| Some(prompt));
        };
        let is_same = matches!(&self.conversation.messages()[place], Message::User(saved) if prompt_parts(saved) == prompt_parts(&prompt));
        if replaces && !is_same {
            return self.rewind(place, Some(&prompt)).map(|()| Some(prompt));
        }
        let answer = self.conversation.messages()[place + 1..].iter().map_while(Message::turn);
        let answer = Vec::from_iter(answer.cloned());
        let kept = if replaces {
            // A model that no longer knew of an effect would cause it again.
            let has_effect = |turn: &Turn| turn.calls().iter().any(ToolCall::may_have_had_effect);
            answer.iter().rposition(has_effect).map_or(0, |last| last + 1)
        } else if is_same && place + 1 + answer.len() == self.conversation.messages().len() {
            // The request came twice.
            answer.len()
        } else {
            return Err("This message has already been answered.".into());
        };
        self.rewind(place + 1 + kept, None)?;
        answer[..kept].iter().for_each(|turn| self.chunks.replay(turn, self.tools));
        Ok(None)
    }

    /// The place of each of the server's prompts, by its id.
    fn places(&self) -> HashMap<String, usize> {
        let messages = self.conversation.messages().iter().enumerate();
        messages.filter_map(|(place, it)| Some((prompt_id(place, it)?, place))).collect()
    }

    /// Where the server's answer ends to the last prompt that the client has before `message`.
    fn end_of_earlier_answer(&self, message: &UiMessage) -> Option<usize> {
        let places = self.places();
        let earlier = self.request.messages.iter().take_while(|it| it.id != message.id);
        let start = earlier.filter_map(|it| places.get(&it.id)).last()? + 1;
        Some(start + self.conversation.messages()[start..].iter().map_while(Message::turn).count())
    }

    /// `next` is the prompt that will follow. If that is refused, nothing is saved or reported.
    fn rewind(&mut self, keep: usize, next: Option<&Input>) -> Result<(), Refusal> {
        let cut =
            self.conversation.rewind(keep).map_err(|_| "This conversation cannot be rewound.")?;
        match next.map(|prompt| self.conversation.check_prompt(prompt)) {
            Some(Err(error)) if error.kind() == ErrorKind::AnswerPending => {
                return Err("A call still waits for its answer.".into());
            }
            Some(Err(error)) => return Err(format!("The message was not taken: {error}.").into()),
            _ => {}
        }
        let calls = Value::from_iter(
            cut.iter().map(|it| json!({"toolCallId": it.key(), "toolName": it.tool_name()})),
        );
        if !cut.is_empty() {
            self.chunks.push(json!({"type": "data-cut-effects", "data": calls}));
        }
        Ok(())
    }

    /// Takes the approvals and the results that answer a waiting call. Anything else in the message
    /// is the client's own claim.
    fn take_answers(&mut self, message: &UiMessage) -> Result<(), Refusal> {
        for part in &message.parts {
            let Some(key) = part["toolCallId"].as_str() else { continue };
            match part["state"].as_str() {
                Some("approval-responded") => self.take_approval(key, &part["approval"])?,
                Some("output-available") => match &part["output"] {
                    Value::String(text) => self.take_result(key, Ok(Output::text(text))),
                    value => self.take_result(key, Ok(Output::json(value))),
                },
                Some("output-error") => {
                    self.take_result(
                        key,
                        Err(ToolError::new(part["errorText"].as_str().unwrap_or("It failed."))),
                    );
                }
                _ => {}
            }
        }
        // The client throws at the result of a call that it has not been shown.
        let Some(turn) = self.conversation.messages().last().and_then(Message::turn) else {
            return Ok(());
        };
        for call in turn.calls().iter().filter(|call| call.outcome().is_none()) {
            if !message.parts.iter().any(|part| part["toolCallId"] == call.key()) {
                self.chunks.input(call.key(), call.name(), arguments_of(turn, call, self.tools));
            }
        }
        Ok(())
    }

    fn take_approval(&mut self, key: &str, approval: &Value) -> Result<(), Refusal> {
        const UNKNOWN: &str = "No such call waits for approval.";
        let is_approved = approval["approved"] == true;
        if !is_approved {
            self.chunks.note_denial(key);
        }
        let Some(pending) = self.conversation.pending().into_iter().find(|it| it.key() == key)
        else {
            // The answer came twice, or another tab was first.
            let mut calls =
                self.conversation.messages().iter().filter_map(Message::turn).flat_map(Turn::calls);
            self.chunks.result(calls.find(|call| call.key() == key).ok_or(UNKNOWN)?);
            return Ok(());
        };
        let decided = match is_approved {
            // The question has changed since, and the run will ask it again.
            true if approval["id"] != approval_id(&pending) => Ok(()),
            true => self.conversation.approve(key),
            false => self
                .conversation
                .deny(key, approval["reason"].as_str().unwrap_or("The user said no.")),
        };
        decided.map_err(|_| UNKNOWN.into())
    }

    fn take_result(&mut self, key: &str, result: Result<Output, ToolError>) {
        let may_answer = |name: &str| self.request.answered_tools.iter().any(|tool| tool == name);
        if self.conversation.suspended().iter().any(|it| it.key() == key && may_answer(it.name())) {
            // A suspended call takes any answer.
            _ = match result {
                Ok(output) => self.conversation.answer(key, output),
                Err(error) => self.conversation.answer(key, error),
            };
        }
    }
}
