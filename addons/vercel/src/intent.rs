//! Works out what a request asks of the server's conversation, and applies that.

use serde_json::{Value, json};
use toolwright::{Conversation, Input, Message, Output, Registry, ToolCall, ToolError, Turn};

use crate::{
    chunks::{Chunks, approval_id, arguments_of},
    history::prompt_id,
    request::{ChatRequest, Trigger, UiMessage},
};

/// What to tell the user of a request that runs nothing.
type Refusal = &'static str;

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
            return Err("Only a user's message can be sent.");
        }
        let mut ids =
            self.conversation.messages().iter().enumerate().map(|(place, it)| prompt_id(place, it));
        let Some(place) = ids.position(|id| id.as_ref() == Some(&message.id)) else {
            return message.to_prompt().map(Some);
        };
        let answer = self.conversation.messages()[place + 1..].iter().map_while(Message::turn);
        let answer = Vec::from_iter(answer.cloned());
        let kept = if request.trigger == Trigger::RegenerateMessage {
            // A model that no longer knew of an effect would cause it again.
            let has_effect = |turn: &Turn| turn.calls().iter().any(ToolCall::may_have_had_effect);
            answer.iter().rposition(has_effect).map_or(0, |last| last + 1)
        } else if request.message_id.as_ref() == Some(&message.id) {
            let edited = message.to_prompt()?;
            return self.rewind(place).map(|()| Some(edited));
        } else if place + 1 + answer.len() == self.conversation.messages().len() {
            // The request came twice.
            answer.len()
        } else {
            return Err("This message has already been answered.");
        };
        self.rewind(place + 1 + kept)?;
        answer[..kept].iter().for_each(|turn| self.chunks.replay(turn, self.tools));
        Ok(None)
    }

    fn rewind(&mut self, keep: usize) -> Result<(), Refusal> {
        let cut =
            self.conversation.rewind(keep).map_err(|_| "This conversation cannot be rewound.")?;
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
        const UNKNOWN: Refusal = "No such call waits for approval.";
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
        decided.map_err(|_| UNKNOWN)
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
