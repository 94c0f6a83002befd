//! Makes an agent, and sets its instructions, limits and hooks.

use std::{borrow::Cow, sync::Arc};

use super::{
    cancel::CancelToken,
    conversation::Conversation,
    model::{Model, request::ModelRequest},
    requests::request::ToolChoice,
    settings::{Agent, AgentSettings, RequestHook, SaveHook},
};
use crate::{message::Event, registry::Registry};

impl Agent {
    /// An agent with no instructions and a limit of 10 steps a run.
    pub fn new(model: Model, registry: Registry) -> Self {
        Self {
            model,
            registry,
            settings: Arc::new(AgentSettings {
                max_steps: 10,
                max_sub_agent_depth: 32,
                ..AgentSettings::default()
            }),
        }
    }

    pub(super) fn edit(mut self, change: impl FnOnce(&mut AgentSettings)) -> Self {
        change(Arc::make_mut(&mut self.settings));
        self
    }

    /// The system prompt. It is sent with each request, and is not stored in the conversation.
    #[must_use]
    pub fn instructions(self, instructions: impl Into<String>) -> Self {
        self.edit(|settings| settings.instructions = instructions.into())
    }

    /// [`Registry::with_state`] for this agent's tools: `agent.clone().with_state(user)`.
    #[must_use]
    pub fn with_state<T: Send + Sync + 'static>(self, state: T) -> Self {
        Self { registry: self.registry.with_state(state), ..self }
    }

    /// Whether the model may, must or must not call a tool.
    #[must_use]
    pub fn tool_choice(self, choice: ToolChoice) -> Self {
        self.edit(|settings| settings.choice = choice)
    }

    /// Asks the model at most this many times in one run. The calls of the last step still run.
    #[must_use]
    pub fn max_steps(self, steps: usize) -> Self {
        self.edit(|settings| settings.max_steps = steps)
    }

    /// Runs at most this many calls in one conversation. Refused calls do not count.
    #[must_use]
    pub fn max_calls(self, calls: usize) -> Self {
        self.edit(|settings| settings.max_calls = Some(calls))
    }

    /// Runs at most this many calls of one tool in one conversation.
    #[must_use]
    pub fn max_calls_of(self, tool: impl Into<String>, calls: usize) -> Self {
        let tool = tool.into();
        self.edit(|settings| {
            settings.max_calls_of.retain(|(name, _)| *name != tool);
            settings.max_calls_of.push((tool, calls));
        })
    }

    /// Sends no further request once a run, with its sub-agents, has used this many tokens.
    #[must_use]
    pub fn max_total_tokens(self, tokens: u64) -> Self {
        self.edit(|settings| settings.max_tokens = Some(tokens))
    }

    /// Allows this many levels of [sub-agents](Self::into_tool) below this agent. The default is 32.
    ///
    /// A call that would go deeper is [fatal](crate::ToolError::fatal), since each agent above would
    /// otherwise try again.
    #[must_use]
    pub fn max_sub_agent_depth(self, levels: usize) -> Self {
        self.edit(|settings| settings.max_sub_agent_depth = levels)
    }

    /// Stops once one call, with the same arguments, has failed this many times since the prompt.
    #[must_use]
    pub fn max_repeated_failures(self, times: usize) -> Self {
        self.edit(|settings| settings.max_repeated_failures = Some(times))
    }

    /// Adds a listener for text, calls, results and usage as they happen. It should not block.
    ///
    /// To follow one run, use `agent.clone().on_event(..)`. Text comes in pieces only where the
    /// model [streams](Model::stream).
    #[must_use]
    pub fn on_event(self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.edit(|settings| settings.listeners.push(Arc::new(listener)))
    }

    /// Saves the conversation when the prompt is added, when the model's turn arrives, before each
    /// call that was approved or is not read-only, after each result, and when a run ends. If `save`
    /// fails, no further request or call starts, and the run ends with
    /// [`ErrorKind::Save`](crate::ErrorKind::Save).
    ///
    /// `save` gets the conversation and the [revision](Conversation::revision) that it replaces:
    /// the one last loaded or saved, or 0 for a new conversation. Fail unless the store still has
    /// that revision, and two requests that approve the same call run it once.
    ///
    /// A save copies only the end of the history, as long as `save` keeps no copy but the latest.
    ///
    /// ```
    /// # fn example(agent: toolwright::Agent) {
    /// use std::sync::{Arc, Mutex};
    ///
    /// let store = Arc::new(Mutex::new(toolwright::Conversation::new()));
    /// let agent = agent.on_save(move |conversation, replaces| {
    ///     let mut stored = store.lock().unwrap();
    ///     std::future::ready(if stored.revision() == replaces {
    ///         *stored = conversation;
    ///         Ok(())
    ///     } else {
    ///         Err("another request changed the conversation".into())
    ///     })
    /// });
    /// # }
    /// ```
    #[must_use]
    pub fn on_save<F, R>(self, save: F) -> Self
    where
        F: Fn(Conversation, u64) -> R + Send + Sync + 'static,
        R: Future<Output = Result<(), Box<dyn std::error::Error + Send + Sync>>> + Send + 'static,
    {
        let save: SaveHook =
            Arc::new(move |conversation, replaces| Box::pin(save(conversation, replaces)));
        self.edit(|settings| settings.save = Some(save))
    }

    /// Adds a hook that sees each request before it is sent, and can change it. Hooks run in the
    /// order in which they were added. If one fails, nothing is sent, and the run ends with
    /// [`ErrorKind::RequestHook`](crate::ErrorKind::RequestHook).
    ///
    /// A hook can withhold or redescribe tools. A call of a withheld tool is denied. Adding a tool,
    /// a rule or a hook is an error, since the call may run in another process: register the tool,
    /// and withhold it until it is needed.
    ///
    /// Under [compaction](Self::compaction), a hook also sees the
    /// [request for a summary](ModelRequest::is_for_summary), which is then sent without its tools.
    ///
    /// ```
    /// # fn example(agent: toolwright::Agent) {
    /// let agent = agent.on_request(|request| async move {
    ///     let instructions = format!("{} The shop is closed.", request.instructions());
    ///     let tools = request.tools().filter(|tool| tool.is_read_only());
    ///     Ok(request.with_instructions(instructions).with_tools(tools))
    /// });
    /// # }
    /// ```
    #[must_use]
    pub fn on_request<F, R>(self, hook: F) -> Self
    where
        F: Fn(ModelRequest) -> R + Send + Sync + 'static,
        R: Future<Output = Result<ModelRequest, Box<dyn std::error::Error + Send + Sync>>>
            + Send
            + 'static,
    {
        let hook: RequestHook = Arc::new(move |request| Box::pin(hook(request)));
        self.edit(|settings| settings.request_hooks.push(hook))
    }

    /// Ends a run with [`Stop::Cancelled`](crate::Stop::Cancelled) once `token` is cancelled.
    ///
    /// The request to the model is abandoned, and no further call starts. Running calls can
    /// [notice](crate::Call::is_cancelled); the run waits for their results, and saves. A token stays
    /// cancelled, so give each run its own.
    ///
    /// ```
    /// # async fn example(agent: toolwright::Agent, mut conversation: toolwright::Conversation) -> Result<(), toolwright::Error> {
    /// let stop_button = toolwright::CancelToken::new();
    /// let agent = agent.clone().cancel_on(stop_button.clone());
    /// let reply = agent.run(&mut conversation, "Find my order.").await?; // elsewhere: stop_button.cancel()
    /// # Ok(()) }
    /// ```
    #[must_use]
    pub fn cancel_on(self, token: CancelToken) -> Self {
        self.edit(|settings| settings.cancel_tokens.push(token))
    }

    /// Hands an event to the [listeners](Self::on_event), for a driver of your own.
    pub fn emit(&self, event: &Event) {
        self.settings.broadcast(Cow::Borrowed(event));
    }
}
