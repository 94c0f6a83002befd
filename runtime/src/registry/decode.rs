//! The second step of a call: decoding its arguments. The later steps work on the [`DecodedCall`].

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use serde_json::Value;
use toolwright_schema::{Repair, RepairKind, repair_of_whole, text::clip};

use super::{Registry, clearance::Clearance, limits::Limits};
use crate::{
    formats::Format,
    message::{Outcome, ToolCall},
    tool::{
        Call, Tool,
        binding::Bound,
        body::{Accepted, JsonView, TypedReview},
        call::Scope,
        work::{Arguments, Work},
    },
};

/// A call that has been decoded or refused. Dropping it before it has its outcome cancels it.
pub(crate) struct DecodedCall {
    pub call: Call,
    /// The tool that the name reached, even if the call is refused.
    pub tool: Option<Tool>,
    /// The tool's future, which holds the typed arguments.
    pub(super) work: Option<Work>,
    /// The result that the call gets in place of running.
    pub(super) refusal: Option<Box<Outcome>>,
    /// The model's arguments as JSON, if a hook, a guard, an approver or a trace may read them.
    pub(super) arguments: Option<Arguments>,
    /// What an approver put in place of the model's arguments. `work` runs on these.
    pub(super) edited_arguments: Option<Value>,
    pub repairs: Vec<Repair>,
    /// The arguments are known to be a JSON object that can be sent back as it is.
    pub is_plain_json: bool,
    pub(super) typed_review: Option<Arc<dyn TypedReview>>,
    /// For a tool with bindings: the whole arguments, and a hash of the bound values.
    pub(super) bound: Option<Box<(Arguments, String)>>,
    pub(super) clearance: Clearance,
    pub(super) limits: Limits,
}

impl Registry {
    /// Finds the tool and decodes the arguments. `saved` is the call in its turn, if there is a turn.
    pub(crate) fn decode(
        &self,
        format: Format,
        name: &str,
        arguments: &str,
        saved: Option<&ToolCall>,
    ) -> DecodedCall {
        let tool = self.resolve(name);
        let mut decoded = self.undecoded(tool, name, saved);
        let Some(tool) = tool else {
            decoded.refuse(self.unknown_tool(name));
            return decoded;
        };
        if tool.name() != name {
            decoded.repairs.push(repair_of_whole(RepairKind::ToolName));
        }
        decoded.read_arguments(format, arguments, self.json_view(tool, saved));
        decoded
    }

    /// A call whose arguments have not been read.
    pub(super) fn undecoded(
        &self,
        tool: Option<&Tool>,
        name: &str,
        saved: Option<&ToolCall>,
    ) -> DecodedCall {
        let (name, layers) = match tool {
            Some(tool) => (tool.0.name.clone(), tool.0.layers.clone()),
            None => (clip(name, 100).into(), Arc::default()),
        };
        let limit = tool.and_then(|it| it.0.max_result_bytes).unwrap_or(self.limits.result_bytes);
        let call = Call::new(
            name,
            saved.map(|saved| saved.key.clone()),
            layers,
            self.scope.clone(),
            limit,
        );
        DecodedCall::new(call, tool.cloned(), self.limits)
    }

    /// Whether anything but the function will read the arguments of a call of `tool`.
    pub(super) fn json_view(&self, tool: &Tool, saved: Option<&ToolCall>) -> JsonView {
        let scopes = || self.scope.around(&tool.0.layers);
        let is_under_approval =
            |call: &ToolCall| call.status.shown().is_some() || call.edited_arguments.is_some();
        if tool.has_judged_arguments() || scopes().any(|scope| scope.guards().next().is_some()) {
            JsonView::Now
        } else if scopes().any(|scope| !scope.hooks.is_empty())
            || tool.0.confirm
            || !tool.0.typed_guards.is_empty()
            || tool.0.answered_later
            || self.limits.trace_content
            || saved.is_some_and(is_under_approval)
        {
            JsonView::OnDemand
        } else {
            JsonView::Never
        }
    }
}

