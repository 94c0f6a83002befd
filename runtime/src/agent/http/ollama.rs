//! Reads the responses of Ollama's own API. Each line of JSON becomes one chunk of a Chat stream.

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{client::is_local, config::HttpConfig};
use crate::{
    agent::{model::request::ModelRequest, requests::request::ToolChoice},
    error::{Error, ErrorKind},
    formats::{
        Assembler, Format,
        shared::{
            payload::invalid,
            reader::{Framing, Sink},
        },
    },
    message::{Status, Turn},
};

/// Ollama has no `tool_choice`, and would ignore one.
pub(super) fn check_tool_choice(request: &ModelRequest) -> Result<(), Error> {
    match request.tool_choice() {
        ToolChoice::Auto | ToolChoice::None => Ok(()),
        _ if request.tools().is_empty() => Ok(()),
        _ => Err(Error::config(
            "Ollama cannot be made to call a tool; leave `tool_choice` at `Auto`, and ask for the call in the prompt",
        )),
    }
}

pub(super) fn assembler(is_streamed: bool) -> Assembler {
    let mut assembler = Assembler::new(Format::Chat);
    assembler.framing = Box::new(Lines { is_streamed, ..Lines::default() });
    assembler.is_json = Some(false);
    assembler
}

#[derive(Default)]
struct Lines {
    is_streamed: bool,
    line: Vec<u8>,
    calls: usize,
    has_output: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    model: String,
    message: Said,
    done: bool,
    done_reason: Option<String>,
    prompt_eval_count: u64,
    eval_count: u64,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Said {
    content: Option<String>,
    thinking: Option<String>,
    tool_calls: Option<Vec<Call>>,
}

#[derive(Deserialize)]
struct Call {
    id: Option<String>,
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    arguments: Option<Box<RawValue>>,
}

impl Framing for Lines {
    fn feed(&mut self, bytes: &[u8], limit: usize, sink: Sink<'_>) -> Result<(), Error> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.is_streamed && self.line.len() + piece.len() > limit {
                let message = format!("a line of the stream is over the limit of {limit} bytes");
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
            self.line.extend_from_slice(piece);
            // A proxy's web page is left for the assembler to report.
            if self.is_streamed && piece.ends_with(b"\n") && self.can_begin_with(&self.line) {
                self.finish(sink)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self, sink: Sink<'_>) -> Result<(), Error> {
        let json = std::mem::take(&mut self.line);
        if !json.trim_ascii_start().starts_with(b"{") {
            return Ok(());
        }
        for line in serde_json::Deserializer::from_slice(&json).into_iter::<Line>() {
            let line = line.map_err(|cause| match cause.is_eof() {
                true => Error::new(
                    ErrorKind::Incomplete,
                    "the response ended in the middle of its JSON",
                ),
                false => invalid(cause),
            })?;
            let is_done = line.done;
            sink(self.chunk(line).to_string().as_bytes())?;
            if is_done {
                sink(b"[DONE]")?;
            }
        }
        Ok(())
    }

    fn can_begin_with(&self, start: &[u8]) -> bool {
        start.trim_ascii_start().first().is_none_or(|first| *first == b'{')
    }
}

impl Lines {
    fn chunk(&mut self, line: Line) -> Value {
        if !line.error.is_null() {
            return json!({"error": line.error});
        }
        let Said { content, thinking, tool_calls } = line.message;
        let [content, thinking] = [content, thinking].map(|it| it.filter(|text| !text.is_empty()));
        let mut calls = Vec::new();
        for Call { id, function } in tool_calls.unwrap_or_default() {
            let arguments = function.arguments.as_deref().map_or("{}", RawValue::get);
            let function = json!({"name": function.name, "arguments": arguments});
            calls.push(json!({"index": self.calls, "id": id, "function": function}));
            self.calls += 1;
        }
        self.has_output |= content.is_some() || !calls.is_empty();
        // Ollama swallows a call that it cannot parse. The reader fails on a call that is only announced.
        let has_lost_call = !self.has_output && line.eval_count > 2;
        let reason = match line.done_reason.as_deref() {
            _ if !line.done => None,
            Some("stop") | None if has_lost_call => Some("tool_calls"),
            reason => reason.or(Some("stop")),
        };
        let usage =
            json!({"prompt_tokens": line.prompt_eval_count, "completion_tokens": line.eval_count});
        let delta = json!({"content": content, "reasoning": thinking, "tool_calls": calls});
        json!({
            "model": line.model,
            "choices": [{"delta": delta, "finish_reason": reason}],
            "usage": line.done.then_some(usage),
        })
    }
}

/// Ollama says `length` both at the request's limit on output and when the context fills up. Only the
/// second is an overflow, which compaction cures.
pub(super) fn mark_full_context(error: &mut Error, body: &str) {
    let Some(turn) = error.turn().filter(|_| error.code() == Some("length")) else { return };
    let sent: Value = serde_json::from_str(body).unwrap_or_default();
    let limit = sent["options"]["num_predict"].as_u64();
    if limit.is_none_or(|limit| turn.usage.output_tokens() < limit) {
        error.0.code = Some("model_length".to_owned());
    }
}

/// Ollama reads every number of a call as a float, and writes it back with other last digits.
pub(super) fn deny_rounded_numbers(turn: &mut Turn) {
    fn has_rounded(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(has_rounded),
            Value::Object(members) => members.values().any(has_rounded),
            // From 10²¹ on it writes an exponent, which no model writes for an id.
            _ => value.as_f64().is_some_and(|it| (2_f64.powi(53)..1e21).contains(&it.abs())),
        }
    }
    for call in &mut turn.calls {
        if serde_json::from_str(&call.arguments).is_ok_and(|arguments| has_rounded(&arguments)) {
            let reason = "A number has too many digits. Write it as a string.";
            call.status = Status::Denied(reason.to_owned());
        }
    }
}

/// What the user can do about this error of a local server.
pub(super) fn advice(error: &Error, config: &HttpConfig) -> Option<String> {
    let is_down = error.kind() == ErrorKind::Connection && error.status().is_none();
    if !config.is_ollama() {
        let is_local = is_local(&config.endpoint(false).ok()?);
        let start = "is the server running? `llama-server --jinja -m MODEL.gguf` starts llama.cpp, and `vllm serve MODEL` starts vLLM";
        return (is_down && is_local).then(|| start.to_owned());
    }
    // The name goes into a command that the user will paste.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-:/".contains(c);
    let is_safe = config.name.chars().all(is_plain) && !config.name.starts_with('-');
    let name = if is_safe { &config.name } else { "MODEL" };
    Some(match error.kind() {
        _ if is_down => "start Ollama with `ollama serve`".to_owned(),
        ErrorKind::ContextOverflow => {
            "raise `Model::context_tokens`, or compact the conversation".to_owned()
        }
        ErrorKind::CutOff => {
            "the context may be full; `Model::context_tokens` raises it".to_owned()
        }
        ErrorKind::MalformedCall => "Ollama drops a call that it cannot parse".to_owned(),
        _ if error.status() == Some(404) && error.message().contains("model") => {
            format!("get it with `ollama pull {name}`")
        }
        _ => return None,
    })
}
