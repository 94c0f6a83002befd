//! The last step of a call: running the tool inside its hooks, its time limit and its span.

use std::{future::ready, mem, pin::pin, sync::Arc, time::Duration};

use futures_util::{
    FutureExt, TryFutureExt,
    future::{Either, select},
};
use tracing::{Instrument, Span, field};

use super::decode::DecodedCall;
use crate::{
    message::{Outcome, OutcomeKind, Trust},
    target::timed,
    tool::{
        Call, Next, Tool,
        work::{Work, catch_panic},
    },
    trace::record_failure,
};

impl DecodedCall {
    /// The span in which the call runs. `id` is the provider's id for the call.
    pub(super) fn span(&self, id: Option<&str>) -> Span {
        // A name that no tool has is the model's own text, which spans leave out.
        let name = self.tool.as_ref().map_or("unknown", Tool::name);
        let arguments = || self.limits.trace_content.then(|| self.json_arguments()).flatten();
        tracing::info_span!(
            "execute_tool",
            otel.name = ["execute_tool ", name].concat(),
            gen_ai.operation.name = "execute_tool",
            gen_ai.tool.name = name,
            "gen_ai.tool.type" = "function",
            gen_ai.tool.call.id = id,
            gen_ai.tool.call.arguments = arguments().map(field::display),
            gen_ai.tool.call.result = field::Empty,
            otel.status_code = field::Empty,
            "error.type" = field::Empty,
        )
    }

    /// Asks `check` inside the hooks, just before the tool starts. An outcome from it replaces the
    /// tool's. A hook can wait for a long time, so an earlier check could be out of date.
    pub(crate) fn check_before_start(
        &mut self,
        check: impl FnOnce(&Call) -> Option<Outcome> + Send + 'static,
    ) {
        let Some(work) = self.work.take() else { return };
        let call = self.call.clone();
        self.work = Some(Box::pin(async move {
            if let Some(refusal) = check(&call) { refusal } else { work.await }
        }));
    }

    /// Runs the tool, or gives the refusal. The hooks see either one.
    pub(crate) async fn run(&mut self, span: Span) -> Outcome {
        if let Some(sources) = self.call.sources() {
            sources.add_vouched(&self.vouched());
        }
        if self.clearance.is_stale && !self.needs_approval() {
            Box::pin(self.judge(false)).await;
        }
        if self.needs_approval() {
            self.refuse(Outcome::unapproved());
        }
        let will_suspend = self.will_suspend();
        let mut work = self.take_work(will_suspend);
        let running = catch_panic(work.as_mut()).instrument(span.clone());
        let mut outcome = running.await.unwrap_or_else(Outcome::panicked);
        self.call.finish();
        self.call.end_output();
        if self.limits.trace_content {
            span.record("gen_ai.tool.call.result", outcome.text());
        }
        if outcome.is_error() {
            record_failure(&span, outcome.kind());
        }
        // A hook can return the outcome of another call, and nobody would answer this one.
        if outcome.kind() == OutcomeKind::Suspended && !will_suspend {
            outcome = Outcome::interrupted();
        }
        if !self.repairs.is_empty() {
            outcome.set_repairs(mem::take(&mut self.repairs));
        }
        self.mark_trust(&mut outcome);
        outcome.fit_data(self.limits.data_bytes);
        let limit = self.call.result_limit();
        match &self.edited_arguments {
            Some(edited) => outcome.fit_with_edit(edited, limit),
            None => outcome.fit(limit),
        }
        if let Some(sources) = self.call.sources() {
            sources.add_result(self.call.name(), &outcome, self.edited_arguments.is_some());
        }
        outcome
    }

    /// This comes after the hooks, so that the outcome of another call does not bring its trust.
    fn mark_trust(&self, outcome: &mut Outcome) {
        let trust = self.tool.as_ref().map_or(Trust::Outside, |tool| tool.0.trust);
        outcome.trust = if outcome.is_error() { Trust::Outside } else { trust };
        if trust == Trust::Void {
            outcome.inner_arguments = mem::take(&mut self.call.inner_arguments());
        }
    }

    /// The tool's future, inside whatever must go around it.
    fn take_work(&mut self, will_suspend: bool) -> Work {
        let has_hooks = self.call.scopes().any(|scope| !scope.hooks.is_empty());
        let is_running = self.work.is_some();
        let mut work = self.work.take().unwrap_or_else(|| {
            Box::pin(ready(self.refusal.take().map_or_else(Outcome::interrupted, |it| *it)))
        });
        if is_running && will_suspend {
            work = Box::pin(work.map(Outcome::suspending));
        }
        if is_running && (has_hooks || self.timeout().is_some()) {
            work = Box::pin(
                supervise(work, self.timeout(), self.call.clone()).unwrap_or_else(|it| it),
            );
        }
        if has_hooks { self.inside_hooks(work) } else { work }
    }

    fn inside_hooks(&self, mut work: Work) -> Work {
        // Registries that descend from one share its hooks, and each hook must still run once.
        let mut seen = Vec::new();
        let flag = self.call.output().is_withheld.clone();
        for (scope, call) in self.call.in_each_scope() {
            for hook in &scope.hooks {
                if seen.iter().any(|inner| Arc::ptr_eq(*inner, hook)) {
                    continue;
                }
                seen.push(hook);
                let (hook, call) = (hook.clone(), call.clone());
                let next = Next {
                    work,
                    arguments: self.whole_arguments().cloned(),
                    withholds_output: Some(flag.clone()),
                };
                work = Box::pin(async move {
                    let hooked = pin!(async move { hook(call, next).await });
                    catch_panic(hooked).await.unwrap_or_else(Outcome::panicked)
                });
            }
        }
        work
    }
}

/// Runs a tool within its time limit, and turns its panic into an outcome for the hooks. The call is
/// cancelled as soon as the time is up, or a hook drops this future.
async fn supervise(
    mut work: Work,
    timeout: Option<Duration>,
    call: Call,
) -> Result<Outcome, Outcome> {
    let mut unfinished = CancelOnDrop(Some(call));
    let work = catch_panic(work.as_mut());
    let result = match timeout {
        None => work.await,
        Some(limit) => {
            timed("timeout", limit, work)?.await.map_err(|_| Outcome::timed_out(limit))?
        }
    };
    unfinished.0 = None;
    result.map_err(Outcome::panicked)
}

struct CancelOnDrop(Option<Call>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(Call::cancel);
    }
}

/// Waits for `running`. If `cancel` is ready first, the call is asked to stop, and can still finish.
pub(crate) async fn stop_on<T>(
    cancel: impl Future<Output = ()>,
    call: &Call,
    running: impl Future<Output = T>,
) -> T {
    match select(pin!(cancel), pin!(running)).await {
        Either::Left(((), running)) => {
            call.ask_to_stop();
            running.await
        }
        Either::Right((result, _)) => result,
    }
}