impl DecodedCall {
    pub(super) fn new(call: Call, tool: Option<Tool>, limits: Limits) -> Self {
        Self {
            call,
            tool,
            work: None,
            refusal: None,
            arguments: None,
            edited_arguments: None,
            repairs: Vec::new(),
            is_plain_json: false,
            typed_review: None,
            bound: None,
            clearance: Clearance::default(),
            limits,
        }
    }

    pub(super) fn read_arguments(&mut self, format: Format, text: &str, view: JsonView) {
        let Some(Tool(tool)) = &self.tool else { return };
        let (settings, call) = (self.limits.decoding, &self.call);
        let decode = || match &tool.bindings {
            None => {
                tool.body.decode(format, text, settings, call, view).map_err(Outcome::from_refusal)
            }
            Some(bindings) => {
                let Bound { accepted, shown, hash, repairs } =
                    bindings.decode(&tool.body, format, text, settings, call)?;
                self.bound = accepted.json.map(|whole| Box::new((whole, hash)));
                Ok(Accepted {
                    json: Some(Arguments::of(shown)),
                    is_plain_json: false,
                    repairs,
                    ..accepted
                })
            }
        };
        match catch_unwind(AssertUnwindSafe(decode)) {
            Ok(Ok(accepted)) => {
                self.work = Some(accepted.function.work);
                self.typed_review = accepted.function.typed_review;
                self.arguments = accepted.json;
                self.is_plain_json = accepted.is_plain_json;
                self.repairs.extend(accepted.repairs);
                self.clearance.is_stale = view != JsonView::Never && self.has_judge();
                self.clearance.is_json_inexact = accepted.is_json_inexact;
            }
            Ok(Err(refusal)) => self.refuse(refusal),
            Err(panic) => self.refuse(Outcome::panicked(panic)),
        }
    }

    pub(super) fn refuse(&mut self, refusal: Outcome) {
        self.work = None;
        self.refusal = Some(Box::new(refusal));
    }

    /// The tool that would run, unless the call is refused.
    pub(crate) fn tool_to_run(&self) -> Option<&Tool> {
        self.tool.as_ref().filter(|_| self.refusal.is_none())
    }

    pub(super) fn needs_approval(&self) -> bool {
        self.refusal.is_none() && self.clearance.needs_approval()
    }

    /// The values that an approver has made the user's word.
    pub(super) fn vouched(&self) -> Vec<String> {
        let is_cleared = self.refusal.is_none() && !self.clearance.needs_approval();
        if is_cleared { self.clearance.vouched() } else { Vec::new() }
    }

    pub(super) fn json_arguments(&self) -> Option<&Value> {
        self.arguments.as_ref().map(Arguments::get)
    }

    /// The arguments with any bound values, for guards, previews and hooks.
    pub(super) fn whole_arguments(&self) -> Option<&Arguments> {
        self.bound.as_ref().map(|bound| &bound.0).or(self.arguments.as_ref())
    }

    /// Whether a guard, choices or grounding have a say in this call.
    pub(super) fn has_judge(&self) -> bool {
        self.tool_to_run().is_some_and(|tool| {
            tool.0.confirm
                || !tool.0.typed_guards.is_empty()
                || tool.has_judged_arguments()
                || self.call.scopes().any(|scope| scope.guards().next().is_some())
        })
    }

    /// Whether choices or a guard could refuse the call after another call has had its effect.
    pub(super) fn can_be_refused_later(&self) -> bool {
        self.tool_to_run().is_some_and(|Tool(tool)| {
            !tool.choices.is_empty()
                || tool.typed_guards.iter().any(|guard| guard.can_deny)
                || self.call.scopes().flat_map(Scope::guards).any(|guard| guard.can_deny)
        })
    }

    pub(super) fn timeout(&self) -> Option<Duration> {
        self.tool.as_ref().and_then(|tool| tool.0.timeout).or(self.limits.timeout)
    }
}

impl Drop for DecodedCall {
    fn drop(&mut self) {
        if !self.call.is_over() {
            self.call.cancel();
        }
    }
}
