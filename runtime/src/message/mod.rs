//! Provider-neutral messages, calls and results.
//!
//! The serde forms of these types are the saved format of a conversation: a change to one needs a
//! new format version and a migration.

pub(crate) mod attachment;
mod call;
mod data;
mod decision;
mod event;
pub(crate) mod key;
mod outcome;
mod output;
mod pending;
mod permission;
mod progress;
pub(crate) mod saved;
mod stop;
mod tool_error;
pub(crate) mod turn;
mod usage;

pub use attachment::{Document, Image};
pub(crate) use call::Status;
pub use call::ToolCall;
pub use decision::Decision;
pub use event::Event;
pub(crate) use outcome::{CUT_NOTICE, Trust};
pub use outcome::{Outcome, OutcomeKind};
pub use output::Output;
pub use pending::{Pending, Reason};
pub use permission::Permission;
pub use progress::Progress;
pub use stop::Stop;
pub use tool_error::ToolError;
pub(crate) use tool_error::{BoxError, SharedError};
pub use turn::Turn;
pub(crate) use usage::UsageByModel;
pub use usage::{ModelUsage, Usage};
