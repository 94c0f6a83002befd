//! Rows in PostgreSQL.

use std::{fmt, time::Duration};

use deadpool_postgres::{
    Manager, Object, Pool, Runtime,
    tokio_postgres::{self, Config, NoTls, config::SslMode, types::ToSql},
};
use tokio::time::timeout;
use toolwright::{Error, ErrorKind};

use super::{end_of, migrations_after};
use crate::{
    Store,
    database::{Change, Database, DatabaseError, Row},
};

const MIGRATIONS: &[&str] = &[include_str!("postgres-1.sql")];
const LONGEST_WAIT_FOR_CONNECTION: Option<Duration> = Some(Duration::from_secs(30));
const LONGEST_QUERY: Duration = Duration::from_secs(60);

/// A PostgreSQL database, which many machines can share. Feature `postgres`.
#[derive(Clone)]
pub struct Postgres(Pool);

impl Store {
    /// A store in [this database](Postgres::connect), without TLS. Feature `postgres`.
    ///
    /// # Errors
    /// Those of [`Postgres::connect`].
    pub async fn postgres(url: &str) -> Result<Self, Error> {
        Postgres::connect(url).await.map(Self::new)
    }
}

impl Postgres {
    /// Connects without TLS to a URL such as `postgres://user:password@host/database`. For TLS, or
    /// to size the pool, use [`with_pool`](Self::with_pool).
    ///
    /// # Errors
    /// [`ErrorKind::Config`] for a URL that cannot be read, and those of `with_pool`.
    pub async fn connect(url: &str) -> Result<Self, Error> {
        let invalid = || Error::new(ErrorKind::Config, "the PostgreSQL URL cannot be used");
        let url = url.trim_start_matches('\u{feff}').trim();
        let refused = |why| Error::new(ErrorKind::Config, format!("the PostgreSQL URL {why}"));
        // Any other text would be read as `key=value`, whose errors quote the password.
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(refused("must begin with postgres:// or postgresql://"));
        }
        let config: Config = url.parse().map_err(|cause| invalid().with_source(cause))?;
        if config.get_ssl_mode() == SslMode::Require {
            return Err(refused(
                "asks for TLS; give `Postgres::with_pool` a pool with a TLS connector",
            ));
        }
        let pool = Pool::builder(Manager::new(config, NoTls))
            .runtime(Runtime::Tokio1)
            .create_timeout(LONGEST_WAIT_FOR_CONNECTION)
            .wait_timeout(LONGEST_WAIT_FOR_CONNECTION);
        Self::with_pool(pool.build().map_err(|cause| invalid().with_source(cause))?).await
    }

    /// Uses your pool. It creates or migrates the tables, whose names begin with `toolwright_`, in
    /// the first schema of the `search_path`. Tables that are up to date need no right to create.
    ///
    /// # Errors
    /// [`ErrorKind::Load`] if the database cannot be used, or a newer release has migrated it.
    pub async fn with_pool(pool: Pool) -> Result<Self, Error> {
        migrate(&pool).await.map_err(|cause| {
            Error::new(ErrorKind::Load, "cannot open the store in PostgreSQL").with_source(cause)
        })?;
        Ok(Self(pool))
    }

    async fn query<T>(
        &self,
        query: &str,
        values: &[&(dyn ToSql + Sync)],
        read: fn(&tokio_postgres::Row) -> Result<T, tokio_postgres::Error>,
    ) -> Result<Vec<T>, DatabaseError> {
        let client = self.0.get().await?;
        let asking = async { client.query(&client.prepare_cached(query).await?, values).await };
        let Ok(rows) = timeout(LONGEST_QUERY, asking).await else {
            // The next query would wait behind this one.
            drop(Object::take(client));
            return Err(format!("PostgreSQL did not answer in {LONGEST_QUERY:?}").into());
        };
        Ok(rows?.iter().map(read).collect::<Result<_, _>>()?)
    }
}

async fn migrate(pool: &Pool) -> Result<(), DatabaseError> {
    let mut client = pool.get().await?;
    let encoding: String = client.query_one("SHOW server_encoding", &[]).await?.try_get(0)?;
    if !matches!(&*encoding, "UTF8" | "SQL_ASCII") {
        return Err(format!("its encoding is {encoding}, and only UTF8 holds every text").into());
    }
    let transaction = client.transaction().await?;
    // Workers that start together migrate one after the other.
    transaction
        .batch_execute(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
             SELECT pg_advisory_xact_lock(hashtext('toolwright_versions'))",
        )
        .await?;
    let find = "SELECT FROM pg_tables
                WHERE schemaname = current_schema AND tablename = 'toolwright_versions'";
    if transaction.query_opt(find, &[]).await?.is_none() {
        transaction
            .batch_execute("CREATE TABLE toolwright_versions (version bigint NOT NULL)")
            .await?;
    }
    let query = "SELECT coalesce(max(version), 0) FROM toolwright_versions";
    let version: i64 = transaction.query_one(query, &[]).await?.try_get(0)?;
    for (script, version) in migrations_after(version, MIGRATIONS)?.iter().zip(version + 1..) {
        transaction.batch_execute(script).await?;
        transaction.execute("INSERT INTO toolwright_versions VALUES ($1)", &[&version]).await?;
    }
    Ok(transaction.commit().await?)
}

impl Database for Postgres {
    async fn read(&self, id: &str, prefix: &str) -> Result<Vec<Row>, DatabaseError> {
        let query = "SELECT name, tag, body FROM toolwright_rows
                     WHERE conversation = $1 AND name >= $2 AND name < $3";
        self.query(query, &[&id, &prefix, &end_of(prefix)], |row| {
            Ok(Row::new(row.try_get(0)?, row.try_get(1)?, row.try_get(2)?))
        })
        .await
    }

    async fn tags(&self, id: &str) -> Result<Vec<(String, String)>, DatabaseError> {
        let query = "SELECT name, tag FROM toolwright_rows WHERE conversation = $1";
        self.query(query, &[&id], |row| Ok((row.try_get(0)?, row.try_get(1)?))).await
    }

    async fn write(&self, id: &str, changes: Vec<Change>) -> Result<bool, DatabaseError> {
        let column = |get: fn(&Change) -> Option<&str>| changes.iter().map(get).collect::<Vec<_>>();
        let (names, expected) = (column(|it| Some(it.name())), column(Change::expected_tag));
        let (tags, bodies) =
            (column(|it| it.row().map(Row::tag)), column(|it| it.row().map(Row::body)));
        let query = "SELECT toolwright_write($1, $2, $3, $4, $5)";
        let answers: Vec<bool> = self
            .query(query, &[&id, &names, &expected, &tags, &bodies], |it| it.try_get(0))
            .await?;
        Ok(answers == [true])
    }

    async fn marked(
        &self,
        mark: &str,
        after: &str,
        limit: u32,
    ) -> Result<Vec<String>, DatabaseError> {
        let query = "SELECT conversation FROM toolwright_rows
                     WHERE substr(name, 1, 5) = 'mark/' AND name = $1 AND conversation > $2
                     ORDER BY conversation LIMIT $3";
        self.query(query, &[&mark, &after, &i64::from(limit)], |row| row.try_get(0)).await
    }

    async fn now(&self) -> Result<i64, DatabaseError> {
        let query = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint";
        let mut times = self.query(query, &[], |row| row.try_get(0)).await?;
        Ok(times.pop().ok_or("PostgreSQL gave no time")?)
    }
}

impl fmt::Debug for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Postgres").finish_non_exhaustive()
    }
}
