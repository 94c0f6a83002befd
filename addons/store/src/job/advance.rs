//! Takes a job's run as far as it can go without running a call.

use std::pin::pin;

use futures_util::future::{Either, select};
use toolwright::{Agent, Error, ErrorKind, Step, SummaryResult, ToolCall, Turn};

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

/// What the model gave. A turn is recorded again after a conflict, so that it is paid for once.
enum Answer {
    Turn(u64, Box<Result<Turn, Error>>),
    Summary(Option<SummaryResult>),
    Abandoned,
}

impl Job {
    /// Records the results that are stored, asks the model at most once, and marks the calls that
    /// can run as started. The agent's listeners get the events, and its `on_save` is not used.
    ///
    /// # Errors
    /// Only if the store fails: try again, and [`fail`](Self::fail) the run if you give up. An error
    /// of the model or the agent ends the run, and is in its [reply](Self::reply).
    pub async fn advance(&self, agent: &Agent) -> Result<Next, Error> {
        let (mut answer, mut asked_in) = (None, None);
        for _ in 0..MAX_ATTEMPTS {
            let mut work = match self.load_work().await? {
                Loaded::Idle => return Ok(Next::Stopped),
                Loaded::Begun(work) => *work,
                Loaded::Asked(rows, state) => match Work::begin(rows, state, agent)? {
                    Ok(work) => work,
                    Err(error) => return self.fail(&error).await.map(|()| Next::Stopped),
                },
            };
            // The conversation was deleted during the request, and its id is in use again.
            if answer.is_some() && asked_in != work.incarnation()? {
                return Ok(Next::Advance);
            }
            work.collect().await?;
            while let Some(step) = settle(self, &mut work, agent, answer.as_mut()).await? {
                match step {
                    Settled::Next(next) => return Ok(next),
                    Settled::NeedsModel(_) if answer.is_some() => return Ok(Next::Advance),
                    Settled::NeedsModel(step) => {
                        asked_in = work.incarnation()?;
                        answer = Some(self.ask(agent, step).await);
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
                    work.collect().await?;
                    work.fail(error).await?;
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

    async fn ask(&self, agent: &Agent, step: Step) -> Answer {
        let asking = async {
            match step {
                Step::Ask(request) => {
                    Answer::Turn(request.id(), Box::new(agent.ask_model(*request).await))
                }
                Step::Compact(request) => {
                    Answer::Summary(Some(agent.write_summary(*request).await))
                }
                _ => Answer::Abandoned,
            }
        };
        self.unless_cancelled(asking).await.unwrap_or(Answer::Abandoned)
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

/// Records the answer, takes the quick steps, and saves. It gives `None` if the job must be loaded
/// again, after a conflict or a cancel.
async fn settle(
    job: &Job,
    work: &mut Work<'_>,
    agent: &Agent,
    answer: Option<&mut Answer>,
) -> Result<Option<Settled>, Error> {
    let step = match answer.map_or(Ok(()), |answer| record(work, agent, answer)) {
        // An approval callback can wait for a person.
        Ok(()) => match job.unless_cancelled(work.take_quick_steps(agent)).await {
            Some(step) => step,
            None => return Ok(None),
        },
        Err(error) => Err(error),
    };
    let settled = match step.and_then(|step| follow(work, step)) {
        Ok(settled) => settled,
        Err(error) => {
            work.fail(&error).await?;
            Settled::Next(Next::Stopped)
        }
    };
    if !work.save().await? {
        return Ok(None);
    }
    work.events.drain(..).for_each(|event| agent.emit(&event));
    Ok(Some(settled))
}

fn record(work: &mut Work<'_>, agent: &Agent, answer: &mut Answer) -> Result<(), Error> {
    match answer {
        Answer::Turn(id, turn) => match &**turn {
            Ok(turn) => _ = work.run.record_turn(*id, turn.clone()),
            Err(error) => {
                // A request that did not fit is made again after a summary.
                if work.run.record_model_error(*id, error)
                    && !matches!(agent.next_step(&work.run)?, Step::Compact(_))
                {
                    return Err(error.clone());
                }
            }
        },
        Answer::Summary(summary) => {
            work.events.extend(summary.take().and_then(|it| work.run.record_summary(it)));
        }
        Answer::Abandoned => {}
    }
    Ok(())
}

fn follow(work: &mut Work<'_>, step: Step) -> Result<Settled, Error> {
    match step {
        Step::Ask(_) | Step::Compact(_) => Ok(Settled::NeedsModel(step)),
        Step::Wait => {
            let running = work.run.running_calls();
            Ok(Settled::Next(Next::Execute(running.iter().map(|it| it.call().clone()).collect())))
        }
        Step::Stop(stop) => {
            work.stop(stop);
            Ok(Settled::Next(Next::Stopped))
        }
        _ => Err(Error::new(
            ErrorKind::Config,
            "the agent needs a step that this toolwright-store does not know; upgrade it",
        )),
    }
}
