//! Reads genai's response, whole or streamed, into a turn.

use genai::chat::{
    ChatMessage, ChatResponse, MessageContent, StopReason, StreamEnd, ToolCall, Usage,
};
use serde_json::Value;
use toolwright::{Error, ErrorKind, Format, Turn};

pub(crate) struct Response {
    content: MessageContent,
    reasoning: Option<String>,
    stop_reason: Option<StopReason>,
    usage: Usage,
}

impl From<&ChatResponse> for Response {
    fn from(response: &ChatResponse) -> Self {
        Self {
            content: response.content.clone(),
            reasoning: response.reasoning_content.clone(),
            stop_reason: response.stop_reason.clone(),
            usage: response.usage.clone(),
        }
    }
}

impl From<&StreamEnd> for Response {
    fn from(end: &StreamEnd) -> Self {
        Self {
            content: end.captured_content.clone().unwrap_or_default(),
            reasoning: end.captured_reasoning_content.clone(),
            stop_reason: end.captured_stop_reason.clone(),
            usage: end.captured_usage.clone().unwrap_or_default(),
        }
    }
}

impl Response {
    pub fn calls(&self) -> Vec<&ToolCall> {
        self.content.tool_calls()
    }

    /// The turn, if the model finished it.
    pub fn turn(&self, format: Format) -> Result<Turn, Error> {
        let tokens = |count: Option<i32>| count.and_then(|it| it.try_into().ok()).unwrap_or(0);
        let Usage { prompt_tokens, completion_tokens, .. } = self.usage;
        let mut turn = Turn::new(format, self.content.texts().concat())
            .with_usage(toolwright::Usage::new(tokens(prompt_tokens), tokens(completion_tokens)));
        for call in self.calls() {
            let arguments = match &call.fn_arguments {
                // genai leaves streamed arguments as text when they are blank or not JSON.
                Value::String(text) => text.clone(),
                parsed => parsed.to_string(),
            };
            turn = turn.with_call(&call.call_id, &call.fn_name, arguments);
            if let Err(rounded) = toolwright::check_parsed_numbers(&call.fn_arguments)
                && let Some(key) = turn.calls().last().map(|added| added.key().to_owned())
            {
                turn.deny(key, rounded.message())?;
            }
        }
        match self.failure() {
            Some(error) => Err(error.with_turn(turn)),
            None => Ok(turn),
        }
    }

    fn failure(&self) -> Option<Error> {
        let Some(reason) = &self.stop_reason else {
            return Some(Error::new(ErrorKind::Incomplete, "the response has no stop reason"));
        };
        let (kind, what) = match reason {
            StopReason::ToolCall(_) if !self.content.contains_tool_call() => (
                ErrorKind::MalformedCall,
                "announces a call and holds none; a stream needs `with_capture_tool_calls(true)`",
            ),
            StopReason::Completed(_) | StopReason::ToolCall(_) | StopReason::StopSequence(_) => {
                return None;
            }
            // Compatible servers' words for a normal end, which genai does not know.
            StopReason::Other(word) if matches!(&**word, "eos" | "eos_token" | "tool_call") => {
                return None;
            }
            StopReason::MaxTokens(_) => (ErrorKind::CutOff, "was cut off"),
            StopReason::ContentFilter(_) => (ErrorKind::Filtered, "was refused or filtered"),
            StopReason::Other(_) => (ErrorKind::Provider, "did not end normally"),
        };
        Some(Error::new(kind, format!("the response {what} (stop reason `{reason}`)")))
    }

    /// The model's message, with the reasoning that some providers want back. None if it is empty.
    pub fn into_message(self) -> Option<ChatMessage> {
        let is_empty = !self.content.contains_tool_call()
            && self.content.texts().iter().all(|text| text.trim().is_empty());
        let reasoning = self.reasoning.filter(|_| !self.content.contains_reasoning_content());
        (!is_empty).then(|| ChatMessage::assistant(self.content).with_reasoning_content(reasoning))
    }
}
