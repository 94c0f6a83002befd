//! The MCP server and client.

mod arguments;
mod bearer;
mod client;
mod concurrency;
mod conformance;
mod elicitation;
mod foreign;
mod live;
mod messages;
mod official;
mod processes;
mod progress;
mod real_arguments;
mod results;
mod rmcp_tools;
mod secrets;
mod server;
mod server_list;
mod shop;
mod stdio;

use std::process::Command;

use serde_json::{Value, json};
use test_support::server::{Answer, Request, Server};
use toolwright::{Format, Outcome, Registry};
use toolwright_mcp::Client;

/// Starts a server of ours, and gives its URL.
async fn listen(server: toolwright_mcp::Server) -> String {
    let (url, serving) = server.listen(0).await.unwrap();
    tokio::spawn(serving);
    url
}

async fn connect(client: Client, url: &str) -> Registry {
    client.connect(url).await.unwrap().into_registry()
}

/// Calls a tool that takes no arguments.
async fn run(registry: &Registry, name: &str) -> Outcome {
    registry.call(Format::Mcp, name, "{}").await
}

fn node(script: &str) -> Command {
    let mut node = Command::new("node");
    node.arg(format!("{}/node/{script}", env!("CARGO_MANIFEST_DIR")));
    node
}

fn one_tool() -> Value {
    json!([{"name": "t", "inputSchema": {"type": "object"}}])
}

fn saying(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

/// The parameters of each call that the server got.
fn calls(server: &Server) -> Vec<Value> {
    let calls = server.requests().into_iter().filter(|sent| sent.json["method"] == "tools/call");
    calls.map(|sent| sent.json["params"].clone()).collect()
}

/// A server that lists these tools, and answers each call with what `call` gives for its parameters.
pub fn serving(tools: Value, call: impl Fn(&Value) -> Value + Send + Sync + 'static) -> Server {
    Server::new(move |_, request| {
        listing(request, &tools).unwrap_or_else(|| result(request, call(&request.json["params"])))
    })
}

fn discovered() -> Value {
    json!({"resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "ttlMs": 0, "cacheScope": "private"})
}

/// The answer to anything but a call.
fn listing(request: &Request, tools: &Value) -> Option<Answer> {
    let listed = match request.json["method"].as_str()? {
        "server/discover" => discovered(),
        "tools/list" => json!({"tools": tools}),
        _ => return None,
    };
    Some(result(request, listed))
}

fn result(request: &Request, result: Value) -> Answer {
    let body = json!({"jsonrpc": "2.0", "id": request.json["id"], "result": result});
    Answer::status(200, "content-type: application/json\r\n", body.to_string())
}
