//! Has a worker poll Temporal's task queues.

use std::pin::pin;

use futures::{
    FutureExt,
    future::{Either, join, select},
};
use temporalio_sdk::{
    Runtime, WorkerOptions,
    runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder, WorkerTuner},
};
use toolwright::{Error, ErrorKind};

use crate::{activities::Activities, worker::Worker, workflow::ConversationWorkflow};

/// For each task queue. It is below tokio's 512 threads for blocking code, which the store needs too.
const MAX_ACTIVITIES: usize = 500;

impl Worker {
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
