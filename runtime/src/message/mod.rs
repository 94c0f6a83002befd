//! Provider-neutral messages, calls and results.
//!
//! The serde forms of these types are the saved format of a conversation: a change to one needs a
//! new format version and a migration.

pub(crate) mod attachment;
mod call;
mod content;
mod decision;
mod event;
mod outcome;
mod output;
mod progress;
pub(crate) mod saved;
#[cfg(feature = "agent-core")]
mod stop;
mod turn;
mod usage;

pub use attachment::{Document, Image};
pub(crate) use call::Status;
pub use call::{Pending, ToolCall};
pub use content::{Input, Message};
pub use decision::Decision;
pub use event::Event;
pub use outcome::{Outcome, OutcomeKind};
pub use output::{Output, ToolError};
pub use progress::Progress;
#[cfg(feature = "agent-core")]
pub use stop::Stop;
#[cfg(feature = "agent-core")]
pub(crate) use turn::RequestNotes;
pub use turn::Turn;
pub(crate) use usage::UsageByModel;
pub use usage::{ModelUsage, Usage};
