//! Provider-neutral messages, calls and results.
//!
//! The serde forms of these types are the saved format of a conversation: a change to one needs a
//! new format version and a migration.

mod content;
mod event;
mod feedback;
mod outcome;
mod output;
mod turn;
mod version;

pub use content::{Image, Input, Message};
pub use event::{Event, Usage};
pub use feedback::{Problem, ProblemKind, Repair, RepairKind};
pub use outcome::{Outcome, OutcomeKind};
pub use output::{Output, ToolError};
pub(crate) use turn::Status;
#[cfg(feature = "agent")]
pub(crate) use turn::unknown_call;
pub use turn::{Pending, ToolCall, Turn};
#[cfg(feature = "agent")]
pub(crate) use version::{VERSION, too_new};
