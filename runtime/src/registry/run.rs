//! A call between its decoding and its outcome.

use std::{future::ready, pin::pin, sync::Arc, time::Duration};

use futures_util::FutureExt;
use serde_json::Value;
use toolwright_schema::Repair;
use tracing::{Instrument, Level, field::Empty};

use super::limits::Limits;
use crate::{
    message::{Outcome, OutcomeKind},
    tool::{
        Call, Tool,
        arguments::Arguments,
        body::TypedReview,
        call::CancelOnDrop,
        work::{Next, Work, catch_panic},
    },
    trace::record_failure,
};

/// A call that has been decoded or refused, and has not started. Dropping it cancels the call.
pub(crate) struct PreparedCall {
    pub(super) call: Call,
    /// The provider's id, for the trace.
    pub(super) id: Option<String>,
    /// The tool that the name reached, even if the call is refused.
    pub(super) tool: Option<Tool>,
    pub(super) work: Option<Work>,
    pub(super) typed_review: Option<Arc<dyn TypedReview>>,
    pub(super) refusal: Option<Outcome>,
    /// Something other than the tool looks at the call: a hook, a rule or an approver.
    pub(super) is_watched: bool,
    /// While approval is needed: the outermost scope that demands it, counted from the innermost.
    pub(super) approval_scope: Option<usize>,
    /// The validated arguments, where the call is watched.
    pub(super) arguments: Option<Arc<Arguments>>,
    pub repairs: Vec<Repair>,
    /// What an approver put in place of the model's arguments. `work` runs on these.
    pub(super) edited_arguments: Option<Value>,
    pub(super) limits: Limits,
    unfinished: CancelOnDrop,
}

impl PreparedCall {
    pub(super) fn new(call: Call, tool: Option<Tool>, limits: Limits) -> Self {
        Self {
            unfinished: CancelOnDrop(Some(call.clone())),
            call,
            id: None,
            tool,
            work: None,
            typed_review: None,
            refusal: None,
            is_watched: false,
            approval_scope: None,
            arguments: None,
            repairs: Vec::new(),
            edited_arguments: None,
            limits,
        }
    }

    /// The tool that would run, unless the call is refused.
    pub fn tool_to_run(&self) -> Option<&Tool> {
        self.tool.as_ref().filter(|_| self.refusal.is_none())
    }

    pub(super) fn timeout(&self) -> Option<Duration> {
        self.tool.as_ref().and_then(|tool| tool.0.timeout).or(self.limits.timeout)
    }

    pub(super) fn refuse(&mut self, refusal: Outcome) {
        self.work = None;
        self.approval_scope = None;
        self.refusal = Some(refusal);
    }

    /// Runs the tool inside its hooks. A refusal goes through the hooks too.
    pub(super) async fn run(&mut self) -> Outcome {
        if self.needs_approval() {
            self.refuse(Outcome::unapproved());
        }
        let will_suspend = self.will_suspend();
        if will_suspend {
            self.work =
                self.work.take().map(|work| Box::pin(work.map(Outcome::suspending)) as Work);
        }
        let mut work = match (self.work.take(), self.timeout()) {
            (Some(work), None) if !self.is_watched => work,
            (Some(work), timeout) => Box::pin(run_tool(work, timeout, self.call.clone())),
            (None, _) => Box::pin(ready(self.refusal.take().unwrap_or_else(Outcome::interrupted))),
        };
        if self.is_watched {
            work = self.inside_hooks(work);
        }
        let mut outcome = if self.is_watched || tracing::span_enabled!(Level::INFO) {
            self.traced(work).await
        } else {
            catch_panic(work.as_mut()).await.unwrap_or_else(|panic| panic)
        };
        self.unfinished.finish();
        // A hook can bring the outcome of another call, and nobody would answer this one.
        if outcome.kind() == OutcomeKind::Suspended && !will_suspend {
            outcome = Outcome::interrupted();
        }
        if !self.repairs.is_empty() {
            outcome.set_repairs(std::mem::take(&mut self.repairs));
        }
        let own_limit = self.tool.as_ref().and_then(|tool| tool.0.max_result_bytes);
        let limit = own_limit.unwrap_or(self.limits.result_bytes);
        match &self.edited_arguments {
            Some(edited) => outcome.fit_with_edit(edited, limit),
            None => outcome.fit(limit),
        }
        outcome
    }

    pub(super) fn needs_approval(&self) -> bool {
        self.approval_scope.is_some()
    }

    fn inside_hooks(&self, mut work: Work) -> Work {
        // Registries that descend from one share its hooks, which must still run once.
        let all = || self.call.scopes().flat_map(|scope| &scope.hooks);
        let mut place = 0;
        for (scope, call) in self.call.in_each_scope() {
            for hook in &scope.hooks {
                place += 1;
                if all().take(place - 1).any(|inner| Arc::ptr_eq(inner, hook)) {
                    continue;
                }
                let (hook, call) = (hook.clone(), call.clone());
                let next = Next { work, arguments: self.arguments.clone() };
                work = Box::pin(async move {
                    let hooked = pin!(async move { hook(call, next).await });
                    catch_panic(hooked).await.unwrap_or_else(|panic| panic)
                });
            }
        }
        work
    }

    async fn traced(&mut self, mut work: Work) -> Outcome {
        // A name that no tool has is the model's own text, which spans leave out.
        let name = self.tool.as_ref().map_or("unknown", Tool::name);
        let content = self.limits.trace_content;
        let span = tracing::info_span!(
            "execute_tool",
            otel.name = ["execute_tool ", name].concat(),
            gen_ai.operation.name = "execute_tool",
            gen_ai.tool.name = name,
            "gen_ai.tool.type" = "function",
            gen_ai.tool.call.id = self.id.as_deref(),
            gen_ai.tool.call.arguments = self
                .arguments
                .as_ref()
                .filter(|_| content)
                .map(|it| tracing::field::display(it.get())),
            gen_ai.tool.call.result = Empty,
            otel.status_code = Empty,
            "error.type" = Empty,
        );
        let outcome =
            catch_panic(work.as_mut()).instrument(span.clone()).await.unwrap_or_else(|panic| panic);
        if content {
            span.record("gen_ai.tool.call.result", outcome.text());
        }
        if outcome.is_error() {
            record_failure(&span, outcome.kind());
        }
        outcome
    }
}

/// If the timer fires, or a hook gives up on the tool, its call is cancelled at once.
async fn run_tool(mut work: Work, timeout: Option<Duration>, call: Call) -> Outcome {
    let mut unfinished = CancelOnDrop(Some(call));
    let work = catch_panic(work.as_mut());
    let result = match timeout {
        None => work.await,
        Some(limit) => match tokio::time::timeout(limit, work).await {
            Ok(result) => result,
            Err(_) => return Outcome::timed_out(limit),
        },
    };
    unfinished.0 = None;
    result.unwrap_or_else(|panic| panic)
}
