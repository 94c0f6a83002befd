//! Two ways from the body of a Chat response to the messages that answer it.

use std::hint::black_box;

use anyhow::{Context, Result};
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
}

#[derive(Deserialize)]
struct Choice {
    message: Message,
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

/// `json!` would copy each string, which would make the baseline slower than it need be.
fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    let mut object = Map::new();
    for (key, value) in members {
        object.insert(key.to_owned(), value);
    }
    object.into()
}

async fn dispatch_by_hand(body: &str) -> Result<Vec<Value>> {
    let completion: Completion = serde_json::from_str(body)?;
    let message = completion.choices.into_iter().next().context("no choice")?.message;
    let (mut calls, mut messages) = (Vec::new(), vec![Value::Null]);
    for ToolCall { id, function: Function { name, arguments } } in message.tool_calls {
        let content = by_hand(&name, &arguments).await?.into();
        let result =
            [("role", "tool".into()), ("tool_call_id", id.clone().into()), ("content", content)];
        messages.push(object(result));
        let function = object([("name", name.into()), ("arguments", arguments.into())]);
        calls.push(object([
            ("id", id.into()),
            ("type", "function".into()),
            ("function", function),
        ]));
    }
    let content = message.content.into();
    messages[0] =
        object([("role", "assistant".into()), ("content", content), ("tool_calls", calls.into())]);
    Ok(messages)
}

/// Contender 0 is hand-written, and 1 is toolwright.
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
                0 => dispatch_by_hand(body).await?,
                _ => self.0.dispatch(Format::Chat, body).await?.into_messages(),
            });
        }
        Ok(messages)
    }
}
