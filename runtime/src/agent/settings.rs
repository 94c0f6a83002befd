//! An agent, and the settings that its builder methods set.

use std::{borrow::Cow, fmt, future::pending, pin::pin, sync::Arc};

use futures_util::future::{BoxFuture, Either, select, select_all};

use super::{
    budget::Caller,
    cancel::CancelToken,
    compaction::policy::Compaction,
    conversation::Conversation,
    model::{Model, request::ModelRequest},
};
use crate::{
    agent::requests::request::ToolChoice,
    error::Error,
    message::{BoxError, Event},
    registry::Registry,
    tool::Tool,
};

type Fallible<T> = BoxFuture<'static, Result<T, BoxError>>;
pub(super) type Listener = Arc<dyn Fn(&Event) + Send + Sync>;
pub(super) type SaveHook = Arc<dyn Fn(Conversation, u64) -> Fallible<()> + Send + Sync>;
pub(super) type RequestHook = Arc<dyn Fn(ModelRequest) -> Fallible<ModelRequest> + Send + Sync>;
pub(super) type RunHook =
    Arc<dyn Fn(Agent, Conversation) -> BoxFuture<'static, Result<Agent, Error>> + Send + Sync>;
pub(super) type HistoryLoader =
    Arc<dyn Fn() -> BoxFuture<'static, Result<Conversation, Error>> + Send + Sync>;
pub(super) type Rank = Arc<dyn Fn(String, Registry) -> Fallible<Vec<String>> + Send + Sync>;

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
    pub(super) model: Model,
    pub(super) registry: Registry,
    pub(super) settings: Arc<AgentSettings>,
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut agent = f.debug_struct("Agent");
        agent.field("model", &self.model).field("registry", &self.registry).finish_non_exhaustive()
    }
}

#[derive(Clone, Default)]
pub(super) struct AgentSettings {
    pub instructions: String,
    pub choice: ToolChoice,
    pub max_steps: usize,
    pub max_sub_agent_depth: usize,
    pub max_calls: Option<usize>,
    pub max_calls_of: Vec<(String, usize)>,
    pub max_tokens: Option<u64>,
    pub max_repeated_failures: Option<usize>,
    pub listeners: Vec<Listener>,
    pub cancel_tokens: Vec<CancelToken>,
    pub save: Option<SaveHook>,
    pub whole_history: Option<HistoryLoader>,
    pub run_hooks: Vec<RunHook>,
    pub request_hooks: Vec<RequestHook>,
    pub compaction: Option<Compaction>,
    pub ranker: Option<Ranker>,
    pub more_tools: Option<Arc<dyn Fn() -> Registry + Send + Sync>>,
    /// The tool through which the model gives a typed answer.
    pub answer_tool: Option<Tool>,
    /// Set while this agent works on a task of another.
    pub caller: Option<Caller>,
}

impl AgentSettings {
    pub fn is_cancelled(&self) -> bool {
        self.cancel_tokens.iter().any(CancelToken::is_cancelled)
    }

    pub async fn until_cancelled(&self) {
        if self.cancel_tokens.is_empty() {
            return pending().await;
        }
        select_all(self.cancel_tokens.iter().map(|token| Box::pin(token.cancelled()))).await;
    }

    /// The work's value, or `None` if the run is cancelled first. The work is then dropped.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        match select(pin!(work), pin!(self.until_cancelled())).await {
            Either::Left((value, _)) => Some(value),
            Either::Right(_) => None,
        }
    }

    /// Hands an event to the listeners, and then to the caller of a sub-agent.
    pub fn broadcast(&self, event: Cow<'_, Event>) {
        self.listeners.iter().for_each(|listener| listener(&event));
        if let Some(caller) = self.listening_caller() {
            caller.forward(event.into_owned());
        }
    }

    /// Whether an event would reach anyone, in this run or in a run above.
    pub fn has_listeners(&self) -> bool {
        !self.listeners.is_empty() || self.listening_caller().is_some()
    }

    fn listening_caller(&self) -> Option<&Caller> {
        self.caller.as_ref().filter(|caller| caller.has_listeners)
    }
}

#[derive(Clone)]
pub(super) struct Ranker {
    pub limit: usize,
    pub rank: Rank,
}
