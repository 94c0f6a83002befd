//! A store: its database, and its settings.

use std::{
    fmt,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use tokio::time::Instant;

use crate::database::{Database, DynDatabase};

/// Conversations by id, in a [`Database`]. Clones are cheap, and share the connections.
///
/// An id has 1 to 512 bytes, and no NUL; any other gives [`ErrorKind::Config`](toolwright::ErrorKind::Config). A database that
/// fails gives [`ErrorKind::Load`](toolwright::ErrorKind::Load) or [`ErrorKind::Save`](toolwright::ErrorKind::Save).
#[derive(Clone)]
pub struct Store {
    pub(crate) database: Arc<dyn DynDatabase>,
    lease: Duration,
    last_failure: Arc<Mutex<Option<Instant>>>,
}

impl Store {
    /// A store in this database, with a lease of 30 seconds.
    pub fn new(database: impl Database) -> Self {
        let (database, lease) = (Arc::new(database), Duration::from_secs(30));
        Self { database, lease, last_failure: Arc::default() }
    }

    /// Takes a call for lost this long after its process last gave a sign of life. A live process
    /// renews the lease three times in that span, so a call may run for much longer. Whoever finds a
    /// lease ended waits a few seconds more, since the database may have been down.
    ///
    /// It is kept between 100 milliseconds and a day.
    #[must_use]
    pub fn with_lease(self, lease: Duration) -> Self {
        Self { lease: lease.clamp(Duration::from_millis(100), Duration::from_hours(24)), ..self }
    }

    /// The length of a [lease](Self::with_lease).
    pub fn lease(&self) -> Duration {
        self.lease
    }

    /// Notes when the database fails.
    pub(crate) fn watch<T, E>(&self, answer: Result<T, E>) -> Result<T, E> {
        answer.inspect_err(|_| {
            *self.last_failure.lock().unwrap_or_else(PoisonError::into_inner) =
                Some(Instant::now());
        })
    }

    pub(crate) fn last_failure(&self) -> Option<Instant> {
        *self.last_failure.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("lease", &self.lease).finish_non_exhaustive()
    }
}
