//! An active job in a worker's memory, between a load and a save.

use std::time::Duration;

use serde_json::json;
use toolwright::{Agent, Error, ErrorKind, Event, Input, Report, Run, Step, Stop};

use super::{Job, decisions::denials_after_cancel};
use crate::{
    claims::ClaimState,
    format::{CLAIM, HEAD, JobState, PROMPT, Phase, claim_name, result_name},
    rows::Rows,
};

/// A read-only call that kills each worker would otherwise be tried without end.
const MAX_LOSSES_OF_CALL: u32 = 5;
/// Longer than the pauses between the attempts of a step.
const TIME_OF_DOUBT: Duration = Duration::from_hours(1);

pub(super) struct Work<'a> {
    rows: Rows<'a>,
    state: JobState,
    pub run: Run,
    /// What the listeners are told once it is saved.
    pub events: Vec<Event>,
}

pub(super) enum Loaded<'a> {
    /// The job needs no worker.
    Idle,
    /// No worker has begun the run.
    Asked(Rows<'a>, JobState),
    Begun(Box<Work<'a>>),
}

impl Job {
    pub(super) async fn load_work(&self) -> Result<Loaded<'_>, Error> {
        let mut rows = self.read_recent().await?;
        if rows.find_abandoned(CLAIM, None).await? {
            rows = self.read_recent().await?;
        }
        let Some(head) = rows.head()? else { return Ok(Loaded::Idle) };
        let Some(state) = head.active_job().cloned() else { return Ok(Loaded::Idle) };
        Ok(match rows.run(&head)? {
            Some(run) => Loaded::Begun(Box::new(Work { rows, state, run, events: Vec::new() })),
            None => Loaded::Asked(rows, state),
        })
    }
}

impl<'a> Work<'a> {
    /// The inner error is the agent's refusal to begin.
    pub fn begin(
        mut rows: Rows<'a>,
        state: JobState,
        agent: &Agent,
    ) -> Result<Result<Self, Error>, Error> {
        let conversation = rows.conversation()?.unwrap_or_default();
        let run = match rows.get::<Input>(PROMPT)? {
            Some(prompt) => agent.start_run(&conversation, prompt),
            None => agent.start_resumed_run(&conversation),
        };
        rows.remove(PROMPT);
        Ok(run.map(|run| Self { rows, state, run, events: Vec::new() }))
    }

    /// Records what the calls' workers and the application have stored since the last save.
    pub fn collect(&mut self) -> Result<(), Error> {
        for result in self.rows.results()? {
            let key = result.key().to_owned();
            let revision = self.run.revision();
            self.record(result.into())?;
            if self.run.revision() != revision {
                self.rows.remove(&result_name(&key));
                self.rows.remove(&claim_name(&key));
                self.state.losses.remove(&key);
            }
        }
        for call in self.run.running_calls() {
            match self.rows.claim_state(call.key())? {
                Some(ClaimState::Offered) if self.state.is_cancelled => self.run.undo_start(&call),
                Some(ClaimState::Offered | ClaimState::Held) => continue,
                Some(ClaimState::Abandoned) | None => {
                    self.run.record_lost(&call);
                    let losses = self.state.losses.entry(call.key().to_owned()).or_default();
                    *losses = losses.saturating_add(1);
                }
            }
            self.rows.remove(&claim_name(call.key()));
        }
        if self.state.is_cancelled {
            self.run.cancel();
            for (key, denial) in denials_after_cancel(self.run.conversation()) {
                self.run.decide(key, denial)?;
            }
        }
        Ok(())
    }

    /// An error here ends the run.
    pub fn record(&mut self, report: Report) -> Result<(), Error> {
        self.events.extend(self.run.record(report)?);
        Ok(())
    }

    /// Offers the calls that can start, and gives the step after that. An error here ends the run.
    pub fn next_step(&mut self, agent: &Agent) -> Result<Step, Error> {
        if let Some((key, _)) = self.state.losses.iter().find(|(_, n)| **n >= MAX_LOSSES_OF_CALL) {
            let message = format!("the call {key} lost its worker {MAX_LOSSES_OF_CALL} times");
            return Err(Error::new(ErrorKind::Fatal, message));
        }
        loop {
            match agent.next_step(&self.run)? {
                Step::Execute(keys) => {
                    for key in keys {
                        if self.run.start_call(&key).is_some() {
                            self.rows.offer(&self.run, &key)?;
                        }
                    }
                }
                step => return Ok(step),
            }
        }
    }

    pub fn incarnation(&self) -> Result<Option<String>, Error> {
        self.rows.incarnation()
    }

    pub fn stop(&mut self, stop: Stop) {
        self.state.phase = Phase::Stopped(json!(stop));
        self.events.push(Event::RunStopped(stop));
    }

    /// Calls that are running keep their claims, and their results are in the next load.
    pub fn fail(&mut self, error: &Error) -> Result<(), Error> {
        for call in self.run.running_calls() {
            // A call without a stored claim was started after the last save.
            if matches!(self.rows.claim_state(call.key())?, Some(ClaimState::Offered) | None) {
                self.run.undo_start(&call);
                self.rows.remove(&claim_name(call.key()));
            }
        }
        self.state.phase = failed(error);
        self.events.push(Event::run_failed(error));
        Ok(())
    }

    /// After `false`, someone else was first: load the job again.
    pub async fn save(&mut self) -> Result<bool, Error> {
        self.rows.put_run(&self.run, self.state.clone())?;
        // Writes must work before the model is asked, or each attempt would pay for a turn and lose it.
        if self.rows.store.last_failure().is_some_and(|at| at.elapsed() < TIME_OF_DOUBT) {
            self.rows.touch(HEAD);
        }
        self.rows.commit_under_head().await
    }

    /// Like [`save`](Self::save), and then tells the listeners what was saved.
    pub async fn save_and_emit(&mut self, agent: &Agent) -> Result<bool, Error> {
        let is_saved = self.save().await?;
        self.events.drain(..).filter(|_| is_saved).for_each(|event| agent.emit(&event));
        Ok(is_saved)
    }
}

pub(super) fn failed(error: &Error) -> Phase {
    Phase::Failed { kind: json!(error.kind()), message: error.message().to_owned() }
}
