mod json;

use serde_json::Value;
use toolwright_schema::ArgumentChange;

use super::{call::ToolCall, pending::Pending, progress::Progress, usage::Usage};
use crate::formats::Format;

/// Something that happened while a response arrived or its calls ran.
///
/// Text and arguments are for display: a response that later fails runs nothing. Every event of one
/// call has the same [key](Self::call_key). An event serialises as a JSON object whose `type` is the
/// variant's name in snake case.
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
        /// The call's [key](ToolCall::key).
        key: String,
        /// The tool's name, as the model wrote it.
        name: String,
        /// The format in which the model writes the arguments, unless a custom backend has not said.
        format: Option<Format>,
    },
    /// More of a call's arguments.
    #[non_exhaustive]
    CallArguments {
        /// The call's position in its turn.
        index: usize,
        /// The call's [key](ToolCall::key).
        key: String,
        /// The next piece of the JSON text, as the model writes it.
        fragment: String,
        /// What that adds to the arguments as natural JSON. Only an `Agent` fills this in: with an
        /// [`Assembler`](crate::Assembler), use an [`ArgumentReader`](crate::ArgumentReader).
        changes: Vec<ArgumentChange>,
    },
    /// A call's arguments are complete and valid. A call whose arguments are refused has no such event.
    #[non_exhaustive]
    CallDecoded {
        /// The call's position in its turn.
        index: usize,
        /// The call's [key](ToolCall::key).
        key: String,
        /// The arguments as natural JSON, which all its changes add up to.
        arguments: Value,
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
    /// More of the model's reasoning, or of the provider's summary of it.
    Reasoning(String),
    /// A call waits for approval. Answer once the run has stopped.
    CallNeedsApproval(Box<Pending>),
    /// A call [waits for its answer](crate::Tool::answered_later). Give it once the run has stopped.
    CallNeedsAnswer(Box<Pending>),
    /// A tool began to run. A call that is refused has no such event.
    #[non_exhaustive]
    CallRunning {
        /// The call's [key](ToolCall::key).
        key: String,
        /// The name of the tool that the call reached.
        name: String,
    },
    /// A tool [reported its progress](crate::Call::report_progress).
    #[non_exhaustive]
    CallProgress {
        /// The call's [key](ToolCall::key).
        key: String,
        /// How far it has come.
        progress: Progress,
    },
    /// A tool [wrote output](crate::Call::write_output).
    #[non_exhaustive]
    CallOutput {
        /// The call's [key](ToolCall::key).
        key: String,
        /// What follows its output so far.
        text: String,
    },
    /// An event of the sub-agent that works on a call.
    #[non_exhaustive]
    SubAgent {
        /// The [key](ToolCall::key) of that call.
        key: String,
        /// The sub-agent's name as a tool.
        name: String,
        /// The sub-agent's own event.
        event: Box<Event>,
    },
    /// From now on, requests send a summary in place of the earlier messages.
    #[non_exhaustive]
    Compacted {
        /// What the model wrote.
        summary: String,
        /// How many of the conversation's first messages it stands for.
        messages: usize,
    },
    /// The last event of a `RunStream`, or of a stored job, whose run stopped.
    RunStopped(super::Stop),
    /// The last event of a `RunStream`, or of a stored job, whose run failed.
    #[non_exhaustive]
    RunFailed {
        /// The error's [kind](crate::Error::kind).
        kind: crate::ErrorKind,
        /// The error's [message](crate::Error::message).
        message: String,
    },
}

impl Event {
    /// The [key](ToolCall::key) of the call that this event is about.
    pub fn call_key(&self) -> Option<&str> {
        match self {
            Self::CallStarted { key, .. }
            | Self::CallArguments { key, .. }
            | Self::CallDecoded { key, .. }
            | Self::CallOutput { key, .. }
            | Self::CallRunning { key, .. }
            | Self::CallProgress { key, .. }
            | Self::SubAgent { key, .. } => Some(key),
            Self::CallNeedsApproval(call) | Self::CallNeedsAnswer(call) => Some(call.key()),
            Self::CallFinished { call, .. } => Some(call.key()),
            _ => None,
        }
    }
}

impl ToolCall {
    pub(crate) fn started_event(&self, index: usize, format: Format) -> Event {
        Event::CallStarted {
            index,
            key: self.key().to_owned(),
            name: self.name.clone(),
            format: Some(format),
        }
    }

    pub(crate) fn arguments_event(&self, index: usize, fragment: &str) -> Event {
        Event::CallArguments {
            index,
            key: self.key().to_owned(),
            fragment: fragment.to_owned(),
            changes: Vec::new(),
        }
    }
}
