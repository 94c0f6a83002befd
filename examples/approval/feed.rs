//! What a user's pages show: the saved conversation as events, and then those of the current run.

use futures_util::{Stream, stream::unfold};
use serde_json::{Value, json};
use tokio::sync::watch;
use toolwright::{CancelToken, Conversation, Message, ToolCall, Turn};

#[derive(Clone)]
pub struct Feed(watch::Sender<State>);

#[derive(Default)]
struct State {
    events: Vec<Value>,
    /// Grows when `events` is written anew, so that each page draws them again.
    edition: u64,
    /// Cancels the current run.
    run: Option<CancelToken>,
    can_resume: bool,
}

impl Feed {
    pub fn of(saved: &Conversation) -> Self {
        let mut state = State::default();
        state.show(saved);
        Self(watch::Sender::new(state))
    }

    /// Gives `false` if the user already has a run.
    pub fn begin_run(&self, token: CancelToken) -> bool {
        self.0.send_if_modified(|state| {
            let is_idle = state.run.is_none();
            state.run.get_or_insert(token);
            is_idle
        })
    }

    pub fn push(&self, event: Value) {
        self.0.send_modify(|state| state.events.push(event));
    }

    pub fn cancel_run(&self) {
        self.0.borrow().run.iter().for_each(CancelToken::cancel);
    }

    pub fn end_run(&self, saved: Option<Conversation>) {
        self.0.send_modify(|state| {
            state.run = None;
            saved.iter().for_each(|saved| state.show(saved));
        });
    }

    /// All events so far, and then the new ones as they come.
    pub fn updates(self) -> impl Stream<Item = Value> {
        let mut changes = self.0.subscribe();
        changes.mark_changed();
        unfold((changes, 0, 0), |(mut changes, edition, sent)| async move {
            changes.changed().await.ok()?;
            let state = changes.borrow_and_update();
            let redraw = state.edition != edition;
            let update = json!({
                "redraw": redraw,
                "events": state.events[if redraw { 0 } else { sent }..],
                "running": state.run.is_some(),
                "can_resume": state.can_resume,
            });
            let (edition, sent) = (state.edition, state.events.len());
            drop(state);
            Some((update, (changes, edition, sent)))
        })
    }
}

impl State {
    fn show(&mut self, saved: &Conversation) {
        self.edition += 1;
        self.events = saved.messages().iter().flat_map(events_of_message).collect();
        for call in saved.pending() {
            self.events.push(json!(toolwright::Event::CallNeedsApproval(Box::new(call))));
        }
        let is_unanswered = |last: &Message| !last.turn().is_some_and(Turn::is_final);
        self.can_resume =
            saved.pending().is_empty() && saved.messages().last().is_some_and(is_unanswered);
    }
}

fn events_of_message(message: &Message) -> Vec<Value> {
    let Some(turn) = message.turn() else {
        return vec![json!({"type": "prompt", "text": message.text()})];
    };
    let mut events = vec![json!({"type": "text", "text": turn.text()})];
    events.extend(turn.calls().iter().flat_map(events_of_call));
    events.push(json!({"type": "usage", "usage": turn.usage()}));
    events
}

fn events_of_call(call: &ToolCall) -> Vec<Value> {
    let key = call.key();
    let mut events = vec![
        json!({"type": "call_started", "key": key, "name": call.tool_name()}),
        json!({"type": "call_arguments", "key": key, "fragment": call.arguments()}),
    ];
    events.extend(
        call.outcome()
            .map(|outcome| json!({"type": "call_finished", "key": key, "outcome": outcome})),
    );
    events
}
