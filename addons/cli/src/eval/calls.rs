//! A call that a case expects, and the calls that a model made.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright::{Registry, ToolCall, Turn};

use super::arguments::Schema;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a call with `name` and `arguments`")]
pub(super) struct ExpectedCall {
    pub name: String,
    /// In a case, as a dry run gives them.
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
}

/// `null` is no arguments, and does not stand for any.
pub(super) fn even_null<'de, D: serde::Deserializer<'de>>(
    json: D,
) -> Result<Option<Value>, D::Error> {
    Value::deserialize(json).map(Some)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Try {
    pub text: String,
    pub calls: Vec<MadeCall>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct MadeCall {
    pub name: String,
    /// The arguments as the model wrote them.
    pub written: String,
    /// What they mean, if they are valid.
    pub arguments: Option<Value>,
    pub refusal: Option<String>,
}

impl Try {
    pub fn of(turn: &Turn, tools: &Registry) -> Self {
        Self {
            text: turn.text().to_owned(),
            calls: turn.calls().iter().map(|call| MadeCall::of(call, tools)).collect(),
        }
    }

    pub fn is_valid(&self) -> bool {
        self.calls.iter().all(|call| call.refusal.is_none())
    }
}

impl MadeCall {
    fn of(call: &ToolCall, tools: &Registry) -> Self {
        let (refusal, result) = match call.outcome() {
            Some(outcome) if !outcome.is_error() => (None, outcome.full_text()),
            refused => (Some(refused.map_or("", |outcome| outcome.text()).to_owned()), ""),
        };
        Self {
            name: call.tool_name().to_owned(),
            written: call.arguments().to_owned(),
            arguments: Schema::of(tools, call.tool_name())
                .and_then(|schema| schema.arguments(result)),
            refusal,
        }
    }
}
