//! An active job in a worker's memory, between a load and a save.

use serde_json::json;
use toolwright::{Agent, Error, ErrorKind, Event, Input, Run, Step, Stop};

use super::{Job, decisions::deny_as_cancelled};
use crate::{
    format::{JobState, PROMPT, Phase, RESULT},
    lease::ClaimState,
    rows::Rows,
};

/// A read-only call that kills each worker would otherwise be tried without end.
const MAX_LOSSES_OF_CALL: u32 = 5;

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
        let rows = self.read_all().await?;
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
    pub async fn collect(&mut self) -> Result<(), Error> {
        for result in self.rows.results()? {
            let key = result.key().to_owned();
            if let Some(event) = self.run.record_result(result) {
                self.events.push(event);
                self.rows.remove(&format!("{RESULT}{key}"));
                self.rows.remove_claim(&key);
                self.state.losses.remove(&key);
            }
        }
        for call in self.run.running_calls() {
            match self.rows.claim_state(call.key()).await? {
                Some(ClaimState::Offered) if self.state.is_cancelled => self.run.undo_start(&call),
                Some(ClaimState::Offered | ClaimState::Held) => continue,
                Some(ClaimState::Expired) | None => {
                    self.run.record_lost(&call);
                    let losses = self.state.losses.entry(call.key().to_owned()).or_default();
                    *losses = losses.saturating_add(1);
                }
            }
            self.rows.remove_claim(call.key());
        }
        if self.state.is_cancelled {
            self.run.cancel();
            deny_as_cancelled(&mut self.run)?;
        }
        Ok(())
    }

    /// Takes every step that needs neither the model nor a call, and gives the first that does. An
    /// error here ends the run.
    pub async fn take_quick_steps(&mut self, agent: &Agent) -> Result<Step, Error> {
        if let Some((key, _)) = self.state.losses.iter().find(|(_, n)| **n >= MAX_LOSSES_OF_CALL) {
            let message = format!("the call {key} lost its worker {MAX_LOSSES_OF_CALL} times");
            return Err(Error::new(ErrorKind::Fatal, message));
        }
        loop {
            match agent.next_step(&self.run)? {
                Step::Route(query) => self.run.record_route(agent.rank_tools(&query).await?),
                Step::Review(call) => {
                    let review = agent.session(&self.run)?.review(&call).await;
                    self.events.extend(self.run.record_review(review));
                }
                Step::Execute(keys) => {
                    for key in keys {
                        if self.run.start_call(&key).is_some() {
                            self.rows.offer(&key)?;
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
    }

    /// Calls that are running keep their claims, and their results are in the next load.
    pub async fn fail(&mut self, error: &Error) -> Result<(), Error> {
        for call in self.run.running_calls() {
            // A call without a stored claim was started after the last save.
            if matches!(self.rows.claim_state(call.key()).await?, Some(ClaimState::Offered) | None)
            {
                self.run.undo_start(&call);
                self.rows.remove_claim(call.key());
            }
        }
        self.state.phase = failed(error);
        Ok(())
    }

    /// After `false`, someone else was first: load the job again.
    pub async fn save(&mut self) -> Result<bool, Error> {
        self.rows.put_run(&self.run, self.state.clone())?;
        self.rows.commit_under_head().await
    }
}

pub(super) fn failed(error: &Error) -> Phase {
    Phase::Failed { kind: json!(error.kind()), message: error.message().to_owned() }
}
