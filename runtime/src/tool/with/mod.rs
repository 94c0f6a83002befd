//! Adapters, for a value that the model should write in another form than serde's own.
//!
//! An adapter is the type that the model writes. It gives both the schema and the decoding, so they
//! cannot disagree. Name it in `#[arg(with = ..)]` on a parameter, or through [`Via`] on a field.
//!
//! ```
//! use std::{net::SocketAddr, time::Duration};
//! use toolwright::{tool, with::{Base64, DurationText, Parsed}};
//!
//! /// Send bytes to a server.
//! #[tool]
//! async fn send(
//!     #[arg(with = Parsed)] to: SocketAddr,
//!     #[arg(with = Base64)] payload: &[u8],
//!     #[arg(with = DurationText, default = "30s")] timeout: Duration,
//! ) -> String {
//!     format!("{} bytes to {to} within {timeout:?}", payload.len())
//! }
//! ```
//!
//! `Option<A>`, `Vec<A>` and `Patch<A>` adapt those containers. A parameter that is an `Option` or a
//! `Patch` needs only the inner adapter. An approver, and a rule that takes JSON, see the form that the model wrote.

mod adapter;
mod common;
mod containers;
mod field;

pub use self::{
    adapter::{Adapter, Reversible},
    common::{Base64, DurationText, Parsed, Seconds},
    field::Via,
};
