//! The JSON form of an event, which docs/chat.md promises to front ends.

use serde::{Serialize, Serializer};

use super::Event;
use crate::message::{Outcome, Pending, Progress, Usage};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Json<'a> {
    Text {
        text: &'a str,
    },
    Reasoning {
        text: &'a str,
    },
    CallStarted {
        key: &'a str,
        index: usize,
        name: &'a str,
    },
    CallArguments {
        key: &'a str,
        index: usize,
        fragment: &'a str,
    },
    CallNeedsApproval(&'a Pending),
    CallNeedsAnswer(&'a Pending),
    CallRunning {
        key: &'a str,
        name: &'a str,
    },
    CallProgress {
        key: &'a str,
        progress: &'a Progress,
    },
    CallFinished {
        key: &'a str,
        index: usize,
        name: &'a str,
        outcome: Option<&'a Outcome>,
    },
    SubAgent {
        key: &'a str,
        name: &'a str,
        event: &'a Event,
    },
    Compacted {
        summary: &'a str,
        messages: usize,
    },
    Usage {
        usage: &'a Usage,
    },
    Retry {
        reason: &'a str,
    },
    Warning {
        message: &'a str,
    },
    #[cfg(feature = "agent-core")]
    RunStopped {
        stop: crate::message::Stop,
    },
    #[cfg(feature = "agent-core")]
    RunFailed {
        kind: crate::ErrorKind,
        message: &'a str,
    },
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = match self {
            Self::Text(text) => Json::Text { text },
            Self::Reasoning(text) => Json::Reasoning { text },
            Self::CallStarted { key, index, name } => {
                Json::CallStarted { key, index: *index, name }
            }
            Self::CallArguments { key, index, fragment } => {
                Json::CallArguments { key, index: *index, fragment }
            }
            Self::CallNeedsApproval(call) => Json::CallNeedsApproval(call),
            Self::CallNeedsAnswer(call) => Json::CallNeedsAnswer(call),
            Self::CallRunning { key, name } => Json::CallRunning { key, name },
            Self::CallProgress { key, progress } => Json::CallProgress { key, progress },
            Self::CallFinished { index, call } => Json::CallFinished {
                key: call.key(),
                index: *index,
                name: call.tool_name(),
                outcome: call.outcome(),
            },
            Self::SubAgent { key, name, event } => Json::SubAgent { key, name, event },
            Self::Compacted { summary, messages } => {
                Json::Compacted { summary, messages: *messages }
            }
            Self::Usage(usage) => Json::Usage { usage },
            Self::Retry { reason } => Json::Retry { reason },
            Self::Warning { message } => Json::Warning { message },
            #[cfg(feature = "agent-core")]
            Self::RunStopped(stop) => Json::RunStopped { stop: *stop },
            #[cfg(feature = "agent-core")]
            Self::RunFailed { kind, message } => Json::RunFailed { kind: *kind, message },
        };
        json.serialize(serializer)
    }
}
