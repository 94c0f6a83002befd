//! Runs a toolwright agent on [Temporal](https://temporal.io)'s workers.
//!
//! A [`Client`] writes prompts and decisions to a [`Store`](toolwright_store::Store), and wakes the
//! conversation's workflow. Each [`Worker`] builds the same `Agent` that would run in one process,
//! and takes steps of the run. Temporal's history holds only ids and call keys.
//!
//! ```no_run
//! # async fn example(store: toolwright_store::Store) -> Result<(), toolwright::Error> {
//! let temporal = toolwright_temporal::connect("http://127.0.0.1:7233", "default").await?;
//! let client = toolwright_temporal::Client::new(temporal, store, "agents");
//! client.send("chat-7", "Refund order 7.").await?;
//! println!("{:?}", client.reply("chat-7").await?.text());
//! # Ok(()) }
//! ```
//!
//! The guide is `guide::temporal` in toolwright's own docs.

mod activities;
mod client;
mod connect;
mod polling;
mod worker;
mod workflow;

/// Temporal's client, for a connection with a key or a certificate.
pub use temporalio_client;
/// Temporal's SDK, for a worker with [options](Worker::options) of your own.
pub use temporalio_sdk;

pub use self::{client::Client, connect::connect, worker::Worker};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/temporal.md")]
mod guide {}
