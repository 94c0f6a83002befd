//! A tool that is made at run time from a JSON Schema.

use std::sync::Arc;

use serde_json::Value;
use toolwright_schema::Schema;

use super::{
    Tool,
    body::{Body, Handler},
    call::Call,
    invalid_tool,
    work::Work,
};
use crate::{
    error::Error,
    message::{Output, ToolError},
    target::{Send, Sync, portable},
};

impl Tool {
    /// A tool made at run time from a JSON Schema. `run` gets the arguments as natural JSON, after
    /// the same checks as an annotated function's.
    ///
    /// An object with `properties` is closed unless it says otherwise, and one without is open. An
    /// absent optional argument stays absent. With the feature `json-schema`, keywords such as `if`
    /// and `not` are enforced too.
    ///
    /// ```
    /// use serde_json::json;
    /// use toolwright::{Output, Tool};
    ///
    /// let schema = json!({"properties": {"name": {"type": "string"}}, "required": ["name"]});
    /// let greet = Tool::dynamic("greet", "Greet someone.", schema, |arguments, _call| async move {
    ///     Ok(Output::json(json!({"hello": arguments["name"]})))
    /// })?;
    /// # Ok::<(), toolwright::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::InvalidTool`](crate::ErrorKind::InvalidTool) for an invalid name, a keyword that cannot be enforced, or a
    /// `$ref` to anything outside the schema.
    pub fn dynamic<F, R>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: Value,
        run: F,
    ) -> Result<Self, Error>
    where
        F: Fn(Value, Call) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Output, ToolError>> + Send + 'static,
    {
        let name = name.into();
        let schema = Schema::from_written(schema).map_err(|error| invalid_tool(&name, &error))?;
        let run = Arc::new(portable(run));
        let handler: Handler = Box::new(move |input, call| {
            let (run, arguments, call) = (run.clone(), input.take()?, call.clone());
            let work =
                async move { run(arguments, call).await.map_or_else(Into::into, Into::into) };
            Ok((Box::pin(portable(work)) as Work).into())
        });
        let tool = Self::new(&name, description.into(), Body::new(Ok(schema), handler));
        tool.check().map(|()| tool)
    }
}
