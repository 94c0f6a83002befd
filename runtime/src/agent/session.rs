//! The agent's part in a session: it routes the calls, reports on them and cancels them.

use std::{
    borrow::Cow,
    sync::{Arc, LazyLock},
};

use futures_util::future::BoxFuture;
use tracing::Span;

use super::{
    budget::{Budget, Caller},
    run::Run,
    settings::{Agent, AgentSettings},
    toolset::Toolset,
};
use crate::{
    error::Error,
    formats::Format,
    message::{Event, Outcome, ToolCall},
    registry::{
        CallRequest, CallResult, Session,
        decode::DecodedCall,
        run::stop_on,
        session::SessionOwner,
        slots::{Slots, SlotsNeeded},
    },
    tool::{Call, call::Listener, live::Report},
};

/// The settings of the run that a call belongs to, if that run has listeners or can be cancelled.
/// A call finds this as state, and a sub-agent's replaces its caller's.
struct Watchers(Option<Arc<AgentSettings>>);

/// All agents share one listener, so a report inside sub-agents becomes one event.
static REPORT: LazyLock<Listener> = LazyLock::new(|| {
    Arc::new(|call, report| {
        call.emit(|key| match report {
            Report::Progress(progress) => Event::CallProgress { key, progress: progress.clone() },
            Report::Output(text) => Event::CallOutput { key, text: text.to_owned() },
        });
    })
});

impl Agent {
    /// The [`Session`] for the calls of the run's last turn: the agent's tools with routing, the
    /// tool for a typed answer, and the tokens that are left for sub-agents. It tells the
    /// [listeners](Self::on_event) when a call runs, and of its progress.
    ///
    /// [`perform`](Self::perform) uses it, and the run keeps it for the turn. Ask for it yourself to
    /// count its slots, or to keep a call's result apart from the run.
    ///
    /// # Errors
    /// If a tool from [`more_tools`](Self::more_tools) lacks state, or has a name that is taken.
    pub fn session(&self, run: &Run) -> Result<Session, Error> {
        run.sessions.get_or_make(self, || self.new_session(run))
    }

    fn new_session(&self, run: &Run) -> Result<Session, Error> {
        let settings = &self.settings;
        let tokens_left =
            settings.max_tokens.map(|most| most.saturating_sub(run.progress.usage.total_tokens()));
        let budget =
            Budget::new(tokens_left, settings.max_sub_agent_depth, settings.caller.clone());
        let is_watched = !settings.listeners.is_empty() || !settings.cancel_tokens.is_empty();
        let watchers = Watchers(is_watched.then(|| settings.clone()));
        let mut own = self.registry.clone().with_state(budget).with_state(watchers);
        let scope = Arc::make_mut(&mut own.scope);
        scope.listeners.push(REPORT.clone());
        scope.sources = self.sources(&run.conversation, run.progress.is_excerpt);
        let all = self.with_more_tools(&own)?;
        let listed = self.listed_tools(&own, &all, &run.conversation)?;
        let mut session = listed.session();
        let tools = Toolset { listed, reachable: self.is_routed().then_some(all) };
        session.owner = Some(Arc::new(tools));
        Ok(session)
    }
}

impl SessionOwner for Toolset {
    fn decode(&self, format: Format, call: &ToolCall) -> DecodedCall {
        let decoded = self.decode_routed(format, call);
        if let Some(caller) = Caller::above(&decoded.call)
            && decoded.tool_to_run().is_some_and(|tool| !tool.is_read_only())
        {
            caller.note_arguments(&call.arguments);
        }
        decoded
    }

    /// A cancelled run tells its calls, and still waits for their results.
    fn run<'a>(&'a self, decoded: &'a mut DecodedCall, span: Span) -> BoxFuture<'a, Outcome> {
        Box::pin(async move {
            let call = decoded.call.clone();
            let Some(settings) = call.watchers() else { return decoded.run(span).await };
            decoded.check_before_start(|call| {
                if call.watchers()?.is_cancelled() {
                    return Some(Outcome::not_run("the run was cancelled"));
                }
                call.emit(|key| Event::CallRunning { key, name: call.name().to_owned() });
                None
            });
            stop_on(settings.until_cancelled(), &call, decoded.run(span)).await
        })
    }
}

/// With the feature `agent-core`, for a driver that runs the calls of one turn in several processes.
impl Session {
    /// How many slots the call would take: none if it is refused, and all if it is exclusive.
    pub fn slots_needed(&self, request: &CallRequest) -> usize {
        let request = request.borrowed();
        let decoded = self.decode(&request);
        let needed = SlotsNeeded::to_run(decoded.tool_to_run());
        request.keep_decoded(self.number, decoded);
        (self.slots.permits(needed) / self.slots.permits_per_slot) as usize
    }

    /// How many slots no call has. Blocking code that has timed out keeps its slots until it ends.
    pub fn free_slots(&self) -> usize {
        self.slots.semaphore.available_permits() / self.slots.permits_per_slot as usize
    }

    /// Executes a call that this session has reviewed, in slots that are already reserved.
    pub(super) async fn execute_in(self, slots: Slots, request: CallRequest) -> CallResult {
        self.start(self.decode(&request.borrowed()), Some(request.call.id()), slots).await
    }
}

impl Call {
    fn watchers(&self) -> Option<&AgentSettings> {
        self.supplied::<Watchers>()?.0.as_deref()
    }

    /// Hands an event about this call, given its key, to the listeners of its run.
    pub(super) fn emit(&self, event: impl FnOnce(String) -> Event) {
        if let Some(settings) = self.watchers() {
            settings.broadcast(Cow::Owned(event(self.key().to_owned())));
        }
    }

    /// Whether an event about this call would reach anyone, in its run or in a run above.
    pub(super) fn has_listeners(&self) -> bool {
        self.watchers().is_some_and(AgentSettings::has_listeners)
    }
}
