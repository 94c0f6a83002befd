//! Amazon Bedrock's Converse.

mod frames;
pub(crate) mod history;
mod read;

use toolwright_schema::Json;

use super::{anthropic, definition::ToolParts, spec::FormatSpec};
use crate::formats::shared::history::blocks_up_to_call;

pub(super) static SPEC: FormatSpec = FormatSpec {
    // Bedrock's strict mode has Anthropic's rules and limits.
    schema_rules: anthropic::SCHEMA_RULES,
    fit_strict: Some(anthropic::fit_strict),
    max_tools: None,
    takes_examples: false,
    definition,
    tool_list: Json::Array,
    tool_search: None,
    framing: || Box::<frames::Frames>::default(),
    argument_paths: &read::PATHS,
    reader: || Box::<read::ConverseReader>::default(),
    turn_messages: history::messages,
    blocks_for_calls: |blocks, calls| blocks_up_to_call(blocks, calls, read::is_call),
};

fn definition(tool: &ToolParts<'_>) -> Json {
    let tool = ToolParts { schema: Json::object([("json", tool.schema.clone())]), ..*tool };
    Json::object([("toolSpec", Json::Object(tool.members("inputSchema")))])
}
