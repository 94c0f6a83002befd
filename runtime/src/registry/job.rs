//! One call, from its name and argument text to its outcome.

use std::{
    future::{poll_fn, ready},
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::Arc,
    task::Poll,
    time::Duration,
};

use serde_json::Value;
use tracing::{Instrument, Level, field::Empty};

use super::{Call, Next, Registry, Site, Tool, Work};
use crate::{
    Format, Outcome, OutcomeKind, Repair, RepairKind, ToolCall,
    decode::{self, Mismatch, Natural, Notes, View, direct::Pass},
    text::{clip, did_you_mean, quote, same_but_for_case},
};

/// A call that has been decoded or refused, and has not started.
pub(crate) struct Job<'r> {
    pub(super) site: Site<'r>,
    /// The tool's future, or one that gives the refusal.
    work: Work,
    refused: bool,
    /// Someone other than the tool looks at the call: a hook, a rule or an approver.
    watched: bool,
    /// If the call needs a yes: how many scopes lie inside the outermost one that demands it.
    pub(super) asks: Option<usize>,
    /// The validated arguments, where the call is watched.
    pub(super) arguments: Option<Arc<Value>>,
    /// The same with the nulls that were left out, to compare with a saved approval.
    pub(super) arguments_with_nulls: Option<Value>,
    repairs: Vec<Repair>,
    /// As [`Notes::three_states`].
    pub(super) three_states: bool,
    pub(super) took_one_pass: bool,
}

