//! What the application decides about a job's run.

use serde_json::{Value, json};
use toolwright::{Conversation, Decision, Error, ErrorKind, Outcome, Pending, Run, Stop};

use super::Job;
use crate::{
    format::{CLAIM, Head, JobState, Phase},
    rows::Rows,
};

impl Job {
    /// [Decides](Run::decide) about a call that waits, and lets the run go on. An answer can come at
    /// any time after the call's function has begun.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no call with this key waits for such a decision, as for the
    /// second of two approvals. [`ErrorKind::AlreadyAnswered`] for a second answer, and
    /// [`ErrorKind::Config`] if there is no such conversation.
    pub async fn decide(&self, key: &str, decision: Decision) -> Result<(), Error> {
        let decisions =
            |_: &Conversation, _: &mut JobState| vec![(key.to_owned(), decision.clone())];
        let decided = self.change(|rows, idle| edit_run(rows, &self.head(rows)?, idle, decisions));
        let is_answer = matches!(decision, Decision::Answer(_));
        let unknown = match decided.await {
            Err(error) if is_answer && error.kind() == ErrorKind::UnknownCall => error,
            decided => return decided,
        };
        // The call may be among the compacted messages, which the run has not read.
        let whole = self.store.load(&self.id).await?.filter(|it| it.summary().is_some());
        let Some(mut whole) = whole else { return Err(unknown) };
        whole.decide(key, decision).and(Err(unknown))
    }

    /// Short for [`decide`](Self::decide) with [`Decision::Approve`].
    pub async fn approve(&self, key: &str) -> Result<(), Error> {
        self.decide(key, Decision::Approve).await
    }

    /// Short for [`decide`](Self::decide) with [`Decision::ApproveEdited`].
    pub async fn approve_edited(&self, key: &str, arguments: Value) -> Result<(), Error> {
        self.decide(key, Decision::ApproveEdited(arguments)).await
    }

    /// Short for [`decide`](Self::decide) with [`Decision::Deny`].
    pub async fn deny(&self, key: &str, reason: &str) -> Result<(), Error> {
        self.decide(key, Decision::Deny(reason.to_owned())).await
    }

    /// Short for [`decide`](Self::decide) with [`Decision::Answer`].
    pub async fn answer(&self, key: &str, answer: impl Into<Outcome>) -> Result<(), Error> {
        self.decide(key, Decision::Answer(answer.into())).await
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
                _ => edit_run(rows, &head, idle, |conversation, job| {
                    job.is_cancelled = true;
                    denials_after_cancel(conversation)
                }),
            }
        })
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

/// Applies decisions, by their calls' keys, to the open job's run, or else to the conversation for a
/// new job. Then it asks for workers.
fn edit_run(
    rows: &mut Rows<'_>,
    head: &Head,
    idle: Result<(), Error>,
    decisions: impl FnOnce(&Conversation, &mut JobState) -> Vec<(String, Decision)>,
) -> Result<(), Error> {
    let (mut job, begun) = match open_job(head) {
        Some(job) => (JobState { phase: Phase::Active, ..job.clone() }, rows.run(head)?),
        None => idle.map(|()| (JobState::default(), None))?,
    };
    if let Some(mut run) = begun {
        for (key, decision) in decisions(run.conversation(), &mut job) {
            run.decide(key, decision)?;
        }
        return rows.put_run(&run, job);
    }
    let mut conversation = rows.conversation()?.unwrap_or_default();
    for (key, decision) in decisions(&conversation, &mut job) {
        conversation.decide(key, decision)?;
    }
    rows.remove_under(CLAIM);
    rows.put_conversation(&conversation, Some(job))
}

/// A run that stopped for approval or an answer goes on under the same limits.
fn open_job(head: &Head) -> Option<&JobState> {
    let pauses = [Stop::NeedsApproval, Stop::NeedsAnswer].map(|stop| Phase::Stopped(json!(stop)));
    head.job.as_ref().filter(|job| job.phase == Phase::Active || pauses.contains(&job.phase))
}

pub(super) fn denials_after_cancel(conversation: &Conversation) -> Vec<(String, Decision)> {
    let denial = || Decision::Deny("The run was cancelled.".to_owned());
    conversation.pending().iter().map(|call| (call.key().to_owned(), denial())).collect()
}
