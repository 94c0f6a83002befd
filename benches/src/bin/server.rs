//! A Chat Completions server on loopback for the agents. It prints its port, and ends with its stdin.
//!
//! The model's name is a number of steps. Each step but the last calls the tool `rate`.

use anyhow::Result;
use axum::{Router, http::header::CONTENT_TYPE, response::IntoResponse, routing::post};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;
use tokio::net::TcpSocket;

#[derive(Deserialize)]
struct Request {
    model: String,
    messages: Vec<IgnoredAny>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let socket = TcpSocket::new_v4()?;
    socket.bind("127.0.0.1:0".parse()?)?;
    let listener = socket.listen(4096)?;
    println!("{}", listener.local_addr()?.port());
    std::thread::spawn(|| {
        std::io::stdin().lines().for_each(drop);
        std::process::exit(0);
    });
    Ok(axum::serve(listener, Router::new().route("/chat/completions", post(answer))).await?)
}

async fn answer(body: String) -> Result<impl IntoResponse, String> {
    let request: Request = serde_json::from_str(&body).map_err(|error| error.to_string())?;
    let step = request.messages.len().div_ceil(2);
    if body.matches("91.5").count() != step - 1 {
        return Err("a result of the tool is missing".to_owned());
    }
    let (message, finish_reason) = if request.model == step.to_string() {
        (json!({"role": "assistant", "content": "Done."}), "stop")
    } else {
        let function = json!({"name": "rate", "arguments": r#"{"base":"USD","quote":"RUB"}"#});
        let call = json!({"id": format!("call_{step}"), "type": "function", "function": function});
        (json!({"role": "assistant", "content": null, "tool_calls": [call]}), "tool_calls")
    };
    let response = json!({
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18},
    });
    Ok(([(CONTENT_TYPE, "application/json")], response.to_string()))
}
