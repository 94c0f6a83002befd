//! The steps of a stored run, as activities. What they take and give is in Temporal's history.

use std::{
    convert::Infallible,
    panic::AssertUnwindSafe,
    pin::pin,
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures::{
    FutureExt,
    future::{Either, select},
};
use serde::{Deserialize, Serialize};
use temporalio_macros::activities;
use temporalio_sdk::{
    ApplicationFailure,
    activities::{ActivityContext, ActivityError},
};
use toolwright::{Agent, Error, ErrorKind, Event};
use toolwright_store::{Job, Next};

use crate::worker::Worker;

/// With the default lease, the pauses double from a second, and add up to two minutes.
pub(crate) const MAX_ATTEMPTS: u32 = 8;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Plan {
    Advance,
    Execute(Vec<RoutedCall>),
    Stop,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RoutedCall {
    pub key: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_queue: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CallId {
    pub id: String,
    pub key: String,
}

pub(crate) struct Activities(pub Worker);

#[activities]
impl Activities {
    #[activity(name = "toolwright.advance.v1")]
    pub(crate) async fn advance(
        self: Arc<Self>,
        ctx: ActivityContext,
        id: String,
    ) -> Result<Plan, ActivityError> {
        let step = Step::new(&self.0, &id);
        Ok(step.attempt(&ctx, step.plan()).await?.unwrap_or(Plan::Stop))
    }

    #[activity(name = "toolwright.execute.v1")]
    pub(crate) async fn execute(
        self: Arc<Self>,
        ctx: ActivityContext,
        call: CallId,
    ) -> Result<(), ActivityError> {
        let step = Step::new(&self.0, &call.id);
        let work = async { step.job.execute(step.agent().await?, &call.key).await };
        step.attempt(&ctx, work).await.map(drop)
    }

    /// For a step whose last attempt could not end the run. It gives `None` once the run has ended,
    /// and a plan if the run should go on.
    #[activity(name = "toolwright.give_up.v1")]
    pub(crate) async fn give_up(
        self: Arc<Self>,
        ctx: ActivityContext,
        id: String,
    ) -> Result<Option<Plan>, ActivityError> {
        let step = Step::new(&self.0, &id);
        let work = async {
            // The first attempt failed too, so the store was down. The run goes on once it is back.
            if ctx.info().attempt > 1 {
                return self.0.store.load(&id).await.map(|_| Some(Plan::Advance));
            }
            // Only its listeners need the agent, and building it may be what failed.
            _ = AssertUnwindSafe(step.agent()).catch_unwind().await;
            let message =
                format!("a step failed on {MAX_ATTEMPTS} attempts; see the workers' logs");
            step.fail(&Error::new(ErrorKind::Fatal, message)).await.map(|()| None)
        };
        step.attempt(&ctx, work).await.map(Option::flatten)
    }
}

/// One attempt of an activity.
struct Step<'a> {
    worker: &'a Worker,
    id: &'a str,
    job: Job,
    agent: OnceLock<Agent>,
}

impl<'a> Step<'a> {
    fn new(worker: &'a Worker, id: &'a str) -> Self {
        Self { worker, id, job: worker.store.job(id), agent: OnceLock::new() }
    }

    async fn agent(&self) -> Result<&Agent, Error> {
        let agent = self.worker.agent(self.id).await?;
        Ok(self.agent.get_or_init(|| agent))
    }

    /// Ends the run if it is under way, and tells the listeners if the agent could be built.
    async fn fail(&self, error: &Error) -> Result<(), Error> {
        let was_under_way = matches!(self.job.reply().await, Ok(None));
        self.job.fail(error).await?;
        if let Some(agent) = self.agent.get().filter(|_| was_under_way) {
            agent.emit(&Event::run_failed(error));
        }
        Ok(())
    }

    async fn plan(&self) -> Result<Plan, Error> {
        let agent = self.agent().await?;
        match self.job.advance(agent).await? {
            Next::Advance => Ok(Plan::Advance),
            Next::Stopped => Ok(Plan::Stop),
            Next::Execute(calls) => {
                let tools = agent.tools()?;
                let routed = calls.iter().map(|call| RoutedCall {
                    key: call.key().to_owned(),
                    task_queue: self.worker.task_queue_of(tools.get(call.tool_name())),
                });
                Ok(Plan::Execute(routed.collect()))
            }
            _ => Err(Error::new(
                ErrorKind::Config,
                "the store asks for a step that this toolwright-temporal does not know; upgrade it",
            )),
        }
    }

    /// Does the work with a heartbeat. It gives `None` if the work failed for good, which ends the run.
    async fn attempt<T>(
        &self,
        ctx: &ActivityContext,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<Option<T>, ActivityError> {
        // Temporal's SDK would put the panic's text in the history.
        let work = AssertUnwindSafe(work).catch_unwind().map(|ended| {
            let message = "a step panicked; the worker's stderr has the cause";
            ended.unwrap_or_else(|_| Err(Error::new(ErrorKind::Fatal, message)))
        });
        let error = match select(pin!(work), pin!(keep_beating(ctx))).await {
            Either::Left((Ok(value), _)) => return Ok(Some(value)),
            Either::Left((Err(error), _)) => error,
        };
        let attempt = ctx.info().attempt;
        tracing::warn!(?error, conversation = self.id, attempt, "a step of a run failed");
        let is_final = attempt >= MAX_ATTEMPTS || error.kind() == ErrorKind::Config;
        if is_final && self.fail(&error).await.is_ok() {
            return Ok(None);
        }
        // The message could quote a prompt or a key, so the history gets only the kind.
        let failure = format!("{:?}: the worker's log has the cause", error.kind());
        Err(ActivityError::application(ApplicationFailure::new(failure)))
    }
}

/// It ignores Temporal's cancel, since a call that has begun must end and store its result.
async fn keep_beating(ctx: &ActivityContext) -> Infallible {
    let pause = ctx.info().heartbeat_timeout.map_or(Duration::from_secs(1), |limit| limit / 4);
    loop {
        tokio::time::sleep(pause).await;
        _ = ctx.record_heartbeat(()).await;
    }
}
