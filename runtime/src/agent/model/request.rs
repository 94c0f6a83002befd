//! What a model is asked, in no provider's format.

use std::{
    fmt,
    sync::{Arc, Mutex},
};

use serde_json::{Map, Value};

use crate::{
    agent::{
        message::Message, prefixes::Prefixes, refusals::Refusals, requests::request::ToolChoice,
    },
    registry::Registry,
};

/// One request to a model: instructions, history and tools.
///
/// A [request hook](crate::Agent::on_request) can change it, and a [`Backend`](crate::Backend)
/// answers it. Clones share the history.
#[derive(Clone)]
pub struct ModelRequest {
    /// The number by which a run matches a turn to this request.
    pub(in crate::agent) id: u64,
    pub(in crate::agent) instructions: String,
    pub(in crate::agent) history: Arc<Vec<Message>>,
    pub(in crate::agent) tools: Registry,
    /// Names that a hook has forbidden, whether or not they were among `tools`.
    pub(in crate::agent) withheld: Vec<String>,
    pub(in crate::agent) tool_choice: ToolChoice,
    pub(in crate::agent) options: GenerationOptions,
    /// What the thinking in the history is bound to.
    pub(in crate::agent) prefixes: Prefixes,
    #[cfg_attr(not(feature = "agent"), allow(dead_code, reason = "only HTTP reads it"))]
    pub(in crate::agent) refusals: Refusals,
    pub(in crate::agent) is_for_summary: bool,
    /// How many turns a summary stands for, so that a scripted model keeps its place.
    pub(in crate::agent) summarised_turns: usize,
    pub(super) is_history_replaced: bool,
    pub(super) custom: Arc<CustomAttempt>,
}

/// Set on a `Model`. `None` leaves an option to the model around this one, or to the default.
#[derive(Clone, Default)]
pub(in crate::agent) struct GenerationOptions {
    pub stream: Option<bool>,
    pub strict: Option<bool>,
    pub parallel_calls: Option<bool>,
    pub max_output_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub context_tokens: Option<u32>,
    pub body_fields: Map<String, Value>,
}

/// One request to a custom backend.
#[derive(Default)]
pub(super) struct CustomAttempt {
    pub provider: String,
    /// Set by `to_json`, since the backend cannot put it on the turn by itself.
    pub last_body: Mutex<Option<WrittenBody>>,
}

/// What a turn must carry for its signatures and thinking to be sent back.
pub(super) struct WrittenBody {
    pub origin: String,
    pub model: String,
    pub prefix: Option<String>,
}

impl GenerationOptions {
    pub fn override_with(&mut self, own: &Self) {
        self.stream = own.stream.or(self.stream);
        self.strict = own.strict.or(self.strict);
        self.parallel_calls = own.parallel_calls.or(self.parallel_calls);
        self.max_output_tokens = own.max_output_tokens.or(self.max_output_tokens);
        self.temperature = own.temperature.or(self.temperature);
        self.context_tokens = own.context_tokens.or(self.context_tokens);
        self.body_fields.extend(own.body_fields.clone());
    }
}

impl ModelRequest {
    /// A request without instructions, to ask a model outside a run or to test a backend.
    pub fn new(history: impl IntoIterator<Item = Message>, tools: Registry) -> Self {
        Self {
            id: 0,
            withheld: Vec::new(),
            instructions: String::new(),
            history: Arc::new(history.into_iter().collect()),
            tools,
            tool_choice: ToolChoice::Auto,
            options: GenerationOptions::default(),
            prefixes: Prefixes::default(),
            refusals: Refusals::default(),
            is_for_summary: false,
            summarised_turns: 0,
            is_history_replaced: false,
            custom: Arc::default(),
        }
    }

    /// The system prompt. It is empty if there is none.
    pub fn instructions(&self) -> &str {
        &self.instructions
    }

    /// The history, oldest first. In a run, each of its calls has a result, and a
    /// [summary](crate::Conversation::compact) stands for the messages that it replaces.
    pub fn history(&self) -> &[Message] {
        &self.history
    }

    /// Whether it asks for the summary of a [compaction](crate::Agent::compaction). Its history is
    /// then one prompt with a transcript. Its tools are removed after the request hooks.
    pub fn is_for_summary(&self) -> bool {
        self.is_for_summary
    }

    /// The tools to offer. Write them with [`Registry::definitions`].
    pub fn tools(&self) -> &Registry {
        &self.tools
    }

    /// Whether the model may, must or must not call a tool in this step.
    pub fn tool_choice(&self) -> &ToolChoice {
        &self.tool_choice
    }

    /// As set by [`Model::stream`](crate::Model::stream).
    pub fn is_streamed(&self) -> bool {
        self.options.stream.unwrap_or(false)
    }

    /// As set by [`Model::strict`](crate::Model::strict).
    pub fn is_strict(&self) -> bool {
        self.options.strict.unwrap_or(true)
    }

    /// As set by [`Model::parallel_calls`](crate::Model::parallel_calls).
    pub fn parallel_calls(&self) -> Option<bool> {
        self.options.parallel_calls
    }

    /// As set by [`Model::max_output_tokens`](crate::Model::max_output_tokens).
    pub fn max_output_tokens(&self) -> Option<u32> {
        self.options.max_output_tokens
    }

    /// As set by [`Model::temperature`](crate::Model::temperature).
    pub fn temperature(&self) -> Option<f64> {
        self.options.temperature
    }

    /// Replaces the system prompt.
    #[must_use]
    pub fn with_instructions(self, instructions: impl Into<String>) -> Self {
        Self { instructions: instructions.into(), ..self }
    }

    /// Replaces the history that is sent. The conversation stays as it is.
    ///
    /// Anthropic's thinking is bound to all that came before it, so it is left out of such a request.
    #[must_use]
    pub fn with_history(self, history: impl IntoIterator<Item = Message>) -> Self {
        Self { history: Arc::new(history.into_iter().collect()), is_history_replaced: true, ..self }
    }

    /// Replaces the tools. A [choice](Self::tool_choice) of a tool that is gone becomes `Auto`.
    #[must_use]
    pub fn with_tools(mut self, tools: Registry) -> Self {
        if matches!(&self.tool_choice, ToolChoice::Tool(name) if tools.get(name).is_none()) {
            self.tool_choice = ToolChoice::Auto;
        }
        Self { tools, ..self }
    }

    /// Withholds one tool. Unlike [`with_tools`](Self::with_tools), this also covers a tool that the
    /// model could reach only through routing.
    #[must_use]
    pub fn without_tool(mut self, name: impl Into<String>) -> Self {
        let name = name.into();
        let tools = self.tools.filter(|tool| tool.name() != name);
        self.withheld.push(name);
        self.with_tools(tools)
    }
}

impl fmt::Debug for ModelRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelRequest")
            .field("instructions", &self.instructions)
            .field("history", &self.history)
            .field("tools", &self.tools)
            .field("tool_choice", &self.tool_choice)
            .finish_non_exhaustive()
    }
}
