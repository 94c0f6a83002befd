//! Keeps the claims of one holder alive, and ends them with a result.

use std::time::Duration;

use tokio::{
    task::AbortHandle,
    time::{Instant, sleep, sleep_until, timeout},
};
use toolwright::{CallResult, Error, OutcomeKind};

use crate::{
    Store,
    format::{Claim, HEAD, OVERRUN, Overrun, claim_name, result_name},
    rows::{MAX_ATTEMPTS, Rows, random_name, too_many_attempts, unwritable},
};

/// A renewal that takes longer is given up, and tried again on another connection.
pub(crate) const LONGEST_RENEWAL: Duration = Duration::from_secs(10);
/// Well within the time that a holder gets after an outage.
const PAUSE_AFTER_FAILED_RENEWAL: Duration = Duration::from_millis(200);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Renews the claims of one holder in one conversation, until it is dropped.
pub(crate) struct Lease {
    store: Store,
    id: String,
    holder: String,
    renewal: AbortHandle,
}

/// How a claimed call ended.
pub(crate) struct Ending<'a> {
    pub result: &'a CallResult,
    /// That of the call's conversation.
    pub incarnation: &'a str,
    /// The slots that its blocking code still has, after a timeout.
    pub occupied_slots: usize,
}

impl Lease {
    /// A lease for claims whose names have this prefix.
    pub fn start(store: &Store, id: &str, prefix: &str) -> Result<Self, Error> {
        let (store, id, holder) = (store.clone(), id.to_owned(), random_name()?);
        // In a task of its own, since a tool may keep its own task busy.
        let renewing = keep_renewing(store.clone(), id.clone(), prefix.to_owned(), holder.clone());
        Ok(Self { store, id, holder, renewal: tokio::spawn(renewing).abort_handle() })
    }

    pub fn holder(&self) -> &str {
        &self.holder
    }

    /// Ends the claim on a call, and stores its result even if the claim was lost. It tries for as
    /// long as `patience`, and says whether the claim was still this holder's.
    pub async fn finish(&self, ending: &Ending<'_>, patience: Duration) -> Result<bool, Error> {
        let (began, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            match self.try_to_finish(ending).await {
                Err(error) if began.elapsed() < patience => {
                    tracing::warn!(?error, "a call's result is not stored yet");
                }
                ended => return ended,
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn try_to_finish(&self, ending: &Ending<'_>) -> Result<bool, Error> {
        let Ending { result, incarnation, occupied_slots } = *ending;
        let (claim, name) = (claim_name(result.key()), result_name(result.key()));
        for _ in 0..MAX_ATTEMPTS {
            let mut rows = Rows::read(&self.store, &self.id, &claim).await?;
            let is_held = rows.get::<Claim>(&claim)?.is_some_and(|it| it.holder == self.holder);
            if is_held {
                rows.remove(&claim);
            } else {
                // Without the claim, only the head can show that the conversation was deleted.
                rows.read_more(&[HEAD]).await?;
                if rows.incarnation()?.as_deref() != Some(incarnation) {
                    return Ok(false);
                }
            }
            rows.read_more(&[&name]).await?;
            if rows.get(&name)?.is_none_or(|first| replaces(result, &first, is_held)) {
                rows.put(&name, result)?;
            }
            if occupied_slots > 0 {
                let name = overrun_name(&self.holder);
                // An earlier attempt may have written it, and lost the database's answer.
                rows.read_more(&[&name]).await?;
                let overrun = Overrun { slots: occupied_slots, nonce: String::new() };
                rows.hold(&name, &self.holder, Some(overrun)).await?;
            }
            if rows.commit_under_head().await? {
                return Ok(is_held);
            }
        }
        Err(too_many_attempts(&self.id))
    }

    /// Gives back the slots that an [`Ending`] had occupied.
    pub async fn free_slots(self) -> Result<(), Error> {
        let name = overrun_name(&self.holder);
        for _ in 0..MAX_ATTEMPTS {
            let mut rows = Rows::read(&self.store, &self.id, &name).await?;
            rows.remove(&name);
            if rows.commit().await? {
                return Ok(());
            }
        }
        Err(too_many_attempts(&self.id))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.renewal.abort();
    }
}

/// The first result of a call counts, unless it only stands in for one.
fn replaces(new: &CallResult, first: &CallResult, is_held: bool) -> bool {
    match (first.outcome().kind(), new.outcome().kind()) {
        (OutcomeKind::Interrupted, _) => true,
        (OutcomeKind::Suspended, OutcomeKind::Interrupted) => false,
        // The holder that was taken for dead is the one that ran the function, and has its preview.
        (OutcomeKind::Suspended, OutcomeKind::Suspended) => !is_held,
        (first, _) => first == OutcomeKind::Suspended,
    }
}

fn overrun_name(holder: &str) -> String {
    format!("{OVERRUN}{holder}")
}

async fn keep_renewing(store: Store, id: String, prefix: String, holder: String) {
    let (mut began, mut has_failed) = (Instant::now(), false);
    loop {
        let pause = store.lease() / 3;
        sleep_until(began + if has_failed { pause.min(PAUSE_AFTER_FAILED_RENEWAL) } else { pause })
            .await;
        began = Instant::now();
        let renewed = timeout(LONGEST_RENEWAL, renew(&store, &id, &prefix, &holder)).await;
        let renewed = store.watch(renewed).map_err(unwritable).flatten();
        if let (Err(error), false) = (&renewed, has_failed) {
            tracing::warn!(?error, "the lease on a running call was not renewed");
        }
        has_failed = renewed.is_err();
    }
}

async fn renew(store: &Store, id: &str, prefix: &str, holder: &str) -> Result<(), Error> {
    for _ in 0..MAX_ATTEMPTS {
        let mut rows = Rows::read(store, id, prefix).await?;
        rows.read_more(&[overrun_name(holder)]).await?;
        for (name, claim) in rows.claims("")? {
            if claim.holder == holder {
                rows.hold(&name, holder, claim.overrun).await?;
            }
        }
        if rows.commit().await? {
            return Ok(());
        }
    }
    Err(too_many_attempts(id))
}
