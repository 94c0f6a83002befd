//! Rows in a SQLite file.

use std::{
    path::Path,
    sync::Arc,
    thread::sleep,
    time::{Duration, Instant, SystemTime},
};

use rusqlite::{Connection, ErrorCode, TransactionBehavior, params};
use tokio::{sync::Mutex, task::spawn_blocking, time};
use toolwright::{Error, ErrorKind};

use super::{end_of, migrations_after};
use crate::{
    Store,
    database::{Change, Database, DatabaseError, Row},
};

const MIGRATIONS: &[&str] = &[include_str!("sqlite-1.sql")];
const LONGEST_WAIT_FOR_LOCK: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// A SQLite file, which the processes of one machine can share. Feature `sqlite`.
#[derive(Clone, Debug)]
pub struct Sqlite {
    writer: Shared,
    /// Reads never wait behind a write.
    reader: Shared,
}

type Shared = Arc<Mutex<Connection>>;

impl Store {
    /// A store in [this file](Sqlite::open). Feature `sqlite`.
    ///
    /// # Errors
    /// Those of [`Sqlite::open`].
    pub fn sqlite(path: impl AsRef<Path>) -> Result<Self, Error> {
        Sqlite::open(path).map(Self::new)
    }
}

impl Sqlite {
    /// Opens or creates the file, puts it in WAL mode, and creates or migrates the tables, whose
    /// names begin with `toolwright_`. The path `:memory:` gives a database for tests.
    ///
    /// # Errors
    /// [`ErrorKind::Config`] for a URL, and [`ErrorKind::Load`] if the file cannot be used, or a newer release has migrated it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        // It is not quoted, since it may hold another database's password.
        if path.to_str().is_some_and(|text| text.contains("://") || text.starts_with("sqlite:")) {
            return Err(Error::new(
                ErrorKind::Config,
                "SQLite needs the path of a file, not a URL",
            ));
        }
        connect(path).map_err(|cause| {
            let what = format!("cannot open the store at `{}`", path.display());
            Error::new(ErrorKind::Load, what).with_source(cause)
        })
    }
}

/// Tries again while another program has the lock. The pauses leave the connection to others, so
/// that their waits do not add up.
async fn with_connection<T: Send + 'static>(
    shared: &Shared,
    work: impl Fn(&mut Connection) -> rusqlite::Result<T> + Send + Sync + 'static,
) -> Result<T, DatabaseError> {
    let (work, began, mut pause) = (Arc::new(work), time::Instant::now(), Duration::from_millis(1));
    loop {
        let (work, mut connection) = (work.clone(), shared.clone().lock_owned().await);
        match spawn_blocking(move || work(&mut connection)).await? {
            Err(error) if is_busy(&error) && began.elapsed() < LONGEST_WAIT_FOR_LOCK => {}
            done => return Ok(done?),
        }
        time::sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

fn connect(path: &Path) -> Result<Sqlite, DatabaseError> {
    // SQLite would open a temporary file, and lose everything at the end.
    if path.as_os_str().is_empty() {
        return Err("the path is empty".into());
    }
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(LONGEST_WAIT_FOR_LOCK)?;
    use_write_ahead_log(&connection)?;
    // A claim that a power cut takes back would let its call run twice.
    connection.pragma_update(None, "synchronous", "FULL")?;
    migrate(&mut connection)?;
    let share = |connection: Connection| {
        connection.busy_timeout(Duration::ZERO).map(|()| Arc::new(Mutex::new(connection)))
    };
    // A database in memory belongs to one connection.
    let is_in_memory = connection.path() == Some("");
    let writer = share(connection)?;
    let reader = if is_in_memory { writer.clone() } else { share(Connection::open(path)?)? };
    Ok(Sqlite { writer, reader })
}

/// SQLite does not wait for this lock by itself when two processes create one file.
fn use_write_ahead_log(connection: &Connection) -> rusqlite::Result<()> {
    let began = Instant::now();
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL") {
            Err(error) if is_busy(&error) && began.elapsed() < LONGEST_WAIT_FOR_LOCK => {
                sleep(Duration::from_millis(10));
            }
            result => return result,
        }
    }
}

