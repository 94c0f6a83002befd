//! The JSON form of an event, which docs/chat.md promises to front ends.

use serde::{Serialize, Serializer, ser::SerializeMap};

use super::Event;
use crate::message::{Outcome, Pending};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Waiting<'a> {
    CallNeedsApproval(&'a Pending),
    CallNeedsAnswer(&'a Pending),
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        /// Writes an object with this `type`, and with each variable under its own name.
        macro_rules! object {
            ($type:literal $(, $field:ident)*) => {{
                let mut object = serializer.serialize_map(None)?;
                object.serialize_entry("type", $type)?;
                $(object.serialize_entry(stringify!($field), &$field)?;)*
                object.end()
            }};
        }
        match self {
            Self::Text(text) => object!("text", text),
            Self::Reasoning(text) => object!("reasoning", text),
            Self::CallStarted { key, index, name, .. } => object!("call_started", key, index, name),
            Self::CallArguments { key, index, fragment, changes } => {
                object!("call_arguments", key, index, fragment, changes)
            }
            Self::CallDecoded { key, index, arguments } => {
                object!("call_decoded", key, index, arguments)
            }
            Self::CallOutput { key, text } => object!("call_output", key, text),
            Self::CallNeedsApproval(call) => Waiting::CallNeedsApproval(call).serialize(serializer),
            Self::CallNeedsAnswer(call) => Waiting::CallNeedsAnswer(call).serialize(serializer),
            Self::CallRunning { key, name } => object!("call_running", key, name),
            Self::CallProgress { key, progress } => object!("call_progress", key, progress),
            Self::CallFinished { index, call } => {
                let (key, name, outcome) = (call.key(), call.tool_name(), call.outcome());
                let is_json = outcome.is_some_and(Outcome::is_json);
                object!("call_finished", key, index, name, outcome, is_json)
            }
            Self::SubAgent { key, name, event } => object!("sub_agent", key, name, event),
            Self::Compacted { summary, messages } => object!("compacted", summary, messages),
            Self::Usage(usage) => object!("usage", usage),
            Self::Retry { reason } => object!("retry", reason),
            Self::Warning { message } => object!("warning", message),
            Self::RunStopped(stop) => object!("run_stopped", stop),
            Self::RunFailed { kind, message } => object!("run_failed", kind, message),
        }
    }
}
