//! A call that waits, and the reasons why.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_schema::text::clip;

/// A call that waits for approval, or for its [answer](crate::Tool::answered_later).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    pub(crate) key: String,
    pub(crate) name: String,
    pub(crate) arguments: Value,
    pub(crate) preview: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) edit_error: Option<String>,
    /// The call may mean something else than this says. An approval of it does not count, and the
    /// next review asks afresh.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_outdated: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) reasons: Vec<Reason>,
    /// A hash of the values that the application has [bound](crate::Tool::bind).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) bound_hash: Option<String>,
}

impl Pending {
    /// The call's key, by which it is approved, denied or answered.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The name of the tool that would run.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The validated arguments, as natural JSON.
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }

    /// What the tool's [preview](crate::Tool::preview) says that the call would do. For a call
    /// that waits for its answer, what the function returned.
    pub fn preview(&self) -> Option<&str> {
        self.preview.as_deref()
    }

    /// Why the call needs approval. An approval covers these reasons, and no other that comes up later.
    pub fn reasons(&self) -> &[Reason] {
        &self.reasons
    }

    /// Why the approver's [edit](crate::Turn::approve_edited) was refused, so that the call waits again.
    pub fn edit_error(&self) -> Option<&str> {
        self.edit_error.as_deref()
    }
}

/// Why a call needs approval. It displays as a sentence for the approver.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// The tool has [`confirm`](crate::Tool::confirm).
    Always,
    /// A [guard](crate::Tool::guard) or a `confirm_if` rule asks.
    #[non_exhaustive]
    Guard {
        /// The function in the attribute. A closure has its method's name and a number.
        name: String,
    },
    /// A [grounded](crate::Tool::grounded) value is in no source that is trusted.
    #[non_exhaustive]
    Ungrounded {
        /// Where the value is in the arguments, such as `flights.number`.
        path: String,
        /// The value, as text.
        value: String,
        /// Where the value was seen, as the end of a sentence.
        origin: String,
    },
    /// The call has changed since an approver was asked about it.
    Changed,
}

impl Reason {
    /// Whether an approval for these reasons covers this one.
    pub(crate) fn is_covered_by(&self, approved: &[Self]) -> bool {
        match self {
            Self::Ungrounded { path, value, .. } => approved.iter().any(
                |it| matches!(it, Self::Ungrounded { path: at, value: seen, .. } if at == path && seen == value),
            ),
            // An approval that lists no reason is for the call as it is written.
            _ => approved.is_empty() || approved.contains(self),
        }
    }

    pub(crate) fn ungrounded_value(&self) -> Option<&String> {
        if let Self::Ungrounded { value, .. } = self { Some(value) } else { None }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Always => f.write_str("Every call of this tool needs approval."),
            Self::Guard { name } => write!(f, "`{name}` asks for approval."),
            Self::Ungrounded { path, value, origin } => {
                write!(f, "`{path}` is {}, which {origin}.", Value::from(clip(value, 300)))
            }
            Self::Changed => f.write_str("The call has changed since it was shown."),
        }
    }
}
