//! Runs on a real Temporal server, with workers in processes of their own.
//!
//! The ignored tests need `temporal` on the `PATH` and a URL in `TOOLWRIGHT_POSTGRES`.
//! `.ci/durable` provides both, and runs them.

mod client;
mod cluster;
mod crashes;
mod example;
mod history;
mod servers;
mod workers;
