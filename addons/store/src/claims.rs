//! Who may run a call, and when its holder is taken for dead.

use std::time::Duration;

use serde_json::value::to_raw_value;
use tokio::time::sleep;
use toolwright::{Error, ErrorKind, Run};

use crate::{
    Store,
    format::{CLAIM, Claim, Offer, Overrun, claim_name, result_name},
    lease::LONGEST_RENEWAL,
    rows::{Rows, random_name, unwritable},
};

const SHORTEST_GRACE: Duration = Duration::from_secs(1);
const LONGEST_GRACE: Duration = Duration::from_secs(3);
const PAUSE_IN_GRACE: Duration = Duration::from_millis(200);

pub(crate) enum ClaimState {
    /// No worker has taken the call, so it has not run.
    Offered,
    Held,
    /// Its holder is taken for dead.
    Abandoned,
}

impl Claim {
    pub fn state(&self) -> ClaimState {
        match self.until {
            None => ClaimState::Offered,
            Some(_) if self.is_abandoned => ClaimState::Abandoned,
            Some(_) => ClaimState::Held,
        }
    }
}

impl Rows<'_> {
    /// Each claim with this prefix, under its whole name.
    pub fn claims(&self, prefix: &str) -> Result<Vec<(String, Claim)>, Error> {
        let names = self.names_under(prefix).into_iter().map(|rest| format!("{prefix}{rest}"));
        let with_claim = |name: String| Ok(self.get(&name)?.map(|claim| (name, claim)));
        names.map(with_claim).filter_map(Result::transpose).collect()
    }

    pub fn claim_state(&self, key: &str) -> Result<Option<ClaimState>, Error> {
        Ok(self.get(&claim_name(key))?.as_ref().map(Claim::state))
    }

    /// Lets any worker take this running call.
    pub fn offer(&mut self, run: &Run, key: &str) -> Result<(), Error> {
        // What an earlier attempt has reported by now did not count, and is no result of this one.
        self.remove(&result_name(key));
        let run = run.for_call(key).as_ref().map(to_raw_value).transpose().map_err(unwritable)?;
        let offer =
            self.incarnation()?.zip(run).map(|(incarnation, run)| Offer { incarnation, run });
        self.put(&claim_name(key), &Claim { holder: random_name()?, offer, ..Claim::default() })
    }

    /// Takes or renews the claim with this name.
    pub async fn hold(
        &mut self,
        name: &str,
        holder: &str,
        overrun: Option<Overrun>,
    ) -> Result<(), Error> {
        let length = i64::try_from(self.store.lease().as_millis()).unwrap_or(i64::MAX);
        let until = Some(self.now().await?.saturating_add(length));
        self.put(name, &Claim { holder: holder.to_owned(), until, overrun, ..Claim::default() })
    }

    /// Marks the claims with this prefix whose holders are dead, except those of `holder`. After
    /// `true`, read the rows again.
    ///
    /// A lease also ends while the database is down, so its holder first gets time to renew it.
    pub async fn find_abandoned(&self, prefix: &str, holder: Option<&str>) -> Result<bool, Error> {
        let mut late = self.claims(prefix)?;
        late.retain(|(_, it)| {
            matches!(it.state(), ClaimState::Held) && Some(&*it.holder) != holder
        });
        if !late.is_empty() {
            let now = self.now().await?;
            late.retain(|(_, claim)| claim.until <= Some(now));
        }
        if late.is_empty() {
            return Ok(false);
        }
        let mut rows = self.keep_unchanged(prefix, &mut late).await?;
        // The time counts from a write, since a database that answers reads may still refuse the holder.
        late.iter().for_each(|(name, _)| rows.touch(name));
        rows.commit().await?;
        // Pauses are counted, so that a read which hangs takes nothing from the holder's time.
        for _ in 0..self.store.grace().div_duration_f32(PAUSE_IN_GRACE).ceil() as u32 {
            if late.is_empty() {
                break;
            }
            sleep(PAUSE_IN_GRACE).await;
            rows = self.keep_unchanged(prefix, &mut late).await?;
        }
        for (name, claim) in late {
            rows.put(&name, &Claim { is_abandoned: true, ..claim })?;
        }
        rows.commit().await.map(|_| true)
    }

    /// Reads the claims again, and drops those that have changed from the list.
    async fn keep_unchanged(
        &self,
        prefix: &str,
        claims: &mut Vec<(String, Claim)>,
    ) -> Result<Self, Error> {
        let rows = Rows::read(self.store, self.id, prefix).await?;
        claims.retain(|(name, _)| rows.tag(name) == self.tag(name));
        Ok(rows)
    }

    /// Fails while a job is active, or anyone but `holder` runs a call.
    pub fn check_nothing_runs(&self, holder: Option<&str>) -> Result<(), Error> {
        if self.head()?.is_some_and(|head| head.active_job().is_some()) {
            return Err(self.still_running("a run"));
        }
        for (name, claim) in self.claims(CLAIM)? {
            if matches!(claim.state(), ClaimState::Held) && Some(&*claim.holder) != holder {
                return Err(self.still_running(&format!("the call {}", &name[CLAIM.len()..])));
            }
        }
        Ok(())
    }

    fn still_running(&self, what: &str) -> Error {
        let message = format!("{what} of conversation {:?} is still running", self.id);
        Error::new(ErrorKind::StillRunning, message)
    }
}

impl Store {
    /// How long a holder gets once its lease has ended. Just after an outage, its renewal may first
    /// have to time out on a dead connection.
    fn grace(&self) -> Duration {
        let stuck = |failure: tokio::time::Instant| {
            LONGEST_RENEWAL.min(self.lease()).saturating_sub(failure.elapsed())
        };
        self.lease().clamp(SHORTEST_GRACE, LONGEST_GRACE)
            + self.last_failure().map_or(Duration::ZERO, stuck)
    }
}
