//! Replays the calls of a saved conversation against today's tools, with no model.

mod compare;

use std::{fmt, fs, future::ready, path::Path, sync::Arc};

use self::compare::{Then, compare_results, compare_reviews};
use super::{
    conversation::Conversation,
    message::Message,
    routing::{CALL, FIND, call_tool},
    sources::add_message,
    toolset::{ANSWER, Toolset},
};
use crate::{
    formats::Format,
    grounding::Sources,
    message::{Status, ToolCall, Trust, Turn},
    registry::{CallRequest, Registry, Session, request::RequestRef},
    tool::Tool,
};

/// Replays the conversation that is saved in this file, from one line in a test. See [`Replay`].
///
/// ```no_run
/// # async fn example(registry: toolwright::Registry) {
/// toolwright::assert_replays("tests/refund.json", &registry).await;
/// # }
/// ```
///
/// # Panics
/// At the first call that diverges, or if the file is no saved conversation.
pub async fn assert_replays(path: impl AsRef<Path>, registry: &Registry) {
    let path = path.as_ref();
    let replay = async {
        let conversation = Conversation::from_json(fs::read_to_string(path)?)?;
        Ok::<_, Box<dyn std::error::Error>>(Replay::new(registry).run(&conversation).await?)
    };
    if let Err(cause) = replay.await {
        panic!("{}: {cause}", path.display());
    }
}

/// Checks that each call of a saved conversation would go as it went. No model is asked.
///
/// Every call is decoded and reviewed, with its checks, choices, grounding and guards. Only a
/// [read-only](Tool::read_only) tool runs, and its result is compared with the saved one. No
/// approval callback is asked, and no sub-agent runs.
#[derive(Clone, Debug)]
pub struct Replay {
    registry: Registry,
    instructions: String,
    repeats_effects: bool,
    ignored: Vec<String>,
}

/// Where a [`Replay`] first went another way than the saved conversation.
#[derive(Clone, Debug)]
pub struct Divergence {
    message: String,
    key: Option<String>,
}

impl Replay {
    /// A replay against these tools. Give the registry its state first.
    pub fn new(registry: &Registry) -> Self {
        let (registry, instructions, ignored) = (registry.clone(), String::new(), Vec::new());
        Self { registry, instructions, repeats_effects: false, ignored }
    }

    /// The agent's instructions. A conversation does not save them, and they can [ground](Tool::grounded) a value.
    #[must_use]
    pub fn instructions(self, instructions: impl Into<String>) -> Self {
        Self { instructions: instructions.into(), ..self }
    }

    /// Whether tools with effects run too, without a new approval. They do not by default. Turn it
    /// on only where the state is a test's own.
    #[must_use]
    pub fn repeat_effects(self, on: bool) -> Self {
        Self { repeats_effects: on, ..self }
    }

    /// Does not compare the results of this tool, such as one that tells the time.
    #[must_use]
    pub fn ignore_result(mut self, tool: impl Into<String>) -> Self {
        self.ignored.push(tool.into());
        self
    }

    /// Replays the calls in order.
    ///
    /// # Errors
    /// At the first call that is refused, needs another approval or gives another result. Also if
    /// state is missing, or if the conversation has no call.
    pub async fn run(&self, conversation: &Conversation) -> Result<(), Divergence> {
        let (mut registry, sources) = (self.registry.clone(), Sources::new());
        let mut own = sources.clone();
        if let Some(outer) = registry.scope.sources.clone() {
            own.earlier.push(Arc::new(move || Box::pin(ready(Ok(outer.clone())))));
        }
        registry = registry.with_sources(own);
        let usable = registry.check().and_then(|()| registry.only(&self.ignored));
        usable.map_err(|cause| Divergence { message: cause.to_string(), key: None })?;
        sources.add_prompt(&self.instructions);
        let session = routed_session(&registry, conversation);
        let mut progress = Progress { session, sources, calls: 0, skipped_effect: None };
        for (place, message) in conversation.messages().iter().enumerate() {
            match message.turn() {
                Some(turn) => self.replay_turn(turn, place, &mut progress).await?,
                None => add_message(&progress.sources, message, false),
            }
        }
        if progress.calls == 0 {
            return Err(Divergence {
                message: "the conversation has no call to replay".into(),
                key: None,
            });
        }
        Ok(())
    }

