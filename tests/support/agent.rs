//! An agent with four small tools, and ways to read what it did.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::{Value, json};
use toolwright::{
    Agent, Call, Conversation, Message, Model, OutcomeKind, Registry, ToolError, Turn, tool,
};

use crate::{Log, registry, results};

/// Look something up.
#[tool(read_only)]
pub async fn look(#[arg(default)] seconds: u64, #[state] log: &Log) -> &'static str {
    log.add("look");
    tokio::time::sleep(Duration::from_secs(seconds)).await;
    "seen"
}

/// Write something down.
#[tool]
pub async fn write(#[arg(default)] seconds: u64, #[state] log: &Log) {
    log.add("write");
    tokio::time::sleep(Duration::from_secs(seconds)).await;
}

/// Pay an amount.
#[tool(confirm)]
pub async fn pay(
    #[arg(max = 1000)] cents: u32,
    #[state] log: &Log,
    #[state] call: &Call,
) -> String {
    log.add(format!("pay {cents}"));
    call.key().to_owned()
}

/// Fail.
#[tool]
pub async fn fail(#[arg(default)] fatal: bool) -> Result<(), ToolError> {
    Err(if fatal { ToolError::fatal("the disk is gone") } else { ToolError::new("try again") })
}

pub fn tools() -> Registry {
    registry([look_tool(), write_tool(), pay_tool(), fail_tool()])
}

pub fn agent(model: Model) -> (Agent, Log) {
    let log = Log::default();
    (Agent::new(model, tools()).with_state(log.clone()), log)
}

/// Makes each list of calls in turn, then says "Done".
pub fn script(turns: &[&[(&str, Value)]]) -> Model {
    Model::scripted(
        turns.iter().map(|calls| Turn::calling(calls.to_vec())).chain([Turn::saying("Done")]),
    )
}

pub fn plain(name: &str) -> (&str, Value) {
    (name, json!({}))
}

pub fn kinds(conversation: &Conversation) -> Vec<Option<OutcomeKind>> {
    let calls = conversation.messages().iter().filter_map(Message::turn).flat_map(Turn::calls);
    calls.map(|call| call.outcome().map(|outcome| outcome.kind())).collect()
}

pub fn texts(conversation: &Conversation) -> Vec<&str> {
    conversation.messages().iter().filter_map(Message::turn).flat_map(results).collect()
}

/// Keeps what the agent saves, as a store would.
pub fn saving(agent: Agent) -> (Agent, Arc<Mutex<Vec<Conversation>>>) {
    let saves = Arc::<Mutex<Vec<Conversation>>>::default();
    let kept = saves.clone();
    let agent = agent.on_save(move |conversation, _| {
        kept.lock().unwrap().push(reloaded(&conversation));
        async { Ok(()) }
    });
    (agent, saves)
}

/// Adds the events of a run to a log, as their `Debug` form.
pub fn logging_events(agent: Agent) -> (Agent, Log) {
    let events = Log::default();
    let log = events.clone();
    (agent.on_event(move |event| log.add(format!("{event:?}"))), events)
}

pub fn count_starting(events: &Log, start: &str) -> usize {
    events.all().iter().filter(|event| event.starts_with(start)).count()
}

pub fn reloaded(conversation: &Conversation) -> Conversation {
    crate::through_json(conversation)
}
