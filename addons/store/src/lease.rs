//! Claims on calls, which last for as long as their holder renews them.

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use tokio::{
    task::AbortHandle,
    time::{Instant, sleep},
};
use toolwright::{CallResult, Error, ErrorKind, OutcomeKind};

use crate::{
    Store,
    format::{CLAIM, Claim, RESULT, STATE},
    rows::{MAX_ATTEMPTS, Rows, too_many_attempts, unreadable},
};

/// How long the attempts to store a result go on. It exists nowhere else.
const PATIENCE_FOR_RESULT: Duration = Duration::from_secs(120);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub(crate) enum ClaimState {
    /// No worker has taken the call, so it has not run.
    Offered,
    Held,
    /// Its holder is taken for dead.
    Expired,
}

/// Renews the claims of one holder in one conversation, until it is dropped.
pub(crate) struct Lease {
    store: Store,
    id: String,
    holder: String,
    renewal: AbortHandle,
}

impl Lease {
    pub fn start(store: &Store, id: &str) -> Self {
        let (store, id, holder) = (store.clone(), id.to_owned(), random_name());
        // In a task of its own, since a tool may keep its own task busy.
        let renewal = tokio::spawn(keep_renewing(store.clone(), id.clone(), holder.clone()));
        Self { store, id, holder, renewal: renewal.abort_handle() }
    }

    pub fn holder(&self) -> &str {
        &self.holder
    }

    /// Ends the claim on a call, and stores its result, even if the claim has expired.
    pub async fn finish(&self, result: &CallResult) -> Result<(), Error> {
        let (began, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            match self.try_to_finish(result).await {
                Err(error) if began.elapsed() < PATIENCE_FOR_RESULT => {
                    tracing::warn!(?error, "a call's result is not stored yet");
                }
                ended => return ended,
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn try_to_finish(&self, result: &CallResult) -> Result<(), Error> {
        let (key, name) = (result.key(), format!("{RESULT}{}", result.key()));
        for _ in 0..MAX_ATTEMPTS {
            let mut rows = Rows::read(&self.store, &self.id, STATE).await?;
            if rows.head()?.is_none() {
                return Ok(());
            }
            // The first result counts, but any is better than "outcome unknown".
            let first: Option<CallResult> = rows.get(&name)?;
            if first.is_none_or(|first| first.outcome().kind() == OutcomeKind::Interrupted) {
                rows.put(&name, result)?;
            }
            let is_written = if rows.claim(key)?.is_some_and(|claim| claim.holder == self.holder) {
                rows.remove_claim(key);
                rows.commit().await?
            } else {
                // Nothing else would notice that the conversation was deleted just now.
                rows.commit_under_head().await?
            };
            if is_written {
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

async fn keep_renewing(store: Store, id: String, holder: String) {
    loop {
        sleep(store.lease() / 3).await;
        if let Err(error) = renew(&store, &id, &holder).await {
            tracing::warn!(?error, "the lease on a running call was not renewed");
        }
    }
}

async fn renew(store: &Store, id: &str, holder: &str) -> Result<(), Error> {
    for _ in 0..MAX_ATTEMPTS {
        let mut rows = Rows::read(store, id, CLAIM).await?;
        for key in rows.names_under(CLAIM) {
            if rows.claim(&key)?.is_some_and(|claim| claim.holder == holder) {
                rows.hold(&key, holder).await?;
            }
        }
        if rows.commit().await? {
            return Ok(());
        }
    }
    Err(too_many_attempts(id))
}

impl Rows<'_> {
    fn claim(&self, key: &str) -> Result<Option<Claim>, Error> {
        self.get(&format!("{CLAIM}{key}"))
    }

    pub async fn claim_state(&self, key: &str) -> Result<Option<ClaimState>, Error> {
        let Some(claim) = self.claim(key)? else { return Ok(None) };
        Ok(Some(match claim.until {
            None => ClaimState::Offered,
            Some(until) if until > self.now().await? => ClaimState::Held,
            Some(_) => ClaimState::Expired,
        }))
    }

    pub fn offer(&mut self, key: &str) -> Result<(), Error> {
        self.put(&format!("{CLAIM}{key}"), &Claim { holder: random_name(), until: None })
    }

    pub async fn hold(&mut self, key: &str, holder: &str) -> Result<(), Error> {
        let length = i64::try_from(self.store.lease().as_millis()).unwrap_or(i64::MAX);
        let until = Some(self.now().await?.saturating_add(length));
        self.put(&format!("{CLAIM}{key}"), &Claim { holder: holder.to_owned(), until })
    }

    pub fn remove_claim(&mut self, key: &str) {
        self.remove(&format!("{CLAIM}{key}"));
    }

    /// Fails while a job is active, or anyone but `holder` runs a call.
    pub async fn check_nothing_runs(&self, holder: Option<&str>) -> Result<(), Error> {
        if self.head()?.is_some_and(|head| head.active_job().is_some()) {
            return Err(self.still_running("a run"));
        }
        for key in self.names_under(CLAIM) {
            if self.claim(&key)?.is_some_and(|claim| Some(&*claim.holder) != holder)
                && matches!(self.claim_state(&key).await?, Some(ClaimState::Held))
            {
                return Err(self.still_running(&format!("the call {key}")));
            }
        }
        Ok(())
    }

    fn still_running(&self, what: &str) -> Error {
        let message = format!("{what} of conversation {:?} is still running", self.id);
        Error::new(ErrorKind::StillRunning, message)
    }

    async fn now(&self) -> Result<i64, Error> {
        self.store.database.now().await.map_err(unreadable)
    }
}

/// Each `RandomState` has new keys that descend from the operating system's randomness.
pub(crate) fn random_name() -> String {
    format!("{:016x}", RandomState::new().hash_one(0))
}