    async fn replay_turn(
        &self,
        turn: &Turn,
        place: usize,
        progress: &mut Progress,
    ) -> Result<(), Divergence> {
        // The calls of a turn are reviewed before any of them has a result.
        let mut turn = turn.clone();
        let calls = std::mem::take(&mut turn.calls);
        add_message(&progress.sources, &Message::Assistant(turn.clone()), false);
        let mut reviewed = Vec::new();
        for call in calls.iter().filter(|call| self.is_replayed(call)) {
            let request = request_of(call, turn.format, &progress.sources);
            let asking_nobody = RequestRef { skips_callback: true, ..request.borrowed() };
            let review = progress.session.review_borrowed(&asking_nobody).await;
            reviewed.push((call, request, review));
        }
        for (call, mut request, review) in reviewed {
            progress.calls += 1;
            let tool = self.registry.get(review.tool.as_deref().unwrap_or(&request.call.name));
            let hint = String::from_iter(progress.skipped_effect.iter().map(|name| {
                format!("\nThe effect of `{name}` was not repeated. If this call depends on it, use `Replay::repeat_effects`.")
            }));
            let diverged = |what: String| Divergence {
                message: format!(
                    "message {}, `{}` with {}: {what}{hint}",
                    place + 1,
                    call.tool_name(),
                    toolwright_schema::text::clip(&request_text(call), 500)
                ),
                key: Some(call.key().to_owned()),
            };
            let (Then::Compare(saved), Some(tool)) =
                (compare_reviews(call, &review).map_err(diverged)?, tool)
            else {
                continue;
            };
            // A sub-agent would ask its model.
            let can_run = tool.0.trust != Trust::Void && !tool.is_answered_later();
            if !can_run || !(tool.is_read_only() || self.repeats_effects) {
                if !tool.is_read_only() {
                    progress.skipped_effect.get_or_insert_with(|| tool.name().to_owned());
                }
                continue;
            }
            // The saved call had this approval, and its review has just passed.
            request = CallRequest { is_reviewed: true, decoded: Default::default(), ..request };
            request.call.status = Status::Approved(None);
            let outcome = progress.session.execute(&request).await.into_outcome();
            if !self.ignored.iter().any(|name| name == tool.name()) {
                compare_results(call, saved, &outcome).map_err(diverged)?;
            }
        }
        turn.calls = calls.into_iter().map(|call| self.with_todays_trust(call)).collect();
        progress.sources.add_turn(&turn);
        Ok(())
    }

    /// The agent's own tools for searching and for a typed answer are in no registry.
    fn is_replayed(&self, call: &ToolCall) -> bool {
        ![FIND, ANSWER].contains(&call.tool_name()) || self.registry.get(call.tool_name()).is_some()
    }

    fn with_todays_trust(&self, mut call: ToolCall) -> ToolCall {
        if let Some(tool) = self.registry.get(call.tool_name())
            && let Status::Done(outcome) = &mut call.status
            && !outcome.is_error()
            && outcome.trust != Trust::Void
        {
            outcome.trust = tool.0.trust;
        }
        call
    }
}

struct Progress {
    session: Session,
    sources: Sources,
    calls: usize,
    /// The first tool whose effect was not repeated.
    skipped_effect: Option<String>,
}

/// A session that reads a call as the agent did, also one that came through routing.
fn routed_session(registry: &Registry, conversation: &Conversation) -> Session {
    let offered = conversation.state().offered.as_ref();
    let was_listed =
        |tool: &&Tool| offered.is_none_or(|names| names.iter().any(|it| it == tool.name()));
    let wrapper = call_tool().ok().filter(|_| registry.get(CALL).is_none());
    let listed =
        registry.with_tools(registry.iter().filter(was_listed).cloned().chain(wrapper).collect());
    let mut session = listed.session();
    session.owner = Some(Arc::new(Toolset { listed, reachable: Some(registry.clone()) }));
    session
}

/// The call afresh, with the arguments that it ran on.
fn request_of(call: &ToolCall, format: Format, sources: &Sources) -> CallRequest {
    let request = match call.edited_arguments() {
        Some(edit) => {
            sources.add_vouched(&call.vouched);
            CallRequest::new(Format::NATURAL, call.tool_name(), edit.to_string())
        }
        None => CallRequest::new(format, call.name(), call.arguments()),
    };
    CallRequest { can_pause: true, ..request.with_key(call.key()) }
}

fn request_text(call: &ToolCall) -> String {
    call.edited_arguments().map_or_else(|| call.arguments().to_owned(), ToString::to_string)
}

impl Divergence {
    /// The [key](ToolCall::key) of the call. It is `None` where the replay could not begin.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Divergence {}
