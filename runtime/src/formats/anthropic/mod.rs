//! Anthropic Messages.

pub(crate) mod history;
mod read;

use toolwright_schema::{Counts, Json, Rules, is_portable};

use super::{
    definition::{NotStrict, StrictTotals, ToolParts, check_request_limits, check_tool_limits},
    spec::FormatSpec,
};
use crate::formats::shared::{history::blocks_up_to_call, sse};

pub(super) static SPEC: FormatSpec = FormatSpec {
    schema_rules: SCHEMA_RULES,
    fit_strict: Some(fit_strict),
    max_tools: None,
    takes_examples: true,
    definition,
    tool_list: Json::Array,
    tool_search: Some(|| {
        Json::object([
            ("type", "tool_search_tool_bm25_20251119".into()),
            ("name", "tool_search_tool_bm25".into()),
        ])
    }),
    framing: sse::framing,
    argument_paths: &read::PATHS,
    reader: || Box::<read::AnthropicReader>::default(),
    turn_messages: history::messages,
    blocks_for_calls: |blocks, calls| blocks_up_to_call(blocks, calls, history::is_call),
};

pub(super) const SCHEMA_RULES: Rules = Rules {
    strict: true,
    optional_null: false,
    tuples: false,
    safe_names: true,
    takes: |keyword, value| match keyword {
        "minItems" => value == 1,
        "format" => true,
        "pattern" => is_portable(value) && value.as_str().is_some_and(has_small_grammar),
        _ => false,
    },
    ..Rules::NATURAL
};

fn definition(tool: &ToolParts<'_>) -> Json {
    let mut members = tool.members("input_schema");
    if !tool.examples.is_empty() {
        members.push(("input_examples".to_owned(), Json::Array(tool.examples.to_vec())));
    }
    Json::Object(members)
}

/// No word boundary, and no repetition count above 100.
fn has_small_grammar(pattern: &str) -> bool {
    let counts = pattern.split('{').skip(1).flat_map(|rest| rest.split([',', '}']).take(2));
    !pattern.contains(r"\b")
        && !pattern.contains(r"\B")
        && counts.filter_map(|count| count.parse::<u32>().ok()).all(|count| count <= 100)
}

pub(super) fn fit_strict(counts: &Counts, totals: &mut StrictTotals) -> Result<(), NotStrict> {
    if counts.recursive {
        return Err(NotStrict { reason: "it has a recursive type".to_owned(), fits_alone: false });
    }
    // The unpublished limit on a grammar's size has refused one tool just past these.
    check_tool_limits(&[
        (counts.optional, 23, "optional properties"),
        (counts.unions, 15, "unions"),
        (counts.properties, 59, "properties"),
    ])?;
    let with_tool = StrictTotals {
        tools: totals.tools + 1,
        optional: totals.optional + counts.optional,
        unions: totals.unions + counts.unions,
    };
    check_request_limits(&[
        (with_tool.tools, 20, "strict tools"),
        (with_tool.optional, 24, "optional properties in strict tools"),
        (with_tool.unions, 16, "unions in strict tools"),
    ])?;
    *totals = with_tool;
    Ok(())
}
