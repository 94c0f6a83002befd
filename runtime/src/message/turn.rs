use std::borrow::Cow;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::{Outcome, Usage, version::refuse_newer_turn};
use crate::{Error, ErrorKind, Format, hash::random_key, text::quote};

/// One answer of a model: its text, its calls and, once they have run, their results.
///
/// [`Turn::read`] makes one from a response, and [`Registry::run`](crate::Registry::run) runs it.
/// Saved as JSON with serde, it opens in any later release.
#[derive(Clone, Debug, Deserialize)]
pub struct Turn {
    #[serde(default, rename = "version", deserialize_with = "refuse_newer_turn")]
    pub(crate) _version: (),
    pub(crate) format: Format,
    pub(crate) text: String,
    pub(crate) calls: Vec<ToolCall>,
    pub(crate) usage: Usage,
    /// The provider wants this turn back, to go on with it.
    #[serde(default)]
    pub(crate) paused: bool,
    /// The provider's own blocks, less the arguments of calls. Only it may see them again.
    #[serde(default)]
    pub(crate) native: Vec<Value>,
    /// A fingerprint of the endpoint that made `native`.
    #[serde(default)]
    pub(crate) origin: Option<String>,
}

impl Turn {
    pub(crate) fn new(format: Format) -> Self {
        Self {
            _version: (),
            format,
            text: String::new(),
            calls: Vec::new(),
            usage: Usage::default(),
            paused: false,
            native: Vec::new(),
            origin: None,
        }
    }

    /// A turn of text alone, for a scripted model or an imported history.
    pub fn saying(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::new(Format::SCRIPTED) }
    }

    /// A turn of calls, for a scripted model: each a tool's name and its natural JSON arguments.
    pub fn calling<N: Into<String>>(calls: impl IntoIterator<Item = (N, Value)>) -> Self {
        let call =
            |(name, arguments): (N, Value)| ToolCall::new(name.into(), arguments.to_string());
        Self { calls: calls.into_iter().map(call).collect(), ..Self::new(Format::SCRIPTED) }
    }

    /// The calls, in the order that the model made them.
    pub fn calls(&self) -> &[ToolCall] {
        &self.calls
    }

    /// The model's text, without its reasoning. It is often empty when there are calls.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether this is the model's answer, so that there is nothing to send back.
    pub fn is_final(&self) -> bool {
        self.calls.is_empty() && !self.paused
    }

    /// The tokens that the response used.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Says yes to the call with this [key](ToolCall::key). That covers this one call, once.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no call has the key, or it has been answered or has started.
    pub fn approve(&mut self, key: impl AsRef<str>) -> Result<(), Error> {
        let call = self.unanswered(key.as_ref())?;
        let shown = call.status.pending().cloned().map(Box::new);
        if shown.is_none() {
            // No schema is at hand, so any call that could leave out or clear a field counts.
            call.three_states |=
                call.arguments.contains("null") || call.arguments.contains("\"clear");
        }
        call.status = Status::Approved(shown);
        Ok(())
    }

    /// Says no to the call with this [key](ToolCall::key). The model is told the reason.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no call has the key, or it has been answered or has started.
    pub fn deny(&mut self, key: impl AsRef<str>, reason: impl Into<String>) -> Result<(), Error> {
        self.unanswered(key.as_ref())?.status = Status::Denied(reason.into());
        Ok(())
    }

    fn unanswered(&mut self, key: &str) -> Result<&mut ToolCall, Error> {
        let call = self.calls.iter_mut().find(|call| call.key == key);
        let open = call.filter(|call| matches!(call.status, Status::New | Status::Pending(_)));
        open.ok_or_else(|| unknown_call(key))
    }

    /// Whether no provider made this turn. An MCP request has its id as a native block.
    pub(crate) fn is_scripted(&self) -> bool {
        self.format == Format::SCRIPTED && self.native.is_empty()
    }

    /// The lowest format version that holds this turn.
    pub(crate) fn version(&self) -> u64 {
        if self.calls.iter().any(|call| call.three_states) { 2 } else { 1 }
    }
}

