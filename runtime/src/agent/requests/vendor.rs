//! What some servers and models need of a Chat request.

use serde_json::{Value, json};

use super::request::{Messages, Recipient, Request, with_filler, with_last};
use crate::{
    formats::{
        chat::history::text_part,
        shared::{
            blocks::{set, take, text},
            failure::mentions,
        },
    },
    message::attachment::note_for,
};

const OPENAI_HOSTS: [&str; 4] =
    [".openai.com", ".openai.azure.com", ".services.ai.azure.com", ".cognitiveservices.azure.com"];
/// How the names of Mistral's models end, as in `mixtral`, `codestral` and `ministral`.
const MISTRAL_MODELS: [&str; 2] = ["stral", "xtral"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Vendor {
    OpenAi,
    OpenRouter,
    Mistral,
    DeepSeek,
    Groq,
    Ollama,
    Other,
}

impl Vendor {
    pub fn of(to: &Recipient<'_>) -> Self {
        match (to.provider, to.host) {
            ("ollama", _) => Self::Ollama,
            _ if to.is_ollama => Self::Ollama,
            ("mistral", _) | (_, "api.mistral.ai") => Self::Mistral,
            ("openrouter", _) | (_, "openrouter.ai") => Self::OpenRouter,
            ("deepseek", _) | (_, "api.deepseek.com") => Self::DeepSeek,
            ("groq", _) | (_, "api.groq.com") => Self::Groq,
            ("openai-chat" | "azure-chat", _) => Self::OpenAi,
            (_, host) if OPENAI_HOSTS.iter().any(|end| host.ends_with(end)) => Self::OpenAi,
            _ => Self::Other,
        }
    }

    pub fn takes_pdf(self) -> bool {
        !matches!(self, Self::DeepSeek | Self::Groq | Self::Ollama)
    }

    fn rewrite_pdfs(self, message: &mut Value) {
        let parts = message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
        for part in parts.filter(|part| part["type"] == "file") {
            if !self.takes_pdf() {
                *part = text_part(&note_for(text(&part["file"]["filename"])));
            } else if self == Self::Mistral {
                let file = take(part, "file");
                *part = json!({"type": "document_url", "document_url": file["file_data"], "document_name": file["filename"]});
            }
        }
    }
}

/// Claude through OpenRouter, or through a gateway that has the same names.
pub(super) fn is_claude(to: &Recipient<'_>) -> bool {
    matches!(Vendor::of(to), Vendor::OpenRouter | Vendor::Other)
        && to.model.trim_start_matches('~').starts_with("anthropic/")
}

pub(super) fn drop_claudes_thinking(message: &mut Value) {
    let mut details = message["reasoning_details"].as_array().into_iter().flatten();
    if details.any(|detail| text(&detail["format"]).starts_with("anthropic-"))
        && let Some(fields) = message.as_object_mut()
    {
        fields.retain(|key, _| !key.starts_with("reasoning"));
    }
}

/// The messages as the recipient takes them.
pub(super) fn adapt<'a>(request: &'a Request<'a>, messages: Messages<'a>) -> Messages<'a> {
    let (vendor, model) = (Vendor::of(&request.to), request.to.model);
    let needs_reasoning =
        vendor == Vendor::DeepSeek || vendor == Vendor::Other && model.starts_with("deepseek-");
    // Claude caches only what is marked, and OpenRouter passes the marks on.
    let needs_marks = !request.omitted.extras && is_claude(&request.to);
    let mut messages: Messages<'a> = Box::new(messages.map(move |mut message| {
        vendor.rewrite_pdfs(&mut message);
        if needs_reasoning
            && message["role"] == "assistant"
            && message["reasoning_content"].is_null()
        {
            set(&mut message, "reasoning_content", "");
        }
        if needs_marks && message["role"] == "system" {
            mark_for_cache(&mut message);
        }
        message
    }));
    if needs_marks {
        messages = with_last(messages, mark_for_cache);
    }
    // Mistral's template, on any server, refuses a user's message straight after a result.
    if vendor == Vendor::Mistral || mentions(model, &MISTRAL_MODELS) {
        let filler = json!({"role": "assistant", "content": "OK."});
        messages = with_filler(messages, |message| message["role"] == "tool", filler);
    }
    messages
}

fn mark_for_cache(message: &mut Value) {
    let mut parts = match take(message, "content") {
        Value::String(said) => vec![text_part(&said)],
        Value::Array(parts) => parts,
        other => return set(message, "content", other),
    };
    if let Some(last) = parts.iter_mut().rfind(|part| part["type"] == "text") {
        set(last, "cache_control", json!({"type": "ephemeral"}));
    }
    set(message, "content", parts);
}
