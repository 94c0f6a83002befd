//! A run that lives in the store, so that any worker can take its next step.

pub(crate) mod advance;
mod decisions;
mod execute;
mod slots;
mod work;

use std::time::Duration;

use tokio::time::sleep;
use toolwright::{Conversation, Error, ErrorKind, Input, Reply};

use crate::{
    Store,
    format::{ACTIVE, CANCELLED, CLAIM, HEAD, JobState, MARK, PROMPT, Phase},
    rows::{MAX_ATTEMPTS, Rows, back_off, too_many_attempts},
};

/// The run of one conversation, for workers in any number of processes.
///
/// The application [submits](Self::submit) prompts and [approves](Self::approve) calls, which needs no
/// agent. After each of those, have a worker call [`advance`](Self::advance), which says what is
/// [next](crate::Next). A step may be delivered twice, or to two workers at once: no call runs twice
/// unless it is read-only. `toolwright-temporal` does this delivery with Temporal.
#[derive(Clone, Debug)]
pub struct Job {
    store: Store,
    id: String,
}

impl Store {
    /// The [`Job`] of the conversation with this id. Nothing is read yet.
    pub fn job(&self, id: impl Into<String>) -> Job {
        Job { store: self.clone(), id: id.into() }
    }
}

impl Job {
    /// Asks for a run with this prompt, as [`Agent::run`](toolwright::Agent::run) does. It creates a missing conversation.
    ///
    /// The prompt joins the conversation when a worker takes it. If the run fails before that,
    /// [`resume`](Self::resume) uses the prompt, and another `submit` replaces it.
    ///
    /// # Errors
    /// [`ErrorKind::StillRunning`] until the last run has stopped, and those of
    /// [`Conversation::check_prompt`].
    pub async fn submit(&self, prompt: impl Into<Input>) -> Result<(), Error> {
        let prompt = prompt.into();
        self.change(|rows, idle| {
            idle?;
            let conversation = rows.conversation()?.unwrap_or_default();
            conversation.check_prompt(&prompt)?;
            rows.put(PROMPT, &prompt)?;
            ask_for_run(rows, &conversation)
        })
        .await
    }

    /// Asks for a run that goes on after a limit, a cancel or an error, as [`Agent::resume`](toolwright::Agent::resume) does.
    ///
    /// # Errors
    /// [`ErrorKind::StillRunning`] until the last run has stopped, and [`ErrorKind::Config`] if
    /// there is no such conversation.
    pub async fn resume(&self) -> Result<(), Error> {
        self.change(|rows, idle| {
            idle?;
            let conversation =
                rows.conversation()?.ok_or_else(|| self.missing("does not exist"))?;
            ask_for_run(rows, &conversation)
        })
        .await
    }

    /// How the last run ended, or `None` while it is under way.
    ///
    /// # Errors
    /// The kind and message of the error that ended the run, and [`ErrorKind::Config`] if nothing
    /// was submitted.
    pub async fn reply(&self) -> Result<Option<Reply>, Error> {
        let is_active =
            |rows: Rows<'_>| Ok(rows.head()?.is_some_and(|it| it.active_job().is_some()));
        if self.read(HEAD).await.and_then(is_active)? {
            return Ok(None);
        }
        let rows = self.read_recent().await?;
        let no_job = || self.missing("has no run for workers");
        let head = rows.head()?.ok_or_else(no_job)?;
        match head.job.as_ref().ok_or_else(no_job)?.phase.clone() {
            Phase::Active => Ok(None),
            Phase::Stopped(stop) => {
                let stop = serde_json::from_value(stop)
                    .map_err(|cause| rows.damaged(HEAD).with_source(cause))?;
                Ok(Some(rows.run(&head)?.ok_or_else(|| rows.damaged(HEAD))?.reply(stop)))
            }
            Phase::Failed { kind, message } => {
                Err(Error::new(serde_json::from_value(kind).unwrap_or(ErrorKind::Load), message))
            }
        }
    }

    /// Repeats `edit` until its changes are written. It is told whether anything still runs.
    async fn change(
        &self,
        edit: impl Fn(&mut Rows<'_>, Result<(), Error>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for attempt in 0..MAX_ATTEMPTS {
            let mut rows = self.read_recent().await?;
            // An active job's claims are its workers' business.
            if rows.tag(ACTIVE).is_none() && rows.find_abandoned(CLAIM, None).await? {
                continue;
            }
            let idle = rows.check_nothing_runs(None);
            edit(&mut rows, idle)?;
            if rows.commit_under_head().await? {
                return Ok(());
            }
            back_off(attempt).await;
        }
        Err(too_many_attempts(&self.id))
    }

    async fn read(&self, prefix: &str) -> Result<Rows<'_>, Error> {
        Rows::read(&self.store, &self.id, prefix).await
    }

    async fn read_recent(&self) -> Result<Rows<'_>, Error> {
        Rows::read_recent(&self.store, &self.id).await
    }

    /// Whether the job is active, and not cancelled.
    async fn goes_on(&self) -> Result<bool, Error> {
        let marks = self.read(MARK).await?;
        Ok(marks.tag(ACTIVE).is_some() && marks.tag(CANCELLED).is_none())
    }

    /// Ends once the run is cancelled or over. Workers hear of a cancel through the store alone.
    async fn until_cancelled(&self) {
        loop {
            self.pause().await;
            if matches!(self.goes_on().await, Ok(false)) {
                return;
            }
        }
    }

    async fn pause(&self) {
        sleep(Duration::from_secs(1).min(self.store.lease() / 3)).await;
    }

    fn missing(&self, what: &str) -> Error {
        Error::new(ErrorKind::Config, format!("conversation {:?} {what}", self.id))
    }
}

fn ask_for_run(rows: &mut Rows<'_>, conversation: &Conversation) -> Result<(), Error> {
    rows.remove_under(CLAIM);
    rows.put_conversation(conversation, Some(JobState::default()))
}
