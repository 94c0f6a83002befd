//! `#[tool]`, and how a registry runs calls.

mod attribute;
mod bounded;
mod output;
mod progress;
mod real;
mod results;
mod running;
#[cfg(feature = "full")]
mod search;
mod secrets;
mod session;
mod testing;
mod without_tokio;
