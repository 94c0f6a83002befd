//! Three ways from the body of a Chat response to the messages that answer it.

use std::hint::black_box;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toolwright::{Format, Registry};

use crate::{
    contenders::{by_hand, registry},
    work::{Setup, rows},
};

pub struct Response {
    pub title: &'static str,
    pub body: String,
}

pub fn responses() -> Vec<Response> {
    let small = ("rate", json!({"base": "USD", "quote": "RUB"}).to_string());
    let large = ("import", format!(r#"{{"rows":{}}}"#, rows(1000)));
    let all = [
        ("One small call", vec![small.clone()]),
        ("Eight small calls", vec![small; 8]),
        ("One call with 1,000 rows", vec![large]),
    ];
    all.map(|(title, calls)| Response { title, body: body(&calls) }).into()
}

/// A response with the fields that OpenAI sends.
fn body(calls: &[(&str, String)]) -> String {
    let call = |(number, (name, arguments)): (usize, &(&str, String))| {
        let function = json!({"name": name, "arguments": arguments});
        json!({"id": format!("call_{number:024}"), "type": "function", "function": function})
    };
    let calls = Value::from_iter(calls.iter().enumerate().map(call));
    let message =
        json!({"role": "assistant", "content": null, "tool_calls": calls, "refusal": null});
    json!({
        "id": "chatcmpl-00000000000000000000000000000",
        "object": "chat.completion",
        "created": 1_790_000_000,
        "model": "gpt-5.5",
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}],
        "usage": {"prompt_tokens": 82, "completion_tokens": 17, "total_tokens": 99},
    })
    .to_string()
}

#[derive(Deserialize)]
struct Completion {
    choices: Vec<Choice>,
    usage: Usage,
}

#[derive(Deserialize)]
struct Usage {
    prompt_tokens: u64,
    completion_tokens: u64,
}

#[derive(Deserialize)]
struct Choice {
    message: Message,
    finish_reason: String,
}

#[derive(Deserialize)]
struct Message {
    content: Option<String>,
    tool_calls: Vec<ToolCall>,
}

#[derive(Deserialize)]
struct ToolCall {
    id: String,
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    arguments: String,
}

/// How the hand-written code builds a call and its result, given the call and the result's text.
type Build = fn(ToolCall, String) -> (Value, Value);

fn with_json_macro(ToolCall { id, function }: ToolCall, content: String) -> (Value, Value) {
    let Function { name, arguments } = function;
    (
        json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}),
        json!({"role": "tool", "tool_call_id": id, "content": content}),
    )
}

/// `json!` copies each string, and this moves them.
fn without_copies(ToolCall { id, function }: ToolCall, content: String) -> (Value, Value) {
    let function =
        object([("name", function.name.into()), ("arguments", function.arguments.into())]);
    (
        object([("id", id.clone().into()), ("type", "function".into()), ("function", function)]),
        object([("role", "tool".into()), ("tool_call_id", id.into()), ("content", content.into())]),
    )
}

fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    let mut object = Map::new();
    for (key, value) in members {
        object.insert(key.to_owned(), value);
    }
    object.into()
}

async fn dispatch_by_hand(body: &str, has_copies: bool) -> Result<Vec<Value>> {
    let Completion { choices, usage } = serde_json::from_str(body)?;
    let Choice { message, finish_reason } = choices.into_iter().next().context("no choice")?;
    ensure!(finish_reason == "tool_calls", "the calls may be cut off");
    black_box((usage.prompt_tokens, usage.completion_tokens));
    let build: Build = if has_copies { with_json_macro } else { without_copies };
    let (mut calls, mut messages) = (Vec::new(), vec![Value::Null]);
    for call in message.tool_calls {
        let content = by_hand(&call.function.name, &call.function.arguments).await?;
        let (call, result) = build(call, content);
        calls.push(call);
        messages.push(result);
    }
    let content = message.content;
    messages[0] = match has_copies {
        true => json!({"role": "assistant", "content": content, "tool_calls": calls}),
        false => object([
            ("role", "assistant".into()),
            ("content", content.into()),
            ("tool_calls", calls.into()),
        ]),
    };
    Ok(messages)
}

/// Contender 0 is hand-written with `json!`, 1 is toolwright, and 2 is hand-written without copies.
pub struct Dispatchers(Registry);

impl Dispatchers {
    pub fn new() -> Result<Self> {
        registry(Setup::Bare).map(Self)
    }

    /// Has this contender answer the response `times` times, and gives the last messages.
    pub async fn answer(&self, who: usize, body: &str, times: usize) -> Result<Vec<Value>> {
        let mut messages = Vec::new();
        for _ in 0..times {
            let body = black_box(body);
            messages = black_box(match who {
                1 => self.0.dispatch(Format::Chat, body).await?.into_messages(),
                _ => dispatch_by_hand(body, who == 0).await?,
            });
        }
        Ok(messages)
    }
}
