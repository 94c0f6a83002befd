//! The traits of an adapter.

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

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
