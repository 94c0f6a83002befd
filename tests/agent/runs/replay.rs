//! A saved conversation, replayed against other tools.

use serde_json::{Value, json};
use test_support::{
    Log,
    agent::{look_tool, pay_tool, plain, reloaded, script, tools, write_tool},
    echo, registry, taking,
};
use toolwright::{
    Agent, Conversation, Decision, Permission, Registry, Replay, Tool, assert_replays, tool,
};

/// Runs the calls one turn at a time, with this answer to each question.
async fn saved(tools: Registry, calls: &[(&str, Value)], decision: Decision) -> Conversation {
    let turns = Vec::from_iter(calls.chunks(1));
    let tools = tools.on_approval(move |_, _| std::future::ready(decision.clone()));
    let mut conversation = Conversation::new();
    let agent = Agent::new(script(&turns), tools).with_state(Log::default());
    agent.run(&mut conversation, "Mail A-1.").await.unwrap();
    reloaded(&conversation)
}

async fn usual() -> Conversation {
    saved(
        tools(),
        &[plain("look"), plain("write"), ("pay", json!({"cents": 5}))],
        Decision::Approve,
    )
    .await
}

async fn verdict(conversation: &Conversation, tools: Registry) -> String {
    let replay = Replay::new(&tools.with_state(Log::default()));
    replay.run(conversation).await.map_or_else(|it| it.to_string(), |()| "passed".to_owned())
}

#[tokio::test]
async fn by_default_no_effect_is_repeated_and_nobody_is_asked() {
    let (file, log) = (tempfile::NamedTempFile::new().unwrap(), Log::default());
    std::fs::write(&file, json!(usual().await).to_string()).unwrap();
    let tools = tools().with_state(log.clone()).on_approval(|_, _| async { panic!("asked") });
    assert_replays(&file, &tools).await;
    assert_eq!(log.all(), ["look"]);
}

#[tokio::test]
async fn effects_are_repeated_on_request() {
    let log = Log::default();
    let replay = Replay::new(&tools().with_state(log.clone())).repeat_effects(true);
    replay.run(&usual().await).await.unwrap();
    assert_eq!(log.all(), ["look", "write", "pay 5"]);
}

/// Look something up.
#[tool(name = "look", read_only)]
async fn look_elsewhere() -> &'static str {
    "nothing"
}