impl Serialize for Turn {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename = "Turn")]
        struct Saved<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            version: Option<u64>,
            format: Format,
            text: &'a str,
            calls: &'a [ToolCall],
            usage: Usage,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            paused: bool,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            native: &'a [Value],
            #[serde(skip_serializing_if = "Option::is_none")]
            origin: Option<&'a str>,
        }
        let saved = Saved {
            version: Some(self.version()).filter(|version| *version > 1),
            format: self.format,
            text: &self.text,
            calls: &self.calls,
            usage: self.usage,
            paused: self.paused,
            native: &self.native,
            origin: self.origin.as_deref(),
        };
        saved.serialize(serializer)
    }
}

/// A call as the model made it, and how far it has come.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolCall {
    pub(crate) key: String,
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) arguments: String,
    pub(crate) status: Status,
    /// The tool that the call reached, where that differs from `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tool: Option<String>,
    /// The unfinished call leaves out or clears a three-state field, which version 1 would misread.
    /// An approval without this mark was given under that reading.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) three_states: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    New,
    Pending(Box<Pending>),
    /// Holds what the approver was shown, unless the call was approved as the model wrote it.
    Approved(Option<Box<Pending>>),
    Denied(String),
    Started,
    Done(Outcome),
}

impl Status {
    pub fn pending(&self) -> Option<&Pending> {
        if let Self::Pending(pending) = self { Some(pending) } else { None }
    }

    /// What an approver is or was shown.
    pub fn shown(&self) -> Option<&Pending> {
        match self {
            Self::Pending(shown) | Self::Approved(Some(shown)) => Some(shown),
            _ => None,
        }
    }
}

pub(crate) fn unknown_call(key: &str) -> Error {
    let message = format!("no call with the key {} waits for approval", quote(key));
    Error::new(ErrorKind::UnknownCall, message)
}

impl ToolCall {
    pub(crate) fn new(name: String, arguments: String) -> Self {
        let key = random_key();
        let mut call = Self {
            key,
            id: String::new(),
            name,
            arguments,
            status: Status::New,
            tool: None,
            three_states: false,
        };
        call.id = call.portable_id();
        call
    }

    /// A random key that no other call has. It survives saving, unlike a position, and is never
    /// reused, unlike a provider's id.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The provider's id for the call, or one made for it where that was missing or repeated.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool's name, as the model wrote it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of the tool that the call reached, after a repair or through routing. Until the
    /// call is run, this is [`name`](Self::name).
    pub fn tool_name(&self) -> &str {
        self.tool.as_deref().unwrap_or(&self.name)
    }

    /// The arguments, as the model wrote them.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// The result, once the call has one.
    pub fn outcome(&self) -> Option<&Outcome> {
        match &self.status {
            Status::Done(outcome) => Some(outcome),
            _ => None,
        }
    }

    pub(crate) fn finish(&mut self, outcome: Outcome) {
        self.status = Status::Done(outcome);
        self.three_states = false;
    }

    /// Nine letters and digits: the one kind of id that every provider takes.
    pub(crate) fn portable_id(&self) -> String {
        self.key.chars().take(9).collect()
    }

    /// What the model is told if nothing more happens to this call.
    pub(crate) fn result(&self) -> Cow<'_, Outcome> {
        Cow::Owned(match &self.status {
            Status::Done(outcome) => return Cow::Borrowed(outcome),
            Status::Started => Outcome::interrupted(),
            Status::Denied(reason) => Outcome::denied(reason),
            _ => Outcome::not_run("the run ended first"),
        })
    }
}

/// A call that waits for a yes or a no.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pending {
    pub(crate) key: String,
    pub(crate) name: String,
    pub(crate) arguments: Value,
    pub(crate) preview: Option<String>,
}

impl Pending {
    /// The call's key, by which it is approved or denied.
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

    /// What the tool's [preview](crate::Tool::preview) says that the call would do.
    pub fn preview(&self) -> Option<&str> {
        self.preview.as_deref()
    }
}
