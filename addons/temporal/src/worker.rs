//! A process that takes steps of runs.

use std::{fmt, sync::Arc};

use futures::future::BoxFuture;
use toolwright::{Agent, Error, Tool};
use toolwright_store::Store;

type AgentFor = Arc<dyn Fn(String) -> BoxFuture<'static, Result<Agent, Error>> + Send + Sync>;

/// Asks the model and runs calls, for any conversation of a store.
#[derive(Clone)]
pub struct Worker {
    pub(crate) store: Store,
    agent_for: AgentFor,
    /// Each tag with its task queue.
    routes: Vec<(String, String)>,
    /// The task queue of all other calls, if it is not the workflow's.
    pub(crate) calls_queue: Option<String>,
}

impl Worker {
    /// A worker that gets the agent for each step from `agent_for`, given the conversation's id.
    ///
    /// That is the place for per-user [state](Agent::with_state), keys and
    /// [listeners](Agent::on_event). Every worker must build the same tools and limits. After an error
    /// the step is tried again, unless its kind is [`ErrorKind::Config`](toolwright::ErrorKind::Config), which ends the run.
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

    pub(crate) async fn agent(&self, id: &str) -> Result<Agent, Error> {
        (self.agent_for)(id.to_owned()).await
    }

    pub(crate) fn task_queue_of(&self, tool: Option<&Tool>) -> Option<String> {
        let route = self.routes.iter().find(|(tag, _)| tool.is_some_and(|tool| tool.has_tag(tag)));
        route.map(|(_, queue)| queue).or(self.calls_queue.as_ref()).cloned()
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker").field("routes", &self.routes).finish_non_exhaustive()
    }
}
