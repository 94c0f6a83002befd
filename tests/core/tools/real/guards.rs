use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
    time::Duration,
};

use serde_json::json;
use test_support::{Log, echo, registry, results};
use toolwright::{
    CallRequest, Decision, Format, OutcomeKind, Permission, Reason, Registry, ToolError, Turn, tool,
};

use super::{approved, call, finish, reviewed};

#[derive(Clone)]
struct Balance(Arc<AtomicU32>);

/// Pay.
#[tool(guard = may_pay(euros, balance), preview = describe(balance, log), exclusive)]
async fn pay(euros: u32, #[state] balance: &Balance, #[state] log: &Log) -> u32 {
    log.add("paid");
    balance.0.fetch_sub(euros, SeqCst) - euros
}

async fn may_pay(euros: u32, balance: &Balance) -> Permission {
    match euros {
        _ if euros > balance.0.load(SeqCst) => Permission::Deny("Too little money.".into()),
        100.. => Permission::Ask,
        _ => Permission::Allow,
    }
}

fn describe(balance: &Balance, log: &Log) -> String {
    log.add("previewed");
    format!("The balance is {}.", balance.0.load(SeqCst))
}

fn bank(euros: u32) -> (Registry, Balance, Log) {
    let (balance, log) = (Balance(Arc::new(euros.into())), Log::default());
    (registry([pay_tool()]).with_state(balance.clone()).with_state(log.clone()), balance, log)
}

#[tokio::test]
async fn a_guard_allows_asks_or_denies() {
    let (tools, ..) = bank(500);
    assert_eq!(call(&tools, "pay", json!({"euros": 5})).await.text(), "495");
    let asked = reviewed(&tools, "pay", json!({"euros": 100})).await.1.unwrap();
    assert_eq!(asked.reasons()[0].to_string(), "`may_pay` asks for approval.");
    let denied = call(&tools, "pay", json!({"euros": 900})).await;
    assert_eq!(denied.text(), "The call was denied and did not run. Too little money.");
}

#[tokio::test]
async fn a_denial_comes_before_any_preview_or_question() {
    let (tools, _, log) = bank(500);
    let asked = log.clone();
    let tools = tools.confirm_if(|_, _| true).on_approval(move |_, _| {
        asked.add("asked");
        async { Decision::Approve }
    });
    assert_eq!(call(&tools, "pay", json!({"euros": 900})).await.kind(), OutcomeKind::Denied);
    assert!(log.all().is_empty());
}

#[tokio::test]
async fn the_registrys_denial_comes_before_the_tools_own() {
    let tools = bank(5).0.guard(|_, _| async { Ok(Permission::Deny("No role.".into())) });
    assert!(call(&tools, "pay", json!({"euros": 900})).await.text().ends_with("No role."));
}

#[tokio::test]
async fn an_approval_satisfies_ask_and_never_a_later_denial() {
    let (tools, balance, _) = bank(500);
    let turn = approved(&tools, "pay", json!({"euros": 200})).await;
    assert_eq!(finish(&tools, turn.clone()).await.text(), "300");
    balance.0.store(150, SeqCst);
    assert_eq!(finish(&tools, turn).await.kind(), OutcomeKind::Denied);
}

#[tokio::test]
async fn a_guard_is_asked_again_after_a_callback_has_waited() {
    let (tools, balance, _) = bank(500);
    let tools = tools.on_approval(move |_, _| {
        balance.0.store(0, SeqCst);
        async { Decision::Approve }
    });
    assert_eq!(call(&tools, "pay", json!({"euros": 200})).await.kind(), OutcomeKind::Denied);
}

#[tokio::test]
async fn a_guard_is_asked_again_after_an_earlier_call_of_the_turn() {
    let mut turn = Turn::calling(vec![("pay", json!({"euros": 60})); 2]);
    bank(100).0.run(&mut turn).await;
    assert_eq!(results(&turn), ["40", "The call was denied and did not run. Too little money."]);
}

