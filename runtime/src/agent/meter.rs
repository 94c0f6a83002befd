//! Counts a run's tokens toward its own limit and those of the runs above it.

use std::sync::{Arc, Mutex, PoisonError};

use crate::Usage;

pub(super) struct Meter {
    pub limit: Option<u64>,
    pub parent: Option<Arc<Meter>>,
    /// How many more levels of sub-agents may run below this run.
    pub levels_left: usize,
    pub counts: Mutex<Counts>,
}

#[derive(Default)]
pub(super) struct Counts {
    total: Usage,
    /// What the conversation has not been told yet.
    unbooked: Usage,
}

impl Meter {
    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |meter| meter.parent.as_deref())
    }

    /// The number of runs from the application's down to this one.
    pub fn depth(&self) -> usize {
        self.chain().count()
    }

    fn with<T>(&self, use_counts: impl FnOnce(&mut Counts) -> T) -> T {
        use_counts(&mut self.counts.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn add(&self, usage: Usage) {
        for meter in self.chain() {
            meter.with(|counts| {
                counts.total += usage;
                counts.unbooked += usage;
            });
        }
    }

    pub fn total(&self) -> Usage {
        self.with(|counts| counts.total)
    }

    pub fn take_unbooked(&self) -> Usage {
        self.with(|counts| std::mem::take(&mut counts.unbooked))
    }

    pub fn is_spent(&self) -> bool {
        self.chain()
            .any(|meter| meter.limit.is_some_and(|most| meter.total().total_tokens() >= most))
    }
}
