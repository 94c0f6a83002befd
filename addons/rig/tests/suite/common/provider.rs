//! A provider on loopback. It makes scripted calls, then says "Done.", and keeps the requests.

use std::sync::{Arc, Mutex};

use axum::{Json, Router, response::IntoResponse};
use serde_json::{Value, json};
use toolwright::Format;

use super::Endpoint;

/// One response: the names of its calls, and their arguments as text.
#[derive(Clone, Default)]
pub struct Reply {
    calls: Vec<(String, String)>,
    is_cut_off: bool,
    stop_reason: Option<&'static str>,
}

impl Reply {
    pub fn calling(name: &str, arguments: impl ToString) -> Self {
        Self::default().and(name, arguments)
    }

    pub fn and(mut self, name: &str, arguments: impl ToString) -> Self {
        self.calls.push((name.to_owned(), arguments.to_string()));
        self
    }

    pub fn cut_off(self) -> Self {
        Self { is_cut_off: true, ..self }
    }

    pub fn ending_with(self, stop_reason: &'static str) -> Self {
        Self { stop_reason: Some(stop_reason), ..self }
    }

    /// The calls as `write` gives them from an id, a name and arguments, or else `answer`.
    fn parts(&self, step: usize, answer: Value, write: fn(String, &str, &str) -> Value) -> Value {
        let calls = self.calls.iter().enumerate();
        let calls = calls.map(|(n, (name, text))| write(format!("call_{step}_{n}"), name, text));
        if self.calls.is_empty() { answer } else { calls.collect() }
    }

    fn stop_reason(&self, [answered, called, cut_off]: [&'static str; 3]) -> &'static str {
        self.stop_reason.unwrap_or(match (self.is_cut_off, self.calls.is_empty()) {
            (true, _) => cut_off,
            (false, true) => answered,
            (false, false) => called,
        })
    }

    /// `holder` is `message`, or `delta` in a stream.
    fn chat(&self, step: usize, holder: &str) -> Value {
        let mut calls = self.parts(step, Value::Null, |id, name, text| {
            json!({"id": id, "type": "function", "function": {"name": name, "arguments": text}})
        });
        for (index, call) in calls.as_array_mut().into_iter().flatten().enumerate() {
            call["index"] = index.into();
        }
        let content = self.calls.is_empty().then_some("Done.");
        json!({"id": "r", "model": "m", "choices": [{
            "index": 0,
            holder: {"role": "assistant", "content": content, "tool_calls": calls},
            "finish_reason": Some(self.stop_reason(["stop", "tool_calls", "length"])).filter(|it| !it.is_empty()),
        }]})
    }

    fn responses(&self, step: usize) -> Value {
        let answer = json!([{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed",
            "content": [{"type": "output_text", "text": "Done.", "annotations": []}]}]);
        let output = self.parts(step, answer, |id, name, text| {
            json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name,
                "arguments": text, "status": "completed"})
        });
        json!({
            "id": "resp_1", "object": "response", "created_at": 1, "model": "m", "output": output,
            "status": self.stop_reason(["completed", "completed", "incomplete"]),
            "incomplete_details": self.is_cut_off.then(|| json!({"reason": "max_output_tokens"})),
        })
    }

    fn anthropic(&self, step: usize) -> Value {
        let content = self.parts(step, json!([{"type": "text", "text": "Done."}]), |id, name, text| {
            json!({"type": "tool_use", "id": id, "name": name, "input": parsed(text)})
        });
        json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": content,
            "stop_reason": self.stop_reason(["end_turn", "tool_use", "max_tokens"]),
            "usage": {"input_tokens": 1, "output_tokens": 1},
        })
    }

    fn gemini(&self, step: usize) -> Value {
        let parts = self.parts(
            step,
            json!([{"text": "Done."}]),
            |_, name, text| json!({"functionCall": {"name": name, "args": parsed(text)}}),
        );
        json!({"modelVersion": "m", "responseId": "r", "candidates": [{
            "content": {"role": "model", "parts": parts},
            "finishReason": self.stop_reason(["STOP", "STOP", "MAX_TOKENS"]),
        }]})
    }
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

pub struct Provider {
    pub endpoint: Endpoint,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl Provider {
    pub async fn start(format: Format, script: impl IntoIterator<Item = Reply>) -> Self {
        let script = Vec::from_iter(script);
        let requests = Arc::<Mutex<Vec<Value>>>::default();
        let kept = requests.clone();
        let respond = move |Json(request): Json<Value>| async move {
            let streams = request["stream"] == true;
            let mut kept = kept.lock().unwrap();
            let step = kept.len();
            kept.push(request);
            let reply = script.get(step).cloned().unwrap_or_default();
            let body = match format {
                Format::Chat if streams => {
                    let events = format!("data: {}\n\ndata: [DONE]\n\n", reply.chat(step, "delta"));
                    return ([("content-type", "text/event-stream")], events).into_response();
                }
                Format::Chat => reply.chat(step, "message"),
                Format::Responses => reply.responses(step),
                Format::Anthropic => reply.anthropic(step),
                _ => reply.gemini(step),
            };
            Json(body).into_response()
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(respond)).into_future());
        Self { endpoint: Endpoint { format, url, streams: false }, requests }
    }

    pub async fn streaming_chat(script: impl IntoIterator<Item = Reply>) -> Self {
        let mut provider = Self::start(Format::Chat, script).await;
        provider.endpoint.streams = true;
        provider
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }

    pub fn last_request(&self) -> Value {
        self.requests().pop().unwrap()
    }

    /// The text of each result in the last request.
    pub fn results(&self) -> Vec<String> {
        let is_result = |node: &Value| {
            node["role"] == "tool"
                || node["type"] == "function_call_output"
                || node["type"] == "tool_result"
                || node["functionResponse"].is_object()
        };
        let request = self.last_request();
        let results = nodes(&request).into_iter().filter(|node| is_result(node));
        let text = |result: &Value| {
            let holders =
                [&result["content"], &result["output"], &result["functionResponse"]["response"]];
            let strings = holders.into_iter().flat_map(nodes).filter_map(Value::as_str);
            strings.filter(|text| *text != "text").collect::<Vec<_>>().join("\n")
        };
        results.map(text).collect()
    }

    /// The schema of each tool in the last request.
    pub fn schemas(&self) -> Vec<Value> {
        let request = self.last_request();
        let keys = ["parameters", "input_schema", "parametersJsonSchema"];
        let schema = |node: &Value| keys.iter().find_map(|key| node.get(key)).cloned();
        nodes(&request["tools"]).into_iter().filter_map(schema).collect()
    }
}

/// `value` and everything in it, in order.
fn nodes(value: &Value) -> Vec<&Value> {
    let members = value.as_object().into_iter().flat_map(|object| object.values());
    let children = members.chain(value.as_array().into_iter().flatten());
    std::iter::once(value).chain(children.flat_map(nodes)).collect()
}
