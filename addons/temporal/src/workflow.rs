//! The workflow of one conversation. It knows only which activities are under way.
//!
//! Running workflows replay through this code. Keep the names, the payloads and the order of the
//! commands, or guard a change with `patched`; the histories in `tests/fixtures` must replay.

use std::{pin::pin, time::Duration};

use futures::{
    FutureExt,
    future::{Either, LocalBoxFuture, select, select_all},
};
use serde::{Deserialize, Serialize};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityExecutionError, ActivityOptions, ContinueAsNewOptions, SyncWorkflowContext,
    WorkflowContext, WorkflowResult,
};

use crate::activities::{Activities, CallId, MAX_ATTEMPTS, Plan, RoutedCall};

/// Temporal demands a limit. A dead worker is noticed much sooner, by its heartbeat.
const LONGEST_ACTIVITY: Duration = Duration::from_hours(7 * 24);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Start {
    /// The conversation's id.
    pub id: String,
    pub heartbeat_ms: u64,
}

#[workflow]
#[derive(Default)]
pub(crate) struct ConversationWorkflow {
    /// The store has changed since the last `advance` began.
    is_woken: bool,
}

#[workflow_methods]
impl ConversationWorkflow {
    /// It ends whenever the run stops, also for approval. The next signal starts it again.
    #[run(name = "toolwright.conversation.v1")]
    pub(crate) async fn run(ctx: &mut WorkflowContext<Self>, start: Start) -> WorkflowResult<()> {
        let mut driver = Driver { ctx, start: &start, keys: Vec::new(), calls: Vec::new() };
        loop {
            driver.ctx.state_mut(|state| state.is_woken = false);
            let is_stopped = match driver.take_step().await {
                Ok(is_stopped) => is_stopped,
                Err(cancelled @ ActivityExecutionError::Cancelled(_)) => {
                    return Err(cancelled.into());
                }
                Err(_) => driver.give_up().await?.is_none(),
            };
            if is_stopped {
                if !driver.ctx.state(|state| state.is_woken) {
                    return Ok(());
                }
                // What is left belongs to the run before, and must not fail the next one.
                (driver.keys, driver.calls) = Default::default();
            }
            // The new workflow finds the running calls in the store, and waits for their claims.
            if driver.ctx.continue_as_new_suggested() {
                driver.ctx.continue_as_new(start.clone(), ContinueAsNewOptions::default())?;
            }
        }
    }

    #[signal(name = "wake")]
    pub(crate) fn wake(&mut self, _: &mut SyncWorkflowContext<Self>, _: ()) {
        self.is_woken = true;
    }
}

struct Driver<'a> {
    ctx: &'a WorkflowContext<ConversationWorkflow>,
    start: &'a Start,
    /// The keys of `calls`, in the same order.
    keys: Vec<String>,
    calls: Vec<LocalBoxFuture<'a, Result<(), ActivityExecutionError>>>,
}

impl Driver<'_> {
    /// Whether the run has stopped. It fails once an activity has used all its attempts.
    async fn take_step(&mut self) -> Result<bool, ActivityExecutionError> {
        let (id, options) = (self.start.id.clone(), self.options(None));
        match self.ctx.execute_activity(Activities::advance, id, options).await? {
            Plan::Advance => {}
            Plan::Execute(calls) => {
                calls.into_iter().for_each(|call| self.execute(call));
                self.wait_for_change().await?;
            }
            Plan::Stop => return Ok(true),
        }
        Ok(false)
    }

    fn execute(&mut self, RoutedCall { key, task_queue }: RoutedCall) {
        if !self.keys.contains(&key) {
            let call = CallId { id: self.start.id.clone(), key: key.clone() };
            let options = self.options(task_queue);
            self.calls
                .push(self.ctx.execute_activity(Activities::execute, call, options).boxed_local());
            self.keys.push(key);
        }
    }

    /// Waits for a signal or the end of a call, and takes every call that has ended.
    async fn wait_for_change(&mut self) -> Result<(), ActivityExecutionError> {
        let mut woken = pin!(self.ctx.wait_condition(|state| state.is_woken));
        let mut has_changed = false;
        while !self.calls.is_empty() {
            let first = select_all(&mut self.calls).map(|(result, place, _)| (result, place));
            let ended = if has_changed {
                first.now_or_never()
            } else {
                match select(first, &mut woken).await {
                    Either::Left((ended, _)) => Some(ended),
                    // After a cancel of the workflow, the next activity fails as cancelled.
                    Either::Right(_) => None,
                }
            };
            let Some((result, place)) = ended else { break };
            drop((self.keys.remove(place), self.calls.remove(place)));
            result?;
            has_changed = true;
        }
        Ok(())
    }

    async fn give_up(&self) -> Result<Option<Plan>, ActivityExecutionError> {
        self.ctx
            .execute_activity(Activities::give_up, self.start.id.clone(), self.options(None))
            .await
    }

    fn options(&self, task_queue: Option<String>) -> ActivityOptions {
        let heartbeat = Duration::from_millis(self.start.heartbeat_ms);
        let first_pause = Duration::from_secs(1).min(heartbeat / 30);
        let retries = RetryPolicy::builder().initial_interval(first_pause);
        ActivityOptions::with_start_to_close_timeout(LONGEST_ACTIVITY)
            .heartbeat_timeout(heartbeat)
            .retry_policy(retries.maximum_attempts(MAX_ATTEMPTS).build())
            .maybe_task_queue(task_queue)
            .build()
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use temporalio_common::protos::temporal::api::history::v1::History;
    use temporalio_sdk::workflow_replayer::{WorkflowReplayer, WorkflowReplayerOptions};

    use super::ConversationWorkflow;

    /// In protobuf, since the SDK's JSON changes with its releases. These files never change.
    const CALLS_AND_SIGNALS: &[u8] = include_bytes!("../tests/fixtures/v1-calls-and-signals.binpb");
    const CONTINUED_AS_NEW: &[u8] = include_bytes!("../tests/fixtures/v1-continued-as-new.binpb");
    const GIVEN_UP: &[u8] = include_bytes!("../tests/fixtures/v1-given-up.binpb");

    async fn replay(history: &[u8]) -> Result<(), impl std::error::Error> {
        let options = WorkflowReplayerOptions::new().register_workflow::<ConversationWorkflow>();
        let replayer = WorkflowReplayer::new(options.unwrap().build()).unwrap();
        replayer.replay_workflow(History::decode(history).unwrap().into()).await
    }

    #[tokio::test]
    async fn the_histories_of_version_1_replay() {
        for history in [CALLS_AND_SIGNALS, CONTINUED_AS_NEW, GIVEN_UP] {
            replay(history).await.unwrap();
        }
    }

    #[tokio::test]
    async fn a_history_with_another_activity_does_not_replay() {
        let mut other = CALLS_AND_SIGNALS.to_vec();
        let name = other.windows(10).position(|bytes| bytes == b"execute.v1").unwrap();
        other[name..name + 10].copy_from_slice(b"give_up.v1");
        assert!(replay(&other).await.is_err());
    }
}
