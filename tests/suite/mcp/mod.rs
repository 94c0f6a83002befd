mod arguments;
mod client;
mod foreign;
mod official;
mod results;
mod server;
mod shop;
mod stdio;

use serde_json::{Value, json};

use crate::support::server::{Answer, Request, Server};

/// Starts a server of ours, and gives its URL.
async fn listen(server: toolwright_mcp::Server) -> String {
    let (url, serving) = server.listen(0).await.unwrap();
    tokio::spawn(serving);
    url
}

/// A server that lists these tools, and answers each call with what `call` gives for its parameters.
pub fn serving(tools: Value, call: impl Fn(&Value) -> Value + Send + Sync + 'static) -> Server {
    Server::new(move |_, request| {
        listing(request, &tools).unwrap_or_else(|| result(request, call(&request.json["params"])))
    })
}

/// The answer to anything but a call.
fn listing(request: &Request, tools: &Value) -> Option<Answer> {
    let listed = match request.json["method"].as_str()? {
        "server/discover" => {
            json!({"resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "ttlMs": 0, "cacheScope": "private"})
        }
        "tools/list" => json!({"tools": tools}),
        _ => return None,
    };
    Some(result(request, listed))
}

fn result(request: &Request, result: Value) -> Answer {
    let body = json!({"jsonrpc": "2.0", "id": request.json["id"], "result": result});
    Answer::status(200, "content-type: application/json\r\n", body.to_string())
}
