//! What an application asks of its conversations.

use std::{fmt, time::Duration};

use serde_json::Value;
use temporalio_client::{
    WorkflowGetResultOptions, WorkflowStartOptions, errors::WorkflowGetResultError,
};
use toolwright::{Decision, Error, ErrorKind, Input, Outcome, Pending, Reply};
use toolwright_store::Store;

use crate::workflow::{ConversationWorkflow, Start};

/// Temporal's timers are no finer than this.
const SHORTEST_HEARTBEAT: Duration = Duration::from_secs(1);
/// More than a race with other clients explains.
const MAX_FRUITLESS_WAKES: usize = 10;

/// Starts runs on Temporal's workers, and decides their calls. It needs no agent. Clones are cheap.
///
/// Each change is written to the store first, and has the errors of the same
/// [`Job`](toolwright_store::Job) method. [`ErrorKind::WorkersUnreachable`] means that it is stored, and
/// Temporal could not be told: call [`wake`](Self::wake) later.
#[derive(Clone)]
pub struct Client {
    temporal: temporalio_client::Client,
    store: Store,
    task_queue: String,
}

impl Client {
    /// A client for the workers of this task queue, which must use the same database. A worker
    /// that is silent for the store's [lease](Store::with_lease) is taken for dead.
    pub fn new(
        temporal: temporalio_client::Client,
        store: Store,
        task_queue: impl Into<String>,
    ) -> Self {
        Self { temporal, store, task_queue: task_queue.into() }
    }

    /// Starts a run with this prompt, in a new conversation or after the last reply.
    pub async fn send(&self, id: &str, prompt: impl Into<Input>) -> Result<(), Error> {
        self.store.job(id).submit(prompt).await?;
        self.wake(id).await
    }

    /// Goes on after a limit, a cancel or an error.
    pub async fn resume(&self, id: &str) -> Result<(), Error> {
        self.store.job(id).resume().await?;
        self.wake(id).await
    }

    /// The calls that wait for approval. [`Store::waiting`] finds the conversations that have some.
    pub async fn pending(&self, id: &str) -> Result<Vec<Pending>, Error> {
        Ok(self.store.load(id).await?.unwrap_or_default().pending())
    }

    /// The calls that wait for an [answer](Self::answer).
    pub async fn suspended(&self, id: &str) -> Result<Vec<Pending>, Error> {
        Ok(self.store.load(id).await?.unwrap_or_default().suspended())
    }

    /// [`Job::decide`](toolwright_store::Job::decide), and then the workers go on. Of two approvals of
    /// one call, the second gets [`ErrorKind::UnknownCall`].
    pub async fn decide(&self, id: &str, key: &str, decision: Decision) -> Result<(), Error> {
        self.store.job(id).decide(key, decision).await?;
        self.wake(id).await
    }

    /// Short for [`decide`](Self::decide) with [`Decision::Approve`].
    pub async fn approve(&self, id: &str, key: &str) -> Result<(), Error> {
        self.decide(id, key, Decision::Approve).await
    }

    /// Short for [`decide`](Self::decide) with [`Decision::ApproveEdited`].
    pub async fn approve_edited(&self, id: &str, key: &str, arguments: Value) -> Result<(), Error> {
        self.decide(id, key, Decision::ApproveEdited(arguments)).await
    }

    /// Short for [`decide`](Self::decide) with [`Decision::Deny`].
    pub async fn deny(&self, id: &str, key: &str, reason: &str) -> Result<(), Error> {
        self.decide(id, key, Decision::Deny(reason.to_owned())).await
    }

    /// Short for [`decide`](Self::decide) with [`Decision::Answer`].
    pub async fn answer(
        &self,
        id: &str,
        key: &str,
        answer: impl Into<Outcome>,
    ) -> Result<(), Error> {
        self.decide(id, key, Decision::Answer(answer.into())).await
    }

    /// [Cancels](toolwright_store::Job::cancel) the run. Its reply comes once its running calls end.
    pub async fn cancel(&self, id: &str) -> Result<(), Error> {
        self.store.job(id).cancel().await?;
        self.wake(id).await
    }

    /// Waits until the run stops, also for approval, and gives its reply or the error that ended it.
    /// Any process can ask, at any later time. Dropping the future changes nothing.
    ///
    /// It [wakes](Self::wake) a run that has no workflow, unless an operator has stopped that.
    pub async fn reply(&self, id: &str) -> Result<Reply, Error> {
        let job = self.store.job(id);
        if let Some(reply) = job.reply().await? {
            return Ok(reply);
        }
        let workflow =
            self.temporal.get_workflow_handle::<ConversationWorkflow>(self.workflow_id(id));
        let mut has_failed = false;
        for _ in 0..MAX_FRUITLESS_WAKES {
            let ended = workflow.get_result(WorkflowGetResultOptions::default()).await;
            if let Some(reply) = job.reply().await? {
                return Ok(reply);
            }
            match ended {
                // Whoever changed the store has not told Temporal, or not yet.
                Ok(()) | Err(WorkflowGetResultError::NotFound(_)) => {}
                // The workflow did not outlast an outage of the store.
                Err(WorkflowGetResultError::Failed(_)) if !has_failed => has_failed = true,
                Err(cause) => return Err(unfinished(id).with_source(cause)),
            }
            self.wake(id).await?;
        }
        let message = format!(
            "the workers find no run in conversation {id:?}; do they use the client's database?"
        );
        Err(Error::new(ErrorKind::Config, message))
    }

    /// Makes sure that workers look at the conversation. It does no harm at any time.
    ///
    /// A process can die between its write to the store and its word to Temporal, so now and then
    /// wake each of [`Store::active`].
    pub async fn wake(&self, id: &str) -> Result<(), Error> {
        let heartbeat = self.store.lease().max(SHORTEST_HEARTBEAT);
        let heartbeat_ms = heartbeat.as_millis().try_into().unwrap_or(u64::MAX);
        let signalled = self.temporal.signal_with_start_workflow(
            ConversationWorkflow::run,
            Start { id: id.to_owned(), heartbeat_ms },
            ConversationWorkflow::wake,
            (),
            WorkflowStartOptions::new(&self.task_queue, self.workflow_id(id)).build(),
        );
        signalled.await.map(drop).map_err(|cause| unfinished(id).with_source(cause))
    }

    /// Applications that share a namespace may use the same ids.
    fn workflow_id(&self, id: &str) -> String {
        format!("toolwright/{}/{id}", self.task_queue)
    }
}

fn unfinished(id: &str) -> Error {
    let message = format!("the run of conversation {id:?} is stored, and may need a `wake`");
    Error::new(ErrorKind::WorkersUnreachable, message)
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("task_queue", &self.task_queue).finish_non_exhaustive()
    }
}
