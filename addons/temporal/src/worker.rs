//! A process that takes steps of runs.

use std::{fmt, pin::pin, sync::Arc};

use futures::{
    FutureExt,
    future::{BoxFuture, Either, join, select},
};
use temporalio_sdk::{
    Runtime, WorkerOptions,
    runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder, WorkerTuner},
};
use toolwright::{Agent, Error, ErrorKind, Tool};
use toolwright_store::Store;

use crate::{activities::Activities, workflow::ConversationWorkflow};

/// For each task queue. It is below tokio's 512 threads for blocking code, which the store needs too.
const MAX_ACTIVITIES: usize = 500;

type AgentFor = Arc<dyn Fn(String) -> BoxFuture<'static, Result<Agent, Error>> + Send + Sync>;

/// Asks the model and runs calls, for any conversation of a store.
#[derive(Clone)]
pub struct Worker {
    pub(crate) store: Store,
    agent_for: AgentFor,
    /// Each tag with its task queue.
    routes: Vec<(String, String)>,
    /// The task queue of all other calls, if it is not the workflow's.
    calls_queue: Option<String>,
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
        let agent_for: AgentFor = Arc::new(move |id| Box::pin(agent_for(id)));
        Self { store, agent_for, routes: Vec::new(), calls_queue: None }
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
    /// Calls go through a second task queue, `<task_queue>/calls`, so that long ones cannot keep a
    /// new prompt waiting. The worker takes up to 500 activities at a time from each queue.
    ///
    /// # Errors
    /// [`ErrorKind::Connection`] if Temporal refuses the worker, as for an unknown namespace.
    pub async fn run(
        mut self,
        temporal: temporalio_client::Client,
        task_queue: &str,
        shutdown: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        let runtime = Runtime::from_current_tokio(Default::default()).map_err(cannot_work)?;
        let calls_queue = self.calls_queue.insert(format!("{task_queue}/calls")).clone();
        let for_calls = WorkerOptions::new(calls_queue).tuner(tuner());
        let for_calls = for_calls.register_activities(Activities(self.clone())).build();
        let start = |options| {
            temporalio_sdk::Worker::new(&runtime, temporal.clone(), options).map_err(cannot_work)
        };
        let (mut steps, mut calls) = (start(self.options(task_queue)?)?, start(for_calls)?);
        let stops = [steps.shutdown_handle(), calls.shutdown_handle()];
        let stop = || stops.iter().for_each(|stop| stop());
        // If one fails, the other still finishes what it has begun.
        let running = join(steps.run().inspect(|_| stop()), calls.run().inspect(|_| stop()));
        let (steps, calls) = match select(pin!(running), pin!(shutdown)).await {
            Either::Left((ended, _)) => ended,
            Either::Right(((), running)) => {
                stop();
                running.await
            }
        };
        steps.and(calls).map_err(cannot_work)
    }

    /// Options with the workflow and its activities, for a [`temporalio_sdk::Worker`] that you tune
    /// and run yourself, or for a replay. That worker runs steps and calls on the one task queue, so
    /// they share its slots.
    ///
    /// # Errors
    /// If Temporal's SDK refuses the workflow.
    pub fn options(self, task_queue: &str) -> Result<WorkerOptions, Error> {
        let options =
            WorkerOptions::new(task_queue).tuner(tuner()).register_activities(Activities(self));
        Ok(options.register_workflow::<ConversationWorkflow>().map_err(cannot_work)?.build())
    }

    pub(crate) async fn agent(&self, id: &str) -> Result<Agent, Error> {
        (self.agent_for)(id.to_owned()).await
    }

    pub(crate) fn task_queue_of(&self, tool: Option<&Tool>) -> Option<String> {
        let route = self.routes.iter().find(|(tag, _)| tool.is_some_and(|tool| tool.has_tag(tag)));
        route.map(|(_, queue)| queue).or(self.calls_queue.as_ref()).cloned()
    }
}

fn tuner() -> WorkerTuner {
    let slots = || FixedSizeSlotSupplier::new(MAX_ACTIVITIES);
    TunerHolder::builder()
        .activity_task_slot_supplier(slots())
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(100))
        .local_activity_task_slot_supplier(slots())
        .nexus_task_slot_supplier(slots())
        .build()
        .into()
}

fn cannot_work(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::new(ErrorKind::Connection, "the Temporal worker cannot run").with_source(cause)
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker").field("routes", &self.routes).finish_non_exhaustive()
    }
}
