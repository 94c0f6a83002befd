//! An agent as a tool of another.

use std::{collections::HashSet, pin::pin, sync::Arc};

use futures_util::future::{Either, select};
use serde_json::{Value, json};
use tokio::{runtime::Handle, task::JoinSet};
use tracing::Instrument;

use super::{budget::Caller, cancel::CancelToken, conversation::Conversation, settings::Agent};
use crate::{
    error::{Error, ErrorKind},
    message::{Output, ToolError, Trust},
    registry::Registry,
    tool::{Call, Tool, call::Scope},
};

/// Each level polls the next, so a deep chain would overflow one stack.
const LEVELS_ON_ONE_STACK: usize = 8;

impl Agent {
    /// This agent as a tool of another: it takes a `task`, and answers from a fresh conversation.
    ///
    /// It inherits its caller's hooks, guards, sources, approval callback and state, which comes
    /// before its own of the same type. Its tokens count toward its caller's limit; limits on calls
    /// do not reach it, and its own start afresh with each task. It cannot pause or be saved, so a
    /// call that needs approval is refused unless there is a [callback](crate::Registry::on_approval).
    /// Its caller's listeners get its events inside [`Event::SubAgent`](crate::Event::SubAgent).
    ///
    /// ```
    /// # use toolwright::{Agent, Error, Model, Registry};
    /// # fn example(model: Model, billing_tools: Registry) -> Result<(), Error> {
    /// let billing = Agent::new(model.clone(), billing_tools);
    /// let billing = billing.into_tool("billing", "Answers questions about invoices.")?;
    /// let front_desk = Agent::new(model, Registry::new([billing])?);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::InvalidTool`] for an invalid name.
    pub fn into_tool(
        self,
        name: impl Into<String>,
        description: impl Into<String>,
    ) -> Result<Tool, Error> {
        let needs: Vec<_> = self.registry.missing().map(|(_, need)| need).collect();
        let read_only =
            self.registry.iter().all(Tool::is_read_only) && self.settings.more_tools.is_none();
        let has_grounded_inside = self.may_make_grounded_calls();
        let task = json!({"type": "string", "description": "The whole task, with every fact that it needs."});
        let schema = json!({"properties": {"task": task}, "required": ["task"]});
        let agent = self.edit(|settings| {
            settings.save = None;
            settings.answer_tool = None;
        });
        let tool = Tool::dynamic(name, description, schema, move |task, call| {
            agent.clone().delegate(task, call)
        })?;
        Ok(tool.edit(|tool| {
            tool.needs = needs;
            tool.read_only = read_only;
            tool.has_grounded_inside = has_grounded_inside;
            tool.trust = Trust::Void;
        }))
    }

    async fn delegate(self, arguments: Value, call: Call) -> Result<Output, ToolError> {
        let caller = Caller::of(call.clone());
        if caller.is_too_deep() {
            return Err(ToolError::fatal(
                "sub-agents are nested deeper than `max_sub_agent_depth`",
            ));
        }
        let needs_stack = caller.depth().is_multiple_of(LEVELS_ON_ONE_STACK);
        let agent = Self { registry: self.registry.inheriting(&call), ..self };
        let agent = agent.edit(|settings| settings.caller = Some(caller));
        let token = CancelToken::new();
        let agent = agent.cancel_on(token.clone());
        let answer = async move {
            match select(pin!(call.cancelled()), Box::pin(agent.do_task(arguments))).await {
                Either::Left(((), working)) => {
                    token.cancel();
                    working.await
                }
                Either::Right((answer, _)) => answer,
            }
        };
        let answer = answer.in_current_span();
        let Some(runtime) = Handle::try_current().ok().filter(|_| needs_stack) else {
            return answer.await;
        };
        // A `JoinSet` aborts its task when it is dropped, so cancellation still reaches down.
        let mut task = JoinSet::new();
        task.spawn_on(answer, &runtime);
        let joined = task.join_next().await.and_then(Result::ok);
        joined.unwrap_or_else(|| Err(stopped_early("it failed with an internal error")))
    }

    async fn do_task(self, arguments: Value) -> Result<Output, ToolError> {
        let task = arguments["task"].as_str().unwrap_or_default();
        let stopped = match self.run(&mut Conversation::new(), task).await {
            Ok(reply) => match reply.text() {
                Some(text) => return Ok(Output::text(text)),
                None => format!("{:?}", reply.stop()),
            },
            Err(error) if matches!(error.kind(), ErrorKind::Fatal | ErrorKind::MissingState) => {
                return Err(ToolError::from(error).into_fatal());
            }
            Err(error) => crate::error::causes::with_causes(&error),
        };
        Err(stopped_early(&stopped))
    }
}

impl Registry {
    /// This registry as a sub-agent's: inside the state, hooks and approval of `caller`.
    fn inheriting(mut self, caller: &Call) -> Self {
        self.loaded = None;
        let own = Arc::make_mut(&mut self.scope);
        // The first of a type is found, so the caller's user comes before any default here.
        let inherited = caller.scopes().flat_map(|scope| scope.states.iter().cloned());
        let mut seen = HashSet::new();
        own.states =
            inherited.chain(own.states.drain(..)).filter(|(id, _)| seen.insert(*id)).collect();
        let mut parent = caller.scope().clone();
        // A tool's own guard is about its task, and not about the calls that the sub-agent makes.
        for layer in caller.layers().iter().rev().filter(|layer| layer.scope.tool_guard.is_none()) {
            parent = Arc::new(Scope { parent: Some(parent), ..(*layer.scope).clone() });
        }
        own.parent = Some(parent);
        self
    }
}

fn stopped_early(reason: &str) -> ToolError {
    ToolError::new(format!(
        "The agent stopped early ({reason}). Part of the task may be done, so check before repeating it."
    ))
}
