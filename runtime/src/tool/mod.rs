//! A tool, and the call that it sees.

pub(crate) mod arguments;
pub(crate) mod body;
pub(crate) mod call;
pub(crate) mod context;
mod examples;
mod hints;
pub(crate) mod observer;
pub(crate) mod patch;
mod test_call;
pub mod with;
pub(crate) mod work;

pub use self::{call::Call, patch::Patch, work::Next};
use std::{
    any::TypeId,
    fmt,
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::future::BoxFuture;
use serde_json::Value;
use toolwright_schema::{
    Json, Schema, Written,
    text::{clip, safe_name},
};

use self::{
    body::{Body, Dynamic},
    call::Layers,
};
use crate::{
    error::{Error, ErrorKind},
    formats::{Format, definition::Hints},
    message::{Output, ToolError},
    registry::deferred::Loading,
};

pub(crate) type Preview =
    Arc<dyn Fn(Value, Call) -> BoxFuture<'static, Result<String, ToolError>> + Send + Sync>;

/// A function that a model can call: its name, description, schema, decoder and policies.
///
/// [`#[tool]`](crate::tool) makes one from a function, and [`Tool::dynamic`] from a schema.
#[derive(Clone)]
pub struct Tool(pub(crate) Arc<Inner>);

#[derive(Clone)]
pub(crate) struct Inner {
    pub name: Arc<str>,
    pub description: String,
    pub tags: Vec<String>,
    pub confirm: bool,
    pub has_typed_rule: bool,
    pub has_typed_preview: bool,
    pub read_only: bool,
    pub exclusive: bool,
    pub answered_later: bool,
    pub hints: Hints,
    pub loading: Loading,
    /// One of the agent's own tools, which has no effect for a rule to guard.
    pub is_builtin: bool,
    /// Limits on the number of calls apply. They do not to the agent's tool for a typed answer.
    pub is_counted: bool,
    pub timeout: Option<Duration>,
    pub max_result_bytes: Option<usize>,
    pub(crate) preview: Option<Preview>,
    pub(crate) layers: Layers,
    pub needs: Vec<Need>,
    /// The schema of the result, for the docs.
    pub returns: Option<fn() -> [Value; 2]>,
    pub examples: Examples,
    pub signature_notes: SignatureNotes,
    pub body: Arc<Body>,
}

/// A tool's example calls, each as natural JSON.
#[derive(Clone, Default)]
pub(crate) struct Examples {
    pub valid: Vec<Value>,
    /// Why one was refused, for `Registry::new` to report.
    pub flaw: Option<String>,
    pub(crate) wire_forms: Arc<[OnceLock<Vec<Json>>; Format::ALL.len()]>,
}

/// What lints and snapshots need to know of a function, and its schema does not show.
#[derive(Clone, Default)]
pub(crate) struct SignatureNotes {
    /// The names in its documented list of parameters that no parameter has.
    pub unknown_in_docs: Vec<String>,
    /// Its only parameter, unless that is flattened or has an adapter.
    pub lone_parameter: Option<&'static str>,
    /// Each parameter whose default the schema does not state, with the source text of that default.
    pub computed_defaults: Vec<(&'static str, &'static str)>,
    /// Each parameter with an adapter, with the source text of that adapter and of its own type.
    pub adapters: Vec<(&'static str, &'static str)>,
}

/// A type of state that a tool asks for.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub id: TypeId,
    pub type_name: &'static str,
}

