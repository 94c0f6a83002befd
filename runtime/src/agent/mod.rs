//! The built-in loop. `conversation` is the step machine, with no I/O; `run` drives it.

mod conversation;
mod env;
mod http;
mod ledger;
mod meter;
mod model;
mod reply;
mod routing;
mod run;
mod secrets;
mod subagent;

use std::{fmt, sync::Arc};

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub use self::{
    conversation::Conversation,
    model::Model,
    reply::{Reply, Stop},
};
use self::{routing::Routing, run::Run};
use crate::{Error, Event, Input, Registry, ToolChoice, error::BoxError};

type Listener = Arc<dyn Fn(&Event) + Send + Sync>;
type Save =
    Arc<dyn Fn(Conversation, u64) -> BoxFuture<'static, Result<(), BoxError>> + Send + Sync>;

/// A model and its tools, in a loop: ask, run the calls, and ask again until the model answers.
///
/// An agent holds no history, so one can serve many conversations at once. Clones are cheap.
///
/// ```
/// use toolwright::{Agent, Conversation, Model, Registry, Turn};
///
/// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
/// let agent = Agent::new(Model::scripted([Turn::saying("Hello.")]), Registry::new([])?);
/// let mut conversation = Conversation::new();
/// let reply = agent.run(&mut conversation, "Hi!").await?;
/// assert_eq!(reply.text(), Some("Hello."));
/// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Agent {
    model: Model,
    registry: Registry,
    settings: Arc<Settings>,
}

#[derive(Clone, Default)]
struct Settings {
    instructions: String,
    choice: ToolChoice,
    max_steps: usize,
    max_sub_agent_depth: usize,
    max_calls: Option<usize>,
    max_calls_of: Vec<(String, usize)>,
    max_tokens: Option<u64>,
    max_repeated_failures: Option<usize>,
    listeners: Vec<Listener>,
    save: Option<Save>,
    routing: Routing,
}

impl Agent {
    /// An agent with no instructions and a limit of 10 steps a run.
    pub fn new(model: Model, registry: Registry) -> Self {
        Self {
            model,
            registry,
            settings: Arc::new(Settings {
                max_steps: 10,
                max_sub_agent_depth: 32,
                ..Settings::default()
            }),
        }
    }

    fn edit(mut self, change: impl FnOnce(&mut Settings)) -> Self {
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

    /// Saves the conversation before each call that was approved or is not read-only, after each
    /// result, and when a run ends. If `save` fails, no further call starts, and the run ends with
    /// [`ErrorKind::Save`](crate::ErrorKind::Save).
    ///
    /// `save` gets the conversation and the [revision](Conversation::revision) that it replaces:
    /// the one last loaded or saved, or 0 for a new conversation. Fail unless the store still has
    /// that revision, and two requests that approve the same call run it once.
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
        let save: Save =
            Arc::new(move |conversation, replaces| Box::pin(save(conversation, replaces)));
        self.edit(|settings| settings.save = Some(save))
    }

    /// Adds a prompt, and goes on until the model answers, a call needs approval or a limit is met.
    ///
    /// Calls that an earlier run left unstarted are reported to the model as not run.
    ///
    /// # Errors
    /// Missing state, pending approvals and a blank prompt are found first, and change nothing.
    /// After any other error the conversation keeps the prompt and every finished result.
    pub async fn run(
        &self,
        conversation: &mut Conversation,
        input: impl Into<Input>,
    ) -> Result<Reply, Error> {
        Run::new(self, None).until_text(conversation, Some(input.into())).await
    }

    /// Goes on after an approval, a limit or an error, and repeats neither prompt nor finished call.
    ///
    /// ```
    /// # async fn example(agent: toolwright::Agent, saved: &str, key: &str) -> Result<(), toolwright::Error> {
    /// let mut conversation = toolwright::Conversation::from_json(saved)?;
    /// conversation.approve(key)?;
    /// let reply = agent.resume(&mut conversation).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// Those of [`run`](Self::run), and [`ErrorKind::Config`](crate::ErrorKind::Config) for an
    /// empty conversation.
    pub async fn resume(&self, conversation: &mut Conversation) -> Result<Reply, Error> {
        Run::new(self, None).until_text(conversation, None).await
    }

    /// Like [`run`](Self::run), and ends in a [value](Reply::value) of type `T`.
    ///
    /// The model gets one more tool, `final_answer`, with the schema, checks and feedback of any
    /// other. No call is forced: a model that answers in text is reminded, which takes a step.
    ///
    /// ```
    /// # async fn example(agent: toolwright::Agent) -> Result<(), toolwright::Error> {
    /// let mut conversation = toolwright::Conversation::new();
    /// let reply = agent.run_for::<Vec<String>>(&mut conversation, "Name three fjords.").await?;
    /// println!("{:?}", reply.value());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// Those of [`run`](Self::run).
    pub async fn run_for<T: DeserializeOwned + JsonSchema + Send + 'static>(
        &self,
        conversation: &mut Conversation,
        input: impl Into<Input>,
    ) -> Result<Reply<T>, Error> {
        Run::new(self, None).until_value(conversation, Some(input.into())).await
    }

    /// [`resume`](Self::resume) for a run that began with [`run_for`](Self::run_for).
    ///
    /// # Errors
    /// Those of [`resume`](Self::resume).
    pub async fn resume_for<T: DeserializeOwned + JsonSchema + Send + 'static>(
        &self,
        conversation: &mut Conversation,
    ) -> Result<Reply<T>, Error> {
        Run::new(self, None).until_value(conversation, None).await
    }

    fn emit(&self, event: &Event) {
        self.settings.listeners.iter().for_each(|listener| listener(event));
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut agent = f.debug_struct("Agent");
        agent.field("model", &self.model).field("registry", &self.registry).finish_non_exhaustive()
    }
}
