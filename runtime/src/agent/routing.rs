//! Offers a few of many tools, and a fixed pair through which the model reaches the rest.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use toolwright_schema::{
    Repair, RepairKind, repair_of_whole, sendable, shape::Kind, syntax_repairs,
};

use super::settings::{Agent, Rank, Ranker};
use crate::{
    error::{Error, ErrorKind},
    formats::Format,
    message::{BoxError, Output, ToolError},
    registry::Registry,
    tool::Tool,
};

pub(super) const FIND: &str = "find_tools";
pub(super) const CALL: &str = "call_tool";

impl Agent {
    /// (Feature `search`) Offers only the `limit` tools that [`Registry::search`] ranks best for the first prompt.
    ///
    /// The model reaches the rest through two more tools, `find_tools` and `call_tool`, so the
    /// offered list never changes and the provider's cache holds. A call through them gets the same
    /// checks, hooks and approval.
    #[cfg(feature = "search")]
    #[must_use]
    pub fn route(self, limit: usize) -> Self {
        self.edit(|settings| settings.ranker = Some(Ranker::by_search(limit)))
    }

    /// Routes by your own ranker, which gets a query and the tools, and gives names, best first.
    #[must_use]
    pub fn route_with<F, R>(self, limit: usize, rank: F) -> Self
    where
        F: Fn(String, Registry) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Vec<String>, Box<dyn std::error::Error + Send + Sync>>>
            + Send
            + 'static,
    {
        let rank: Rank = Arc::new(move |query, tools| Box::pin(rank(query, tools)));
        self.edit(|settings| settings.ranker = Some(Ranker { limit, rank }))
    }

    /// Tools that can change while a run goes on. `current` is asked at every step, and its tools
    /// are [merged](Registry::merge) in behind `find_tools` and `call_tool`. This needs routing.
    #[must_use]
    pub fn more_tools(self, current: impl Fn() -> Registry + Send + Sync + 'static) -> Self {
        self.edit(|settings| settings.more_tools = Some(Arc::new(current)))
    }

    /// The names of the best tools for `query`. Without routing there are none.
    pub(super) async fn rank_tools(&self, query: &str) -> Result<Vec<String>, Error> {
        match &self.settings.ranker {
            Some(ranker) => ranker.best(query, &self.registry).await,
            None => Ok(Vec::new()),
        }
    }
}

impl Ranker {
    #[cfg(feature = "search")]
    fn by_search(limit: usize) -> Self {
        let rank: Rank = Arc::new(move |query, tools| {
            let names =
                tools.search(&query, limit).iter().map(|tool| tool.name().to_owned()).collect();
            Box::pin(std::future::ready(Ok(names)))
        });
        Self { limit, rank }
    }

    /// Finds [deferred](Tool::deferred) tools where the provider cannot. Providers give five too.
    pub fn for_deferred_tools() -> Option<Self> {
        #[cfg(feature = "search")]
        return Some(Self::by_search(5));
        #[cfg(not(feature = "search"))]
        None
    }

    /// The best tools of `registry`. A name that is not in it is passed over.
    async fn best(&self, query: &str, registry: &Registry) -> Result<Vec<String>, Error> {
        let ranked = (self.rank)(query.to_owned(), registry.clone()).await;
        let failed = |cause: BoxError| {
            Error::caused_by(ErrorKind::Routing, "the ranker failed", cause.into())
        };
        let mut best = Vec::new();
        for name in ranked.map_err(failed)? {
            if best.len() < self.limit && registry.get(&name).is_some() && !best.contains(&name) {
                best.push(name);
            }
        }
        Ok(best)
    }
}

pub(super) fn find_tool(ranker: Ranker, all: Registry) -> Result<Tool, Error> {
    let description = "Search for more tools. Use it when no listed tool fits the task.";
    let query = json!({"type": "string", "description": "What you need to do, in a few words."});
    let schema = json!({"properties": {"query": query}, "required": ["query"]});
    let find = move |arguments: Value, _| {
        let (ranker, all) = (ranker.clone(), all.clone());
        async move {
            let best = ranker.best(arguments["query"].as_str().unwrap_or_default(), &all).await?;
            let found =
                all.with_tools(best.iter().filter_map(|name| all.get(name)).cloned().collect());
            if found.is_empty() {
                return Ok(Output::text("No tool matches. Try other words."));
            }
            Ok(Output::json(found.definitions(Format::NATURAL)))
        }
    };
    Tool::dynamic(FIND, description, schema, find).map(Tool::builtin)
}

pub(super) fn call_tool() -> Result<Tool, Error> {
    let properties = json!({"name": {"type": "string"}, "arguments": {"type": "object"}});
    let schema = json!({"properties": properties, "required": ["name", "arguments"]});
    // A valid call becomes a call of the tool that it names, so this only answers a garbled one.
    let nothing =
        |_, _| async { Err(ToolError::new("Send one JSON object with name and arguments.")) };
    Tool::dynamic(CALL, "Call a tool that find_tools returned.", schema, nothing)
}

/// The arguments of `call_tool`. The inner ones stay text, so that no digit is lost on the way.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct InnerCall<A> {
    pub name: String,
    pub arguments: A,
}

/// The call inside a call of `call_tool`, and the repairs that reading it took.
pub(super) fn unwrap_call(
    registry: &Registry,
    call_tool: &Tool,
    format: Format,
    arguments: &str,
) -> Option<(InnerCall<String>, Vec<Repair>)> {
    let settings = registry.limits.decoding;
    let mut repairs = syntax_repairs(arguments, settings)?;
    let outer: InnerCall<Box<RawValue>> = serde_json::from_str(&sendable(arguments)).ok()?;
    let mut text = outer.arguments.get().to_owned();
    // A format without free-form objects has them as JSON text in a string.
    let root = &call_tool.0.body.lowered(format).schema().root;
    if root.children().iter().any(|field| matches!(field.kind, Kind::JsonText(_))) {
        match serde_json::from_str(&text) {
            Ok(unquoted) => text = unquoted,
            Err(_) => repairs.push(repair_of_whole(RepairKind::NaturalForm)),
        }
    }
    let is_allowed = settings.repairs || repairs.is_empty();
    is_allowed.then_some((InnerCall { name: outer.name, arguments: text }, repairs))
}
