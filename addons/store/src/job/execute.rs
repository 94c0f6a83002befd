//! Runs one call of a job.

use std::pin::pin;

use futures_util::future::{Either, select};
use toolwright::{Agent, CallRequest, CallResult, CancelToken, Error, ErrorKind, Session};

use super::Job;
use crate::{
    format::CLAIM,
    lease::{ClaimState, Lease},
    rows::{MAX_ATTEMPTS, Rows, too_many_attempts},
};

impl Job {
    /// Claims a call of [`Next::Execute`](crate::Next::Execute), runs it, and stores its result. A
    /// tool's error is a result.
    ///
    /// If another worker has the claim, this waits until that one finishes or its lease ends, and
    /// runs nothing. The next [`advance`](Self::advance) then has the result, or takes the call for
    /// lost.
    ///
    /// # Errors
    /// If the store fails or lacks the conversation, or the agent gives no [session](Agent::session). It is safe to try again.
    pub async fn execute(&self, agent: &Agent, key: &str) -> Result<(), Error> {
        for _ in 0..MAX_ATTEMPTS {
            let mut rows = self.read_all().await?;
            // Success would have this call handed out again at once, without end.
            let head = rows.head()?.ok_or_else(|| {
                let message =
                    format!("conversation {:?} was deleted, or is in another database", self.id);
                Error::new(ErrorKind::Load, message)
            })?;
            match rows.claim_state(key).await? {
                Some(ClaimState::Offered) => {}
                Some(ClaimState::Held) => return self.wait_for_holder(key).await,
                Some(ClaimState::Expired) | None => return Ok(()),
            }
            let goes_on = head.active_job().is_some_and(|job| !job.is_cancelled);
            let Some(run) = rows.run(&head)?.filter(|_| goes_on) else { return Ok(()) };
            let Some(call) = run.running_calls().into_iter().find(|call| call.key() == key) else {
                return Ok(());
            };
            let token = CancelToken::new();
            let session = agent.clone().cancel_on(token.clone()).session(&run)?;
            let lease = Lease::start(&self.store, &self.id);
            rows.hold(key, lease.holder()).await?;
            if rows.commit().await? {
                // The history is not needed while the tool runs.
                drop((rows, run));
                return lease.finish(&self.run_call(&session, &call, &token).await).await;
            }
        }
        Err(too_many_attempts(&self.id))
    }

    async fn run_call(
        &self,
        session: &Session,
        call: &CallRequest,
        token: &CancelToken,
    ) -> CallResult {
        match select(pin!(session.execute(call)), pin!(self.until_cancelled())).await {
            Either::Left((result, _)) => result,
            Either::Right(((), running)) => {
                token.cancel();
                running.await
            }
        }
    }

    async fn wait_for_holder(&self, key: &str) -> Result<(), Error> {
        loop {
            self.pause().await;
            let rows = Rows::read(&self.store, &self.id, CLAIM).await?;
            if !matches!(rows.claim_state(key).await?, Some(ClaimState::Held)) {
                return Ok(());
            }
        }
    }
}
