use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    call::ToolCall,
    usage::{Usage, UsageByModel},
};
use crate::formats::Format;

/// One answer of a model: its text, its calls and, once they have run, their results.
///
/// [`Turn::read`] makes one from a response, and [`Registry::run`](crate::Registry::run) runs it.
/// Saved as JSON with serde, it opens in any later release.
// Its serde form is in saved.rs.
#[derive(Clone, Debug)]
pub struct Turn {
    pub(crate) format: Format,
    pub(crate) text: String,
    pub(crate) calls: Vec<ToolCall>,
    pub(crate) usage: Usage,
    pub(crate) provider: Option<String>,
    pub(crate) model: Option<String>,
    /// The provider wants this turn back, to go on with it.
    pub(crate) paused: bool,
    /// The provider's own blocks, less the arguments of calls. Only it may see them again.
    pub(crate) native: Vec<Value>,
    /// A fingerprint of the endpoint that made `native`.
    pub(crate) origin: Option<String>,
    /// The sandbox of the provider's own tools. An empty id says that an earlier one is gone.
    pub(crate) container: Option<String>,
    /// What custom backends want back, under a name for each.
    pub(crate) opaque: BTreeMap<String, Value>,
    /// The choices that the request for this turn told the model, under the parameters that they are for.
    pub(crate) choices_told: BTreeMap<String, String>,
    /// Only on the way from a backend to the conversation, which takes it off.
    pub(crate) request_notes: Option<Box<RequestNotes>>,
    /// The provider's id for the response, and its word for why it ended. Only traces show them.
    pub(crate) response_id: String,
    pub(crate) stop_reason: String,
}

/// What the conversation must remember of the request that a turn answers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RequestNotes {
    /// A fingerprint of the instructions and tools, where the turn's thinking is bound to them.
    pub prefix: Option<String>,
    /// The endpoint refused strict schemas.
    pub refused_strict: bool,
    /// The endpoint refused a constraint, so all are put into words.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub refused_constraints: bool,
    /// The endpoint's own fingerprint, where the turn has another as its origin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<String>,
    /// The endpoint refused its own tool search, so routing served.
    pub refused_tool_search: bool,
    /// The keys of the images and documents that the endpoint refused.
    pub refused_attachments: Vec<String>,
    /// Those of the newly refused keys whose files are sent again with the next prompt.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refused_until_prompt: Vec<String>,
    /// The tokens of the answers that failed or were discarded before this one.
    pub wasted: UsageByModel,
}

impl Turn {
    pub(crate) fn empty(format: Format) -> Self {
        Self {
            format,
            text: String::new(),
            calls: Vec::new(),
            usage: Usage::default(),
            provider: None,
            model: None,
            paused: false,
            native: Vec::new(),
            origin: None,
            container: None,
            opaque: BTreeMap::new(),
            choices_told: BTreeMap::new(),
            request_notes: None,
            response_id: String::new(),
            stop_reason: String::new(),
        }
    }

    /// A turn with this text, for a response that an SDK has already read.
    /// `format` is the one in which the model was given the tools.
    ///
    /// ```
    /// use toolwright::{Format, Turn, Usage};
    ///
    /// let turn = Turn::new(Format::Chat, "Let me look.")
    ///     .with_call("call_1", "get_weather", r#"{"city": "Oslo"}"#)
    ///     .with_usage(Usage::new(120, 18));
    /// assert_eq!(turn.calls()[0].id(), "call_1");
    /// ```
    pub fn new(format: Format, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::empty(format) }
    }

    /// Adds a call, with its arguments as the model wrote them. An empty or repeated id is replaced.
    #[must_use]
    pub fn with_call(
        mut self,
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<String>,
    ) -> Self {
        let (id, mut call) = (id.into(), ToolCall::new(name.into(), arguments.into()));
        if !id.is_empty() && self.calls.iter().all(|earlier| earlier.id != id) {
            call.id = id;
        }
        self.calls.push(call);
        self
    }

    /// Sets the tokens that the response used.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    /// Sets the [model](Self::model) that answered.
    #[must_use]
    pub fn with_model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Attaches data that a backend needs back with this turn, such as signed reasoning. It is saved
    /// with the turn, and no other backend sends it.
    #[must_use]
    pub fn with_opaque(mut self, owner: impl Into<String>, data: Value) -> Self {
        self.opaque.insert(owner.into(), data);
        self
    }

    /// The data that was [attached](Self::with_opaque) under this name.
    pub fn opaque(&self, owner: &str) -> Option<&Value> {
        self.opaque.get(owner)
    }

    /// The format in which the arguments of its calls are written.
    pub fn format(&self) -> Format {
        self.format
    }

    /// A turn of text alone, for a scripted model or an imported history.
    pub fn saying(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::empty(Format::SCRIPTED) }
    }

    /// A turn of calls, for a scripted model: each a tool's name and its natural JSON arguments.
    pub fn calling<N: Into<String>>(calls: impl IntoIterator<Item = (N, Value)>) -> Self {
        let call =
            |(name, arguments): (N, Value)| ToolCall::new(name.into(), arguments.to_string());
        Self { calls: calls.into_iter().map(call).collect(), ..Self::empty(Format::SCRIPTED) }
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

    /// Who answered, as [OpenTelemetry] names providers, such as `openai` or `aws.bedrock`. Only a
    /// turn that a `Model` gave has one.
    ///
    /// [OpenTelemetry]: https://opentelemetry.io/docs/specs/semconv/gen-ai/
    pub fn provider(&self) -> Option<&str> {
        self.provider.as_deref()
    }

    /// The model that answered, as the response names it, or else as it was asked for.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// Whether no provider made this turn. An MCP request has its id as a native block.
    pub(crate) fn is_scripted(&self) -> bool {
        self.format == Format::SCRIPTED && self.native.is_empty()
    }
}
