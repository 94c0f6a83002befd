//! A run that is asked to stop.

use std::time::Duration;

use serde_json::json;
use test_support::{
    Log,
    agent::{agent, kinds, plain, saving, script, texts, tools, write_tool},
    provider, registry,
    server::{Answer, Server, Then},
};
use toolwright::{
    Agent, Call, CancelToken, Conversation, Format, Message, OutcomeKind::*, Stop, tool,
};

/// Work until told to stop.
#[tool]
async fn watch(#[state] call: &Call) -> &'static str {
    call.cancelled().await;
    "stopped"
}

/// Runs, and cancels after a second of paused time.
async fn cancelled(agent: &Agent, conversation: &mut Conversation) -> Stop {
    let token = CancelToken::new();
    let agent = agent.clone().cancel_on(token.clone());
    let cancel = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        token.cancel();
    };
    tokio::join!(agent.run(conversation, "Go."), cancel).0.unwrap().stop()
}

fn two_slow_writes() -> (Agent, Log) {
    let (slow, log) = (("write", json!({"seconds": 9})), Log::default());
    let model = script(&[&[slow.clone(), slow]]);
    (Agent::new(model, registry([write_tool().exclusive()])).with_state(log.clone()), log)
}

#[tokio::test(start_paused = true)]
async fn a_running_call_finishes_and_is_saved_and_no_other_starts() {
    let (agent, saves) = saving(two_slow_writes().0);
    assert_eq!(cancelled(&agent, &mut Conversation::new()).await, Stop::Cancelled);
    assert_eq!(kinds(saves.lock().unwrap().last().unwrap()), [Some(Success), None]);
}

#[tokio::test(start_paused = true)]
async fn resume_goes_on_and_repeats_nothing() {
    let ((agent, log), mut conversation) = (two_slow_writes(), Conversation::new());
    cancelled(&agent, &mut conversation).await;
    assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), Stop::Done);
    assert_eq!(log.all(), ["write", "write"]);
}

#[tokio::test(start_paused = true)]
async fn a_running_call_can_notice() {
    let mut conversation = Conversation::new();
    cancelled(
        &Agent::new(script(&[&[plain("watch")]]), registry([watch_tool()])),
        &mut conversation,
    )
    .await;
    assert_eq!(texts(&conversation), ["stopped"]);
}

#[tokio::test(start_paused = true)]
async fn a_sub_agent_stops_with_its_caller() {
    let helper = Agent::new(script(&[&[plain("watch")]]), registry([watch_tool()]));
    let tools = registry([helper.into_tool("helper", "Helps.").unwrap()]);
    let caller = Agent::new(script(&[&[("helper", json!({"task": "Watch."}))]]), tools);
    let mut conversation = Conversation::new();
    cancelled(&caller, &mut conversation).await;
    assert!(texts(&conversation)[0].contains("stopped early (Cancelled)"));
}

#[tokio::test]
async fn a_request_is_abandoned_and_the_prompt_is_saved() {
    let token = CancelToken::new();
    let stop_button = token.clone();
    let server = Server::new(move |_, _| {
        stop_button.cancel();
        Answer::nothing().then(Then::Stall)
    });
    let (agent, saves) = saving(agent(provider::model(Format::Chat, &server.url)).0);
    let reply = agent.cancel_on(token).run(&mut Conversation::new(), "Go.").await.unwrap();
    assert_eq!(reply.stop(), Stop::Cancelled);
    let saves = saves.lock().unwrap();
    assert_eq!(Vec::from_iter(saves.last().unwrap().messages().iter().map(Message::text)), ["Go."]);
}

#[tokio::test(start_paused = true)]
async fn an_approval_callback_that_never_answers_is_abandoned() {
    let tools = tools().on_approval(|_, _| std::future::pending());
    let log = Log::default();
    let agent =
        Agent::new(script(&[&[("pay", json!({"cents": 1}))]]), tools).with_state(log.clone());
    assert_eq!(
        (cancelled(&agent, &mut Conversation::new()).await, log.all()),
        (Stop::Cancelled, vec![])
    );
}

#[tokio::test]
async fn the_prompt_and_the_turn_are_each_saved_before_anything_else_happens() {
    let (agent, saves) = saving(agent(script(&[&[plain("look")]])).0);
    agent.run(&mut Conversation::new(), "Go.").await.unwrap();
    let saves = saves.lock().unwrap();
    assert_eq!((saves[0].messages().len(), kinds(&saves[1])), (1, vec![None]));
}

#[tokio::test(start_paused = true)]
async fn a_function_does_not_start_if_the_cancel_comes_while_a_hook_waits() {
    let slow_guard = tools().wrap(|_, next| async {
        tokio::time::sleep(Duration::from_secs(9)).await;
        next.run().await
    });
    let (log, mut conversation) = (Log::default(), Conversation::new());
    let agent = Agent::new(script(&[&[plain("write")]]), slow_guard).with_state(log.clone());
    cancelled(&agent, &mut conversation).await;
    assert_eq!((kinds(&conversation), log.all()), (vec![Some(NotRun)], vec![]));
}
