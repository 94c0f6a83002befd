//! A registry's tools as rig's.

use rig_agent::{
    AgentBuilder,
    agent::{NoToolConfig, WithBuilderTools},
};
use rig_core::{
    message::ToolName,
    tool::{DynamicTool, ToolExecutionError, ToolOutput},
};
use serde_json::Value;
use toolwright::{CallRequest, Definition, Format, Outcome, OutcomeKind, Registry, Session};

use crate::content;

/// The code of the error by which the hook knows a fatal result.
pub(crate) const FATAL: &str = "toolwright.fatal";

/// Adds [`registry`](Self::registry) to rig's `AgentBuilder`.
pub trait AgentBuilderExt: Sized + sealed::TakesTools {
    /// Gives the agent every tool of `registry`, with the hook of [`RegistryTools`]. `format` is
    /// the API that the agent's model speaks.
    #[must_use]
    fn registry(self, registry: &Registry, format: Format) -> AgentBuilder<WithBuilderTools> {
        let tools = RegistryTools::new(registry, format);
        self.add_tools(tools.dynamic_tools()).add_hook(tools)
    }
}

impl AgentBuilderExt for AgentBuilder<NoToolConfig> {}
impl AgentBuilderExt for AgentBuilder<WithBuilderTools> {}

mod sealed {
    use super::{AgentBuilder, DynamicTool, NoToolConfig, WithBuilderTools};

    pub trait TakesTools {
        fn add_tools(self, tools: Vec<DynamicTool>) -> AgentBuilder<WithBuilderTools>;
    }

    impl TakesTools for AgentBuilder<NoToolConfig> {
        fn add_tools(self, tools: Vec<DynamicTool>) -> AgentBuilder<WithBuilderTools> {
            self.dynamic_tools(tools)
        }
    }

    impl TakesTools for AgentBuilder<WithBuilderTools> {
        fn add_tools(self, tools: Vec<DynamicTool>) -> Self {
            self.dynamic_tools(tools)
        }
    }
}

/// The two halves of [`AgentBuilderExt::registry`], for an agent whose tools are in a `ToolServer`
/// or a `ToolSet`: put [`dynamic_tools`](Self::dynamic_tools) there, and give this to `add_hook`.
///
/// The hook ends the run at a fatal result or at calls that were cut off, and answers a call with
/// an unknown name or broken JSON. Without it, rig runs the calls of a cut-off response.
#[derive(Clone, Debug)]
pub struct RegistryTools {
    pub(crate) registry: Registry,
    pub(crate) format: Format,
    session: Session,
}

impl RegistryTools {
    /// The tools of `registry`, for a model that speaks `format`. All of them share one
    /// [`Session`], and so its slots.
    pub fn new(registry: &Registry, format: Format) -> Self {
        Self { registry: registry.clone(), format, session: registry.session() }
    }

    /// One rig tool for each of the registry's, in its order.
    pub fn dynamic_tools(&self) -> Vec<DynamicTool> {
        let definitions = self.registry.definitions(self.format);
        definitions.iter().filter_map(|definition| self.dynamic_tool(definition)).collect()
    }

    fn dynamic_tool(&self, definition: &Definition) -> Option<DynamicTool> {
        // rig refuses only an empty name, which no registry holds.
        let name = ToolName::new(definition.name()).ok()?;
        let (session, format, called) = (self.session.clone(), self.format, name.clone());
        let (description, schema) = (definition.description(), definition.schema());
        Some(DynamicTool::new(name, description, schema, move |arguments: Value| {
            let mut request = CallRequest::new(format, called.as_str(), arguments.to_string());
            if let Err(rounded) = toolwright::check_parsed_numbers(&arguments) {
                request.deny(rounded.message());
            }
            let session = session.clone();
            Box::pin(async move { result(session.execute(&request).await.outcome(), format) })
        }))
    }
}

fn result(outcome: &Outcome, format: Format) -> Result<ToolOutput, ToolExecutionError> {
    let output = content::to_rig(outcome, format)?;
    // rig's hooks and traces get the cause, and the model gets only `output`.
    let message = || outcome.cause().to_owned();
    let error = match outcome.kind() {
        OutcomeKind::Success => return Ok(output),
        OutcomeKind::InvalidArguments => ToolExecutionError::invalid_args(message()),
        OutcomeKind::Denied => ToolExecutionError::refused(message()),
        // The call may have taken effect.
        OutcomeKind::TimedOut => ToolExecutionError::timeout(message()).with_retryable(false),
        OutcomeKind::Fatal => ToolExecutionError::other(message()).with_code(FATAL),
        _ => ToolExecutionError::other(message()),
    };
    Err(error.with_model_output(output))
}
