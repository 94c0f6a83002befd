//! Asks the model, through the request hooks.

use std::{collections::HashSet, sync::Arc};

use super::{
    keys::CallKeys,
    model::{
        backend::{Backend, EventSink},
        request::ModelRequest,
    },
    partial::ArgumentReaders,
    routing::CALL,
    settings::Agent,
    toolset::Toolset,
};
use crate::{
    error::{Error, ErrorKind},
    message::{Event, Status, Turn},
    registry::Registry,
    tool::{Loading, Tool},
};

impl Agent {
    /// Runs the request hooks, and asks the model. The listeners get the response's events and usage.
    pub(super) async fn ask_model(&self, mut request: ModelRequest) -> Result<Turn, Error> {
        let choices_told = request.tell_choices().await;
        let listed = request.tools.clone();
        let all = self.with_more_tools(&self.registry)?;
        let mut request = self.apply_request_hooks(request).await?;
        keep_deferred_tools_reachable(&listed, &mut request);

        let tools = Toolset { listed, reachable: self.is_routed().then_some(all) };
        let keys = Arc::new(CallKeys::default());
        let readers =
            self.settings.has_listeners().then(|| Arc::new(ArgumentReaders::new(tools.clone())));
        let events = EventSink::new({
            let (agent, keys, readers) = (self.clone(), keys.clone(), readers.clone());
            move |event| {
                let mut event = keys.add_to_event(event);
                readers.iter().for_each(|readers| readers.add_to_event(&mut event));
                agent.emit(&event);
            }
        });
        let mut answer = self.model.ask(&request, &events).await;
        if let Ok(turn) = &mut answer {
            keys.add_to_turn(turn);
            readers.iter().flat_map(|it| it.last_events(turn)).for_each(|event| self.emit(&event));
        }
        self.report_cost(&answer);

        let mut turn = answer?;
        turn.choices_told = choices_told;
        self.registry.drop_excess_calls(&mut turn);
        if turn.request_notes.as_ref().is_some_and(|notes| notes.refused_tool_search) {
            deny_unsent(&mut turn, &request.tools);
        }
        if request.tools.len() < tools.listed.len() || !request.withheld.is_empty() {
            deny_withheld(&mut turn, &tools, &request);
        }
        Ok(turn)
    }

    pub(super) async fn apply_request_hooks(
        &self,
        mut request: ModelRequest,
    ) -> Result<ModelRequest, Error> {
        let listed = request.tools.clone();
        for hook in &self.settings.request_hooks {
            request = hook(request).await.map_err(|cause| {
                Error::caused_by(ErrorKind::RequestHook, "the request hook failed", cause.into())
            })?;
        }
        check_only_narrowed(&listed, &request.tools)?;
        Ok(request)
    }

    /// Tells the listeners and a sub-agent's callers. A response that failed was paid for too.
    pub(super) fn report_cost(&self, answer: &Result<Turn, Error>) {
        let cost = match answer {
            Ok(turn) => turn.cost(),
            Err(error) if error.turn().is_some() || !error.0.wasted.is_empty() => error.cost(),
            Err(_) => return,
        };
        if let Some(caller) = &self.settings.caller {
            caller.record(&cost);
        }
        self.emit(&Event::Usage(cost.total()));
    }
}

/// Calls run by the agent's own tools, so any other schema or policy here would be ignored.
fn check_only_narrowed(listed: &Registry, sent: &Registry) -> Result<(), Error> {
    for tool in sent {
        let change =
            match listed.get(tool.name()).filter(|own| Arc::ptr_eq(&own.0.body, &tool.0.body)) {
                None => "added",
                Some(own) if sent.adds_policy(tool, listed, own) => {
                    "changed the approval, hooks or limits of"
                }
                Some(_) => continue,
            };
        return Err(Error::config(format!(
            "the request hook {change} the tool `{}`; it can only withhold or redescribe those of `request.tools()`",
            tool.name()
        )));
    }
    Ok(())
}

/// A hook that narrows the tools does not know that the deferred ones may need routing's two.
fn keep_deferred_tools_reachable(listed: &Registry, request: &mut ModelRequest) {
    if !request.tools.iter().any(Tool::is_deferred) {
        return;
    }
    let is_missing = |tool: &&Tool| {
        tool.0.loading == Loading::InPlaceOfSearch
            && request.tools.get(tool.name()).is_none()
            && !request.withheld.iter().any(|name| name == tool.name())
    };
    let tools = request.tools.iter().chain(listed.iter().filter(is_missing)).cloned().collect();
    request.tools = request.tools.with_tools(tools);
}

/// The denial is part of the turn, so it holds after a save and a resume.
fn deny_withheld(turn: &mut Turn, tools: &Toolset, sent: &ModelRequest) {
    for call in turn.calls.iter_mut().filter(|call| call.outcome().is_none()) {
        let is_withheld = |name: &str| {
            sent.withheld.iter().any(|withheld| withheld == name)
                || tools.listed.get(name).is_some() && sent.tools.get(name).is_none()
        };
        if tools.names_reached(turn.format, call).iter().any(|name| is_withheld(name)) {
            call.status = Status::Denied("The tool is not available at this step.".to_owned());
        }
    }
}

/// The model knows such a tool by the natural schema that routing gave it. Later steps see only the
/// turn's format, and would read the call as if the provider's search had given its wire form.
fn deny_unsent(turn: &mut Turn, tools: &Registry) {
    let sent: HashSet<_> = tools.sent_tools(false).map(Tool::name).collect();
    for call in turn.calls.iter_mut().filter(|call| call.outcome().is_none()) {
        if tools.resolve(&call.name).is_some_and(|tool| !sent.contains(tool.name())) {
            call.status = Status::Denied(format!("Call this tool through `{CALL}`."));
        }
    }
}
