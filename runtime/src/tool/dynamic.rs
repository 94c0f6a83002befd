//! A tool that is made at run time from a JSON Schema.

use std::sync::Arc;

use serde_json::Value;
use toolwright_schema::{Mismatch, Natural, Source, Written, one_pass::Pass};

use super::{
    Tool,
    body::{Body, BoundFunction, Handler},
    call::Call,
    invalid_tool,
    work::Work,
};
use crate::{
    error::Error,
    message::{Output, ToolError},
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
        let written = Written::read(schema).map_err(|error| invalid_tool(&name, &error))?;
        let handler = Dynamic {
            run: Arc::new(run),
            #[cfg(feature = "json-schema")]
            validator: written.validator,
        };
        let tool =
            Self::new(&name, description.into(), Body::new(Ok(written.schema), Box::new(handler)));
        tool.check().map(|()| tool)
    }
}

struct Dynamic<F> {
    run: Arc<F>,
    #[cfg(feature = "json-schema")]
    validator: Option<toolwright_schema::Validator>,
}

impl<F, R> Handler for Dynamic<F>
where
    F: Fn(Value, Call) -> R + Send + Sync + 'static,
    R: Future<Output = Result<Output, ToolError>> + Send + 'static,
{
    #[cfg(all(feature = "snapshot", feature = "json-schema"))]
    fn validated_schema(&self) -> Option<&Value> {
        self.validator.as_ref().map(|validator| &validator.source)
    }

    fn direct(&self, pass: &mut Pass<'_>, call: &Call) -> Option<BoundFunction> {
        let arguments = pass.value()?;
        #[cfg(feature = "json-schema")]
        if self.validator.as_ref().is_some_and(|it| !it.violations(&arguments).is_empty()) {
            return None;
        }
        Some(self.start(arguments, call))
    }

    fn checked(&self, natural: &Natural<'_>, call: &Call) -> Result<BoundFunction, Mismatch> {
        let arguments: Value = natural.take()?;
        #[cfg(feature = "json-schema")]
        if let Some(validator) = &self.validator {
            natural.refuse_for(validator.violations(&arguments))?;
        }
        Ok(self.start(arguments, call))
    }
}

impl<F, R> Dynamic<F>
where
    F: Fn(Value, Call) -> R + Send + Sync + 'static,
    R: Future<Output = Result<Output, ToolError>> + Send + 'static,
{
    fn start(&self, arguments: Value, call: &Call) -> BoundFunction {
        let (run, call) = (self.run.clone(), call.clone());
        let work: Work =
            Box::pin(async move { run(arguments, call).await.map_or_else(Into::into, Into::into) });
        work.into()
    }
}
