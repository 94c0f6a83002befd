//! What the application decides about a job's run.

use serde_json::{Value, json};
use toolwright::{Conversation, Error, ErrorKind, Outcome, Pending, Run, Stop};

use super::{Job, agent_for_checks};
use crate::{
    format::{CLAIM, Head, JobState, Phase},
    rows::Rows,
};

impl Job {
    /// [Approves](Run::approve) a call, and lets the run go on.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no such call waits, as for the second of two decisions, and
    /// [`ErrorKind::Config`] if there is no such conversation.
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

    /// [Answers](Run::answer) a call, at any time after its function has begun, and lets the run go on.
    ///
    /// # Errors
    /// [`ErrorKind::AlreadyAnswered`] for a second answer, [`ErrorKind::UnknownCall`] if no call with
    /// this key takes an answer, and [`ErrorKind::Config`] if there is no such conversation.
    pub async fn answer(&self, key: &str, answer: impl Into<Outcome>) -> Result<(), Error> {
        let answer = answer.into();
        let unknown = match self.decide(|run| run.answer(key, answer.clone())).await {
            Err(error) if error.kind() == ErrorKind::UnknownCall => error,
            decided => return decided,
        };
        // The call may be among the compacted messages, which the run has not read.
        let whole = self.store.load(&self.id).await?.filter(|it| it.summary().is_some());
        let Some(whole) = whole else { return Err(unknown) };
        agent_for_checks()?.start_resumed_run(&whole)?.answer(key, answer).and(Err(unknown))
    }

    /// Asks the run to stop with [`Stop::Cancelled`], if it is under way or waits. Running calls
    /// are told and awaited, and calls that wait for approval are denied at once. A suspended call
    /// has begun outside, so it still needs its answer, which starts a new run.
    ///
    /// # Errors
    /// [`ErrorKind::Config`] if there is no such conversation.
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

impl Rows<'_> {
    /// The job that has stopped, if it still describes the conversation after the application's edit.
    pub async fn job_that_outlasts(
        &self,
        edited: &Conversation,
    ) -> Result<Option<JobState>, Error> {
        let head = self.head()?.filter(|head| head.messages == edited.messages().len());
        let Some(job) = head.and_then(|head| head.job) else { return Ok(None) };
        let (Phase::Stopped(_), Some(progress)) = (&job.phase, &job.run) else {
            return Ok(Some(job));
        };
        let stored = Rows::read_recent(self.store, self.id).await?.conversation()?;
        let waiting = |it: &Conversation| -> [Vec<Pending>; 2] { [it.pending(), it.suspended()] };
        let fits = stored.is_some_and(|stored| waiting(&stored) == waiting(edited))
            && Run::from_parts(progress.get(), edited.clone()).is_ok();
        Ok(fits.then_some(job))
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
