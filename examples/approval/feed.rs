//! What a user's pages show: the saved conversation as events, and then those of each run.

use std::{
    hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use serde::Deserialize;
use serde_json::{Value, json};
use toolwright::{CancelToken, Conversation, Event, Message, Pending, Registry, ToolCall, Turn};

#[derive(Clone, Default)]
pub struct Feed(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    events: Vec<Value>,
    /// Changes when `events` is written anew, also by a restart. Each page then draws them again.
    edition: String,
    /// Cancels the current run.
    run: Option<CancelToken>,
    can_resume: bool,
}

/// How much of the feed a page has.
#[derive(Deserialize)]
pub struct Seen {
    edition: String,
    count: usize,
}

impl Feed {
    /// Replaces the events by those of the saved conversation.
    pub fn redraw(&self, saved: &Conversation, tools: &Registry) {
        let mut state = self.lock();
        state.edition = RandomState::new().hash_one(0).to_string();
        state.events =
            saved.messages().iter().flat_map(|it| events_of_message(it, tools)).collect();
        let pending = saved.pending().into_iter().map(|it| Event::CallNeedsApproval(Box::new(it)));
        state.events.extend(pending.map(|event| shown(&event)));
        state.can_resume = can_resume(saved);
    }

    /// Gives `false` if the user already has a run.
    pub fn begin_run(&self, token: CancelToken) -> bool {
        let mut state = self.lock();
        let is_idle = state.run.is_none();
        state.run.get_or_insert(token);
        is_idle
    }

    pub fn push(&self, event: Value) {
        self.lock().events.push(event);
    }

    pub fn cancel_run(&self) {
        self.lock().run.iter().for_each(CancelToken::cancel);
    }

    pub fn end_run(&self, saved: Option<&Conversation>) {
        let mut state = self.lock();
        state.run = None;
        state.can_resume = saved.map_or(state.can_resume, can_resume);
    }

    /// The events that a page has not seen.
    pub fn update(&self, seen: &Seen) -> Value {
        let state = self.lock();
        let unseen = state.events.get(seen.count..).filter(|_| seen.edition == state.edition);
        json!({
            "edition": state.edition,
            "redraw": unseen.is_none(),
            "events": unseen.unwrap_or(&state.events),
            "running": state.run.is_some(),
            "can_resume": state.can_resume,
        })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An event as a page gets it.
pub fn shown(event: &Event) -> Value {
    match event {
        Event::CallNeedsApproval(call) => {
            let mut shown = json!(event);
            shown["card"] = card(call).into();
            shown
        }
        // The message is for the developer.
        Event::RunFailed { .. } => json!({"type": "run_failed"}),
        _ => json!(event),
    }
}

/// Names one question about a call, so that a click answers only the card that was on the screen.
pub fn card(call: &Pending) -> String {
    let mut hash = DefaultHasher::new();
    json!(call).hash(&mut hash);
    format!("{:x}", hash.finish())
}

fn can_resume(saved: &Conversation) -> bool {
    let is_unanswered = |last: &Message| !last.turn().is_some_and(Turn::is_final);
    saved.pending().is_empty() && saved.messages().last().is_some_and(is_unanswered)
}

fn events_of_message(message: &Message, tools: &Registry) -> Vec<Value> {
    let Some(turn) = message.turn() else {
        return vec![json!({"type": "prompt", "text": message.text()})];
    };
    let mut events = vec![json!({"type": "text", "text": turn.text()})];
    events.extend(turn.calls().iter().flat_map(|call| events_of_call(turn, call, tools)));
    events.push(json!({"type": "usage", "usage": turn.usage()}));
    events
}

fn events_of_call(turn: &Turn, call: &ToolCall, tools: &Registry) -> Vec<Value> {
    let (key, mut reader) = (call.key(), tools.argument_reader(turn.format(), call.name()));
    let mut changes = reader.push(call.arguments());
    changes.extend(reader.finish().into_iter().flat_map(|(last, _)| last));
    let mut events = vec![
        json!({"type": "call_started", "key": key, "name": call.tool_name()}),
        json!({"type": "call_arguments", "key": key, "changes": changes}),
    ];
    events.extend(
        call.outcome().map(|it| json!({"type": "call_finished", "key": key, "outcome": it})),
    );
    events
}
