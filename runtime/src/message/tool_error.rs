//! The failure of a tool.

use std::{error::Error, fmt, sync::Arc};

use crate::secrets::scrubbed;

pub(crate) type BoxError = Box<dyn Error + Send + Sync>;
pub(crate) type SharedError = Arc<dyn Error + Send + Sync>;

/// A tool's failure. `?` converts any error into one that the model reads.
///
/// The message is [scrubbed](crate::Secrets::scrub) of credentials. The original error stays with
/// the application, as [`Outcome::error`](crate::Outcome::error).
///
/// ```
/// use toolwright::{ToolError, tool};
///
/// /// Read the stock count.
/// #[tool]
/// fn stock() -> Result<u32, ToolError> {
///     let text = std::fs::read_to_string("stock.txt").map_err(ToolError::fatal)?;
///     Ok(text.trim().parse()?)
/// }
/// ```
pub struct ToolError(pub(super) Box<Failure>);

pub(super) struct Failure {
    pub message: String,
    pub source: BoxError,
    pub fatal: bool,
}

impl ToolError {
    /// A failure that the model reads, so that it can try something else.
    pub fn new(message: impl fmt::Display) -> Self {
        let message = format!("{message:#}");
        Self::with_source(message.clone(), message.into())
    }

    /// A failure that ends the run. The application gets its message; the model does not.
    pub fn fatal(message: impl fmt::Display) -> Self {
        Self::new(message).into_fatal()
    }

    /// The same failure, now one that ends the run. Unlike [`fatal`](Self::fatal), this keeps the
    /// original error, which the application gets as the `source` of the run's error.
    ///
    /// ```
    /// # use toolwright::ToolError;
    /// fn stock() -> Result<String, ToolError> {
    ///     std::fs::read_to_string("stock.txt").map_err(|error| ToolError::from(error).into_fatal())
    /// }
    /// ```
    #[must_use]
    pub fn into_fatal(mut self) -> Self {
        self.0.fatal = true;
        self
    }

    pub(crate) fn with_source(message: String, source: BoxError) -> Self {
        Self(Box::new(Failure { message: scrubbed(message), source, fatal: false }))
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Failure { message, fatal, .. } = &*self.0;
        f.debug_struct("ToolError").field("message", message).field("fatal", fatal).finish()
    }
}
