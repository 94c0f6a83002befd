//! The tools of one step: those that the request lists, and those that routing can reach.

use std::sync::Arc;

use toolwright_schema::{Repair, RepairKind, repair_of_whole};

use super::{
    conversation::Conversation,
    routing::{CALL, FIND, call_tool, find_tool, unwrap_call},
    settings::{Agent, Ranker},
};
use crate::{
    agent::requests::request::ToolChoice,
    error::{Error, ErrorKind},
    formats::Format,
    message::ToolCall,
    registry::{ArgumentReader, Registry, decode::DecodedCall},
    tool::{Loading, Tool},
};

pub(super) const ANSWER: &str = "final_answer";

#[derive(Clone)]
pub(super) struct Toolset {
    pub listed: Registry,
    /// Under routing, all of the application's tools.
    pub reachable: Option<Registry>,
}

impl Agent {
    /// The agent's tools, with those that [`more_tools`](Self::more_tools) gives now.
    ///
    /// # Errors
    /// Those of [`session`](Self::session).
    pub fn tools(&self) -> Result<Registry, Error> {
        self.with_more_tools(&self.registry)
    }

    /// Whether a call can come through `call_tool`.
    pub(super) fn is_routed(&self) -> bool {
        self.settings.ranker.is_some() || self.ranker_for_deferred_tools().is_some()
    }

    fn ranker_for_deferred_tools(&self) -> Option<Ranker> {
        self.registry.iter().any(Tool::is_deferred).then(Ranker::for_deferred_tools)?
    }

    pub(super) fn with_more_tools(&self, own: &Registry) -> Result<Registry, Error> {
        let Some(current) = &self.settings.more_tools else { return Ok(own.clone()) };
        let all = own.clone().merge(current())?;
        all.check()?;
        self.check_reserved_names(&all)?;
        Ok(all)
    }

    /// What a request lists: `own` or routing's choice from it, then the built-in tools.
    pub(super) fn listed_tools(
        &self,
        own: &Registry,
        searched: &Registry,
        conversation: &Conversation,
    ) -> Result<Registry, Error> {
        let settings = &self.settings;
        let mut tools = Vec::new();
        let load = |loading| move |tool: Tool| tool.edit(|tool| tool.loading = loading);
        if let Some(ranker) = &settings.ranker {
            let mut names = conversation.state().offered.clone().unwrap_or_default();
            if let ToolChoice::Tool(forced) = &settings.choice {
                names.push(forced.clone());
            }
            for (place, name) in names.iter().enumerate() {
                if !names[..place].contains(name) {
                    tools.extend(own.get(name).cloned().map(load(Loading::Always)));
                }
            }
            tools.extend([find_tool(ranker.clone(), searched.clone())?, call_tool()?]);
        } else if own.iter().any(Tool::is_deferred) {
            let is_forced = |tool: &Tool| matches!(&settings.choice, ToolChoice::Tool(name) if name == tool.name());
            let listed = |tool: &Tool| {
                if is_forced(tool) { load(Loading::Always)(tool.clone()) } else { tool.clone() }
            };
            tools.extend(own.iter().map(listed));
            if let Some(ranker) = Ranker::for_deferred_tools() {
                let routing = [find_tool(ranker, own.clone())?, call_tool()?];
                tools.extend(routing.map(load(Loading::InPlaceOfSearch)));
            }
        } else if settings.answer_tool.is_some() {
            tools.extend(own.iter().cloned());
        } else {
            return Ok(own.clone());
        }
        tools.extend(settings.answer_tool.clone());
        Ok(own.with_tools(tools))
    }

    pub(super) fn check_reserved_names(&self, tools: &Registry) -> Result<(), Error> {
        let is_routed = self.is_routed();
        let is_typed = self.settings.answer_tool.is_some();
        for (name, is_used, user) in [
            (FIND, is_routed, "routing"),
            (CALL, is_routed, "routing"),
            (ANSWER, is_typed, "`run_for`"),
        ] {
            if is_used && tools.get(name).is_some() {
                let message = format!("{user} needs the name `{name}`; rename your tool");
                return Err(Error::new(ErrorKind::InvalidTool, message));
            }
        }
        Ok(())
    }
}

