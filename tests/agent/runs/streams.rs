//! A run read as a stream.

use std::time::Duration;

use futures_util::StreamExt;
use serde_json::json;
use test_support::{
    agent::{agent, kinds, plain, saving, script},
    registry,
};
use toolwright::{
    Agent, Backend, Call, Conversation, Error, Event, EventSink, Model, ModelRequest,
    OutcomeKind::*, Progress, Stop, Turn, tool,
};

/// Report a lot.
#[tool]
async fn busy(#[state] call: &Call) {
    (1..=10_000).for_each(|done| call.report_progress(Progress::new(done.into())));
}

/// Streams 10,000 letters, one at a time, and makes a call.
struct Talkative;

impl Backend for Talkative {
    fn provider(&self) -> &str {
        "talkative"
    }

    async fn ask(&self, _: &ModelRequest, events: &EventSink) -> Result<Turn, Error> {
        (0..10_000).for_each(|_| events.emit(&Event::Text("a".to_owned())));
        Ok(Turn::calling([plain("busy")]))
    }
}

/// Paused time moves only once the run has nothing left to do.
async fn until_idle() {
    tokio::time::sleep(Duration::from_secs(3600)).await;
}

#[tokio::test(start_paused = true)]
async fn a_slow_reader_gets_all_text_and_the_latest_progress_in_few_events() {
    let agent = Agent::new(Model::custom(Talkative), registry([busy_tool()])).max_steps(1);
    let run = agent.run_stream(Conversation::new(), "Go.");
    until_idle().await;
    let events: Vec<_> = run.map(|event| json!(event)).collect().await;
    let text = String::from_iter(events.iter().filter_map(|event| event["text"].as_str()));
    let done = events.iter().rev().find_map(|event| event["progress"]["done"].as_f64());
    assert_eq!((text.len(), done), (10_000, Some(10_000.0)));
    assert!(events.len() < 100, "{}", events.len());
}

#[tokio::test(start_paused = true)]
async fn the_run_waits_for_a_slow_reader_and_no_result_is_lost() {
    let (agent, log) = agent(Model::from_fn(|_| Turn::calling([plain("write")])));
    let run = agent.max_steps(500).run_stream(Conversation::new(), "Go.");
    until_idle().await;
    assert!(log.all().len() < 100, "{}", log.all().len());
    let events: Vec<_> = run.collect().await;
    assert_eq!(events.iter().filter(|it| matches!(it, Event::CallFinished { .. })).count(), 500);
    assert!(matches!(events.last(), Some(Event::RunStopped(Stop::StepLimit))));
}

#[tokio::test(start_paused = true)]
async fn a_dropped_stream_lets_its_call_finish_and_saves() {
    let (agent, saves) = saving(agent(script(&[&[("write", json!({"seconds": 9}))]])).0);
    let mut run = agent.run_stream(Conversation::new(), "Go.");
    while !matches!(run.next_event().await.unwrap(), Event::CallRunning { .. }) {}
    drop(run);
    until_idle().await;
    let saved = saves.lock().unwrap().pop().unwrap();
    assert_eq!((kinds(&saved), saved.messages().len()), (vec![Some(Success)], 2));
}

#[tokio::test]
async fn an_error_is_the_last_event_and_the_conversation_comes_back() {
    let agent = agent(script(&[&[("fail", json!({"fatal": true}))]])).0;
    let mut run = agent.run_stream(Conversation::new(), "Go.");
    let events: Vec<_> = run.by_ref().collect().await;
    let last = json!(events.last());
    assert_eq!([&last["type"], &last["kind"]], ["run_failed", "fatal"]);
    let (conversation, reply) = run.finish().await;
    assert_eq!((kinds(&conversation), reply.is_err()), (vec![Some(Fatal)], true));
}