#[tokio::test]
async fn the_first_call_that_goes_another_way_is_named() {
    let (look, write, pay) = (look_tool, write_tool, pay_tool);
    let deny = |tool: Tool| tool.guard(|_, _| async { Ok(Permission::Deny("No.".into())) });
    let cases = [
        (vec![], "message 2, `look` with {}: it is now refused: No tool is named"),
        (
            vec![look_elsewhere_tool(), write()],
            "another result\n  saved: Success: seen\n  today: Success: nothing",
        ),
        (vec![look(), write().confirm(), pay()], "`write` with {}: it now needs an approval"),
        (vec![look(), deny(write()), pay()], "`write` with {}: it is now refused"),
        (
            vec![look(), write(), pay().confirm_if(|_, _| true)],
            "`pay` with {\"cents\":5}: it now needs an approval",
        ),
        (
            vec![look(), write(), taking!(#[arg(max = 4)] cents: u32).with_name("pay")],
            "it is now refused",
        ),
        (vec![look(), write(), taking!(cents: u32).with_name("pay")], "now runs unasked"),
    ];
    let conversation = usual().await;
    for (tools, words) in cases {
        let verdict = verdict(&conversation, registry(tools)).await;
        assert!(verdict.contains(words), "{words}\n{verdict}");
    }
}

#[tokio::test]
async fn an_ignored_result_may_differ() {
    let tools =
        registry([look_elsewhere_tool(), write_tool(), pay_tool()]).with_state(Log::default());
    Replay::new(&tools).ignore_result("look").run(&usual().await).await.unwrap();
}

#[tokio::test]
async fn a_call_that_was_refused_or_denied_must_stay_so() {
    let bounded = || registry([taking!(#[arg(max = 4)] n: u8)]);
    let guarded =
        || registry([taking!(n: u8)]).guard(|_, _| async { Ok(Permission::Deny("No.".into())) });
    for (tools, words) in [(bounded(), "is now accepted"), (guarded(), "is now allowed")] {
        let conversation =
            saved(tools.clone(), &[("take", json!({"n": 5}))], Decision::Approve).await;
        assert_eq!(verdict(&conversation, tools).await, "passed");
        assert!(verdict(&conversation, registry([taking!(n: u8)])).await.contains(words));
    }
}

#[tokio::test]
async fn a_dropped_guard_is_seen_beside_a_hook_or_a_confirm() {
    let hooked = || registry([taking!(n: u8)]).wrap(|_, next| next.run());
    for tools in [hooked(), registry([taking!(n: u8).confirm()])] {
        let guarded = tools.clone().guard(|_, _| async { Ok(Permission::Deny("No.".into())) });
        let conversation = saved(guarded, &[("take", json!({"n": 5}))], Decision::Approve).await;
        assert!(verdict(&conversation, tools).await.contains("is now allowed"));
    }
}

#[tokio::test]
async fn one_lost_reason_among_several_fails() {
    let tools = registry([taking!(n: u8).confirm().confirm_if(|_, _| true)]);
    let conversation = saved(tools, &[("take", json!({"n": 5}))], Decision::Approve).await;
    let verdict = verdict(&conversation, registry([taking!(n: u8).confirm()])).await;
    assert!(verdict.contains("lacks one reason"), "{verdict}");
}

#[tokio::test]
async fn a_refused_call_of_a_tool_that_is_gone_fails() {
    let tools = registry([taking!(#[arg(max = 4)] n: u8)]);
    let conversation = saved(tools, &[("take", json!({"n": 5}))], Decision::Approve).await;
    assert!(verdict(&conversation, registry([])).await.contains("No tool is named"));
}

#[tokio::test]
async fn a_denied_or_edited_call_replays() {
    let tools = || registry([taking!(n: u8).read_only().confirm()]);
    for decision in [Decision::Deny("No.".into()), Decision::ApproveEdited(json!({"n": 6}))] {
        let conversation = saved(tools(), &[("take", json!({"n": 5}))], decision).await;
        assert_eq!(verdict(&conversation, tools()).await, "passed");
    }
}

/// Find an address.
#[tool(read_only)]
async fn address() -> &'static str {
    "B-2"
}

#[tokio::test]
async fn grounding_is_judged_by_the_history_so_far_and_todays_trust() {
    let mail =
        || echo("mail", json!({"properties": {"to": {"type": "string"}}})).unwrap().grounded("to");
    let calls = [("mail", json!({"to": "A-1"})), plain("address"), ("mail", json!({"to": "B-2"}))];
    let trusting = || registry([address_tool().trusted(), mail()]);
    let conversation = saved(trusting(), &calls, Decision::Approve).await;
    assert_eq!(verdict(&conversation, trusting()).await, "passed");
    let verdict = verdict(&conversation, registry([address_tool(), mail()])).await;
    assert!(verdict.contains("message 4") && verdict.contains("needs an approval"), "{verdict}");
}

#[tokio::test]
async fn a_routed_call_replays() {
    let calls = [
        ("find_tools", json!({"query": "look"})),
        ("call_tool", json!({"name": "look", "arguments": {}})),
    ];
    let conversation = saved(tools().deferred(), &calls, Decision::Approve).await;
    assert_eq!(verdict(&conversation, tools().deferred()).await, "passed");
    assert!(
        verdict(&conversation, registry([look_elsewhere_tool()])).await.contains("another result")
    );
}

#[tokio::test]
async fn a_read_only_sub_agent_asks_no_model() {
    let helper = |model| Agent::new(model, registry([])).into_tool("helper", "Helps.").unwrap();
    let calls = [("helper", json!({"task": "Go."}))];
    let conversation = saved(registry([helper(script(&[]))]), &calls, Decision::Approve).await;
    let unreachable = toolwright::Model::from_fn(|_| panic!("asked"));
    assert_eq!(verdict(&conversation, registry([helper(unreachable)])).await, "passed");
}

#[tokio::test]
async fn an_older_releases_conversation_replays() {
    let conversation =
        Conversation::from_json(include_str!("../../fixtures/v1/approved.json")).unwrap();
    assert_eq!(verdict(&conversation, tools()).await, "passed");
}

#[tokio::test]
async fn a_conversation_without_calls_proves_nothing() {
    assert!(verdict(&Conversation::new(), tools()).await.contains("no call"));
}
