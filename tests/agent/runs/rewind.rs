//! Going back to an earlier message, and typing on while a call waits.

use serde_json::json;
use test_support::{
    agent::{agent, kinds, plain, reloaded, script},
    registry,
};
use toolwright::{Agent, Conversation, ErrorKind, Input, Message, Model, OutcomeKind, Stop, Turn};

use crate::grounding::{Notes, keep_tool, notes_tool, send_tool};

/// A prompt, a turn of a read, a write, a failure and a refusal, and an answer.
async fn worked() -> Conversation {
    let calls = [plain("look"), plain("write"), plain("fail"), plain("pay")];
    let mut conversation = Conversation::new();
    agent(script(&[&calls])).0.run(&mut conversation, "Go.").await.unwrap();
    reloaded(&conversation)
}

fn saying() -> Model {
    Model::from_fn(|history| {
        Turn::saying(Vec::from_iter(history.iter().map(Message::text)).join("|"))
    })
}

#[tokio::test]
async fn a_rewind_reports_the_calls_with_effects_that_it_cuts_off() {
    for (keep, names) in [(3, &[][..]), (2, &[]), (1, &["write", "fail"]), (0, &["write", "fail"])]
    {
        let mut conversation = worked().await;
        assert_eq!(
            Vec::from_iter(conversation.rewind(keep).unwrap().iter().map(|it| it.name())),
            names
        );
        assert_eq!(reloaded(&conversation).messages().len(), keep);
    }
}

#[tokio::test]
async fn no_call_runs_again_after_a_rewind() {
    for keep in [1, 2] {
        let (mut conversation, (agent, log)) = (worked().await, agent(saying()));
        conversation.rewind(keep).unwrap();
        assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), Stop::Done);
        assert!(log.all().is_empty() && conversation.messages().len() == keep + 1);
    }
}

#[tokio::test]
async fn a_rewind_past_the_end_is_an_error_and_changes_nothing() {
    let mut conversation = worked().await;
    let before = json!(conversation);
    assert_eq!(conversation.rewind(4).unwrap_err().kind(), ErrorKind::Config);
    assert_eq!(json!(conversation), before);
}

#[tokio::test]
async fn a_summary_stays_only_if_it_covers_no_removed_message() {
    let said = ["a", "b", "c", "d"].map(|text| Message::User(text.into()));
    for (keep, sent) in [(3, "[A summary of the conversation so far]\nab|c"), (2, "a|b"), (1, "a")]
    {
        let mut conversation = Conversation::from_messages(said.clone());
        conversation.compact("ab", 2).unwrap();
        conversation.rewind(keep).unwrap();
        assert_eq!(
            agent(saying()).0.resume(&mut reloaded(&conversation)).await.unwrap().text(),
            Some(sent)
        );
    }
}

#[tokio::test]
async fn a_rewind_does_not_give_back_a_limited_call() {
    let (mut conversation, (agent, log)) = (worked().await, agent(script(&[&[plain("write")]])));
    conversation.rewind(1).unwrap();
    let reply = agent.max_calls_of("write", 1).resume(&mut reloaded(&conversation)).await.unwrap();
    assert!(reply.stop() == Stop::CallLimit && log.all().is_empty());
}

#[tokio::test]
async fn what_a_removed_call_stored_is_not_grounded_by_reading_it_back() {
    let tools = registry([send_tool(), keep_tool(), notes_tool()])
        .with_state(Notes::default())
        .with_state(test_support::Log::default());
    let mut conversation = Conversation::new();
    let keeping = script(&[&[("keep", json!({"text": "x@model.example"}))]]);
    Agent::new(keeping, tools.clone()).run(&mut conversation, "Go.").await.unwrap();
    conversation.rewind(1).unwrap();
    let sending = script(&[&[plain("notes")], &[("send", json!({"to": "x@model.example"}))]]);
    assert_eq!(
        Agent::new(sending, tools).resume(&mut conversation).await.unwrap().stop(),
        Stop::NeedsApproval
    );
}

#[tokio::test]
async fn a_prompt_can_deny_the_waiting_calls_in_one_step() {
    let ((agent, log), mut conversation) =
        (agent(script(&[&[("pay", json!({"cents": 5}))]])), Conversation::new());
    agent.run(&mut conversation, "Pay.").await.unwrap();
    assert_eq!(
        agent.run(&mut conversation, "No.").await.unwrap_err().kind(),
        ErrorKind::ApprovalPending
    );
    let reply = agent.run(&mut conversation, Input::from("No.").denying_pending()).await.unwrap();
    assert_eq!((reply.stop(), kinds(&conversation)), (Stop::Done, vec![Some(OutcomeKind::Denied)]));
    assert!(log.all().is_empty());
}
