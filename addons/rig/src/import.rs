//! A rig tool as one of ours.

use std::fmt;

use rig_agent::tool::RegisteredTool;
use rig_core::{
    completion::ToolDefinition,
    tool::{DynamicTool, ToolContext, ToolExecutionError, tool_definition},
};
use toolwright::{Error, Tool};

use crate::content;

/// Makes a tool for a registry from a rig tool, such as one of `#[rig_tool]`.
///
/// It is a [`Tool::dynamic`]: calls are checked against its schema before it runs. It gets a copy
/// of the `ToolContext` in the registry's state, or an empty one.
///
/// # Errors
/// Those of [`Tool::dynamic`]: an invalid name, or a schema that cannot be enforced.
pub fn import_tool(tool: impl rig_core::tool::Tool + 'static) -> Result<Tool, Error> {
    import(tool_definition(&tool), RegisteredTool::from_tool(tool))
}

/// [`import_tool`] for a rig tool that was made at run time.
///
/// # Errors
/// Those of [`Tool::dynamic`].
pub fn import_dynamic_tool(tool: DynamicTool) -> Result<Tool, Error> {
    import(tool.definition(), RegisteredTool::from_dynamic(tool))
}

fn import(definition: ToolDefinition, tool: RegisteredTool) -> Result<Tool, Error> {
    let name = definition.name.as_str();
    Tool::dynamic(name, definition.description, definition.parameters, move |arguments, call| {
        let tool = tool.clone();
        async move {
            let mut context = call.state::<ToolContext>().cloned().unwrap_or_default();
            let result = tool.execute(arguments.to_string(), &mut context).await;
            Ok(content::from_rig(&result.into_result().map_err(Failure)?))
        }
    })
}

/// rig keeps an error's cause from the model. A model reads our errors' `Display` and sources, so
/// the cause is in `Debug` alone.
struct Failure(ToolExecutionError);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> =
            self.0.model_output().as_content().iter().map(content::as_text).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.0.kind(), self.0.message())
    }
}

impl std::error::Error for Failure {}
