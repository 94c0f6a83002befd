//! Asks the model, through the request hooks.

use std::sync::Arc;

use super::{
    Agent,
    model::{
        backend::{Backend, EventSink},
        request::ModelRequest,
    },
    toolset::Toolset,
};
use crate::{
    error::{Error, ErrorKind},
    message::{Event, Status, ToolCall, Turn},
    registry::Registry,
};

impl Agent {
    /// Does [`Step::Ask`](crate::Step::Ask): runs the [request hooks](Self::on_request), and asks
    /// the model. The listeners get the response's events and its usage.
    ///
    /// # Errors
    /// Those of the hooks and of the model.
    pub async fn ask(&self, mut request: ModelRequest) -> Result<Turn, Error> {
        let listed = request.tools.clone();
        for hook in &self.settings.request_hooks {
            request = hook(request).await.map_err(|cause| {
                Error::caused_by(ErrorKind::RequestHook, "the request hook failed", cause.into())
            })?;
        }
        check_none_added(&listed, &request.tools)?;

        let agent = self.clone();
        let events = EventSink::new(move |event| agent.emit(event));
        let answer = self.model.ask(&request, &events).await;
        // A response that failed was paid for too.
        if let Some(turn) = answer.as_ref().map_or_else(Error::turn, Some) {
            if let Some(caller) = &self.settings.caller {
                caller.record(turn.usage);
            }
            self.emit(&Event::Usage(turn.usage));
        }

        let mut turn = answer?;
        turn.calls.iter_mut().for_each(renew);
        self.registry.drop_excess_calls(&mut turn);
        if request.tools.len() < listed.len() {
            let reachable = self.settings.ranker.as_ref().map(|_| self.registry.clone());
            deny_withheld(&mut turn, &Toolset { listed, reachable }, &request.tools);
        }
        Ok(turn)
    }
}

/// The session decodes by the agent's own tools, so the model must be shown no other schema.
fn check_none_added(listed: &Registry, sent: &Registry) -> Result<(), Error> {
    for tool in sent {
        if !listed.get(tool.name()).is_some_and(|own| Arc::ptr_eq(&own.0.body, &tool.0.body)) {
            return Err(Error::config(format!(
                "the request hook added the tool `{}`; it can only withhold or redescribe those of `request.tools()`",
                tool.name()
            )));
        }
    }
    Ok(())
}

/// A backend may replay a stored turn, whose calls must bring no key, approval or result with them.
fn renew(call: &mut ToolCall) {
    let mut new =
        ToolCall::new(std::mem::take(&mut call.name), std::mem::take(&mut call.arguments));
    if call.id != call.portable_id() {
        new.id = std::mem::take(&mut call.id);
    }
    *call = new;
}

/// The denial is part of the turn, so it holds after a save and a resume.
fn deny_withheld(turn: &mut Turn, tools: &Toolset, sent: &Registry) {
    for call in turn.calls.iter_mut().filter(|call| call.outcome().is_none()) {
        let is_withheld = |name: &str| tools.listed.get(name).is_some() && sent.get(name).is_none();
        if tools.names_reached(turn.format, call).iter().any(|name| is_withheld(name)) {
            call.status = Status::Denied("The tool is not available at this step.".to_owned());
        }
    }
}
