//! The shop's own tables: orders and their refunds.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use rusqlite::{Connection, params};

#[derive(Clone)]
pub struct Orders(Arc<Mutex<Connection>>);

impl Orders {
    /// Opens the file, with one sample order for each of two sample users.
    pub fn open(path: &str) -> Result<Self> {
        let database = Connection::open(path)?;
        database.execute_batch(
            "CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, user TEXT, cents INTEGER);
             CREATE TABLE IF NOT EXISTS refunds (key TEXT PRIMARY KEY, id INTEGER UNIQUE, cents INTEGER, reason TEXT);
             INSERT OR IGNORE INTO orders VALUES (1, 'user1', 4200), (2, 'user2', 990);",
        )?;
        Ok(Self(Arc::new(Mutex::new(database))))
    }

    fn database(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The user's orders that have not been refunded, each with its price.
    pub fn refundable(&self, user: &str) -> Result<Vec<(u32, u32)>> {
        let database = self.database();
        let mut query = database.prepare(
            "SELECT id, cents FROM orders WHERE user = ? AND id NOT IN (SELECT id FROM refunds)",
        )?;
        Ok(query.query_map([user], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    pub fn of(&self, user: &str) -> Result<Vec<u32>> {
        let database = self.database();
        let mut query = database.prepare("SELECT id FROM orders WHERE user = ?")?;
        Ok(query.query_map([user], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn refund(&self, key: &str, order: u32, cents: u32, reason: &str) -> Result<()> {
        let insert = "INSERT INTO refunds VALUES (?, ?, ?, ?)";
        self.database().execute(insert, params![key, order, cents, reason])?;
        Ok(())
    }
}
