//! Lists the choices of a registry's tools, and puts them into its definitions.

use std::sync::Arc;

use futures_util::future::join_all;

use super::{Loaded, Registry, judge::in_time};
use crate::{
    error::{Error, ErrorKind},
    message::Outcome,
    tool::{Choice, Tool, body::Body, choices::text_of},
};

/// OpenAI takes no more enum values than this in one tool.
const MAX_ENUM_VALUES: usize = 1000;

/// The choices at one path of one tool.
pub(crate) struct Listing<'a> {
    pub tool: &'a Tool,
    pub path: &'a str,
    /// In the order of their values, and each once.
    pub choices: Result<Vec<Choice>, Error>,
}

impl Registry {
    /// A copy whose [definitions](Self::definitions) list each argument's [choices](Tool::choices)
    /// for the present state as an enum, in a stable order. It is for requests of your own.
    ///
    /// Load them for each user and request, as the last step: replacing state drops them. Each call
    /// is still checked against fresh values. A tool is not defined while a required parameter has
    /// no choice. More than 1,000 values, or more than a provider's strict mode takes, are only checked.
    ///
    /// An enum makes each user's tools a cache entry of their own. It also turns a value that is
    /// not listed into some other real one, where an `Agent`, which tells the choices in words, gets
    /// a call that it can refuse.
    ///
    /// # Errors
    /// [`ErrorKind::Choices`] if a lookup fails, panics or outlasts its tool's timeout.
    pub async fn load_choices(&self) -> Result<Self, Error> {
        let mut loaded = Loaded::new();
        for Listing { tool, path, choices } in self.list_choices().await {
            let (choices, name) = (choices?, tool.0.name.clone());
            let (_, defined) =
                loaded.entry(name).or_insert_with(|| (tool.clone(), Some(tool.clone())));
            *defined = defined.take().and_then(|tool| narrowed(tool, path, &choices));
        }
        Ok(Self { loaded: Some(Arc::new(loaded)), ..self.clone() })
    }

    /// The tool as [`load_choices`](Self::load_choices) would have it defined.
    pub(super) fn with_loaded_choices<'a>(&'a self, tool: &'a Tool) -> Option<&'a Tool> {
        match self.loaded.as_ref().and_then(|loaded| loaded.get(tool.name())) {
            Some((original, defined)) if Arc::ptr_eq(&original.0, &tool.0) => defined.as_ref(),
            _ => Some(tool),
        }
    }

    /// Runs all the lookups side by side.
    pub(crate) async fn list_choices(&self) -> Vec<Listing<'_>> {
        let lookups = self.iter().flat_map(|tool| tool.0.choices.iter().map(move |it| (tool, it)));
        let mut listings = Vec::new();
        for (tool, (path, list)) in lookups {
            let decoded = self.undecoded(Some(tool), tool.name(), None);
            listings.push(async move {
                let (call, limit) = (decoded.call.clone(), decoded.timeout());
                let listed =
                    in_time("the lookup of its choices", limit, async { list(call).await }).await;
                let failed = |failure: Outcome| {
                    let what =
                        format!("cannot list the choices for `{path}` of tool `{}`", tool.name());
                    Error::new(ErrorKind::Choices, what)
                        .with_cause(failure.cause(), failure.shared_error().cloned())
                };
                Listing { tool, path, choices: listed.map(in_stable_order).map_err(failed) }
            });
        }
        join_all(listings).await
    }
}

/// A database need not give its rows in one order, and a changed order would miss the cache.
fn in_stable_order(mut choices: Vec<Choice>) -> Vec<Choice> {
    choices.sort_by(|one, other| {
        let number = |choice: &Choice| choice.value.as_f64().unwrap_or(f64::INFINITY);
        (number(one).total_cmp(&number(other)))
            .then_with(|| text_of(&one.value).cmp(&text_of(&other.value)))
            .then_with(|| one.label.cmp(&other.label))
    });
    choices.dedup_by(|one, other| one.value == other.value);
    choices
}

/// The tool with an enum at `path`, or `None` if no call of it could be valid.
fn narrowed(tool: Tool, path: &str, choices: &[Choice]) -> Option<Tool> {
    let schema = &tool.0.body.natural;
    let is_required = || {
        let steps = schema.steps(path);
        steps
            .iter()
            .all(|step| step.field.required && !step.field.shape.nullable && !step.is_partial)
    };
    if choices.is_empty() || choices.len() > MAX_ENUM_VALUES {
        return (!choices.is_empty() || !is_required()).then_some(tool);
    }
    let listed = Vec::from_iter(choices.iter().map(|choice| (&choice.value, &*choice.label)));
    // This body is only rendered. Calls are decoded by the tool's own.
    let mut body = Body::default();
    body.natural = schema.with_choices(path, &listed);
    Some(tool.edit(|tool| (tool.body, tool.examples.wire_forms) = (Arc::new(body), Arc::default())))
}
