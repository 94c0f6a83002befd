//! Offers a few of many tools, and a fixed pair through which the model reaches the rest.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{Agent, Conversation};
use crate::{
    Error, ErrorKind, Format, Output, Registry, Repair, RepairKind, Tool, ToolCall, ToolChoice,
    decode::{sendable, syntax_repairs},
    error::BoxError,
    registry::Job,
    schema::Kind,
};

const FIND: &str = "find_tools";
const CALL: &str = "call_tool";

type Rank =
    dyn Fn(String, Registry) -> BoxFuture<'static, Result<Vec<String>, BoxError>> + Send + Sync;

#[derive(Clone, Default)]
pub(super) struct Routing {
    ranker: Option<Ranker>,
    more_tools: Option<Arc<dyn Fn() -> Registry + Send + Sync>>,
}

#[derive(Clone)]
struct Ranker {
    limit: usize,
    rank: Arc<Rank>,
}

/// The tools of one step.
pub(super) struct Toolset {
    pub shown: Registry,
    /// Under routing, all that can be reached.
    reachable: Option<Registry>,
}

impl Routing {
    pub fn has_more_tools(&self) -> bool {
        self.more_tools.is_some()
    }
}

impl Ranker {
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

impl Agent {
    /// Offers only the `limit` tools that [`Registry::search`] ranks best for the first prompt.
    ///
    /// The model reaches the rest through two more tools, `find_tools` and `call_tool`, so the
    /// offered list never changes and the provider's cache holds. A call through them gets the same
    /// checks, hooks and approval.
    #[cfg(feature = "search")]
    #[must_use]
    pub fn route(self, limit: usize) -> Self {
        self.route_with(limit, move |query, tools| async move {
            Ok(tools.search(&query, limit).iter().map(|tool| tool.name().to_owned()).collect())
        })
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
        let rank: Arc<Rank> = Arc::new(move |query, tools| Box::pin(rank(query, tools)));
        self.edit(|settings| settings.routing.ranker = Some(Ranker { limit, rank }))
    }

    /// Tools that can change while a run goes on. `current` is asked at every step, and its tools
    /// are [merged](Registry::merge) in behind `find_tools` and `call_tool`. This needs routing.
    #[must_use]
    pub fn more_tools(self, current: impl Fn() -> Registry + Send + Sync + 'static) -> Self {
        self.edit(|settings| settings.routing.more_tools = Some(Arc::new(current)))
    }

    /// The application's tools that each request lists. Routing chooses them once a conversation.
    pub(super) async fn offered(
        &self,
        registry: &Registry,
        conversation: &mut Conversation,
    ) -> Result<Registry, Error> {
        let Some(ranker) = &self.settings.routing.ranker else {
            if self.settings.routing.has_more_tools() {
                return Err(Error::config("`more_tools` needs `route` or `route_with`"));
            }
            return Ok(registry.clone());
        };
        if conversation.state().offered.is_none() {
            let prompt = conversation.messages().iter().find(|message| message.turn().is_none());
            let best = ranker.best(prompt.map_or("", |prompt| prompt.text()), registry).await?;
            conversation.edit().offered = Some(best);
        }
        let mut names = conversation.state().offered.clone().unwrap_or_default();
        if let ToolChoice::Tool(forced) = &self.settings.choice
            && !names.contains(forced)
        {
            names.push(forced.clone());
        }
        Ok(registry.holding(names.iter().filter_map(|name| registry.get(name)).cloned().collect()))
    }