impl Registry {
    #[inline]
    pub(crate) fn prepare(
        &self,
        format: Format,
        name: &str,
        arguments: &str,
        made: Option<&ToolCall>,
    ) -> Job<'_> {
        let mut site = Site::new(self, made);
        site.tool = self.get(name);
        if let Some(tool) = site.tool
            && !is_watched(&site, made)
            && let body = &*tool.0.body
            && let Some(pass) = Pass::new(arguments, body.lowered(format), self.limits.decoding)
            && let Ok(Some(work)) =
                catch_unwind(AssertUnwindSafe(|| body.handler.direct(&pass, &site)))
        {
            return Job {
                took_one_pass: true,
                three_states: pass.three_states.get(),
                ..Job::new(site, work, false)
            };
        }
        self.prepare_slowly(site, format, name, arguments, made)
    }

    #[inline(never)]
    fn prepare_slowly<'r>(
        &'r self,
        mut site: Site<'r>,
        format: Format,
        name: &str,
        arguments: &str,
        made: Option<&ToolCall>,
    ) -> Job<'r> {
        site.tool = self.resolve(name);
        let watched = is_watched(&site, made);
        let mut job = Job::new(site, Box::pin(ready(Outcome::interrupted())), watched);
        let Some(tool) = job.site.tool else {
            job.site.origin.get_or_insert_default().unknown_name = clip(name, 100).into_owned();
            job.refuse(Outcome::new(OutcomeKind::UnknownTool, self.explain_unknown(name)));
            return job;
        };
        job.repairs.extend((tool.name() != name).then(|| Repair::of_whole(RepairKind::ToolName)));
        // Only an approval that an earlier release saved can show the nulls that are now left out.
        let has_saved_approval = made.is_some_and(|made| made.status.shown().is_some());
        let view = View { defaults: tool.0.body.natural.derived, left_out: false };
        let decoded = self.decode(tool, format, arguments, |natural| {
            let work = tool.0.body.handler.checked(natural, &job.site)?;
            let shown = watched.then(|| Arc::new(natural.show(view)));
            let with_nulls =
                has_saved_approval.then(|| natural.show(View { left_out: true, ..view }));
            Ok((work, shown, with_nulls, watched && natural.has_wide_number()))
        });
        match decoded {
            Ok(((work, shown, with_nulls, has_wide_number), notes)) => {
                job.work = work;
                job.arguments = shown;
                job.arguments_with_nulls = with_nulls;
                job.repairs.extend(notes.repairs);
                job.three_states = notes.three_states;
                job.apply_rules(tool, has_wide_number || notes.variant_in_doubt);
            }
            Err(refusal) => job.refuse(refusal),
        }
        job
    }

    /// A call that is refused whatever its arguments are. Hooks still see it.
    pub(crate) fn refuse_undecoded(&self, call: &ToolCall, refusal: Outcome) -> Job<'_> {
        let mut site = Site::new(self, Some(call));
        site.tool = self.get(&call.name);
        site.origin.get_or_insert_default().unknown_name = clip(&call.name, 100).into_owned();
        let watched = is_watched(&site, None);
        Job { refused: true, ..Job::new(site, Box::pin(ready(refusal)), watched) }
    }

    /// Checks `arguments` in full and, if they fit, hands their natural form to `convert`.
    pub(crate) fn decode<T>(
        &self,
        tool: &Tool,
        format: Format,
        arguments: &str,
        convert: impl FnMut(&Natural<'_>) -> Result<T, Mismatch>,
    ) -> Result<(T, Notes), Outcome> {
        let schema = tool.0.body.lowered(format);
        let checked = || decode::checked(arguments, schema, self.limits.decoding, convert);
        let decoded = catch_unwind(AssertUnwindSafe(checked)).map_err(Outcome::panicked)?;
        decoded.map_err(decode::Refusal::into_outcome)
    }

    #[cfg(feature = "agent")]
    pub(crate) fn decoding(&self) -> decode::Settings {
        self.limits.decoding
    }

    /// The tool that `name` means: exactly, or else by the one possible repair.
    pub(crate) fn resolve(&self, name: &str) -> Option<&Tool> {
        self.get(name).or_else(|| {
            let prefixed = ["functions.", "default_api."].map(|prefix| name.strip_prefix(prefix));
            let bare = prefixed.into_iter().flatten().next().unwrap_or(name);
            let recased = || self.get(same_but_for_case(bare, self.iter().map(Tool::name))?);
            self.get(bare).or_else(recased).filter(|_| self.limits.decoding.repairs)
        })
    }

    fn explain_unknown(&self, name: &str) -> String {
        if name == "multi_tool_use.parallel" {
            return format!("{name} is not a tool. Call each tool directly, in a call of its own.");
        }
        let names = || self.iter().map(Tool::name);
        let hint = match did_you_mean(name, names()) {
            hint if !hint.is_empty() => hint,
            _ if (1..=20).contains(&self.len()) => {
                format!(". The tools are: {}.", names().collect::<Vec<_>>().join(", "))
            }
            _ => ".".to_owned(),
        };
        format!("No tool is named {}{hint}", quote(name))
    }
}

#[inline]
fn is_watched(site: &Site<'_>, made: Option<&ToolCall>) -> bool {
    site.tool.is_some_and(Tool::always_needs_approval)
        || made.is_some_and(|made| made.status.shown().is_some())
        || site.registry.limits.trace_content
        || site.scopes().any(|scope| !scope.hooks.is_empty() || !scope.rules.is_empty())
}

impl<'r> Job<'r> {
    #[inline]
    fn new(site: Site<'r>, work: Work, watched: bool) -> Self {
        let repairs = Vec::new();
        Self {
            site,
            work,
            refused: false,
            watched,
            asks: None,
            arguments: None,
            arguments_with_nulls: None,
            repairs,
            three_states: false,
            took_one_pass: false,
        }
    }

