//! The scenarios of the official conformance suite that are about tools, in both roles.

use std::process::Command;

use serde_json::{Value, json};
use test_support::{child_test, is_child, registry};
use toolwright::{Call, Format, Output, Progress, ToolError, tool};
use toolwright_mcp::{Client, ElicitationAnswer, Server};

use super::{
    listen, node,
    server::{NEW, OLD},
};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

/// Give text.
#[tool]
async fn test_simple_text() -> &'static str {
    "Hello."
}

/// Give an image.
#[tool]
async fn test_image_content() -> Output {
    Output::image("image/png", PNG)
}

/// Give a document.
#[tool]
async fn test_embedded_resource() -> Output {
    Output::text("").with_document("note.txt", "text/plain", "Hello.")
}

/// Give all three.
#[tool]
async fn test_multiple_content_types() -> Output {
    Output::text("Both.").with_image("image/png", PNG).with_document("a.csv", "text/csv", "a,b")
}

/// Fail.
#[tool]
async fn test_error_handling() -> Result<(), ToolError> {
    Err(ToolError::new("It failed."))
}

/// Report progress.
#[tool]
async fn test_tool_with_progress(#[state] call: &Call) {
    for done in [0.0, 50.0, 100.0] {
        call.report_progress(Progress::new(done).with_total(100.0));
    }
}

fn suite(role: &str, scenario: &str, version: &str) -> Command {
    let mut suite = node("dist/conformance.js");
    suite.args([role, "--scenario", scenario, "--spec-version", version, "--timeout", "3600000"]);
    suite
}

/// The suite exits with 1 on a failed check, and with 0 on a scenario that it skips.
fn assert_passes(suite: &mut Command) {
    let output = suite.output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && printed.contains("SUCCESS"), "{suite:?}\n{printed}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Node.js"]
async fn our_server_passes() {
    let url = listen(Server::new(registry([
        test_simple_text_tool(),
        test_image_content_tool(),
        test_embedded_resource_tool(),
        test_multiple_content_types_tool(),
        test_error_handling_tool(),
        test_tool_with_progress_tool(),
    ])))
    .await;
    let in_both = [
        "tools-list",
        "tools-call-simple-text",
        "tools-call-image",
        "tools-call-embedded-resource",
        "tools-call-mixed-content",
        "tools-call-error",
        "tools-call-with-progress",
        "dns-rebinding-protection",
    ];
    let in_one = [("server-initialize", OLD), ("ping", OLD), ("http-header-validation", NEW)];
    for (scenario, version) in in_both.iter().flat_map(|it| [(*it, OLD), (it, NEW)]).chain(in_one) {
        assert_passes(suite("server", scenario, version).args(["--url", &url]));
    }
}

/// Makes the calls that the scenario names, or else one of each tool.
async fn be_the_client(url: String) {
    let client = Client::new().on_elicitation(|_| async { ElicitationAnswer::Accept(json!({})) });
    let registry = client.connect(url).await.unwrap().into_registry();
    let context = std::env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or("{}".to_owned());
    let context: Value = serde_json::from_str(&context).unwrap();
    let each = registry.iter().map(|tool| match tool.name() {
        "add_numbers" => json!({"name": "add_numbers", "arguments": {"a": 1, "b": 2}}),
        "valid_tool" => json!({"name": "valid_tool", "arguments": {"region": "north"}}),
        name => json!({"name": name, "arguments": {}}),
    });
    for call in context["toolCalls"].as_array().cloned().unwrap_or_else(|| each.collect()) {
        let (name, arguments) = (call["name"].as_str().unwrap(), call["arguments"].to_string());
        eprintln!("{name}: {}", registry.call(Format::Mcp, name, &arguments).await.text());
    }
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn our_client_passes() {
    if is_child() {
        return be_the_client(std::env::args().next_back().unwrap()).await;
    }
    let child = child_test("conformance::our_client_passes");
    let arguments = Vec::from_iter(child.get_args().map(|word| word.to_str().unwrap())).join(" ");
    let scenarios = [
        ("initialize", OLD),
        ("tools_call", OLD),
        ("tools_call", NEW),
        ("elicitation-sep1034-client-defaults", OLD),
        ("sse-retry", OLD),
        ("request-metadata", NEW),
        ("sep-2322-client-request-state", NEW),
        ("http-standard-headers", NEW),
        ("http-custom-headers", NEW),
        ("http-invalid-tool-headers", NEW),
        ("json-schema-ref-no-deref", NEW),
    ];
    for (scenario, version) in scenarios {
        let mut suite = suite("client", scenario, version);
        // A shell reads the command, so the path travels in a variable.
        suite.args(["--command", &format!("\"$CLIENT\" --ignored {arguments}")]);
        assert_passes(suite.env("CLIENT", child.get_program()).env("TOOLWRIGHT_CHILD", "1"));
    }
}