    pub(super) fn toolset(
        &self,
        registry: &Registry,
        offered: &Registry,
        answer: Option<&Tool>,
    ) -> Result<Toolset, Error> {
        let Routing { ranker, more_tools } = &self.settings.routing;
        let (mut own, mut reachable) = (Vec::new(), None);
        if let Some(ranker) = ranker {
            let all = match more_tools {
                Some(current) => registry.clone().merge(current())?,
                None => registry.clone(),
            };
            all.check()?;
            if let Some(name) = [FIND, CALL].into_iter().find(|name| all.get(name).is_some()) {
                let message = format!("routing needs the name `{name}`; rename your tool");
                return Err(Error::new(ErrorKind::InvalidTool, message));
            }
            own.extend([find_tool(ranker.clone(), all.clone())?, call_tool()?]);
            reachable = Some(all);
        }
        let is_taken =
            |tool: &&Tool| reachable.as_ref().unwrap_or(registry).get(tool.name()).is_some();
        if let Some(answer) = answer.filter(is_taken) {
            let message = format!("`run_for` needs the name `{}`; rename your tool", answer.name());
            return Err(Error::new(ErrorKind::InvalidTool, message));
        }
        own.extend(answer.cloned());
        let shown = match own.is_empty() {
            true => offered.clone(),
            false => offered.clone().merge(Registry::new(own)?)?,
        };
        Ok(Toolset { shown, reachable })
    }
}

fn find_tool(ranker: Ranker, all: Registry) -> Result<Tool, Error> {
    let description = "Search for more tools. Use it when no listed tool fits the task.";
    let query = json!({"type": "string", "description": "What you need to do, in a few words."});
    let schema = json!({"properties": {"query": query}, "required": ["query"]});
    let find = move |arguments: Value, _| {
        let (ranker, all) = (ranker.clone(), all.clone());
        async move {
            let best = ranker.best(arguments["query"].as_str().unwrap_or_default(), &all).await?;
            let found =
                all.holding(best.iter().filter_map(|name| all.get(name)).cloned().collect());
            Ok(match found.is_empty() {
                true => Output::text("No tool matches. Try other words."),
                false => Output::json(found.definitions(Format::NATURAL)),
            })
        }
    };
    Tool::dynamic(FIND, description, schema, find).map(Tool::builtin)
}

fn call_tool() -> Result<Tool, Error> {
    let properties = json!({"name": {"type": "string"}, "arguments": {"type": "object"}});
    let schema = json!({"properties": properties, "required": ["name", "arguments"]});
    // A valid call becomes a call of the tool that it names, so this only answers a garbled one.
    let nothing = |_, _| async {
        Err(crate::ToolError::new("Send one JSON object with name and arguments."))
    };
    Tool::dynamic(CALL, "Call a tool that find_tools returned.", schema, nothing)
}

/// The arguments of `call_tool`. The inner ones stay text, so that no digit is lost on the way.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct InnerCall<A> {
    name: String,
    arguments: A,
}

/// The call inside a call of `call_tool`, and the repairs that reading it took.
fn unwrap_call(
    registry: &Registry,
    call_tool: &Tool,
    format: Format,
    arguments: &str,
) -> Option<(InnerCall<String>, Vec<Repair>)> {
    let settings = registry.decoding();
    let mut repairs = syntax_repairs(arguments, settings)?;
    let outer: InnerCall<Box<RawValue>> = serde_json::from_str(&sendable(arguments)).ok()?;
    let mut text = outer.arguments.get().to_owned();
    // A format without free-form objects has them as JSON text in a string.
    let root = &call_tool.0.body.lowered(format).root;
    if root.children().iter().any(|field| matches!(field.kind, Kind::JsonText(_))) {
        match serde_json::from_str(&text) {
            Ok(unquoted) => text = unquoted,
            Err(_) => repairs.push(Repair::of_whole(RepairKind::NaturalForm)),
        }
    }
    let is_allowed = settings.repairs || repairs.is_empty();
    is_allowed.then_some((InnerCall { name: outer.name, arguments: text }, repairs))
}

impl Toolset {
    /// Whether the application has a tool of this name.
    pub fn has_own(&self, name: &str) -> bool {
        let all = self.reachable.as_ref().unwrap_or(&self.shown);
        all.get(name).is_some_and(|tool| !tool.0.is_builtin)
    }

    pub fn prepare(&self, format: Format, call: &ToolCall) -> Job<'_> {
        let (shown, ToolCall { name, arguments, .. }) = (&self.shown, call);
        let as_shown = || shown.prepare(format, name, arguments, Some(call));
        let Some(all) = &self.reachable else { return as_shown() };
        // The model knows a tool that is not listed by the natural schema that it found.
        let reached =
            shown.get(name).or(all.get(name)).or(shown.resolve(name)).or(all.resolve(name));
        match reached.map(|tool| (tool, shown.get(tool.name()))) {
            Some((tool, _)) if tool.name() == CALL => {
                let Some((inner, mut repairs)) = unwrap_call(shown, tool, format, arguments) else {
                    return as_shown();
                };
                repairs.extend((name != CALL).then(|| Repair::of_whole(RepairKind::ToolName)));
                let mut job =
                    all.prepare(Format::NATURAL, &inner.name, &inner.arguments, Some(call));
                job.add_repairs(repairs);
                job
            }
            Some((_, None)) => all.prepare(Format::NATURAL, name, arguments, Some(call)),
            _ => as_shown(),
        }
    }
}
