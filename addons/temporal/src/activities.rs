//! The steps of a stored run, as activities. What they take and give is in Temporal's history.

use std::{convert::Infallible, panic::AssertUnwindSafe, pin::pin, sync::Arc, time::Duration};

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
use toolwright::{Error, ErrorKind};
use toolwright_store::Next;

use crate::{worker::Worker, workflow::MAX_ATTEMPTS};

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
        Ok(self.attempt(&ctx, &id, self.plan(&id)).await?.unwrap_or(Plan::Stop))
    }

    #[activity(name = "toolwright.execute.v1")]
    pub(crate) async fn execute(
        self: Arc<Self>,
        ctx: ActivityContext,
        call: CallId,
    ) -> Result<(), ActivityError> {
        let CallId { id, key } = &call;
        let work = async { self.0.store.job(id).execute(&self.0.agent(id).await?, key).await };
        self.attempt(&ctx, id, work).await.map(drop)
    }

    /// For a step whose last attempt could not say why it failed.
    #[activity(name = "toolwright.give_up.v1")]
    pub(crate) async fn give_up(
        self: Arc<Self>,
        ctx: ActivityContext,
        id: String,
    ) -> Result<(), ActivityError> {
        let message = format!("a step failed on {MAX_ATTEMPTS} attempts; see the workers' logs");
        let (job, error) = (self.0.store.job(&id), Error::new(ErrorKind::Fatal, message));
        self.attempt(&ctx, &id, job.fail(&error)).await.map(drop)
    }
}

impl Activities {
    async fn plan(&self, id: &str) -> Result<Plan, Error> {
        let agent = self.0.agent(id).await?;
        match self.0.store.job(id).advance(&agent).await? {
            Next::Advance => Ok(Plan::Advance),
            Next::Stopped => Ok(Plan::Stop),
            Next::Execute(calls) => {
                let tools = agent.tools()?;
                let routed = calls.iter().map(|call| RoutedCall {
                    key: call.key().to_owned(),
                    task_queue: tools.get(call.tool_name()).and_then(|it| self.0.task_queue_of(it)),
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
        id: &str,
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
        tracing::warn!(?error, conversation = id, attempt, "a step of a run failed");
        let is_final = attempt >= MAX_ATTEMPTS || error.kind() == ErrorKind::Config;
        if is_final && self.0.store.job(id).fail(&error).await.is_ok() {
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