impl Tool {
    pub(crate) fn new(name: &str, description: String, body: Body) -> Self {
        Self(Arc::new(Inner {
            name: name.into(),
            description,
            tags: Vec::new(),
            confirm: false,
            has_typed_rule: false,
            has_typed_preview: false,
            read_only: false,
            exclusive: false,
            answered_later: false,
            hints: Hints::default(),
            loading: Loading::Always,
            is_builtin: false,
            is_counted: true,
            timeout: None,
            max_result_bytes: None,
            preview: None,
            layers: Layers::default(),
            needs: Vec::new(),
            returns: None,
            examples: Examples::default(),
            signature_notes: SignatureNotes::default(),
            body: Arc::new(body),
        }))
    }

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
    /// [`ErrorKind::InvalidTool`] for an invalid name, a keyword that cannot be enforced, or a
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
        let written = Written::read(schema).map_err(|flaw| invalid_tool(&name, &flaw))?;
        let handler = Dynamic {
            run: Arc::new(run),
            #[cfg(feature = "json-schema")]
            validator: written.validator,
        };
        let tool =
            Self::new(&name, description.into(), Body::new(Ok(written.schema), Box::new(handler)));
        tool.check().map(|()| tool)
    }

    /// The name that the model calls.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What the model is told about the tool.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// Whether the tool has this [tag](Self::tags).
    pub fn has_tag(&self, tag: &str) -> bool {
        self.0.tags.iter().any(|own| own == tag)
    }

    /// Whether [every call needs approval](Self::confirm). A [rule](Self::confirm_if) does not count.
    pub fn always_needs_approval(&self) -> bool {
        self.0.confirm
    }

    /// Whether the tool itself, and not a registry or a builder's rule, can demand approval.
    #[inline]
    pub(crate) fn can_demand_approval(&self) -> bool {
        self.0.confirm || self.0.has_typed_rule
    }

    #[cfg(feature = "snapshot")]
    pub(crate) fn has_preview(&self) -> bool {
        self.0.preview.is_some() || self.0.has_typed_preview
    }

    /// Whether the tool is [free of effects](Self::read_only).
    pub fn is_read_only(&self) -> bool {
        self.0.read_only
    }

    /// Whether a call [runs alone](Self::exclusive).
    pub fn is_exclusive(&self) -> bool {
        self.0.exclusive
    }

    /// Renames the tool. A name is 1 to 64 ASCII letters, digits, `_` or `-`, and starts with a
    /// letter or `_`; [`Registry::new`](crate::Registry::new) checks it.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        self.edit(|tool| tool.name = name.into().into())
    }

    /// Replaces the description.
    #[must_use]
    pub fn with_description(self, description: impl Into<String>) -> Self {
        self.edit(|tool| tool.description = description.into())
    }

    /// Adds tags, by which a registry is [narrowed](crate::Registry::tagged) and searched.
    #[must_use]
    pub fn tags(self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.edit(|tool| tool.tags.extend(tags.into_iter().map(Into::into)))
    }

    /// No call runs without approval.
    #[must_use]
    pub fn confirm(self) -> Self {
        self.edit(|tool| tool.confirm = true)
    }

    /// The tool has no effects, so an interrupted call may run again, unless it needs approval.
    #[must_use]
    pub fn read_only(self) -> Self {
        self.edit(|tool| tool.read_only = true)
    }

    /// Within a turn, a call runs alone: after those before it, and before those after it.
    #[must_use]
    pub fn exclusive(self) -> Self {
        self.edit(|tool| tool.exclusive = true)
    }

    /// Gives up on a call after this long. An async tool is dropped at its next `await`; a blocking
    /// one runs on, and can ask [`Call::is_cancelled`]. This needs tokio's timers.
    #[must_use]
    pub fn timeout(self, limit: Duration) -> Self {
        self.edit(|tool| tool.timeout = Some(limit))
    }

    /// Cuts the middle out of a longer result. This replaces the
    /// [registry's limit](crate::Registry::max_result_bytes), whether it is higher or lower.
    #[must_use]
    pub fn max_result_bytes(self, bytes: usize) -> Self {
        self.edit(|tool| tool.max_result_bytes = Some(bytes))
    }

    #[cfg(feature = "agent-core")]
    pub(crate) fn builtin(self) -> Self {
        self.read_only().edit(|tool| tool.is_builtin = true)
    }

    /// A result is written, so the serialising contract describes it.
    pub(crate) fn result_schema(&self) -> Option<Schema> {
        let written = self.output_schema()?;
        toolwright_schema::read_derived(&written, &written).ok()
    }

    pub(crate) fn edit(mut self, change: impl FnOnce(&mut Inner)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let name = self.name();
        let flaw = if safe_name(name) != name || name.starts_with(|c: char| c < 'A') {
            "a name must be 1 to 64 ASCII letters, digits, `_` or `-`, and start with a letter or `_`"
        } else if let Some(flaw) = self.0.body.flaw.as_ref().or(self.0.examples.flaw.as_ref()) {
            flaw
        } else {
            return Ok(());
        };
        Err(invalid_tool(name, flaw))
    }
}

fn invalid_tool(name: &str, flaw: &str) -> Error {
    Error::new(ErrorKind::InvalidTool, format!("tool `{}`: {flaw}", clip(name, 100)))
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tool").field(&self.name()).finish()
    }
}
