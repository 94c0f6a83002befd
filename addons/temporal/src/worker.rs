//! A process that takes steps of runs.

use std::{fmt, pin::pin, sync::Arc};

use futures::future::{BoxFuture, Either, select};
use temporalio_sdk::{Runtime, WorkerOptions};
use toolwright::{Agent, Error, ErrorKind, Tool};
use toolwright_store::Store;

use crate::{activities::Activities, workflow::ConversationWorkflow};

type AgentFor = Arc<dyn Fn(String) -> BoxFuture<'static, Result<Agent, Error>> + Send + Sync>;

/// Asks the model and runs calls, for any conversation of a store.
#[derive(Clone)]
pub struct Worker {
    pub(crate) store: Store,
    agent_for: AgentFor,
    /// Each tag with its task queue.
    routes: Vec<(String, String)>,
}

impl Worker {
    /// A worker that gets the agent for each step from `agent_for`, given the conversation's id.
    ///
    /// That is the place for per-user [state](Agent::with_state), keys and
    /// [listeners](Agent::on_event). Every worker must build the same tools and limits. After an error
    /// the step is tried again, unless its kind is [`ErrorKind::Config`], which ends the run.
    pub fn new<F, R>(store: Store, agent_for: F) -> Self
    where
        F: Fn(String) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Agent, Error>> + Send + 'static,
    {
        Self { store, agent_for: Arc::new(move |id| Box::pin(agent_for(id))), routes: Vec::new() }
    }

    /// Sends the calls of each tool with this tag to another task queue. The first route that fits
    /// counts. Set it on the workers of the client's task queue, and [run](Self::run) a worker on
    /// `task_queue`: until one does, those calls wait.
    #[must_use]
    pub fn route_tag(mut self, tag: impl Into<String>, task_queue: impl Into<String>) -> Self {
        self.routes.push((tag.into(), task_queue.into()));
        self
    }

    /// Works on this task queue until `shutdown` completes, and then finishes the steps that it has
    /// begun. The future is not `Send`, so await it in `main`.
    ///
    /// # Errors
    /// [`ErrorKind::Connection`] if Temporal refuses the worker, as for an unknown namespace.
    pub async fn run(
        self,
        temporal: temporalio_client::Client,
        task_queue: &str,
        shutdown: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        let runtime = Runtime::from_current_tokio(Default::default()).map_err(cannot_work)?;
        let worker = temporalio_sdk::Worker::new(&runtime, temporal, self.options(task_queue)?);
        let mut worker = worker.map_err(cannot_work)?;
        let stop = worker.shutdown_handle();
        match select(pin!(worker.run()), pin!(shutdown)).await {
            Either::Left((ended, _)) => ended,
            Either::Right(((), running)) => {
                stop();
                running.await
            }
        }
        .map_err(cannot_work)
    }

    /// Options with the workflow and its activities, for a [`temporalio_sdk::Worker`] that you tune
    /// and run yourself, or for a replay.
    ///
    /// # Errors
    /// If Temporal's SDK refuses the workflow.
    pub fn options(self, task_queue: &str) -> Result<WorkerOptions, Error> {
        let options = WorkerOptions::new(task_queue).register_activities(Activities(self));
        Ok(options.register_workflow::<ConversationWorkflow>().map_err(cannot_work)?.build())
    }

    pub(crate) async fn agent(&self, id: &str) -> Result<Agent, Error> {
        (self.agent_for)(id.to_owned()).await
    }

    pub(crate) fn task_queue_of(&self, tool: &Tool) -> Option<String> {
        self.routes.iter().find(|(tag, _)| tool.has_tag(tag)).map(|(_, queue)| queue.clone())
    }
}

fn cannot_work(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::new(ErrorKind::Connection, "the Temporal worker cannot run").with_source(cause)
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker").field("routes", &self.routes).finish_non_exhaustive()
    }
}
