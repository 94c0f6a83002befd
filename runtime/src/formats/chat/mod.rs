//! OpenAI Chat Completions, and the servers compatible with it.

mod echoed;
pub(crate) mod history;
mod pieces;
mod read;
mod think;

use toolwright_schema::{Json, Rules};

use super::{definition::ToolParts, openai, spec::FormatSpec};
use crate::formats::shared::sse;

pub(super) static SPEC: FormatSpec = FormatSpec {
    schema_rules: openai::SCHEMA_RULES,
    fit_strict: Some(openai::fit_strict),
    max_tools: Some(128),
    takes_examples: false,
    definition,
    tool_list: Json::Array,
    tool_search: None,
    framing: sse::framing,
    argument_paths: &read::PATHS,
    reader: || Box::<read::ChatReader>::default(),
    turn_messages: history::messages,
    // The first block is the message's, and each call has one after it.
    blocks_for_calls: |_, calls| calls + 1,
};

/// Only OpenAI needs every property to be required, and that makes small models invent values.
pub(super) static OPEN_SPEC: FormatSpec = FormatSpec {
    schema_rules: Rules { all_required: false, also_in_words: true, ..openai::SCHEMA_RULES },
    ..SPEC
};

fn definition(tool: &ToolParts<'_>) -> Json {
    let function = Json::Object(tool.members("parameters"));
    Json::object([("type", "function".into()), ("function", function)])
}
