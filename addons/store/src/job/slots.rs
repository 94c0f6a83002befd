//! Blocking code keeps its slots after a timeout, so other workers must know of it.

use std::time::Duration;

use tokio::time::sleep;
use toolwright::{Error, Session};

use super::Job;
use crate::{
    claims::ClaimState,
    format::{CLAIM, OVERRUN},
    lease::Lease,
    rows::{Rows, random_name},
};

const PAUSE: Duration = Duration::from_millis(50);

impl Job {
    /// Whether a call that needs this many of the session's slots can start. The next commit of
    /// `rows` fails if another call takes them first.
    pub(super) async fn has_room(
        &self,
        rows: &mut Rows<'_>,
        needed: usize,
        session: &Session,
    ) -> Result<bool, Error> {
        if needed == 0 {
            return Ok(true);
        }
        rows.read_more(&[OVERRUN]).await?;
        if rows.find_abandoned(OVERRUN, None).await? {
            return Ok(false);
        }
        let mut taken = 0_usize;
        for (name, mut claim) in rows.claims(OVERRUN)? {
            match claim.overrun.as_mut().filter(|_| !claim.is_abandoned) {
                Some(overrun) => {
                    taken = taken.saturating_add(overrun.slots);
                    overrun.nonce = random_name()?;
                    rows.put(&name, &claim)?;
                }
                None => rows.remove(&name),
            }
        }
        // The run's schedule has already counted the calls that have no result.
        if taken == 0 {
            return Ok(true);
        }
        let claims = self.read(CLAIM).await?.claims(CLAIM)?;
        let running = claims.iter().filter(|(_, it)| matches!(it.state(), ClaimState::Held));
        Ok(taken.saturating_add(running.count() + needed) <= session.free_slots())
    }
}

/// Keeps the lease until all of the session's `slots` are free again.
pub(super) async fn free_when_ended(lease: Lease, session: Session, slots: usize) {
    while session.free_slots() < slots {
        sleep(PAUSE).await;
    }
    if let Err(error) = lease.free_slots().await {
        tracing::warn!(?error, "a call's slots stay taken until its lease ends");
    }
}
