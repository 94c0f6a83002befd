//! Rows in PostgreSQL.

mod tls;
mod url;
mod url_error;

use std::{fmt, time::Duration};

use deadpool_postgres::{
    Manager, ManagerConfig, Object, Pool, Runtime,
    tokio_postgres::{
        self,
        types::{ToSql, Type},
    },
};
use tokio::time::timeout;
use toolwright::{Error, ErrorKind};

use self::{tls::Connector, url::Settings};
use super::{end_of, migrations_after};
use crate::{
    Store,
    database::{Change, Database, DatabaseError, Row},
};

const MIGRATIONS: &[&str] = &[include_str!("1.sql")];
const LONGEST_WAIT_FOR_CONNECTION: Option<Duration> = Some(Duration::from_secs(30));
const LONGEST_QUERY: Duration = Duration::from_secs(60);

/// A PostgreSQL database, which many machines can share. Feature `postgres`.
///
/// It keeps no state in a session, so it works behind a transaction pooler such as PgBouncer.
#[derive(Clone)]
pub struct Postgres {
    pool: Pool,
    /// The quoted name of the tables' schema, unless the `search_path` finds them.
    schema: Option<String>,
}

impl Store {
    /// A store in [this database](Postgres::connect). Feature `postgres`.
    ///
    /// # Errors
    /// Those of [`Postgres::connect`].
    pub async fn postgres(url: &str) -> Result<Self, Error> {
        Postgres::connect(url).await.map(Self::new)
    }
}

impl Postgres {
    /// Connects to a URL such as `postgres://user:password@host/database?sslmode=verify-full`.
    /// `sslmode` and `sslrootcert` mean what they do in libpq. The guide lists the other parameters.
    ///
    /// # Errors
    /// [`ErrorKind::Config`] for a URL or a certificate file that cannot be used, and those of
    /// [`with_pool`](Self::with_pool).
    pub async fn connect(url: &str) -> Result<Self, Error> {
        let Settings { config, tls, schema, pool_size } = Settings::read(url)?;
        let connector = Connector::new(&tls, &config)?;
        let mut pool =
            Pool::builder(Manager::from_connect(config, connector, ManagerConfig::default()))
                .runtime(Runtime::Tokio1)
                .create_timeout(LONGEST_WAIT_FOR_CONNECTION)
                .wait_timeout(LONGEST_WAIT_FOR_CONNECTION);
        if let Some(size) = pool_size {
            pool = pool.max_size(size.get().into());
        }
        let schema = schema.map(|name| format!("\"{}\"", name.replace('"', "\"\"")));
        Self { pool: pool.build().map_err(cannot_open)?, schema }.migrated().await
    }

    /// Uses your pool. It creates or migrates the tables, whose names begin with `toolwright_`, in
    /// the first schema of the `search_path`. Tables that are up to date need no right to create.
    ///
    /// # Errors
    /// [`ErrorKind::Load`] if the database cannot be used, or a newer release has migrated it.
    pub async fn with_pool(pool: Pool) -> Result<Self, Error> {
        Self { pool, schema: None }.migrated().await
    }

    async fn migrated(self) -> Result<Self, Error> {
        migrate(&self.pool, self.schema.as_deref()).await.map_err(cannot_open)?;
        Ok(self)
    }

    /// Each query is an unnamed statement in one round trip. A transaction pooler would send the
    /// use of a prepared one to a session that does not know it.
    async fn query<T>(
        &self,
        query: &str,
        values: &[(&(dyn ToSql + Sync), Type)],
        read: fn(&tokio_postgres::Row) -> Result<T, tokio_postgres::Error>,
    ) -> Result<Vec<T>, DatabaseError> {
        let query = match &self.schema {
            Some(schema) => query.replace("toolwright_", &format!("{schema}.toolwright_")),
            None => query.to_owned(),
        };
        let mut busy = CloseOnDrop(None);
        let client = busy.0.insert(self.pool.get().await?);
        let Ok(rows) = timeout(LONGEST_QUERY, client.query_typed(&query, values)).await else {
            return Err(format!("PostgreSQL did not answer in {LONGEST_QUERY:?}").into());
        };
        busy.0 = None;
        Ok(rows?.iter().map(read).collect::<Result<_, _>>()?)
    }
}

