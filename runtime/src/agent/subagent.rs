use std::sync::Arc;

use serde_json::{Value, json};

use super::{Agent, Conversation, meter::Meter, run::Run};
use crate::{Call, Error, ErrorKind, Output, Tool, ToolError};

impl Agent {
    /// This agent as a tool of another: it takes a `task`, and answers from a fresh conversation.
    ///
    /// It inherits its caller's hooks, approval rules, approval callback and state, which comes
    /// before its own of the same type. Its tokens count toward its caller's limit; limits on calls
    /// do not reach it, and its own start afresh with each task. It cannot pause or be saved, so a
    /// call that needs a yes is refused unless there is a [callback](crate::Registry::on_approval).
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
            self.registry.iter().all(Tool::is_read_only) && !self.settings.routing.has_more_tools();
        let task = json!({"type": "string", "description": "The whole task, with every fact that it needs."});
        let schema = json!({"properties": {"task": task}, "required": ["task"]});
        let agent = self.edit(|settings| settings.save = None);
        let tool = Tool::dynamic(name, description, schema, move |task, call| {
            agent.clone().delegate(task, call)
        })?;
        Ok(tool.edit(|tool| (tool.needs, tool.read_only) = (needs, read_only)))
    }

    async fn delegate(self, arguments: Value, call: Call) -> Result<Output, ToolError> {
        let agent = Self { registry: self.registry.inheriting(&call), ..self };
        let mut run = Run::new(&agent, call.state::<Arc<Meter>>().ok().cloned());
        run.can_pause = false;
        let task = arguments["task"].as_str().unwrap_or_default().into();
        let stopped = match run.until_text(&mut Conversation::new(), Some(task)).await {
            Ok(reply) => match reply.text() {
                Some(text) => return Ok(Output::text(text)),
                None => format!("{:?}", reply.stop()),
            },
            Err(error) if matches!(error.kind(), ErrorKind::Fatal | ErrorKind::MissingState) => {
                return Err(ToolError::fatal(error));
            }
            Err(error) => error.to_string(),
        };
        Err(ToolError::new(format!(
            "The agent stopped early ({stopped}). Part of the task may be done, so check before repeating it."
        )))
    }
}
