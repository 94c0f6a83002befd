//! Orders, refunds and conversations in SQLite.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension, params};
use toolwright::Conversation;

#[derive(Clone)]
pub struct Store(Arc<Mutex<Connection>>);

impl Store {
    /// Opens the file, with one sample order for each of two sample users.
    pub fn open(path: &str) -> Result<Self> {
        let database = Connection::open(path)?;
        database.execute_batch(
            "CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, user TEXT, cents INTEGER);
             CREATE TABLE IF NOT EXISTS refunds (key TEXT PRIMARY KEY, id INTEGER UNIQUE, cents INTEGER, reason TEXT);
             CREATE TABLE IF NOT EXISTS chats (user TEXT PRIMARY KEY, revision INTEGER, json TEXT);
             INSERT OR IGNORE INTO orders VALUES (1, 'user1', 4200), (2, 'user2', 990);",
        )?;
        Ok(Self(Arc::new(Mutex::new(database))))
    }

    fn database(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn load(&self, user: &str) -> Result<Conversation> {
        let query = "SELECT json FROM chats WHERE user = ?";
        let saved = self.database().query_row(query, [user], |row| row.get::<_, String>(0));
        Ok(saved.optional()?.map(Conversation::from_json).transpose()?.unwrap_or_default())
    }

    /// The compare-and-swap: of two requests that loaded one revision, only the first saves.
    pub fn save(&self, user: &str, conversation: &Conversation, replaces: u64) -> Result<()> {
        let changed = self.database().execute(
            "INSERT INTO chats VALUES (?1, ?2, ?3)
             ON CONFLICT (user) DO UPDATE SET revision = ?2, json = ?3 WHERE revision = ?4",
            params![user, conversation.revision(), serde_json::to_string(conversation)?, replaces],
        )?;
        ensure!(changed == 1, "another request changed this conversation");
        Ok(())
    }

    /// The user's orders that have not been refunded, each with its price.
    pub fn open_orders(&self, user: &str) -> Result<Vec<(u32, u32)>> {
        let database = self.database();
        let mut query = database.prepare(
            "SELECT id, cents FROM orders WHERE user = ? AND id NOT IN (SELECT id FROM refunds)",
        )?;
        Ok(query.query_map([user], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    pub fn check_refund(&self, user: &str, order: u32, cents: u32) -> Result<()> {
        let found = self.open_orders(user)?.into_iter().find(|(id, _)| *id == order);
        let (_, price) = found.context("This customer has no such open order.")?;
        ensure!(cents <= price, "Order {order} cost only {price} cents.");
        Ok(())
    }

    pub fn refund(&self, key: &str, order: u32, cents: u32, reason: &str) -> Result<()> {
        let insert = "INSERT INTO refunds VALUES (?, ?, ?, ?)";
        self.database().execute(insert, params![key, order, cents, reason])?;
        Ok(())
    }
}
