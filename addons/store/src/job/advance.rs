//! Takes a job's run as far as it can go without running a call.

use std::{collections::HashMap, pin::pin};

use futures_util::future::{Either, select};
use serde_json::json;
use toolwright::{Agent, CallRequest, Error, Event, OutcomeKind, Report, Step, ToolCall};

use super::{
    Job,
    work::{Loaded, Work, failed},
};
use crate::{
    format::JobState,
    rows::{MAX_ATTEMPTS, too_many_attempts},
};

/// What a job needs after [`Job::advance`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Next {
    /// Another `advance`.
    Advance,
    /// These calls have no result yet. [Execute](Job::execute) each that you are not already
    /// executing, side by side, and `advance` whenever one ends.
    Execute(Vec<ToolCall>),
    /// Nothing: [`Job::reply`] says why.
    Stopped,
}

/// What approval callbacks have decided, by the JSON of the call that they were asked about. After a
/// conflict, nobody is asked again.
type Decisions = HashMap<String, Report>;

impl Job {
    /// Records the results that are stored, asks the model at most once, and marks the calls that
    /// can run as started. The agent's listeners get the events, with one for the end of the run, and its `on_save` is not used.
    ///
    /// # Errors
    /// Only if the store fails: try again, and [`fail`](Self::fail) the run if you give up. An error
    /// of the model or the agent ends the run, and is in its [reply](Self::reply).
    pub async fn advance(&self, agent: &Agent) -> Result<Next, Error> {
        let agent = &self.with_whole_history(agent);
        // What the model gave is recorded again after a conflict, so that it is paid for once.
        let (mut answer, mut asked_in, mut decisions) = (None, None, Decisions::new());
        for _ in 0..MAX_ATTEMPTS {
            let mut work = match self.load_work().await? {
                Loaded::Idle => return Ok(Next::Stopped),
                Loaded::Begun(work) => *work,
                Loaded::Asked(rows, state) => match Work::begin(rows, state, agent)? {
                    Ok(work) => work,
                    Err(error) => {
                        self.fail(&error).await?;
                        agent.emit(&Event::run_failed(&error));
                        return Ok(Next::Stopped);
                    }
                },
            };
            // The conversation was deleted during the request, and its id is in use again.
            if answer.is_some() && asked_in != work.incarnation()? {
                return Ok(Next::Advance);
            }
            work.collect()?;
            while let Some(step) =
                settle(self, &mut work, agent, answer.as_ref(), &mut decisions).await?
            {
                match step {
                    Settled::Next(next) => return Ok(next),
                    Settled::NeedsModel(_) if answer.is_some() => return Ok(Next::Advance),
                    Settled::NeedsModel(step) => {
                        asked_in = work.incarnation()?;
                        answer = self.unless_cancelled(agent.perform(&work.run, step)).await;
                        if answer.is_none() {
                            return Ok(Next::Advance);
                        }
                    }
                }
            }
        }
        Err(too_many_attempts(&self.id))
    }

    /// Ends the run with this error, if it is under way. It can be [resumed](Self::resume), and a
    /// prompt that no worker took is then used.
    ///
    /// # Errors
    /// If the store fails.
    pub async fn fail(&self, error: &Error) -> Result<(), Error> {
        for _ in 0..MAX_ATTEMPTS {
            let is_written = match self.load_work().await? {
                Loaded::Idle => true,
                Loaded::Begun(mut work) => {
                    work.collect()?;
                    work.fail(error)?;
                    work.save().await?
                }
                Loaded::Asked(mut rows, state) => {
                    let conversation = rows.conversation()?.unwrap_or_default();
                    let state = JobState { phase: failed(error), ..state };
                    rows.put_conversation(&conversation, Some(state))?;
                    rows.commit_under_head().await?
                }
            };
            if is_written {
                return Ok(());
            }
        }
        Err(too_many_attempts(&self.id))
    }

    /// A job's run lacks the compacted messages, which a grounded call must search.
    pub(super) fn with_whole_history(&self, agent: &Agent) -> Agent {
        let (store, id) = (self.store.clone(), self.id.clone());
        agent.clone().whole_history(move || {
            let (store, id) = (store.clone(), id.clone());
            async move { Ok(store.load(&id).await?.unwrap_or_default()) }
        })
    }

    async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        match select(pin!(work), pin!(self.until_cancelled())).await {
            Either::Left((value, _)) => Some(value),
            Either::Right(_) => None,
        }
    }
}

enum Settled {
    Next(Next),
    NeedsModel(Step),
}

/// Records the answer, takes the steps that need neither the model nor a call, and saves. It gives
/// `None` if the job must be loaded again, after a conflict or a cancel.
async fn settle(
    job: &Job,
    work: &mut Work<'_>,
    agent: &Agent,
    answer: Option<&Report>,
    decisions: &mut Decisions,
) -> Result<Option<Settled>, Error> {
    // A review can wait for a person, so the model's turn and each decision are saved before it.
    let mut needs_save = answer.is_some();
    let mut taken = answer.map_or(Ok(()), |answer| work.record(answer.clone()));
    let settled = loop {
        let step = match taken.and_then(|()| work.next_step(agent)) {
            Ok(step @ Step::Route(_)) => {
                let report = job.unless_cancelled(agent.perform(&work.run, step)).await;
                report.map(|report| work.record(report))
            }
            Ok(Step::Review(call)) => {
                if needs_save && !work.save_and_emit(agent).await? {
                    return Ok(None);
                }
                let reviewed = job.unless_cancelled(review(work, agent, call, decisions)).await;
                reviewed.map(|is_decided| is_decided.map(|is_decided| needs_save = is_decided))
            }
            step => break step.map(|step| follow(work, step)),
        };
        let Some(step) = step else { return Ok(None) };
        taken = step;
    };
    let settled =
        settled.or_else(|error| work.fail(&error).map(|()| Settled::Next(Next::Stopped)))?;
    Ok(work.save_and_emit(agent).await?.then_some(settled))
}

/// Reviews the call, and says whether a callback may have decided it.
async fn review(
    work: &mut Work<'_>,
    agent: &Agent,
    call: Box<CallRequest>,
    decisions: &mut Decisions,
) -> Result<bool, Error> {
    let asked = json!(call.call()).to_string();
    let report = match decisions.get(&asked) {
        Some(report) => report.clone(),
        None => agent.perform(&work.run, Step::Review(call)).await,
    };
    let revision = work.run.conversation().revision();
    work.record(report.clone())?;
    let is_decided = report.review().is_some_and(|review| match review.refusal() {
        Some(refusal) => refusal.kind() == OutcomeKind::Denied,
        None => review.pending().is_none() && work.run.conversation().revision() != revision,
    });
    if is_decided {
        decisions.insert(asked, report);
    }
    Ok(is_decided)
}

fn follow(work: &mut Work<'_>, step: Step) -> Settled {
    match step {
        Step::Wait => {
            let running = work.run.running_calls();
            Settled::Next(Next::Execute(running.iter().map(|it| it.call().clone()).collect()))
        }
        Step::Stop(stop) => {
            work.stop(stop);
            Settled::Next(Next::Stopped)
        }
        step => Settled::NeedsModel(step),
    }
}
