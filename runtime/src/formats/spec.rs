//! What a format must define.

use serde_json::Value;
use toolwright_schema::{Json, Rules};

use super::{
    definition::{FitStrict, ToolParts},
    shared::{
        history::Past,
        parse::Paths,
        reader::{Framing, Reader},
    },
};

pub(crate) struct FormatSpec {
    pub schema_rules: Rules,
    /// `None` where a tool has no `strict` flag.
    pub fit_strict: Option<FitStrict>,
    /// The most tools that the provider takes in one request.
    pub max_tools: Option<usize>,
    /// A definition has a place for example calls. If not, they go into the description.
    pub takes_examples: bool,
    pub definition: fn(&ToolParts<'_>) -> Json,
    /// The request's `tools` field, from the definitions.
    pub tool_list: fn(Vec<Json>) -> Json,
    /// The provider's own tool that loads deferred tools, if it has one.
    pub tool_search: Option<fn() -> Json>,
    pub framing: fn() -> Box<dyn Framing>,
    pub argument_paths: &'static Paths,
    pub reader: fn() -> Box<dyn Reader>,
    /// A past turn as the model's message, then the results of its calls.
    pub turn_messages: fn(Past<'_>) -> Vec<Value>,
    /// How many of a turn's native blocks stay when it keeps only this many calls.
    pub blocks_for_calls: fn(blocks: &[Value], calls: usize) -> usize,
}
