//! What an agent's builder methods set.

use std::{borrow::Cow, sync::Arc};

use futures_util::future::BoxFuture;

use super::{
    Agent, budget::Caller, cancel::CancelToken, compaction::Compaction, conversation::Conversation,
    model::request::ModelRequest,
};
use crate::{
    cause::BoxError, error::Error, formats::shared::request::ToolChoice, message::Event,
    registry::Registry, tool::Tool,
};

type Fallible<T> = BoxFuture<'static, Result<T, BoxError>>;
pub(super) type Listener = Arc<dyn Fn(&Event) + Send + Sync>;
pub(super) type SaveHook = Arc<dyn Fn(Conversation, u64) -> Fallible<()> + Send + Sync>;
pub(super) type RequestHook = Arc<dyn Fn(ModelRequest) -> Fallible<ModelRequest> + Send + Sync>;
pub(super) type RunHook =
    Arc<dyn Fn(Agent, Conversation) -> BoxFuture<'static, Result<Agent, Error>> + Send + Sync>;
pub(super) type Rank = Arc<dyn Fn(String, Registry) -> Fallible<Vec<String>> + Send + Sync>;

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
    /// Hands an event to the listeners, and then to the caller of a sub-agent.
    pub fn broadcast(&self, event: Cow<'_, Event>) {
        self.listeners.iter().for_each(|listener| listener(&event));
        if let Some(caller) = self.listening_caller() {
            caller.forward(event.into_owned());
        }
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
