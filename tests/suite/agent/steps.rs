//! The step machine, driven by hand.

use serde_json::{Value, json};
use toolwright::{
    Agent, CallRequest, Conversation, ErrorKind, OutcomeKind::*, Run, Step, Stop, ToolChoice, Turn,
};

use super::{agent, kinds, plain, script};
use crate::support::through_json;

/// Goes on until calls can be executed, or the run waits or stops.
async fn advance(agent: &Agent, run: &mut Run) -> Step {
    loop {
        match agent.next(run).unwrap() {
            Step::Ask(request) => run.answered(agent.ask(*request).await.unwrap()).unwrap(),
            Step::Review(call) => run.reviewed(agent.session(run).unwrap().review(&call).await),
            other => return other,
        }
    }
}

async fn start_calls(agent: &Agent, run: &mut Run) -> Vec<CallRequest> {
    let step = advance(agent, run).await;
    let Step::Execute(calls) = step else { panic!("{step:?}") };
    calls.iter().for_each(|call| run.started(call.key()));
    calls
}

async fn finish(agent: &Agent, run: &mut Run) -> Stop {
    loop {
        if let Step::Stop(stop) = advance(agent, run).await {
            return stop;
        }
        for call in start_calls(agent, run).await {
            run.finished(agent.session(run).unwrap().execute(&call).await);
        }
    }
}

fn begin(agent: &Agent) -> Run {
    agent.start_run(&Conversation::new(), "Go.").unwrap()
}

#[tokio::test]
async fn only_a_read_only_call_without_approval_is_repeatable() {
    let (agent, _) = agent(script(&[&[plain("look"), plain("write"), plain("nope")]]));
    let calls = start_calls(&agent, &mut begin(&agent)).await;
    let repeatable: Vec<_> = calls.iter().map(CallRequest::is_repeatable).collect();
    assert_eq!(repeatable, [true, false, true]);
}

#[tokio::test]
async fn a_lost_call_runs_again_only_if_it_is_read_only() {
    let (agent, log) = agent(script(&[&[plain("look"), plain("write"), plain("nope")]]));
    let mut run = begin(&agent);
    let calls = start_calls(&agent, &mut run).await;
    let mut run = through_json(&run);
    calls.iter().for_each(|call| run.lost(call.key()));
    finish(&agent, &mut run).await;
    assert_eq!(kinds(run.conversation()), [Success, Interrupted, UnknownTool].map(Some));
    assert_eq!(log.all(), ["look"]);
}

#[tokio::test]
async fn a_start_that_was_taken_back_leaves_the_call_to_run() {
    let (agent, log) = agent(script(&[&[plain("write")]]));
    let mut run = begin(&agent);
    let calls = start_calls(&agent, &mut run).await;
    run.not_started(calls[0].key());
    finish(&agent, &mut run).await;
    assert_eq!(log.all(), ["write"]);
}

#[tokio::test]
async fn reporting_twice_changes_nothing() {
    let (agent, _) = agent(script(&[&[plain("write")]]));
    let mut run = begin(&agent);
    let call = start_calls(&agent, &mut run).await.remove(0);
    let session = agent.session(&run).unwrap();
    let (review, result) = (session.review(&call).await, session.execute(&call).await);
    run.finished(result.clone()).unwrap();
    let before = json!(run);
    run.reviewed(review);
    run.started(call.key());
    run.lost(call.key());
    run.not_started(call.key());
    assert!(run.finished(result).is_none());
    assert_eq!(json!(run), before);
}

#[tokio::test]
async fn a_turn_that_the_run_did_not_ask_for_is_refused() {
    let (agent, _) = agent(script(&[]));
    for turn in [Turn::saying("Done."), Turn::calling([plain("write")])] {
        let mut run = begin(&agent);
        run.answered(turn.clone()).unwrap();
        assert_eq!(run.answered(turn).unwrap_err().kind(), ErrorKind::Config);
    }
}

#[tokio::test]
async fn a_call_can_be_approved_while_another_runs() {
    let (agent, _) = agent(script(&[&[plain("write"), ("pay", json!({"cents": 5}))]]));
    let mut run = begin(&agent);
    start_calls(&agent, &mut run).await;
    run.approve(run.conversation().pending()[0].key()).unwrap();
    start_calls(&agent, &mut run).await;
    assert_eq!(run.running().iter().map(|call| call.name()).collect::<Vec<_>>(), ["write", "pay"]);
}

#[tokio::test]
async fn a_driver_cannot_execute_a_call_that_waits_for_approval() {
    let (agent, log) = agent(script(&[&[("pay", json!({"cents": 5}))]]));
    let mut run = begin(&agent);
    run.answered(Turn::calling([("pay", json!({"cents": 5}))])).unwrap();
    let Ok(Step::Review(call)) = agent.next(&run) else { panic!("no review") };
    let session = agent.session(&run).unwrap();
    run.reviewed(session.review(&call).await);
    run.started(call.key());
    run.finished(session.execute(&call).await);
    assert_eq!((run.conversation().pending().len(), log.all()), (1, vec![]));
}

#[tokio::test]
async fn a_typed_run_under_tool_choice_none_is_refused_at_the_start() {
    let agent = agent(script(&[])).0.tool_choice(ToolChoice::None);
    let mut conversation = Conversation::new();
    let error = agent.run_for::<u8>(&mut conversation, "Count.").await.unwrap_err();
    assert_eq!((error.kind(), conversation.revision()), (ErrorKind::Config, 0));
}

#[test]
fn a_typed_run_needs_an_agent_with_an_answer_type() {
    let (agent, _) = agent(script(&[]));
    let run = begin(&agent.clone().with_answer_type::<u8>());
    assert_eq!(agent.next(&run).unwrap_err().kind(), ErrorKind::Config);
}

const SAVED: &str = include_str!("../../fixtures/runs/v1.json");

#[test]
fn a_saved_run_opens_whole() {
    let run: Run = serde_json::from_str(SAVED).unwrap();
    assert_eq!(json!(run), serde_json::from_str::<Value>(SAVED).unwrap());
}

#[tokio::test]
async fn a_saved_run_goes_on() {
    let (agent, _) = agent(script(&[&[]]));
    let mut run: Run = serde_json::from_str(SAVED).unwrap();
    let running = run.running()[0].key().to_owned();
    run.lost(&running);
    run.approve(run.conversation().pending()[0].key()).unwrap();
    assert_eq!(finish(&agent, &mut run).await, Stop::Done);
    assert_eq!(kinds(run.conversation()), [Interrupted, Success, UnknownTool, Success].map(Some));
}

#[test]
fn a_run_of_a_newer_version_is_refused() {
    let newer = SAVED.replacen(r#""version": 1"#, r#""version": 99, "new": true"#, 1);
    let error = serde_json::from_str::<Run>(&newer).unwrap_err();
    assert!(error.to_string().contains("upgrade toolwright"), "{error}");
}
