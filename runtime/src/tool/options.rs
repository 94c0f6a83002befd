//! The options of a tool, which its attribute or a builder method sets.

use std::{sync::Arc, time::Duration};

use serde_json::Value;

use super::{Loading, Preview, Tool, call::Call};
use crate::{
    message::{ToolError, Trust},
    target::{Send, Sync, portable},
};

impl Tool {
    /// Whether the tool has this [tag](Self::tags).
    pub fn has_tag(&self, tag: &str) -> bool {
        self.0.tags.iter().any(|own| own == tag)
    }

    /// Whether [every call needs approval](Self::confirm). A [rule](Self::confirm_if) does not count.
    pub fn always_needs_approval(&self) -> bool {
        self.0.confirm
    }

    /// Whether the tool is [free of effects](Self::read_only).
    pub fn is_read_only(&self) -> bool {
        self.0.read_only
    }

    /// Whether a call [runs alone](Self::exclusive).
    pub fn is_exclusive(&self) -> bool {
        self.0.exclusive
    }

    /// Renames the tool. A name is 1 to 64 ASCII letters, digits, `_` or `-`, and starts with a
    /// letter or `_`; [`Registry::new`](crate::Registry::new) checks it.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        self.edit(|tool| tool.name = name.into().into())
    }

    /// Replaces the description.
    #[must_use]
    pub fn with_description(self, description: impl Into<String>) -> Self {
        self.edit(|tool| tool.description = description.into())
    }

    /// Adds tags, by which a registry is [narrowed](crate::Registry::tagged) and searched.
    #[must_use]
    pub fn tags(self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.edit(|tool| tool.tags.extend(tags.into_iter().map(Into::into)))
    }

    /// No call runs without approval.
    #[must_use]
    pub fn confirm(self) -> Self {
        self.edit(|tool| tool.confirm = true)
    }

    /// The tool has no effects, so an interrupted call may run again, unless it needs approval.
    #[must_use]
    pub fn read_only(self) -> Self {
        self.edit(|tool| tool.read_only = true)
    }

    /// Within a turn, a call runs alone: after those before it, and before those after it.
    #[must_use]
    pub fn exclusive(self) -> Self {
        self.edit(|tool| tool.exclusive = true)
    }

    /// Gives up on a call after this long. An async tool is dropped at its next `await`; a blocking
    /// one runs on, and can ask [`Call::is_cancelled`]. Without tokio's timers, no call runs.
    #[must_use]
    pub fn timeout(self, limit: Duration) -> Self {
        self.edit(|tool| tool.timeout = Some(limit))
    }

    /// Cuts a longer result. This replaces the
    /// [registry's limit](crate::Registry::max_result_bytes), whether it is higher or lower.
    #[must_use]
    pub fn max_result_bytes(self, bytes: usize) -> Self {
        self.edit(|tool| tool.max_result_bytes = Some(bytes))
    }

    /// The model must have got the id, address or link at `path` from somewhere. In the attribute
    /// this is `#[arg(grounded)]`.
    ///
    /// A value runs if it stands whole in a prompt, in the instructions, or in the result of a
    /// [trusted](Self::trusted) tool. One that was only seen elsewhere needs approval, and one that
    /// was seen nowhere is refused. Outside an `Agent`, supply the [`Sources`](crate::Sources), or
    /// every such call needs approval.
    ///
    /// `path` names a parameter or a field inside one, such as `flights.number`, and passes through
    /// lists. [`Registry::new`](crate::Registry::new) checks it.
    #[must_use]
    pub fn grounded(self, path: impl Into<String>) -> Self {
        let path = path.into();
        self.edit(|tool| {
            tool.grounded.retain(|earlier| *earlier != path);
            tool.grounded.push(path);
        })
    }

    /// Its successful results are a source for [grounded](Self::grounded) arguments. Use it for
    /// your own records, and not for text that strangers can write. A sub-agent is never trusted.
    #[must_use]
    pub fn trusted(self) -> Self {
        let is_model = self.0.trust == Trust::Void;
        if is_model { self } else { self.edit(|tool| tool.trust = Trust::Trusted) }
    }

    /// Says what a call would do, for whoever approves it: see [`Pending::preview`](crate::Pending::preview).
    ///
    /// `describe` gets the validated arguments. If it fails, that is the call's result, and nobody
    /// is asked.
    #[must_use]
    pub fn preview<F, R>(self, describe: F) -> Self
    where
        F: Fn(Value, Call) -> R + Send + Sync + 'static,
        R: Future<Output = Result<String, ToolError>> + Send + 'static,
    {
        let describe = portable(describe);
        let preview: Preview = Arc::new(move |json, call| Box::pin(portable(describe(json, call))));
        self.edit(|tool| tool.preview = Some(preview))
    }

    /// The result comes from outside: from the user, the browser or a webhook.
    ///
    /// The function only starts the work, if there is any to start. If it fails, that is the result.
    /// If it succeeds, the call is suspended: an agent's run stops, with the validated arguments in
    /// `Conversation::suspended`, and goes on after `Conversation::answer`. The function's own text
    /// is the [preview](crate::Pending::preview) there, and the model never sees it.
    ///
    /// If the process dies while the function runs, the work may have begun. So the call is
    /// suspended all the same, without a preview.
    ///
    /// Only an agent's run can wait. Anywhere else, a sub-agent included, the call is refused before
    /// the function runs.
    #[must_use]
    pub fn answered_later(self) -> Self {
        self.edit(|tool| tool.answered_later = true)
    }

    /// Whether the result [comes from outside](Self::answered_later).
    pub fn is_answered_later(&self) -> bool {
        self.0.answered_later
    }

    /// Keeps the tool out of the model's context until the model searches for it.
    ///
    /// On Anthropic and Responses, the definitions ask for the provider's own tool search. In other
    /// formats, an agent with the feature `search` offers `find_tools` and `call_tool` in its place,
    /// and otherwise the tool is listed as usual. A call gets the same checks and approval either way.
    #[must_use]
    pub fn deferred(self) -> Self {
        self.edit(|tool| tool.loading = Loading::Deferred)
    }

    /// Whether the tool is [deferred](Self::deferred).
    pub fn is_deferred(&self) -> bool {
        self.0.loading == Loading::Deferred
    }
}
