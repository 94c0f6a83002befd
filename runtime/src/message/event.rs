use super::{call::ToolCall, usage::Usage};

/// Something that happened while a response arrived or its calls ran.
///
/// Text and arguments are for display: a response that later fails runs nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// More of the model's text.
    Text(String),
    /// The model began a call.
    #[non_exhaustive]
    CallStarted {
        /// The call's position in its turn.
        index: usize,
        /// The tool's name, as the model wrote it.
        name: String,
    },
    /// More of a call's arguments.
    #[non_exhaustive]
    CallArguments {
        /// The call's position in its turn.
        index: usize,
        /// The next piece of the JSON text.
        fragment: String,
    },
    /// A call has its result.
    #[non_exhaustive]
    CallFinished {
        /// The call's position in its turn.
        index: usize,
        /// The call, with its outcome.
        call: Box<ToolCall>,
    },
    /// A response is complete, and used these tokens.
    Usage(Usage),
    /// The request is being sent again. Discard what was shown of its response.
    #[non_exhaustive]
    Retry {
        /// What went wrong.
        reason: String,
    },
    /// Something that the developer should look into, such as a call that the server left in the
    /// text. The run goes on. It is also logged through `tracing`.
    #[non_exhaustive]
    Warning {
        /// What happened, and what to check.
        message: String,
    },
}