    /// The tool that would run, unless the call is refused.
    pub fn tool(&self) -> Option<&'r Tool> {
        self.site.tool.filter(|_| !self.refused)
    }

    #[inline]
    pub fn needs_approval(&self) -> bool {
        self.asks.is_some()
    }

    #[inline]
    pub(super) fn timeout(&self) -> Option<Duration> {
        self.site.tool.and_then(|tool| tool.0.timeout).or(self.site.registry.limits.timeout)
    }

    /// Records repairs that were made before the call reached this registry.
    #[cfg(feature = "agent")]
    pub fn add_repairs(&mut self, repairs: Vec<Repair>) {
        self.repairs.splice(..0, repairs);
    }

    pub fn refuse(&mut self, refusal: Outcome) {
        (self.work, self.refused, self.asks) = (Box::pin(ready(refusal)), true, None);
    }

    pub async fn run(&mut self) -> Outcome {
        let limits = &self.site.registry.limits;
        let timeout = self.timeout();
        let mut outcome =
            if self.watched || timeout.is_some() || tracing::span_enabled!(Level::INFO) {
                Box::pin(self.run_wrapped(timeout)).await
            } else {
                caught(self.work.as_mut()).await.unwrap_or_else(|panic| panic)
            };
        self.site.finish();
        if !self.repairs.is_empty() {
            outcome.set_repairs(std::mem::take(&mut self.repairs));
        }
        outcome.fit(limits.result_bytes);
        outcome
    }

    async fn run_wrapped(&mut self, timeout: Option<Duration>) -> Outcome {
        let work = std::mem::replace(&mut self.work, Box::pin(ready(Outcome::interrupted())));
        let mut work = match self.refused {
            true => work,
            false => guarded(within(timeout, work, self.site.call())),
        };
        // Registries that descend from one share its hooks, which must still run once.
        let mut seen = std::collections::HashSet::new();
        for (scope, call) in self.site.call().views() {
            for hook in
                scope.hooks.iter().filter(|hook| seen.insert(Arc::as_ptr(hook).addr())).cloned()
            {
                let (call, next) = (call.clone(), Next { work, arguments: self.arguments.clone() });
                work = guarded(async move { hook(call, next).await });
            }
        }
        // A name that no tool has is the model's own text, which spans leave out.
        let name = self.site.tool.map_or("unknown", Tool::name);
        let content = self.site.registry.limits.trace_content;
        let span = tracing::info_span!(
            "execute_tool",
            otel.name = format!("execute_tool {name}"),
            gen_ai.operation.name = "execute_tool",
            gen_ai.tool.name = name,
            "gen_ai.tool.type" = "function",
            gen_ai.tool.call.id = self.site.origin.as_ref().and_then(|origin| origin.id.as_deref()),
            gen_ai.tool.call.arguments =
                self.arguments.as_ref().filter(|_| content).map(tracing::field::display),
            gen_ai.tool.call.result = Empty,
            "error.type" = Empty,
        );
        let outcome = work.instrument(span.clone()).await;
        span.record("gen_ai.tool.call.result", content.then(|| outcome.text()));
        span.record(
            "error.type",
            outcome.is_error().then(|| tracing::field::debug(outcome.kind())),
        );
        outcome
    }
}

/// The future's value, or the outcome of its panic.
#[inline]
pub(super) fn caught<F: Future + ?Sized>(
    mut future: Pin<&mut F>,
) -> impl Future<Output = Result<F::Output, Outcome>> {
    poll_fn(move |context| match catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(context))) {
        Ok(poll) => poll.map(Ok),
        Err(panic) => Poll::Ready(Err(Outcome::panicked(panic))),
    })
}

fn guarded(future: impl Future<Output = Outcome> + Send + 'static) -> Work {
    Box::pin(async move { caught(std::pin::pin!(future)).await.unwrap_or_else(|panic| panic) })
}

/// Runs the tool. If the timer fires, or a hook gives up on the tool, its call is cancelled at once.
async fn within(timeout: Option<Duration>, work: Work, call: Call) -> Outcome {
    let mut unfinished = CancelOnDrop(Some(call));
    let outcome = match timeout {
        None => work.await,
        Some(limit) => match tokio::time::timeout(limit, work).await {
            Ok(outcome) => outcome,
            Err(_) => return Outcome::timed_out(limit),
        },
    };
    unfinished.0 = None;
    outcome
}

struct CancelOnDrop(Option<Call>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        // A tool that panicked has ended by itself.
        if let Some(call) = self.0.as_ref().filter(|_| !std::thread::panicking()) {
            call.cancel();
        }
    }
}
