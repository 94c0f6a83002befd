//! What a case has on record: earlier messages, and the results of the calls that a model may make first.

use std::{collections::HashMap, future::ready};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright::{Message, Outcome, Output, Registry, ToolError, Turn};

use super::calls::{ExpectedCall, even_null};

/// A call with its result.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a call with `name`, `arguments` and `result`")]
pub(super) struct RecordedCall {
    pub name: String,
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl RecordedCall {
    pub fn call(&self) -> ExpectedCall {
        let Self { name, arguments, ignore, .. } = self.clone();
        ExpectedCall { name, arguments, ignore }
    }

    pub fn outcome(&self) -> Result<Outcome, String> {
        match (&self.result, &self.error) {
            (Some(Value::String(text)), None) => Ok(Output::text(text).into()),
            (Some(json), None) => Ok(Output::json(json).into()),
            (None, Some(error)) => Ok(ToolError::new(error.clone()).into()),
            _ => Err(format!(
                "the recorded call of `{}` needs either `result` or `error`",
                self.name
            )),
        }
    }
}

/// One message of a case's history.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a message with `user`, or with `assistant` or `calls`")]
pub(super) struct RecordedMessage {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assistant: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<RecordedCall>,
}

impl RecordedMessage {
    pub async fn to_message(&self) -> Result<Message, String> {
        let is_assistants = self.assistant.is_some() || !self.calls.is_empty();
        match &self.user {
            Some(text) if !is_assistants => return Ok(Message::User(text.as_str().into())),
            None if is_assistants => {}
            _ => {
                return Err(
                    "a message of `history` has either `user`, or `assistant` and `calls`".into()
                );
            }
        }
        let mut turn = Turn::saying(self.assistant.clone().unwrap_or_default());
        for call in &self.calls {
            let arguments = call.arguments.as_ref().map_or_else(|| "{}".into(), Value::to_string);
            turn = turn.with_call("", &call.name, arguments);
        }
        let outcomes = self.calls.iter().map(RecordedCall::outcome).collect::<Result<_, _>>()?;
        answer(&mut turn, outcomes).await;
        Ok(Message::Assistant(turn))
    }
}

/// Gives each call of a turn that has not run the outcome in its place.
pub(super) async fn answer(turn: &mut Turn, outcomes: Vec<Outcome>) {
    let by_key: HashMap<_, _> =
        turn.calls().iter().map(|it| it.key().to_owned()).zip(outcomes).collect();
    // A hook is the one way to give a result to a call that does not run.
    let Ok(no_tools) = Registry::new([]) else { return };
    let answering = no_tools.dry_run().wrap(move |call, _| {
        ready(
            by_key
                .get(call.key())
                .cloned()
                .unwrap_or_else(|| Outcome::denied("it has no recorded result")),
        )
    });
    answering.run(turn).await;
}
