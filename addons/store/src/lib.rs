//! Keeps toolwright's conversations in SQLite or PostgreSQL, so that they outlive a process.
//!
//! ```
//! use toolwright::{Agent, Model, Registry, Turn};
//! use toolwright_store::Store;
//!
//! # tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
//! let agent = Agent::new(Model::scripted([Turn::saying("Hello.")]), Registry::new([])?);
//! let store = Store::sqlite(":memory:")?;
//!
//! let mut conversation = store.load("chat-7").await?.unwrap_or_default();
//! store.attach(&agent, "chat-7").run(&mut conversation, "Hi!").await?;
//!
//! assert_eq!(store.load("chat-7").await?.unwrap_or_default().messages().len(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(()) })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Start at [`Store`]. A [`Job`] spreads one run over many workers. All of it needs a tokio runtime
//! with its timer. The guide is `guide::store` in toolwright's own docs.
//!
//! | Feature | Adds |
//! |---|---|
//! | `sqlite` (default) | `Store::sqlite`, with SQLite compiled in |
//! | `postgres` | `Store::postgres` |

mod attach;
mod claims;
mod conversation;
mod database;
mod format;
mod job;
mod lease;
mod recent;
mod rows;
mod saving;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
mod stamp;
mod store;

/// The pool that [`Postgres::with_pool`] takes.
#[cfg(feature = "postgres")]
pub use deadpool_postgres;

#[cfg(feature = "postgres")]
pub use self::sql::postgres::Postgres;
#[cfg(feature = "sqlite")]
pub use self::sql::sqlite::Sqlite;
pub use self::{
    database::{Change, Database, DatabaseError, Row},
    job::{Job, advance::Next},
    store::Store,
};

#[cfg(all(doctest, feature = "sqlite", feature = "postgres"))]
#[doc = include_str!("../../../docs/store.md")]
mod guide {}
