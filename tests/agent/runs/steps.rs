//! The step machine, driven by hand.

use std::time::Duration;

use serde_json::{Value, json};
use test_support::{
    Log,
    agent::{agent, kinds, plain, script},
    through_json,
};
use toolwright::{
    Agent, CallRequest, Compaction, Conversation, Error, ErrorKind, Event, Model, OutcomeKind::*,
    Report, Run, Step, Stop, ToolChoice,
};

async fn take(agent: &Agent, run: &mut Run, step: Step) -> Option<Event> {
    let report = agent.perform(run, step).await;
    run.record(report).unwrap()
}

/// Goes on until calls can be executed, or the run waits or stops.
async fn advance(agent: &Agent, run: &mut Run) -> Step {
    loop {
        match agent.next_step(run).unwrap() {
            step @ (Step::Ask(_) | Step::Review(_)) => _ = take(agent, run, step).await,
            other => return other,
        }
    }
}

async fn start_calls(agent: &Agent, run: &mut Run) -> Vec<CallRequest> {
    let step = advance(agent, run).await;
    let Step::Execute(keys) = step else { panic!("{step:?}") };
    keys.iter().map(|key| run.start_call(key).unwrap()).collect()
}

async fn finish(agent: &Agent, run: &mut Run) -> Stop {
    loop {
        if let Step::Stop(stop) = advance(agent, run).await {
            return stop;
        }
        for call in start_calls(agent, run).await {
            take(agent, run, Step::Call(Box::new(call))).await;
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
    calls.iter().for_each(|call| run.record_lost(call));
    finish(&agent, &mut run).await;
    assert_eq!(kinds(run.conversation()), [Success, Interrupted, UnknownTool].map(Some));
    assert_eq!(log.all(), ["look"]);
}

#[tokio::test]
async fn a_start_that_was_taken_back_leaves_the_call_to_run() {
    let (agent, log) = agent(script(&[&[plain("write")]]));
    let mut run = begin(&agent);
    let calls = start_calls(&agent, &mut run).await;
    run.undo_start(&calls[0]);
    finish(&agent, &mut run).await;
    assert_eq!(log.all(), ["write"]);
}

#[tokio::test]
async fn reporting_twice_changes_nothing() {
    let (agent, _) = agent(script(&[&[plain("write")]]));
    let mut run = begin(&agent);
    let call = start_calls(&agent, &mut run).await.remove(0);
    let review = agent.perform(&run, Step::Review(Box::new(call.clone()))).await;
    let result = agent.perform(&run, Step::Call(Box::new(call.clone()))).await;
    run.record(result.clone()).unwrap().unwrap();
    let before = json!(run);
    run.record(review).unwrap();
    run.record_lost(&call);
    run.undo_start(&call);
    assert!(run.start_call(call.key()).is_none());
    assert!(run.record(result).unwrap().is_none());
    assert_eq!(json!(run), before);
}

async fn next_report(agent: &Agent, run: &Run) -> Report {
    agent.perform(run, agent.next_step(run).unwrap()).await
}

fn failing(error: Error) -> Agent {
    agent(Model::try_from_fn(move |_| Err(error.clone()))).0
}

#[tokio::test]
async fn a_second_answer_to_one_request_is_ignored_however_late() {
    let agent = agent(script(&[&[plain("write")]])).0.max_steps(1);
    let mut run = begin(&agent);
    let turn = next_report(&agent, &run).await;
    let failure = next_report(&failing(Error::new(ErrorKind::Timeout, "late")), &run).await;
    run.record(turn.clone()).unwrap();
    run.record(turn.clone()).unwrap();
    finish(&agent, &mut run).await;
    run.record(turn).unwrap();
    run.record(failure).unwrap();
    assert_eq!((run.conversation().messages().len(), run.steps()), (2, 1));
}

#[tokio::test]
async fn a_models_error_keeps_its_details_in_a_report_from_another_host() {
    let error = Error::new(ErrorKind::RateLimited, "Slow down.").with_status(429).with_code("tpm");
    let agent = failing(error.with_retry_after(Duration::from_secs(3)));
    let mut run = begin(&agent);
    let report = through_json(&next_report(&agent, &run).await);
    let error = run.record(report).unwrap_err();
    assert_eq!(
        (error.to_string(), error.code(), error.retry_after()),
        ("HTTP 429: Slow down.".to_owned(), Some("tpm"), Some(Duration::from_secs(3)))
    );
}

#[tokio::test]
async fn a_driver_that_goes_on_after_a_models_error_asks_again() {
    let agent = failing(Error::new(ErrorKind::Timeout, "late"));
    let mut run = begin(&agent);
    let report = next_report(&agent, &run).await;
    run.record(report).unwrap_err();
    assert!(matches!(agent.next_step(&run), Ok(Step::Ask(_))));
}

#[tokio::test]
async fn an_overflow_that_no_summary_can_cure_ends_a_saved_run() {
    let agent = failing(Error::new(ErrorKind::ContextOverflow, "too long"));
    let agent = agent.compaction(Compaction::new());
    let mut run = begin(&agent);
    let report = next_report(&agent, &run).await;
    run.record(report).unwrap();
    assert_eq!(agent.next_step(&through_json(&run)).unwrap_err().message(), "too long");
}

#[tokio::test]
async fn a_step_that_is_the_drivers_own_work_cannot_be_performed() {
    let (agent, _) = agent(script(&[]));
    let mut run = begin(&agent);
    let report = agent.perform(&run, Step::Wait).await;
    assert_eq!(run.record(report).unwrap_err().kind(), ErrorKind::Config);
}

#[tokio::test]
async fn a_call_whose_worker_has_no_session_can_still_run_elsewhere() {
    let (agent, log) = agent(script(&[&[plain("write")]]));
    let mut run = begin(&agent);
    let call = start_calls(&agent, &mut run).await.remove(0);
    let same_names = agent.tools().unwrap();
    let broken = agent.clone().route(1).more_tools(move || same_names.clone());
    let report = broken.perform(&run, Step::Call(Box::new(call))).await;
    run.record(report.clone()).unwrap_err();
    finish(&agent, &mut run).await;
    assert_eq!((run.record(report).is_ok(), log.all()), (true, vec!["write".to_owned()]));
}

#[tokio::test]
async fn a_call_runs_with_the_state_of_the_agent_that_performs_it() {
    let (reviewer, reviewers_log) = agent(script(&[&[plain("write")]]));
    let mut run = begin(&reviewer);
    let call = start_calls(&reviewer, &mut run).await.remove(0);
    let log = Log::default();
    take(&reviewer.clone().with_state(log.clone()), &mut run, Step::Call(Box::new(call))).await;
    assert_eq!((reviewers_log.all(), log.all()), (vec![], vec!["write".to_owned()]));
}

#[tokio::test]
async fn only_one_of_two_workers_gets_to_start_a_call() {
    let (agent, _) = agent(script(&[&[plain("write")]]));
    let mut run = begin(&agent);
    let call = start_calls(&agent, &mut run).await.remove(0);
    assert!(through_json(&run).start_call(call.key()).is_none());
}

#[tokio::test]
async fn a_call_that_starts_after_a_fatal_result_does_not_run() {
    let (agent, log) = agent(script(&[&[("fail", json!({"fatal": true})), plain("write")]]));
    let mut run = begin(&agent);
    let Step::Execute(keys) = advance(&agent, &mut run).await else { panic!("no calls") };
    for key in keys {
        let call = run.start_call(&key).unwrap();
        take(&agent, &mut run, Step::Call(Box::new(call))).await;
    }
    assert_eq!((kinds(run.conversation()), log.all()), (vec![Some(Fatal), Some(NotRun)], vec![]));
}

#[tokio::test]
async fn a_report_on_an_earlier_attempt_leaves_the_new_one_alone() {
    let (agent, _) = agent(script(&[&[plain("write")]]));
    let mut run = begin(&agent);
    let first = start_calls(&agent, &mut run).await.remove(0);
    run.undo_start(&first);
    start_calls(&agent, &mut run).await;
    let revision = run.revision();
    run.undo_start(&first);
    run.record_lost(&first);
    assert_eq!((run.revision(), run.running_calls().len()), (revision, 1));
}

#[tokio::test]
async fn the_late_result_of_a_lost_call_is_kept() {
    let (agent, _) = agent(script(&[&[plain("write")]]));
    let mut run = begin(&agent);
    let call = start_calls(&agent, &mut run).await.remove(0);
    run.record_lost(&call);
    take(&agent, &mut run, Step::Call(Box::new(call))).await;
    finish(&agent, &mut run).await;
    assert_eq!(kinds(run.conversation()), [Some(Success)]);
}

#[tokio::test]
async fn a_call_can_be_approved_while_another_runs() {
    let (agent, _) = agent(script(&[&[plain("write"), ("pay", json!({"cents": 5}))]]));
    let mut run = begin(&agent);
    start_calls(&agent, &mut run).await;
    run.approve(run.conversation().pending()[0].key()).unwrap();
    start_calls(&agent, &mut run).await;
    assert_eq!(
        run.running_calls().iter().map(|request| request.call().name()).collect::<Vec<_>>(),
        ["write", "pay"]
    );
}

#[tokio::test]
async fn a_driver_cannot_execute_a_call_that_waits_for_approval() {
    let (agent, log) = agent(script(&[&[("pay", json!({"cents": 5}))]]));
    let mut run = begin(&agent);
    let turn = next_report(&agent, &run).await;
    run.record(turn).unwrap();
    let Ok(Step::Review(call)) = agent.next_step(&run) else { panic!("no review") };
    take(&agent, &mut run, Step::Review(call.clone())).await;
    assert!(run.start_call(call.key()).is_none());
    take(&agent, &mut run, Step::Call(call)).await;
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
    assert_eq!(agent.next_step(&run).unwrap_err().kind(), ErrorKind::Config);
}

const SAVED: &str = include_str!("../../fixtures/runs/v1.json");

#[test]
fn a_saved_run_opens_whole() {
    for saved in [SAVED, include_str!("../../fixtures/runs/v1_overflowed.json")] {
        let run: Run = serde_json::from_str(saved).unwrap();
        assert_eq!(json!(run), crate::saved::in_newest_version(saved));
    }
}

#[tokio::test]
async fn a_saved_run_goes_on() {
    let (agent, _) = agent(script(&[&[]]));
    let mut run: Run = serde_json::from_str(SAVED).unwrap();
    run.record_lost(&run.running_calls()[0]);
    run.approve(run.conversation().pending()[0].key()).unwrap();
    assert_eq!(finish(&agent, &mut run).await, Stop::Done);
    assert_eq!(kinds(run.conversation()), [Interrupted, Success, UnknownTool, Success].map(Some));
}

#[test]
fn a_saved_run_that_cannot_go_on_is_refused_with_the_cause() {
    let cases = [
        ("/version", json!(99), "upgrade toolwright"),
        ("/conversation/version", json!(99), "upgrade toolwright"),
        ("/progress/schedule/running/0/index", json!(7), "damaged"),
        ("/progress/schedule/queued", json!([]), "damaged"),
        ("", json!(Conversation::new()), "not a saved run"),
    ];
    for (place, value, cause) in cases {
        let mut saved: Value = serde_json::from_str(SAVED).unwrap();
        *saved.pointer_mut(place).unwrap() = value;
        let error = Run::from_json(saved.to_string()).unwrap_err();
        assert!(error.kind() == ErrorKind::Load && error.message().contains(cause), "{error:?}");
    }
}

#[test]
fn two_calls_with_one_key_are_refused() {
    let mut saved = serde_json::from_str::<Value>(SAVED).unwrap()["conversation"].take();
    let calls = &mut saved["messages"][1]["assistant"]["calls"];
    calls[0]["key"] = calls[1]["key"].clone();
    let error = Conversation::from_json(saved.to_string()).unwrap_err();
    assert!(error.message().contains("the same key"), "{error}");
}
