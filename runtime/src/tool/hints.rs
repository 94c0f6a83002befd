//! What a tool tells an MCP host about itself. None of it changes how a call runs.

use serde_json::Value;
use toolwright_schema::Contract;

use super::{Tool, derived::derive};

impl Tool {
    /// A name for people, which an MCP host shows in place of the tool's name.
    #[must_use]
    pub fn with_title(self, title: impl Into<String>) -> Self {
        self.edit(|tool| tool.hints.title = Some(title.into()))
    }

    /// Tells an MCP host that a second call with the same arguments has no further effect.
    #[must_use]
    pub fn idempotent(self) -> Self {
        self.edit(|tool| tool.hints.is_idempotent = true)
    }

    /// Tells an MCP host that the tool only adds, and never overwrites or deletes. A tool that is
    /// neither this nor [`read_only`](Self::read_only) is announced as destructive.
    #[must_use]
    pub fn non_destructive(self) -> Self {
        self.edit(|tool| tool.hints.is_non_destructive = true)
    }

    /// Tells an MCP host that the tool stays within a known system, as a web search does not.
    #[must_use]
    pub fn closed_world(self) -> Self {
        self.edit(|tool| tool.hints.is_closed_world = true)
    }

    /// The [title](Self::with_title).
    pub fn title(&self) -> Option<&str> {
        self.0.hints.title.as_deref()
    }

    /// Whether the tool is marked [`idempotent`](Self::idempotent).
    pub fn is_idempotent(&self) -> bool {
        self.0.hints.is_idempotent
    }

    /// Whether the tool is marked [`non_destructive`](Self::non_destructive).
    pub fn is_non_destructive(&self) -> bool {
        self.0.hints.is_non_destructive
    }

    /// Whether the tool is marked [`closed_world`](Self::closed_world).
    pub fn is_closed_world(&self) -> bool {
        self.0.hints.is_closed_world
    }

    /// The JSON Schema of the function's result as serde writes it, if its type has one.
    ///
    /// The model reads a string without its quotes, and a hook can replace any result.
    pub fn output_schema(&self) -> Option<Value> {
        self.0.returns.map(|describe| derive(&[describe], Contract::Serialize))
    }
}
