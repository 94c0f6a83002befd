//! OpenAI Responses.

pub(crate) mod history;
mod read;

use toolwright_schema::Json;

use super::{definition::ToolParts, openai, spec::FormatSpec};
use crate::formats::shared::{history::blocks_up_to_call, sse};

pub(super) static SPEC: FormatSpec = FormatSpec {
    schema_rules: openai::SCHEMA_RULES,
    fit_strict: Some(openai::fit_strict),
    max_tools: None,
    takes_examples: false,
    definition,
    tool_list: Json::Array,
    tool_search: Some(|| Json::object([("type", "tool_search".into())])),
    framing: sse::framing,
    argument_paths: &read::PATHS,
    reader: || Box::<read::ResponsesReader>::default(),
    turn_messages: history::messages,
    blocks_for_calls: |blocks, calls| blocks_up_to_call(blocks, calls, read::is_call),
};

fn definition(tool: &ToolParts<'_>) -> Json {
    let mut members = vec![("type".to_owned(), "function".into())];
    members.extend(tool.members("parameters"));
    // Without the flag, the provider rewrites the schema.
    if !tool.is_strict {
        members.push(("strict".to_owned(), false.into()));
    }
    Json::Object(members)
}
