//! What the requests to Chat Completions and to Responses have in common.

use serde_json::Value;

use super::request::{Request, ToolChoice};

pub(super) const BASE_URL: &str = "https://api.openai.com/v1";

/// The field `tool_choice`, in which `named` writes the choice of one tool.
pub(super) fn tool_choice(request: &Request<'_>, named: impl Fn(&str) -> Value) -> Value {
    request.if_tools(match request.choice {
        ToolChoice::Auto => Value::Null,
        ToolChoice::None => "none".into(),
        ToolChoice::Required => "required".into(),
        ToolChoice::Tool(name) => named(name),
    })
}
