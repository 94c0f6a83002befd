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
    pub(super) fn to_run(tool: Option<&Tool>) -> Self {
        tool.map_or(Self::None, |tool| if tool.is_exclusive() { Self::All } else { Self::One })
    }
}

/// Clones share their slots.
#[derive(Clone)]
pub(super) struct SlotPool {
    semaphore: Arc<Semaphore>,
    permits_per_slot: u32,
}

impl SlotPool {
    pub fn new(slots: u32) -> Self {
        let semaphore = Arc::new(Semaphore::new(ALL_PERMITS as usize));
        Self { semaphore, permits_per_slot: ALL_PERMITS / slots }
    }

    /// The slots of `other`, under the lower of the two limits.
    pub fn shared_with(&self, other: &Self) -> Self {
        let permits_per_slot = self.permits_per_slot.max(other.permits_per_slot);
        Self { semaphore: other.semaphore.clone(), permits_per_slot }
    }

    pub async fn reserve(&self, needed: SlotsNeeded) -> Slots {
        let permits = Some(self.permits(needed)).filter(|permits| *permits > 0)?;
        self.semaphore.clone().acquire_many_owned(permits).await.ok().map(Arc::new)
    }

    pub fn count(&self, needed: SlotsNeeded) -> usize {
        (self.permits(needed) / self.permits_per_slot) as usize
    }

    pub fn free(&self) -> usize {
        self.semaphore.available_permits() / self.permits_per_slot as usize
    }

    fn permits(&self, needed: SlotsNeeded) -> u32 {
        match needed {
            SlotsNeeded::None => 0,
            SlotsNeeded::One => self.permits_per_slot,
            SlotsNeeded::All => ALL_PERMITS,
        }
    }
}