#[tokio::test]
async fn a_session_asks_a_guard_again_between_review_and_execution() {
    let (tools, balance, _) = bank(500);
    let (session, request) =
        (tools.session(), CallRequest::new(Format::Mcp, "pay", r#"{"euros": 5}"#));
    assert!(session.review(&request).await.refusal().is_none());
    balance.0.store(0, SeqCst);
    assert_eq!(session.execute(&request).await.outcome().kind(), OutcomeKind::Denied);
}

#[tokio::test]
async fn an_approval_does_not_cover_a_reason_that_came_up_later() {
    let (tools, ..) = bank(500);
    let mut turn = approved(&tools, "pay", json!({"euros": 200})).await;
    let stricter = tools.guard(|_, _| async { Ok(Permission::Ask) });
    assert_eq!(stricter.review(&mut turn).await[0].reasons().len(), 2);
}

#[tokio::test]
async fn an_edit_passes_the_guard_too() {
    let (tools, ..) = bank(500);
    let (mut turn, pending) = reviewed(&tools, "pay", json!({"euros": 200})).await;
    turn.approve_edited(pending.unwrap().key(), json!({"euros": 900})).unwrap();
    assert!(tools.review(&mut turn).await[0].edit_error().unwrap().ends_with("Too little money."));
}

/// Act.
#[tool(guard = misbehave(how), timeout = "1s")]
async fn act(how: &str, #[state] log: &Log) {
    log.add(how);
}

async fn misbehave(how: &str) -> Result<Permission, ToolError> {
    match how {
        "fail" => return Err("no route to postgres://app:hunter2@db/users".into()),
        "panic" => panic!("the role table is gone"),
        _ => tokio::time::sleep(Duration::from_secs(2)).await,
    }
    Ok(Permission::Allow)
}

#[tokio::test(start_paused = true)]
async fn a_guard_that_fails_panics_or_is_late_runs_nothing() {
    let log = Log::default();
    let tools = registry([act_tool()]).with_state(log.clone());
    for (how, told) in [
        ("fail", "no route to postgres://app:[redacted]@db/users"),
        ("panic", "The tool failed with an internal error."),
        ("wait", "The call did not run: its guard timed out."),
    ] {
        assert_eq!(call(&tools, "act", json!({"how": how})).await.text(), told);
    }
    assert!(log.all().is_empty());
}

#[tokio::test]
async fn the_late_answer_of_a_guard_that_blocks_does_not_count() {
    let tool = echo("t", json!({})).unwrap().timeout(Duration::from_millis(1)).guard(|_, _| {
        std::thread::sleep(Duration::from_millis(20));
        async { Ok(Permission::Allow) }
    });
    assert!(call(&registry([tool]), "t", json!({})).await.text().ends_with("timed out."));
}

struct Limit(u32);

#[tool]
impl Limit {
    /// Order.
    #[tool(confirm_if = Self::is_large)]
    async fn order(&self, count: u32) -> u32 {
        count
    }

    async fn is_large(&self, count: u32) -> Result<bool, ToolError> {
        Ok(count > self.0)
    }
}

#[tokio::test]
async fn a_rule_may_be_async_and_may_return_a_result() {
    let tools = registry(Arc::new(Limit(5)).tools());
    assert!(reviewed(&tools, "order", json!({"count": 5})).await.1.is_none());
    assert!(reviewed(&tools, "order", json!({"count": 6})).await.1.is_some());
}

#[tokio::test]
async fn confirm_is_a_reason_of_its_own() {
    let tools = registry([echo("t", json!({})).unwrap().confirm()]);
    assert_eq!(reviewed(&tools, "t", json!({})).await.1.unwrap().reasons(), [Reason::Always]);
}

#[tokio::test]
async fn an_edit_that_another_guard_asks_about_needs_a_second_approval() {
    let tools = bank(500).0.confirm_if(|_, _| true);
    let (mut turn, pending) = reviewed(&tools, "pay", json!({"euros": 5})).await;
    let key = pending.unwrap().key().to_owned();
    turn.approve_edited(&key, json!({"euros": 200})).unwrap();
    assert!(tools.review(&mut turn).await[0].edit_error().unwrap().starts_with("`may_pay` asks"));
    turn.approve_edited(&key, json!({"euros": 200})).unwrap();
    assert!(finish(&tools, turn).await.text().ends_with("300"));
}
