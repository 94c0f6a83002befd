//! The slots that limit how many calls of a session run at once.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::tool::Tool;

/// Each slot is a share of these permits, so that pools with different limits can share a semaphore.
const ALL_PERMITS: u32 = 1 << 28;

/// The slots of one call. Blocking code shares them, and holds them until it really ends.
pub(crate) type Slots = Option<Arc<OwnedSemaphorePermit>>;

#[derive(Clone, Copy)]
pub(crate) enum SlotsNeeded {
    /// The call is refused, so only its hooks run.
    None,
    One,
    /// The call is exclusive.
    All,
}

impl SlotsNeeded {
    pub fn to_run(tool: Option<&Tool>) -> Self {
        tool.map_or(Self::None, |tool| if tool.is_exclusive() { Self::All } else { Self::One })
    }
}

/// Slots that several sessions can [share](crate::Session::sharing_slots). Clones share them too.
///
/// A new pool has no limit of its own: each session keeps to its registry's.
#[derive(Clone, Debug)]
pub struct SlotPool {
    pub(crate) semaphore: Arc<Semaphore>,
    pub(crate) permits_per_slot: u32,
}

impl Default for SlotPool {
    fn default() -> Self {
        Self::new(ALL_PERMITS)
    }
}

impl SlotPool {
    pub(super) fn new(slots: u32) -> Self {
        let semaphore = Arc::new(Semaphore::new(ALL_PERMITS as usize));
        Self { semaphore, permits_per_slot: ALL_PERMITS / slots }
    }

    /// The slots of `other`, under this pool's limit.
    pub(super) fn shared_with(&self, other: &Self) -> Self {
        Self { semaphore: other.semaphore.clone(), ..*self }
    }

    /// Waits for slots. A schedule does this first, so that a call which waits does not count as started.
    pub(crate) async fn reserve(&self, needed: SlotsNeeded) -> Slots {
        let permits = Some(self.permits(needed)).filter(|permits| *permits > 0)?;
        if let Ok(free) = self.semaphore.clone().try_acquire_many_owned(permits) {
            return Some(Arc::new(free));
        }
        self.semaphore.clone().acquire_many_owned(permits).await.ok().map(Arc::new)
    }

    pub(crate) fn permits(&self, needed: SlotsNeeded) -> u32 {
        match needed {
            SlotsNeeded::None => 0,
            SlotsNeeded::One => self.permits_per_slot,
            SlotsNeeded::All => ALL_PERMITS,
        }
    }
}
