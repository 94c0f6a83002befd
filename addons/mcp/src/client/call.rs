//! One call of a remote tool, with its progress and the server's questions.

use std::{io, pin::pin, time::Duration};

use serde_json::{Map, Value, json};
use tokio::sync::broadcast::{self, error::RecvError};
use toolwright::{Call, Output, Progress, ToolError};

use super::{
    connection::{Connection, late},
    link::Link,
    progress::ProgressSender,
};
use crate::{PROGRESS_BACKLOG, results::read::output};

const MAX_ROUNDS_OF_QUESTIONS: usize = 20;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub(super) async fn call(link: &Link, params: Value, call: &Call) -> Result<Output, ToolError> {
    let connection = link.connection().await.map_err(|cause| {
        ToolError::new(format!("The call was not sent, since the server is down: {cause}"))
    })?;
    let (listener, mut reports) = broadcast::channel(PROGRESS_BACKLOG);
    let mut exchange = pin!(exchange(link, &connection, params, &listener));
    let report = |progress: Progress| match progress.message() {
        Some(message) => {
            let message = link.secrets.remove_from(message);
            call.report_progress(progress.with_message(message));
        }
        None => call.report_progress(progress),
    };
    let mut open_questions = link.user.open_questions.subscribe();
    // Each turn of the loop starts the time limit again.
    let result = loop {
        let is_users_turn = *open_questions.borrow_and_update() > 0;
        tokio::select! {
            biased;
            heard = reports.recv() => match heard {
                Ok(progress) => report(progress),
                Err(RecvError::Lagged(_) | RecvError::Closed) => {}
            },
            result = &mut exchange => break result,
            _ = open_questions.changed() => {}
            () = tokio::time::sleep(link.timeout), if !is_users_turn => {
                break Err(late(link.timeout));
            }
        }
    };
    // Those that came together with the result.
    for _ in 0..reports.len() {
        reports.try_recv().into_iter().for_each(report);
    }
    let result = result.map_err(|cause| {
        ToolError::new(format!("The call failed, and may or may not have taken effect: {cause}"))
    })?;
    output(&result, &link.secrets.read())
}

/// Sends the call, and again for as long as the server asks for input that we can give. A request
/// that fails is never sent again.
async fn exchange(
    link: &Link,
    connection: &Connection,
    first: Value,
    listener: &ProgressSender,
) -> io::Result<Value> {
    let (mut params, mut rounds, mut pause) = (first.clone(), 0, FIRST_PAUSE);
    loop {
        let result = connection.request("tools/call", &params, Some(listener.clone())).await?;
        let questions = result["inputRequests"].as_object().filter(|all| !all.is_empty());
        let state = result["requestState"].as_str();
        let can_go_on = match questions {
            Some(all) => all.values().all(|question| link.user.understands(question)),
            None => state.is_some(),
        };
        if result["resultType"] != "input_required" || !can_go_on {
            return Ok(result);
        }
        params = first.clone();
        if let Some(state) = state {
            params["requestState"] = state.into();
        }
        let Some(questions) = questions else {
            // The server is still at work, and wants to be asked again.
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
            continue;
        };
        rounds += 1;
        if rounds > MAX_ROUNDS_OF_QUESTIONS {
            let cause = format!("the server asked more than {MAX_ROUNDS_OF_QUESTIONS} times");
            return Err(io::Error::other(cause));
        }
        let mut answers = Map::new();
        for (key, question) in questions {
            answers.insert(key.clone(), link.user.answer(question).await);
        }
        params["inputResponses"] = json!(answers);
    }
}
