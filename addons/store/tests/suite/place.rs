//! An empty database for one test, with a clock that the test moves.

use std::{
    env,
    hash::{BuildHasher, RandomState},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use tempfile::TempDir;
use toolwright::Error;
use toolwright_store::{
    Change, Database, DatabaseError, Postgres, Row, Sqlite, Store,
    deadpool_postgres::tokio_postgres::{NoTls, connect},
};

/// No test lasts long enough for this lease to be renewed or to end by itself.
const LEASE: Duration = Duration::from_hours(3);

/// As a URL has it. `.ci/durable` sets it.
pub const PASSWORD: &str = "p%40s%3Fs%2Fw%26rd";

/// What `.ci/durable` has put in `TOOLWRIGHT_<name>`.
pub fn setting(name: &str) -> String {
    env::var(format!("TOOLWRIGHT_{name}")).expect("`.ci/durable` must run this test")
}

pub struct Place {
    address: Address,
    pub meter: Arc<Meter>,
}

enum Address {
    Folder(TempDir),
    Schema { name: String, url: String },
}

#[derive(Default)]
pub struct Meter {
    pub bytes_written: AtomicUsize,
    pub bytes_read: AtomicUsize,
    pub writes: AtomicUsize,
    pub refused_writes: AtomicUsize,
    pub refuses_writes: AtomicBool,
    pub refuses_next_write: AtomicBool,
    is_clock_stopped: AtomicBool,
    skipped_ms: AtomicI64,
}

pub fn take(count: &AtomicUsize) -> usize {
    count.swap(0, SeqCst)
}

impl Place {
    pub fn sqlite() -> Self {
        Self { address: Address::Folder(TempDir::new().unwrap()), meter: Arc::default() }
    }

    pub async fn postgres() -> Self {
        Self::schema("POSTGRES_TLS", "authority", "options=-csearch_path%3D").await
    }

    /// The pooler's certificate is self-signed.
    pub async fn pgbouncer() -> Self {
        Self::schema("PGBOUNCER", "pooler", "pgbouncer=true&schema=").await
    }

    async fn schema(server: &str, root: &str, before_name: &str) -> Self {
        let (server, folder) = (setting(server), setting("CERTIFICATES"));
        let name = format!("test_{:x}", RandomState::new().hash_one(0));
        let tls = format!("sslmode=verify-full&sslrootcert={folder}/{root}.crt");
        let url =
            format!("postgres://toolwright:{PASSWORD}@{server}/postgres?{tls}&{before_name}{name}");
        let create = format!("CREATE SCHEMA {name}");
        let place = Self { address: Address::Schema { name, url }, meter: Arc::default() };
        place.execute(&create).await;
        place
    }

    /// Each store has connections of its own, as another process would.
    pub async fn open(&self) -> Store {
        self.try_open().await.unwrap()
    }

    pub async fn try_open(&self) -> Result<Store, Error> {
        let meter = self.meter.clone();
        let store = match &self.address {
            Address::Folder(folder) => {
                Store::new(Metered(Sqlite::open(folder.path().join("store.db"))?, meter))
            }
            Address::Schema { url, .. } => {
                Store::new(Metered(Postgres::connect(url).await?, meter))
            }
        };
        Ok(store.with_lease(LEASE))
    }

    pub fn is_sqlite(&self) -> bool {
        matches!(self.address, Address::Folder(_))
    }

    pub async fn execute(&self, sql: &str) {
        match &self.address {
            Address::Folder(folder) => {
                let connection = rusqlite::Connection::open(folder.path().join("store.db"));
                connection.unwrap().execute_batch(sql).unwrap();
            }
            Address::Schema { name, .. } => {
                let (client, connection) = connect(&setting("POSTGRES"), NoTls).await.unwrap();
                tokio::spawn(connection);
                client.batch_execute(&format!("SET search_path = {name}; {sql}")).await.unwrap();
            }
        }
    }

    /// The body of every row.
    pub async fn bodies(&self, id: &str) -> String {
        let rows = match &self.address {
            Address::Folder(folder) => {
                Sqlite::open(folder.path().join("store.db")).unwrap().read(id, "").await
            }
            Address::Schema { url, .. } => Postgres::connect(url).await.unwrap().read(id, "").await,
        };
        rows.unwrap().iter().map(Row::body).collect()
    }

    pub fn stop_clock(&self) {
        self.meter.is_clock_stopped.store(true, SeqCst);
    }

    /// Every lease that is not renewed after this has ended.
    pub fn end_leases(&self) {
        self.meter.skipped_ms.fetch_add(LEASE.as_millis().try_into().unwrap(), SeqCst);
    }
}

struct Metered<D>(D, Arc<Meter>);

impl<D: Database> Database for Metered<D> {
    async fn read(&self, id: &str, prefix: &str) -> Result<Vec<Row>, DatabaseError> {
        let rows = self.0.read(id, prefix).await?;
        let bytes = rows.iter().map(|row| row.tag().len() + row.body().len()).sum();
        self.1.bytes_read.fetch_add(bytes, SeqCst);
        Ok(rows)
    }

    async fn tags(&self, id: &str) -> Result<Vec<(String, String)>, DatabaseError> {
        let tags = self.0.tags(id).await?;
        self.1.bytes_read.fetch_add(tags.iter().map(|it| it.0.len() + it.1.len()).sum(), SeqCst);
        Ok(tags)
    }

    async fn write(&self, id: &str, changes: Vec<Change>) -> Result<bool, DatabaseError> {
        if self.1.refuses_next_write.swap(false, SeqCst) || self.1.refuses_writes.load(SeqCst) {
            self.1.refused_writes.fetch_add(1, SeqCst);
            return Err("the disk is full".into());
        }
        for change in &changes {
            let row = change.row().map_or(0, |row| row.tag().len() + row.body().len());
            self.1.bytes_written.fetch_add(id.len() + change.name().len() + row, SeqCst);
        }
        let is_written = self.0.write(id, changes).await;
        self.1.writes.fetch_add(1, SeqCst);
        is_written
    }

    async fn marked(
        &self,
        mark: &str,
        after: &str,
        limit: u32,
    ) -> Result<Vec<String>, DatabaseError> {
        self.0.marked(mark, after, limit).await
    }

    async fn now(&self) -> Result<i64, DatabaseError> {
        let now = if self.1.is_clock_stopped.load(SeqCst) { 0 } else { self.0.now().await? };
        Ok(now + self.1.skipped_ms.load(SeqCst))
    }
}