/// A connection whose query was given up leaves the pool, or the next query would wait behind it.
struct CloseOnDrop(Option<Object>);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        drop(self.0.take().map(Object::take));
    }
}

fn cannot_open(cause: impl Into<DatabaseError>) -> Error {
    Error::new(ErrorKind::Load, "cannot open the store in PostgreSQL").with_source(cause)
}

async fn migrate(pool: &Pool, schema: Option<&str>) -> Result<(), DatabaseError> {
    let mut client = pool.get().await?;
    let encoding: String = client.query_typed_one("SHOW server_encoding", &[]).await?.try_get(0)?;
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
    if let Some(schema) = schema {
        transaction.batch_execute(&format!("SET LOCAL search_path = {schema}")).await?;
    }
    let current = transaction.query_typed_one("SELECT current_schema::text", &[]).await?;
    if current.try_get::<_, Option<&str>>(0)?.is_none() {
        return Err("the schema for its tables does not exist, or the user may not use it".into());
    }
    let find = "SELECT FROM pg_tables
                WHERE schemaname = current_schema AND tablename = 'toolwright_versions'";
    if transaction.query_typed(find, &[]).await?.is_empty() {
        transaction
            .batch_execute("CREATE TABLE toolwright_versions (version bigint NOT NULL)")
            .await?;
    }
    let query = "SELECT coalesce(max(version), 0) FROM toolwright_versions";
    let version: i64 = transaction.query_typed_one(query, &[]).await?.try_get(0)?;
    for (script, version) in migrations_after(version, MIGRATIONS)?.iter().zip(version + 1..) {
        transaction.batch_execute(script).await?;
        transaction
            .batch_execute(&format!("INSERT INTO toolwright_versions VALUES ({version})"))
            .await?;
    }
    Ok(transaction.commit().await?)
}

impl Database for Postgres {
    async fn read(&self, id: &str, prefix: &str) -> Result<Vec<Row>, DatabaseError> {
        let query = "SELECT name, tag, body FROM toolwright_rows
                     WHERE conversation = $1 AND name >= $2 AND name < $3";
        let end = end_of(prefix);
        self.query(query, &[(&id, Type::TEXT), (&prefix, Type::TEXT), (&end, Type::TEXT)], |row| {
            Ok(Row::new(row.try_get(0)?, row.try_get(1)?, row.try_get(2)?))
        })
        .await
    }

    async fn tags(&self, id: &str) -> Result<Vec<(String, String)>, DatabaseError> {
        let query = "SELECT name, tag FROM toolwright_rows WHERE conversation = $1";
        self.query(query, &[(&id, Type::TEXT)], |row| Ok((row.try_get(0)?, row.try_get(1)?))).await
    }

    async fn write(&self, id: &str, changes: Vec<Change>) -> Result<bool, DatabaseError> {
        let column = |get: fn(&Change) -> Option<&str>| changes.iter().map(get).collect::<Vec<_>>();
        let (names, expected) = (column(|it| Some(it.name())), column(Change::expected_tag));
        let (tags, bodies) =
            (column(|it| it.row().map(Row::tag)), column(|it| it.row().map(Row::body)));
        // The function finds its table by the search path.
        let query = "SELECT toolwright_write($1, $2, $3, $4, $5)
                     FROM set_config('search_path', coalesce($6, current_setting('search_path')), true)";
        let values: [(&(dyn ToSql + Sync), Type); _] = [
            (&id, Type::TEXT),
            (&names, Type::TEXT_ARRAY),
            (&expected, Type::TEXT_ARRAY),
            (&tags, Type::TEXT_ARRAY),
            (&bodies, Type::TEXT_ARRAY),
            (&self.schema, Type::TEXT),
        ];
        let answers: Vec<bool> = self.query(query, &values, |it| it.try_get(0)).await?;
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
        let limit = i64::from(limit);
        self.query(
            query,
            &[(&mark, Type::TEXT), (&after, Type::TEXT), (&limit, Type::INT8)],
            |row| row.try_get(0),
        )
        .await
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
