//! Gemini `generateContent`.

pub(crate) mod history;
mod read;

use toolwright_schema::{Json, Rules, is_portable};

use super::spec::FormatSpec;
use crate::formats::shared::{history::blocks_up_to_call, sse};

pub(super) static SPEC: FormatSpec = FormatSpec {
    schema_rules: SCHEMA_RULES,
    fit_strict: None,
    max_tools: Some(512),
    takes_examples: false,
    definition: |tool| Json::Object(tool.members("parametersJsonSchema")),
    tool_list,
    tool_search: None,
    framing: sse::framing,
    argument_paths: &read::PATHS,
    reader: || Box::new(read::GeminiReader),
    turn_messages: history::messages,
    blocks_for_calls: |blocks, calls| blocks_up_to_call(blocks, calls, read::is_call),
};

const SCHEMA_RULES: Rules = Rules {
    optional_null: false,
    tuples: false,
    recursion_needs_base_case: true,
    takes: |keyword, value| match keyword {
        "minimum" | "maximum" | "format" => true,
        // Each repetition draws on an unpublished budget, and the error names no cause.
        "minItems" | "maxItems" => value.as_u64().is_some_and(|count| count <= 20),
        "minLength" | "maxLength" => value.as_u64().is_some_and(|count| count <= 100),
        "pattern" => is_portable(value),
        _ => false,
    },
    ..Rules::NATURAL
};

fn tool_list(definitions: Vec<Json>) -> Json {
    if definitions.is_empty() {
        return Json::Array(Vec::new());
    }
    Json::Array(vec![Json::object([("functionDeclarations", Json::Array(definitions))])])
}
