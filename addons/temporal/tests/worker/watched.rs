//! A database that notes each stored result, with a point to die at on both sides of a write.

use std::{
    env,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

use toolwright::CallResult;
use toolwright_store::{Change, Database, DatabaseError, Postgres, Row};

use crate::ledger::{note, pass};

pub struct Watched(pub Postgres);

impl Database for Watched {
    async fn write(&self, id: &str, changes: Vec<Change>) -> Result<bool, DatabaseError> {
        let rows = changes.iter().filter_map(Change::row);
        let result =
            rows.filter_map(|row| serde_json::from_str::<CallResult>(row.body()).ok()).next();
        pass("before-write");
        let is_written = self.0.write(id, changes).await?;
        if let Some(result) = result.filter(|result| is_written && !result.outcome().is_error()) {
            note("stored", id, result.key());
            pass("after-result");
        }
        pass("after-write");
        Ok(is_written)
    }

    async fn read(&self, id: &str, prefix: &str) -> Result<Vec<Row>, DatabaseError> {
        static READS: AtomicUsize = AtomicUsize::new(0);
        if env::var("FAILING_READS")
            .is_ok_and(|it| READS.fetch_add(1, SeqCst) < it.parse().unwrap())
        {
            return Err("the database is down".into());
        }
        self.0.read(id, prefix).await
    }

    async fn tags(&self, id: &str) -> Result<Vec<(String, String)>, DatabaseError> {
        self.0.tags(id).await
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
        self.0.now().await
    }
}
