//! Puts one case to one model.

use std::time::{Duration, Instant};

use toolwright::{
    Backend, Error, ErrorKind, EventSink, Message, Model, ModelRequest, Outcome, Turn, Usage,
};

use super::{
    calls::{MadeCall, Try},
    cases::Case,
    grade::suits,
    recorded::answer,
};

/// A model may answer with lookups alone this many more times than the case has results.
const SPARE_LOOKUPS: usize = 2;

#[derive(Default)]
pub(super) struct Asked {
    /// The calls that got a recorded result. They are not graded.
    pub lookups: Vec<MadeCall>,
    /// The first other answer and, if a call in it was refused, the answer to our feedback.
    pub tries: Vec<Try>,
    /// Why the last request gave no usable answer.
    pub error: Option<Error>,
    pub usage: Usage,
    pub time: Duration,
}

/// Fails only where no later case could succeed either.
pub(super) async fn ask(model: &Model, case: &Case, instructions: &str) -> Result<Asked, Error> {
    let (start, tools) = (Instant::now(), &case.tools.registry);
    let mut history = case.history.clone();
    history.push(Message::User(case.prompt.as_str().into()));
    let (mut asked, mut lookups_left) = (Asked::default(), case.lookups.len() + SPARE_LOOKUPS);
    while asked.tries.len() < 2 && !asked.tries.last().is_some_and(Try::is_valid) {
        let request =
            ModelRequest::new(history.clone(), tools.clone()).with_instructions(instructions);
        match model.ask(&request, &EventSink::new(|_| {})).await {
            Ok(mut turn) => {
                asked.usage += turn.usage();
                let mut decoded = turn.clone();
                tools.run(&mut decoded).await;
                let Try { text, calls } = Try::of(&decoded, tools);
                let (mut graded, mut outcomes) = (Vec::new(), Vec::new());
                for (call, dry) in calls.into_iter().zip(decoded.calls()) {
                    let dry =
                        dry.outcome().cloned().unwrap_or_else(|| Outcome::denied("it did not run"));
                    match lookup_result(case, &call, &dry).filter(|_| lookups_left > 0) {
                        Some(result) => {
                            outcomes.push(result);
                            asked.lookups.push(call);
                        }
                        None => {
                            outcomes.push(dry);
                            graded.push(call);
                        }
                    }
                }
                if graded.is_empty() && !outcomes.is_empty() {
                    lookups_left -= 1;
                } else {
                    asked.tries.push(Try { text, calls: graded });
                }
                answer(&mut turn, outcomes).await;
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

/// What the model is told, if this call only looks something up. `dry` is its outcome in a dry run.
fn lookup_result(case: &Case, call: &MadeCall, dry: &Outcome) -> Option<Outcome> {
    let mut of_tool = case.lookups.iter().filter(|(lookup, _)| lookup.name == call.name);
    if call.refusal.is_some() {
        let is_expected = case.expected.iter().any(|expected| expected.name == call.name);
        return of_tool.next().filter(|_| !is_expected).map(|_| dry.clone());
    }
    let is_expected = case.expected.iter().any(|expected| suits(expected, call));
    let found = of_tool.find(|(lookup, _)| suits(lookup, call)).filter(|_| !is_expected);
    found.map(|(_, result)| result.clone())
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
