//! A tool, and the call that it sees.

mod bind;
pub(crate) mod binding;
pub(crate) mod body;
pub(crate) mod call;
pub(crate) mod choices;
pub(crate) mod derived;
mod dynamic;
mod examples;
pub(crate) mod guard;
mod hints;
pub(crate) mod live;
mod options;
pub(crate) mod patch;
mod paths;
mod test_call;
pub mod with;
pub(crate) mod work;

pub use self::{call::Call, choices::Choice, patch::Patch, work::Next};
use std::{
    any::TypeId,
    fmt,
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::future::BoxFuture;
use serde_json::Value;
use toolwright_schema::{
    Json, Schema,
    text::{clip, safe_name},
};

use self::{binding::Bindings, body::Body, call::Layers, choices::Lookup, derived::Describe};
use crate::{
    error::{Error, ErrorKind},
    formats::{Format, definition::Hints},
    message::{ToolError, Trust},
    target::IS_BARE_WASM,
};

pub(crate) type Preview =
    Arc<dyn Fn(Value, Call) -> BoxFuture<'static, Result<String, ToolError>> + Send + Sync>;

/// A function that a model can call: its name, description, schema, decoder and policies.
///
/// [`#[tool]`](crate::tool) makes one from a function, and [`Tool::dynamic`] from a schema.
#[derive(Clone)]
pub struct Tool(pub(crate) Arc<Inner>);

#[derive(Clone, Default)]
pub(crate) struct Inner {
    pub name: Arc<str>,
    pub description: String,
    pub tags: Vec<String>,
    pub confirm: bool,
    /// The guard and the rule of its attribute.
    pub typed_guards: Vec<TypedGuard>,
    /// Each path with choices, and the function that lists them.
    pub(crate) choices: Vec<(String, Lookup)>,
    /// The paths whose values must come from a source.
    pub grounded: Vec<String>,
    /// It is a sub-agent that may make a grounded call.
    #[cfg_attr(not(feature = "agent-core"), expect(dead_code))]
    pub has_grounded_inside: bool,
    pub trust: Trust,
    pub(crate) bindings: Option<Bindings>,
    /// Why a builder method could not do its work, for `Registry::new` to report.
    pub flaw: Option<String>,
    pub has_typed_preview: bool,
    pub read_only: bool,
    pub exclusive: bool,
    pub answered_later: bool,
    pub hints: Hints,
    pub loading: Loading,
    /// The tool only searches or answers, so it has no effect for a registry's guards to stop.
    pub ignores_guards: bool,
    /// Its calls do not count toward a limit on the number of calls.
    pub is_uncounted: bool,
    pub timeout: Option<Duration>,
    pub max_result_bytes: Option<usize>,
    pub(crate) preview: Option<Preview>,
    pub(crate) layers: Layers,
    pub needs: Vec<Need>,
    /// The schema of the result, for the docs.
    pub returns: Option<Describe>,
    pub examples: Examples,
    pub signature_notes: SignatureNotes,
    pub body: Arc<Body>,
}

#[derive(Clone, Copy)]
pub(crate) struct TypedGuard {
    /// The function's path, as the attribute has it.
    pub name: &'static str,
    /// It came from `guard`, and not from `confirm_if`.
    pub can_deny: bool,
}

/// When a tool is listed in a request.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Loading {
    #[default]
    Always,
    /// Only after the model has searched for it.
    Deferred,
    /// The tool finds or calls deferred tools, so it is listed only where the provider has no search.
    InPlaceOfSearch,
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
    /// Each parameter with a check, with the source text of that check. A flattened one has no name.
    pub checks: Vec<(&'static str, &'static str)>,
    /// Each parameter with choices from its attribute, with the name of their function.
    pub choices: Vec<(&'static str, &'static str)>,
    /// The parameters whose type holds a `PathBuf`, which the schema shows as any string.
    pub paths: Vec<&'static str>,
}

/// A type of state that a tool asks for.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub id: TypeId,
    pub type_name: &'static str,
}

impl Tool {
    pub(crate) fn new(name: &str, description: String, body: Body) -> Self {
        let (name, body) = (name.into(), Arc::new(body));
        Self(Arc::new(Inner { name, description, body, ..Inner::default() }))
    }

    /// The name that the model calls.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What the model is told about the tool.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// The shape of the result. Results are output, so this reads schemars' schema for serialising.
    pub(crate) fn result_schema(&self) -> Option<Schema> {
        Schema::from_output(&self.output_schema()?)
    }

    pub(crate) fn edit(mut self, change: impl FnOnce(&mut Inner)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let (name, wrong_path) = (self.name(), self.wrong_path());
        let flaws = [&self.0.body.flaw, &self.0.flaw, &wrong_path, &self.0.examples.flaw];
        let flaw = if safe_name(name) != name || name.starts_with(|c: char| c < 'A') {
            "a name must be 1 to 64 ASCII letters, digits, `_` or `-`, and start with a letter or `_`"
        } else if let Some(flaw) = flaws.into_iter().flatten().next() {
            flaw
        } else if IS_BARE_WASM && self.0.timeout.is_some() {
            "remove its `timeout`, which needs tokio's timers: wasm32-unknown-unknown has none"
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
