//! What a tool tells an MCP host.

use serde_json::json;
use test_support::registry;
use toolwright::{Format, tool};

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Label {
    #[serde(rename(serialize = "labelId"))]
    id: u32,
}

/// Add a label.
#[tool(title = "Add a label", confirm, idempotent, non_destructive, closed_world)]
async fn add_label() -> Result<Label, String> {
    Ok(Label { id: 1 })
}

#[test]
fn the_title_and_the_hints_are_in_the_mcp_definition() {
    let definition = &json!(registry([add_label_tool()]).definitions(Format::Mcp))[0];
    let hints = json!({"destructiveHint": false, "idempotentHint": true, "openWorldHint": false});
    assert_eq!([&definition["title"], &definition["annotations"]], [&json!("Add a label"), &hints]);
}

#[test]
fn the_output_schema_describes_the_value_as_it_is_written() {
    let schema = jsonschema::validator_for(&add_label_tool().output_schema().unwrap()).unwrap();
    assert!(schema.is_valid(&json!({"labelId": 1})) && !schema.is_valid(&json!({"id": 1})));
}