/// Where a call leads under routing.
enum Target<'a> {
    Listed,
    /// The model knows a tool that is not listed by the natural schema that it found.
    Unlisted(&'a Registry),
    /// The call inside a call of `call_tool`.
    Wrapped {
        all: &'a Registry,
        name: String,
        arguments: String,
        repairs: Vec<Repair>,
    },
}

impl Toolset {
    fn target(&self, format: Format, call: &ToolCall) -> Target<'_> {
        let (listed, name) = (&self.listed, &call.name);
        let Some(all) = &self.reachable else { return Target::Listed };
        let exact = listed.get(name).or(all.get(name));
        let Some(tool) = exact.or_else(|| listed.resolve(name)).or_else(|| all.resolve(name))
        else {
            return Target::Listed;
        };
        let was_found_by_routing = tool.is_deferred() && format.spec().tool_search.is_none();
        if listed.get(tool.name()).is_none() || was_found_by_routing {
            return Target::Unlisted(all);
        }
        if tool.name() == CALL
            && let Some((inner, mut repairs)) = unwrap_call(listed, tool, format, &call.arguments)
        {
            if name != CALL {
                repairs.push(repair_of_whole(RepairKind::ToolName));
            }
            return Target::Wrapped { all, name: inner.name, arguments: inner.arguments, repairs };
        }
        Target::Listed
    }

    pub fn decode_routed(&self, format: Format, call: &ToolCall) -> DecodedCall {
        match self.target(format, call) {
            Target::Listed => self.listed.decode(format, &call.name, &call.arguments, Some(call)),
            Target::Unlisted(all) => {
                all.decode(Format::NATURAL, &call.name, &call.arguments, Some(call))
            }
            Target::Wrapped { all, name, arguments, repairs } => {
                let mut decoded = all.decode(Format::NATURAL, &name, &arguments, Some(call));
                decoded.repairs.splice(..0, repairs);
                // The decoder has seen only the inner arguments.
                decoded.is_plain_json = false;
                decoded
            }
        }
    }

    /// A call of `call_tool` is shown as that, since its inner call has no name until it is complete.
    pub fn argument_reader(&self, format: Format, name: &str) -> ArgumentReader {
        match self.target(format, &ToolCall::new(name.to_owned(), String::new())) {
            Target::Unlisted(all) => all.argument_reader(Format::NATURAL, name),
            _ => self.listed.argument_reader(format, name),
        }
    }

    /// The names of the tools that a call goes through. Nothing is decoded.
    pub fn names_reached(&self, format: Format, call: &ToolCall) -> Vec<&str> {
        let (tool, is_wrapped) = match self.target(format, call) {
            Target::Listed => (self.listed.resolve(&call.name), false),
            Target::Unlisted(all) => (all.resolve(&call.name), true),
            Target::Wrapped { all, name, .. } => (all.resolve(&name), true),
        };
        tool.map(|tool| tool.name()).into_iter().chain(is_wrapped.then_some(CALL)).collect()
    }
}

impl Registry {
    /// Whether `tool` has a flag, a timeout, a hook or a guard here that `original` lacks in `other`.
    pub(super) fn adds_policy(&self, tool: &Tool, other: &Self, original: &Tool) -> bool {
        let flags = |tool: &Tool| {
            (
                tool.0.confirm,
                tool.0.exclusive,
                tool.0.answered_later,
                tool.0.read_only,
                tool.0.timeout,
                tool.0.max_result_bytes,
                tool.0.trust,
                tool.0.grounded.clone(),
            )
        };
        let callbacks = |registry: &Self, tool: &Tool| {
            let mut addresses =
                Vec::from_iter(tool.0.choices.iter().map(|(_, list)| Arc::as_ptr(list).addr()));
            for scope in registry.scope.around(&tool.0.layers) {
                addresses.extend(scope.hooks.iter().map(|hook| Arc::as_ptr(hook).addr()));
                addresses.extend(scope.guards().map(|guard| Arc::as_ptr(&guard.ask).addr()));
                addresses
                    .extend(scope.approver.iter().map(|approver| Arc::as_ptr(approver).addr()));
            }
            addresses
        };
        let known = callbacks(other, original);
        flags(tool) != flags(original) || callbacks(self, tool).iter().any(|it| !known.contains(it))
    }
}

impl Tool {
    /// Makes this one of the agent's own tools, which have no effects.
    pub(super) fn builtin(self) -> Self {
        self.read_only().edit(|tool| tool.ignores_guards = true)
    }
}