fn migrate(connection: &mut Connection) -> Result<(), DatabaseError> {
    let query = "SELECT coalesce(max(version), 0) FROM toolwright_versions";
    // Tables that are up to date need no write lock.
    if connection.query_row(query, [], |row| row.get(0)) == Ok(MIGRATIONS.len() as i64) {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    transaction.execute_batch(
        "CREATE TABLE IF NOT EXISTS toolwright_versions (version INTEGER NOT NULL)",
    )?;
    let version: i64 = transaction.query_row(query, [], |row| row.get(0))?;
    for (script, version) in migrations_after(version, MIGRATIONS)?.iter().zip(version + 1..) {
        transaction.execute_batch(script)?;
        transaction.execute("INSERT INTO toolwright_versions VALUES (?)", [version])?;
    }
    Ok(transaction.commit()?)
}

/// Whether the row was as expected.
fn apply(connection: &Connection, id: &str, change: &Change) -> rusqlite::Result<bool> {
    let name = change.name();
    let changed = match (change.expected_tag(), change.row()) {
        (None, Some(row)) => connection
            .prepare_cached(
                "INSERT INTO toolwright_rows VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
            )?
            .execute([id, name, row.tag(), row.body()]),
        (Some(expected), Some(row)) => connection
            .prepare_cached(
                "UPDATE toolwright_rows SET tag = ?, body = ?
                 WHERE conversation = ? AND name = ? AND tag = ?",
            )?
            .execute([row.tag(), row.body(), id, name, expected]),
        (expected, None) => connection
            .prepare_cached(
                "DELETE FROM toolwright_rows WHERE conversation = ? AND name = ? AND tag = ?",
            )?
            .execute(params![id, name, expected]),
    };
    Ok(changed? == 1)
}

impl Database for Sqlite {
    async fn read(&self, id: &str, prefix: &str) -> Result<Vec<Row>, DatabaseError> {
        let values = [id.to_owned(), prefix.to_owned(), end_of(prefix)];
        with_connection(&self.reader, move |connection| {
            let mut query = connection.prepare_cached(
                "SELECT name, tag, body FROM toolwright_rows
                 WHERE conversation = ? AND name >= ? AND name < ?",
            )?;
            query
                .query_map(values.each_ref(), |it| {
                    Ok(Row::new(it.get(0)?, it.get(1)?, it.get(2)?))
                })?
                .collect()
        })
        .await
    }

    async fn tags(&self, id: &str) -> Result<Vec<(String, String)>, DatabaseError> {
        let id = id.to_owned();
        with_connection(&self.reader, move |connection| {
            let mut query = connection
                .prepare_cached("SELECT name, tag FROM toolwright_rows WHERE conversation = ?")?;
            query.query_map([&id], |row| row.try_into())?.collect()
        })
        .await
    }

    async fn write(&self, id: &str, changes: Vec<Change>) -> Result<bool, DatabaseError> {
        let id = id.to_owned();
        with_connection(&self.writer, move |connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for change in &changes {
                if !apply(&transaction, &id, change)? {
                    return Ok(false);
                }
            }
            transaction.commit().map(|()| true)
        })
        .await
    }

    async fn marked(
        &self,
        mark: &str,
        after: &str,
        limit: u32,
    ) -> Result<Vec<String>, DatabaseError> {
        let values = (mark.to_owned(), after.to_owned(), limit);
        with_connection(&self.reader, move |connection| {
            let mut query = connection.prepare_cached(
                "SELECT conversation FROM toolwright_rows
                 WHERE substr(name, 1, 5) = 'mark/' AND name = ? AND conversation > ?
                 ORDER BY conversation LIMIT ?",
            )?;
            query.query_map(values.clone(), |row| row.get(0))?.collect()
        })
        .await
    }

    async fn now(&self) -> Result<i64, DatabaseError> {
        Ok(SystemTime::UNIX_EPOCH.elapsed()?.as_millis().try_into()?)
    }
}
