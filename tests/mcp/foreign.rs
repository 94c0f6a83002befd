//! The tools of real servers, whose schemas Pydantic and zod wrote.

use std::process::Command;

use serde_json::{Value, json};
use test_support::{check_definitions, clock::HOUR, python, shared_lines};
use toolwright::{Format, Outcome, OutcomeKind, Registry};
use toolwright_mcp::Client;

async fn load(server: Command) -> Registry {
    let remote = Client::new().timeout(HOUR).spawn(server).await.unwrap();
    assert_eq!(remote.skipped().collect::<Vec<_>>(), []);
    remote.into_registry()
}

async fn zod(version: &str) -> Registry {
    let mut node = super::node("dist/zod_server.js");
    node.arg(version);
    load(node).await
}

async fn servers() -> [(&'static str, Registry); 3] {
    let pydantic = load(python("pydantic_server.py")).await;
    [("Pydantic", pydantic), ("zod 3", zod("3").await), ("zod 4", zod("4").await)]
}

async fn call(registry: &Registry, name: &str, arguments: &Value) -> Outcome {
    registry.clone().repairs(false).call(Format::Responses, name, &arguments.to_string()).await
}

#[tokio::test]
#[ignore = "needs ../shared, Python and Node.js"]
async fn every_provider_accepts_their_definitions() {
    for (_, registry) in servers().await {
        for format in Format::ALL {
            check_definitions(*format, false, &registry.definitions(*format));
        }
    }
}

#[tokio::test]
#[ignore = "needs Python and Node.js"]
async fn their_tools_run_on_what_a_strict_model_writes() {
    let cases = [
        ("pay", json!({"amount": "12345678901234567.89"}), "12345678901234567.89"),
        ("ping", json!({"host": "db.example.com"}), "db.example.com"),
        ("move", json!({"to": {"0": 4, "1": "e"}}), "4e"),
        ("update", json!({"change": {"title": "New", "note": null}}), r#"{"title":"New"}"#),
    ];
    for (server, registry) in servers().await {
        for (name, arguments, text) in &cases {
            assert_eq!(call(&registry, name, arguments).await.text(), *text, "{server}");
        }
    }
}

#[tokio::test]
#[ignore = "needs Python and Node.js"]
async fn their_constraints_hold_before_the_server_is_asked() {
    let cases =
        [("move", json!({"to": {"0": 4, "1": 5}})), ("ping", json!({"host": "not a host"}))];
    for (server, registry) in servers().await {
        for (name, arguments) in &cases {
            let outcome = call(&registry, name, arguments).await;
            assert_eq!(outcome.kind(), OutcomeKind::InvalidArguments, "{server}: {outcome:?}");
        }
    }
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn an_optional_nullable_field_of_zod_can_be_cleared() {
    let arguments = json!({"change": {"title": null, "note": {"clear": true}}});
    for version in ["3", "4"] {
        assert_eq!(
            call(&zod(version).await, "update", &arguments).await.text(),
            r#"{"note":null}"#
        );
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn every_real_tool_loads_through_the_mcp_client_and_passes_the_independent_judge() {
    let lines = shared_lines("schemas/mcp-tools.jsonl");
    for lines in lines.chunk_by(|a, b| a["server"] == b["server"]) {
        let describe = |line: &Value| json!({"name": line["name"], "description": line["description"], "inputSchema": line["parameters"]});
        let server = super::serving(lines.iter().map(describe).collect(), |_| json!({}));
        let remote = Client::new().connect(&server.url).await.unwrap();
        assert_eq!(remote.skipped().collect::<Vec<_>>(), []);
        let registry = remote.into_registry();
        assert_eq!(registry.len(), lines.len());
        for format in Format::ALL {
            let all_strict = matches!(format, Format::Chat | Format::Responses);
            check_definitions(*format, all_strict, &registry.definitions(*format));
        }
    }
}
