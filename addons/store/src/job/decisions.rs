//! What the application decides about a job's run.

use serde_json::{Value, json};
use toolwright::{Error, Outcome, Run, Stop};

use super::{Job, agent_for_checks};
use crate::{
    format::{CLAIM, Head, JobState, Phase},
    rows::Rows,
};

impl Job {
    /// [Approves](Run::approve) a call, and lets the run go on.
    ///
    /// # Errors
    /// [`UnknownCall`](toolwright::ErrorKind::UnknownCall) if no such call waits, as for the second
    /// of two decisions, and [`Config`](toolwright::ErrorKind::Config) if there is no such
    /// conversation.
    pub async fn approve(&self, key: &str) -> Result<(), Error> {
        self.decide(|run| run.approve(key)).await
    }

    /// Like [`approve`](Self::approve), with [other arguments](Run::approve_edited).
    pub async fn approve_edited(&self, key: &str, arguments: Value) -> Result<(), Error> {
        self.decide(|run| run.approve_edited(key, arguments.clone())).await
    }

    /// Like [`approve`](Self::approve), but [denies](Run::deny) the call.
    pub async fn deny(&self, key: &str, reason: &str) -> Result<(), Error> {
        self.decide(|run| run.deny(key, reason)).await
    }

    /// Like [`approve`](Self::approve), but [answers](Run::answer) a suspended call.
    pub async fn answer(&self, key: &str, answer: impl Into<Outcome>) -> Result<(), Error> {
        let answer = answer.into();
        self.decide(|run| run.answer(key, answer.clone())).await
    }

    /// Asks the run to stop with [`Stop::Cancelled`], if it is under way or waits. Running calls
    /// are told and awaited, and calls that wait for approval are denied at once. A suspended call
    /// has begun outside, so it still needs its answer, which starts a new run.
    ///
    /// # Errors
    /// [`Config`](toolwright::ErrorKind::Config) if there is no such conversation.
    pub async fn cancel(&self) -> Result<(), Error> {
        self.change(|rows, idle| {
            let head = self.head(rows)?;
            let conversation = rows.conversation()?.unwrap_or_default();
            match open_job(&head) {
                None if conversation.pending().is_empty() => Ok(()),
                // The first prompt still waits for a worker, so there is no run to edit.
                Some(job) if conversation.messages().is_empty() => {
                    let job = JobState { is_cancelled: true, ..job.clone() };
                    rows.put_conversation(&conversation, Some(job))
                }
                _ => edit_run(rows, &head, idle, |run, job| {
                    job.is_cancelled = true;
                    deny_as_cancelled(run)
                }),
            }
        })
        .await
    }

    async fn decide(&self, decide: impl Fn(&mut Run) -> Result<(), Error>) -> Result<(), Error> {
        self.change(|rows, idle| edit_run(rows, &self.head(rows)?, idle, |run, _| decide(run)))
            .await
    }

    fn head(&self, rows: &Rows<'_>) -> Result<Head, Error> {
        rows.head()?.ok_or_else(|| self.missing("does not exist"))
    }
}

/// Edits the open job's run, or else the conversation for a new job, and asks for workers.
fn edit_run(
    rows: &mut Rows<'_>,
    head: &Head,
    idle: Result<(), Error>,
    edit: impl FnOnce(&mut Run, &mut JobState) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut job, begun) = match open_job(head) {
        Some(job) => (JobState { phase: Phase::Active, ..job.clone() }, rows.run(head)?),
        None => idle.map(|()| (JobState::default(), None))?,
    };
    if let Some(mut run) = begun {
        edit(&mut run, &mut job)?;
        return rows.put_run(&run, job);
    }
    let conversation = rows.conversation()?.unwrap_or_default();
    let mut run = agent_for_checks()?.start_resumed_run(&conversation)?;
    edit(&mut run, &mut job)?;
    rows.remove_under(CLAIM);
    rows.put_conversation(run.conversation(), Some(job))
}

/// A run that stopped for approval or an answer goes on under the same limits.
fn open_job(head: &Head) -> Option<&JobState> {
    let pauses = [Stop::NeedsApproval, Stop::NeedsAnswer].map(|stop| Phase::Stopped(json!(stop)));
    head.job.as_ref().filter(|job| job.phase == Phase::Active || pauses.contains(&job.phase))
}

pub(super) fn deny_as_cancelled(run: &mut Run) -> Result<(), Error> {
    let pending = run.conversation().pending();
    pending.iter().try_for_each(|call| run.deny(call.key(), "The run was cancelled."))
}
