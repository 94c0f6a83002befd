//! What `useChat` sends.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::Value;
use toolwright::Input;

/// The body of a request from `useChat`. Read it with serde.
///
/// The server's conversation is the truth. Of the client's history, this takes only the new prompt,
/// or the answers to questions that the server has really asked.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChatRequest {
    id: String,
    pub(crate) messages: Vec<UiMessage>,
    #[serde(default)]
    pub(crate) trigger: Trigger,
    pub(crate) message_id: Option<String>,
    #[serde(skip)]
    pub(crate) answered_tools: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Trigger {
    #[default]
    SubmitMessage,
    RegenerateMessage,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct UiMessage {
    pub id: String,
    pub role: String,
    pub parts: Vec<Value>,
}

impl ChatRequest {
    /// The chat's id. The client chose it, so join it with the authenticated user's id before you
    /// load a conversation.
    pub fn chat_id(&self) -> &str {
        &self.id
    }

    /// Lets the client answer the calls of this [`answered_later`](toolwright::Tool::answered_later)
    /// tool, with `addToolOutput`. By default it can answer none.
    #[must_use]
    pub fn answering(mut self, tool: impl Into<String>) -> Self {
        self.answered_tools.push(tool.into());
        self
    }

    /// The message that the request is about: a prompt, or the answer that is to go on.
    pub(crate) fn subject(&self) -> Option<&UiMessage> {
        let mut latest_first = self.messages.iter().rev();
        match self.trigger {
            Trigger::RegenerateMessage => latest_first.find(|message| message.role == "user"),
            Trigger::SubmitMessage => latest_first
                .find(|message| Some(&message.id) == self.message_id.as_ref())
                .or(self.messages.last()),
        }
    }
}

impl UiMessage {
    /// The message as a prompt, or what to tell the user.
    pub fn to_prompt(&self) -> Result<Input, &'static str> {
        let of_type = |kind| self.parts.iter().filter(move |part| part["type"] == kind);
        let text =
            Vec::from_iter(of_type("text").filter_map(|part| part["text"].as_str())).join("\n");
        let mut prompt = Input::from(text).with_id(&self.id).denying_pending();
        for file in of_type("file") {
            // The server fetches no address that a client names.
            let bytes = data_of(file["url"].as_str().unwrap_or_default())
                .ok_or("A file must be sent as a `data:` URL.")?;
            let [name, media_type] =
                ["filename", "mediaType"].map(|key| file[key].as_str().unwrap_or_default());
            prompt = match media_type.starts_with("image/") {
                true => prompt.with_image(media_type, bytes),
                false => prompt.with_document(name, media_type, bytes),
            };
        }
        Ok(prompt)
    }
}

fn data_of(url: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(url.strip_prefix("data:")?.split_once(";base64,")?.1).ok()
}
