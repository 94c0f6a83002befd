//! Puts one case to one model.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright::{
    Backend, Error, ErrorKind, EventSink, Message, Model, ModelRequest, Registry, ToolCall, Turn,
    Usage,
};

use super::{arguments::Schema, cases::Case};

#[derive(Default)]
pub(super) struct Asked {
    /// The first answer and, if a call in it was refused, the answer to our feedback.
    pub tries: Vec<Try>,
    /// Why the last request gave no usable answer.
    pub error: Option<Error>,
    pub usage: Usage,
    pub time: Duration,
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
    fn of(turn: &Turn, tools: &Registry) -> Self {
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

/// Fails only where no later case could succeed either.
pub(super) async fn ask(model: &Model, case: &Case, instructions: &str) -> Result<Asked, Error> {
    let (start, tools) = (Instant::now(), &case.tools.registry);
    let mut history = vec![Message::User(case.prompt.as_str().into())];
    let mut asked = Asked::default();
    while asked.tries.len() < 2 && !asked.tries.last().is_some_and(Try::is_valid) {
        let request =
            ModelRequest::new(history.clone(), tools.clone()).with_instructions(instructions);
        match model.ask(&request, &EventSink::new(|_| {})).await {
            Ok(mut turn) => {
                tools.run(&mut turn).await;
                asked.usage += turn.usage();
                asked.tries.push(Try::of(&turn, tools));
                history.push(Message::Assistant(turn));
            }
            Err(error) if is_unreachable(&error) => return Err(error),
            Err(error) => {
                asked.usage += error.turn().map(Turn::usage).unwrap_or_default();
                asked.error = Some(error);
                break;
            }
        }
    }
    Ok(Asked { time: start.elapsed(), ..asked })
}

fn is_unreachable(error: &Error) -> bool {
    use ErrorKind::{Authentication, Config, Connection, QuotaExhausted};
    matches!(error.kind(), Config | Authentication | QuotaExhausted | Connection)
        || error.status() == Some(404)
}

/// Whether the model did answer, but badly. Any other error says nothing about the model.
pub(super) fn is_bad_answer(error: &Error) -> bool {
    use ErrorKind::{CutOff, Filtered, MalformedCall, Refused};
    matches!(error.kind(), CutOff | Filtered | MalformedCall | Refused)
}
