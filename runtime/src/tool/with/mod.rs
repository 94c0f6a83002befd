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

mod common;
mod containers;
mod field;

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

pub use self::{
    common::{Base64, DurationText, Parsed, Seconds},
    field::Via,
};

/// The form in which a model writes a `T`.
///
/// ```
/// use toolwright::with::Adapter;
///
/// /// A percentage, such as 15.
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Percent(#[schemars(range(max = 100))] u8);
///
/// impl Adapter<f64> for Percent {
///     fn decode(self) -> Result<f64, String> {
///         Ok(f64::from(self.0) / 100.0)
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an adapter for `{T}`",
    label = "not `toolwright::with::Adapter<{T}>`",
    note = "`Seconds` and `DurationText` give a `Duration`, `Base64` gives bytes, and `Parsed` gives any `FromStr` type; for a list, write `Vec<..>` around one"
)]
pub trait Adapter<T>: DeserializeOwned + JsonSchema + 'static {
    /// The value that the function gets.
    ///
    /// # Errors
    /// What is wrong and what to write, for the model. The call is then refused.
    fn decode(self) -> Result<T, String>;
}

/// An [`Adapter`] that can also write a `T`: to tell the model a default, or to serialise a field.
pub trait Reversible<T>: Adapter<T> + Serialize {
    /// The form of this value.
    fn encode(value: &T) -> Self;
}
