//! Rows in a SQLite file.

use std::{
    path::Path,
    sync::Arc,
    thread::sleep,
    time::{Duration, Instant, SystemTime},
};

use rusqlite::{Connection, ErrorCode, TransactionBehavior, params};
use tokio::{sync::Mutex, task::spawn_blocking};
use toolwright::{Error, ErrorKind};

use super::{end_of, migrations_after};
use crate::{
    Store,
    database::{Change, Database, DatabaseError, Row},
};

const MIGRATIONS: &[&str] = &[include_str!("sqlite-1.sql")];
const LONGEST_WAIT_FOR_LOCK: Duration = Duration::from_secs(30);

/// A SQLite file, which the processes of one machine can share. Feature `sqlite`.
#[derive(Clone, Debug)]
pub struct Sqlite(Arc<Mutex<Connection>>);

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
        let connection = connect(path).map_err(|cause| {
            let what = format!("cannot open the store at `{}`", path.display());
            Error::new(ErrorKind::Load, what).with_source(cause)
        })?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    async fn with_connection<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, DatabaseError> {
        let mut connection = self.0.clone().lock_owned().await;
        Ok(spawn_blocking(move || work(&mut connection)).await??)
    }
}

fn connect(path: &Path) -> Result<Connection, DatabaseError> {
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
    Ok(connection)
}

/// SQLite does not wait for this lock by itself when two processes create one file.
fn use_write_ahead_log(connection: &Connection) -> rusqlite::Result<()> {
    let began = Instant::now();
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && began.elapsed() < LONGEST_WAIT_FOR_LOCK =>
            {
                sleep(Duration::from_millis(10));
            }
            result => return result,
        }
    }
}

fn migrate(connection: &mut Connection) -> Result<(), DatabaseError> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    transaction.execute_batch(
        "CREATE TABLE IF NOT EXISTS toolwright_versions (version INTEGER NOT NULL)",
    )?;
    let query = "SELECT coalesce(max(version), 0) FROM toolwright_versions";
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
        self.with_connection(move |connection| {
            let mut query = connection.prepare_cached(
                "SELECT name, tag, body FROM toolwright_rows
                 WHERE conversation = ? AND name >= ? AND name < ?",
            )?;
            query
                .query_map(values, |it| Ok(Row::new(it.get(0)?, it.get(1)?, it.get(2)?)))?
                .collect()
        })
        .await
    }

    async fn tags(&self, id: &str) -> Result<Vec<(String, String)>, DatabaseError> {
        let id = id.to_owned();
        self.with_connection(move |connection| {
            let mut query = connection
                .prepare_cached("SELECT name, tag FROM toolwright_rows WHERE conversation = ?")?;
            query.query_map([id], |row| row.try_into())?.collect()
        })
        .await
    }

    async fn write(&self, id: &str, changes: Vec<Change>) -> Result<bool, DatabaseError> {
        let id = id.to_owned();
        self.with_connection(move |connection| {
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
        self.with_connection(move |connection| {
            let mut query = connection.prepare_cached(
                "SELECT conversation FROM toolwright_rows
                 WHERE substr(name, 1, 5) = 'mark/' AND name = ? AND conversation > ?
                 ORDER BY conversation LIMIT ?",
            )?;
            query.query_map(values, |row| row.get(0))?.collect()
        })
        .await
    }

    async fn now(&self) -> Result<i64, DatabaseError> {
        Ok(SystemTime::UNIX_EPOCH.elapsed()?.as_millis().try_into()?)
    }
}
