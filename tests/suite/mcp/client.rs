//! Our client, against our own server and against one that misbehaves.

use serde_json::{Value, json};
use toolwright::{Format, OutcomeKind, Tool};
use toolwright_mcp::Client;

use crate::support::{
    Running,
    clock::{HOUR, skip, until},
    example,
    server::{Answer, Server, Then},
};

#[tokio::test]
async fn a_child_process_or_a_url_becomes_a_registry_and_its_death_an_error_result() {
    let mut child = example("toolbox");
    child.arg("mcp");
    let (process, url) = Running::server(example("toolbox").args(["mcp", "--http", "0"]), true);
    let client = Client::new().trust_hints();
    let [piped, remote] = [client.spawn(child).await, client.connect(url).await]
        .map(|loaded| loaded.unwrap().into_registry());
    let arguments = r#"{"base": "EUR", "quote": null}"#;
    for registry in [&piped, &remote] {
        assert!(
            registry
                .call(Format::Chat, "get_currency_rate", arguments)
                .await
                .text()
                .contains("92.0")
        );
        assert!(
            registry.definitions(Format::Responses).iter().all(|definition| definition.is_strict())
        );
        assert!(
            registry.get("send_email").unwrap().always_needs_approval()
                && registry.get("get_weather").unwrap().is_read_only()
        );
    }
    drop(process);
    assert_eq!(
        remote.call(Format::Chat, "get_currency_rate", arguments).await.kind(),
        OutcomeKind::Failed
    );
    let missing = client.spawn(std::process::Command::new("no-such-program")).await.unwrap_err();
    assert!(missing.to_string().starts_with("no-such-program"));
}

#[tokio::test]
async fn pages_odd_names_unreadable_schemas_and_a_hang_are_handled() {
    let server = Server::new(|_, request| {
        let tool = |name: &str, schema: Value| json!({"name": name, "inputSchema": schema});
        let (plain, params) =
            (json!({"type": "object", "properties": {}}), &request.json["params"]);
        let result = match request.json["method"].as_str().unwrap_or_default() {
            "server/discover" => {
                json!({"resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "ttlMs": 0, "cacheScope": "private"})
            }
            "tools/list" if params["cursor"].is_null() => {
                json!({"tools": [tool("files.read", plain.clone()), tool("broken", json!("text")), tool("3d", plain)], "nextCursor": "2"})
            }
            "tools/list" => {
                json!({"tools": [tool("files_read", plain), tool("far", json!({"$ref": "other.json"}))]})
            }
            "tools/call" if params["name"] == "3d" => return Answer::nothing().then(Then::Stall),
            _ => {
                json!({"structuredContent": {"rows": 2}, "content": [{"type": "text", "text": params["name"]}, {"type": "image", "data": "AAAA", "mimeType": "image/png"}]})
            }
        };
        let body = json!({"jsonrpc": "2.0", "id": request.json["id"], "result": result});
        Answer::status(200, "content-type: application/json\r\n", body.to_string())
    });
    let client = Client::new().timeout(HOUR).header("Authorization", "Bearer k");
    let remote = client.connect(&server.url).await.unwrap();
    assert_eq!(remote.skipped().map(|(name, _)| name).collect::<Vec<_>>(), ["broken", "far"]);
    let registry = remote.into_registry();
    assert_eq!(
        registry.iter().map(Tool::name).collect::<Vec<_>>(),
        ["files_read_2", "_3d", "files_read"]
    );
    let clock = async {
        until(|| server.requests().iter().any(|sent| sent.json["params"]["name"] == "3d")).await;
        skip(2 * HOUR).await;
    };
    let (hung, ()) = tokio::join!(registry.call(Format::Chat, "_3d", "{}"), clock);
    assert!(hung.text().contains("did not answer in 3600s"), "{hung:?}");
    let outcome = registry.call(Format::Chat, "files_read_2", "{}").await;
    assert_eq!((outcome.text(), outcome.images().len()), ("files.read\n{\"rows\":2}", 1));
    assert_eq!(server.requests()[0].headers["authorization"], "Bearer k");
}
