//! An approver changes a call's arguments.

use serde_json::{Value, json};
use test_support::{
    Log,
    agent::{kinds, pay_tool, reloaded, script, texts, tools},
    registry,
};
use toolwright::{Agent, Conversation, Decision, OutcomeKind::*, Registry, Stop, ToolError, Turn};

fn paying(tools: Registry) -> (Agent, Log) {
    let log = Log::default();
    (Agent::new(script(&[&[("pay", json!({"cents": 800}))]]), tools).with_state(log.clone()), log)
}

/// The conversation after the edit has been saved, opened and resumed.
async fn edited(agent: &Agent, arguments: Value) -> (Conversation, Stop) {
    let mut conversation = Conversation::new();
    agent.run(&mut conversation, "Go.").await.unwrap();
    conversation.approve_edited(conversation.pending()[0].key(), arguments).unwrap();
    let mut conversation = reloaded(&conversation);
    let stop = agent.resume(&mut conversation).await.unwrap().stop();
    (reloaded(&conversation), stop)
}

#[tokio::test]
async fn the_function_runs_on_the_edit() {
    let (agent, log) = paying(tools());
    edited(&agent, json!({"cents": 400})).await;
    assert_eq!(log.all(), ["pay 400"]);
}

#[tokio::test]
async fn the_history_keeps_both_and_the_model_is_told_which_ran() {
    let (conversation, _) = edited(&paying(tools()).0, json!({"cents": 400})).await;
    let call = &conversation.messages()[1].turn().unwrap().calls()[0];
    assert_eq!(call.arguments(), r#"{"cents":800}"#);
    assert_eq!(call.edited_arguments(), Some(&json!({"cents": 400})));
    let told = r#"[The approver changed the arguments to {"cents":400}.]"#;
    assert!(texts(&conversation)[0].starts_with(told), "{:?}", texts(&conversation));
}

#[tokio::test]
async fn an_invalid_edit_runs_nothing_and_waits_again_with_the_reason() {
    for (edit, reason) in
        [(json!({"cents": 4000}), "1000"), (json!({"cent": 4}), "cents"), (json!(null), "cents")]
    {
        let (agent, log) = paying(tools());
        let (conversation, stop) = edited(&agent, edit).await;
        let pending = &conversation.pending()[0];
        assert!(pending.edit_error().unwrap().contains(reason), "{pending:?}");
        assert_eq!(pending.arguments(), &json!({"cents": 800}));
        assert_eq!((stop, log.all()), (Stop::NeedsApproval, vec![]));
    }
}

#[tokio::test]
async fn a_plain_approval_after_a_refused_edit_runs_the_call_as_shown() {
    let (agent, log) = paying(tools());
    let (mut conversation, _) = edited(&agent, json!({"cents": 4000})).await;
    conversation.approve(conversation.pending()[0].key()).unwrap();
    agent.resume(&mut conversation).await.unwrap();
    assert_eq!(log.all(), ["pay 800"]);
}

#[tokio::test]
async fn the_preview_can_refuse_an_edit() {
    let pay = pay_tool().preview(|arguments, _| async move {
        let is_owed = arguments["cents"].as_u64() <= Some(800);
        if is_owed { Ok("Pay.".to_owned()) } else { Err(ToolError::new("Only 800 are owed.")) }
    });
    let (conversation, _) = edited(&paying(registry([pay])).0, json!({"cents": 900})).await;
    assert_eq!(conversation.pending()[0].edit_error(), Some("Only 800 are owed."));
}

#[tokio::test]
async fn an_edit_that_changes_nothing_is_a_plain_approval() {
    let (conversation, _) = edited(&paying(tools()).0, json!({"cents": 800})).await;
    let call = &conversation.messages()[1].turn().unwrap().calls()[0];
    assert_eq!((call.edited_arguments(), kinds(&conversation)), (None, vec![Some(Success)]));
}

#[tokio::test]
async fn hooks_see_the_edit_each_time_that_they_see_the_call() {
    let seen = Log::default();
    let log = seen.clone();
    let audited = registry([pay_tool().answered_later()]).wrap(move |_, next| {
        log.add(json!(next.arguments()).to_string());
        next.run()
    });
    let (agent, _) = paying(audited);
    let (mut conversation, _) = edited(&agent, json!({"cents": 400})).await;
    conversation.answer(conversation.suspended()[0].key(), "Paid.").unwrap();
    agent.resume(&mut conversation).await.unwrap();
    assert_eq!(seen.all(), [r#"{"cents":400}"#; 2]);
}

#[tokio::test]
async fn a_callback_can_edit_and_an_invalid_edit_denies() {
    for (cents, kind, paid) in [(400, Success, &["pay 400"][..]), (4000, Denied, &[])] {
        let halving = tools().on_approval(move |_, _| async move {
            Decision::ApproveEdited(json!({"cents": cents}))
        });
        let ((agent, log), mut conversation) = (paying(halving), Conversation::new());
        agent.run(&mut conversation, "Go.").await.unwrap();
        assert_eq!(kinds(&conversation), [Some(kind)]);
        assert_eq!(log.all(), paid);
    }
}

#[tokio::test]
async fn a_turn_can_be_edited_without_an_agent() {
    let log = Log::default();
    let (tools, mut turn) =
        (tools().with_state(log.clone()), Turn::calling([("pay", json!({"cents": 800}))]));
    let pending = tools.review(&mut turn).await;
    turn.approve_edited(pending[0].key(), json!({"cents": 400})).unwrap();
    tools.run(&mut turn).await;
    assert_eq!(log.all(), ["pay 400"]);
}

#[tokio::test]
async fn a_callback_is_not_asked_in_place_of_a_refused_edit() {
    let mut conversation = Conversation::new();
    paying(tools()).0.run(&mut conversation, "Go.").await.unwrap();
    conversation.approve_edited(conversation.pending()[0].key(), json!({"cents": 0.5})).unwrap();
    let (agent, log) = paying(tools().on_approval(|_, _| async { Decision::Approve }));
    assert_eq!(
        (agent.resume(&mut conversation).await.unwrap().stop(), log.all()),
        (Stop::NeedsApproval, vec![])
    );
}

#[tokio::test]
async fn a_large_edit_and_its_result_share_the_size_limit() {
    /// Send a mail.
    #[toolwright::tool(confirm)]
    async fn send(body: String, echo: bool) -> String {
        if echo { format!("{body} Sent.") } else { "Sent.".to_owned() }
    }
    for echo in [false, true] {
        let model = script(&[&[("send", json!({"body": "Hi.", "echo": false}))]]);
        let agent = Agent::new(model, registry([send_tool()]).max_result_bytes(500));
        let edit = json!({"body": "é".repeat(5000), "echo": echo});
        let (conversation, _) = edited(&agent, edit).await;
        let told = texts(&conversation)[0];
        assert!(told.len() <= 500, "{told}");
        assert!(told.starts_with("[The approver changed") && told.contains("Sent."), "{told}");
    }
}
