//! Runs one call of a job.

use std::{pin::pin, time::Duration};

use futures_util::future::{Either, select};
use toolwright::{
    Agent, CallRequest, CallResult, CancelToken, Error, ErrorKind, OutcomeKind, Run, Session,
};

use super::{Job, slots::free_when_ended};
use crate::{
    claims::ClaimState,
    format::{Claim, HEAD, Offer, claim_name},
    lease::{Ending, Lease},
    rows::{MAX_ATTEMPTS, back_off, too_many_attempts},
};

/// How long the attempts to store a result go on. It exists nowhere else.
const PATIENCE_FOR_RESULT: Duration = Duration::from_hours(1);

impl Job {
    /// Claims a call of [`Next::Execute`](crate::Next::Execute), runs it, and stores its result. A
    /// tool's error is a result.
    ///
    /// If another worker has the claim, this waits until that one finishes or its lease ends, and
    /// runs nothing. The next [`advance`](Self::advance) then has the result, or takes the call for
    /// lost. It also waits while blocking code that timed out has the slots which the call needs.
    ///
    /// # Errors
    /// If the store fails or lacks the conversation, or the agent gives no
    /// [session](Agent::session). It is safe to try again.
    pub async fn execute(&self, agent: &Agent, key: &str) -> Result<(), Error> {
        let (name, mut conflicts) = (claim_name(key), 0);
        while conflicts < MAX_ATTEMPTS {
            let mut rows = self.read(&name).await?;
            let Some(claim) = rows.get::<Claim>(&name)? else { return self.check_exists().await };
            match claim.state() {
                ClaimState::Offered if self.goes_on().await? => {}
                ClaimState::Held => return self.wait_for_holder(key).await,
                ClaimState::Offered | ClaimState::Abandoned => return Ok(()),
            }
            let Some((incarnation, run)) = self.open_offer(claim.offer).await? else {
                return Ok(());
            };
            let Some(call) = run.running_calls().into_iter().find(|call| call.key() == key) else {
                return Ok(());
            };
            let token = CancelToken::new();
            let session = self.with_whole_history(agent).cancel_on(token.clone()).session(&run)?;
            drop(run);
            if !self.has_room(&mut rows, session.slots_needed(&call), &session).await? {
                self.pause().await;
                continue;
            }
            let lease = Lease::start(&self.store, &self.id, &name)?;
            rows.hold(&name, lease.holder(), None).await?;
            if rows.commit().await? {
                drop(rows);
                let slots = session.free_slots();
                let result = self.run_call(&session, &call, &token).await;
                let occupied_slots = slots - session.free_slots();
                let ending = Ending { result: &result, incarnation: &incarnation, occupied_slots };
                let was_held = lease.finish(&ending, PATIENCE_FOR_RESULT).await?;
                if occupied_slots > 0 {
                    tokio::spawn(free_when_ended(lease, session, slots));
                }
                return if was_held { Ok(()) } else { self.end_needless_wait(result).await };
            }
            back_off(conflicts).await;
            conflicts += 1;
        }
        Err(too_many_attempts(&self.id))
    }

    /// Success would have a call handed out again at once, without end.
    async fn check_exists(&self) -> Result<(), Error> {
        self.read(HEAD).await?.head()?.map(drop).ok_or_else(|| {
            let message =
                format!("conversation {:?} was deleted, or is in another database", self.id);
            Error::new(ErrorKind::Load, message)
        })
    }

    /// The conversation's incarnation, and a run that has the offered call.
    async fn open_offer(&self, offer: Option<Offer>) -> Result<Option<(String, Run)>, Error> {
        if let Some(Offer { incarnation, run }) = offer {
            return Ok(Some((incarnation, Run::from_json(run.get())?)));
        }
        let rows = self.read_recent().await?;
        let head = rows.head()?.filter(|head| head.active_job().is_some_and(|it| !it.is_cancelled));
        let Some(head) = head else { return Ok(None) };
        Ok(rows.run(&head)?.map(|run| (head.incarnation, run)))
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

    /// A lost call that is answered later waits for its answer. None comes if its function failed.
    async fn end_needless_wait(&self, late: CallResult) -> Result<(), Error> {
        if matches!(late.outcome().kind(), OutcomeKind::Suspended | OutcomeKind::Interrupted) {
            return Ok(());
        }
        let rows = self.read_recent().await?;
        let run = rows.head()?.and_then(|head| rows.run(&head).ok()?);
        let waiting = run.map(|run| run.conversation().suspended()).unwrap_or_default();
        if !waiting.iter().any(|call| call.key() == late.key()) {
            return Ok(());
        }
        match self.answer(late.key(), late.outcome().clone()).await {
            Err(error) if error.kind() == ErrorKind::AlreadyAnswered => Ok(()),
            answered => answered,
        }
    }

    async fn wait_for_holder(&self, key: &str) -> Result<(), Error> {
        let name = claim_name(key);
        loop {
            let rows = self.read(&name).await?;
            if !matches!(rows.claim_state(key)?, Some(ClaimState::Held)) {
                return Ok(());
            }
            if !rows.find_abandoned(&name, None).await? {
                self.pause().await;
            }
        }
    }
}
