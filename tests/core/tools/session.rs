//! Single calls, through a `Session`.

use std::{
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use futures_util::future::join_all;
use test_support::{Log, registry, through_json};
use toolwright::{
    Call, CallRequest, Decision, Format, OutcomeKind::*, Registry, Session, ToolError, tool,
};

/// Pay.
#[tool(confirm)]
async fn pay(cents: u32, #[state] log: &Log, #[state] call: &Call) -> String {
    log.add(format!("pay {cents}"));
    call.key().to_owned()
}

/// Work for a second.
#[tool]
async fn work(#[state] log: &Log) {
    log.add("in");
    tokio::time::sleep(Duration::from_secs(1)).await;
    log.add("out");
}

fn tools(log: &Log) -> Registry {
    let alone = work_tool().with_name("alone").exclusive();
    registry([pay_tool(), work_tool(), alone]).with_state(log.clone())
}

fn request(name: &str, arguments: &str) -> CallRequest {
    CallRequest::new(Format::Mcp, name, arguments)
}

async fn approved(session: &Session, mut request: CallRequest) -> CallRequest {
    let review = session.review(&request).await;
    request.approve(review.pending().unwrap());
    request
}

#[tokio::test]
async fn a_call_without_its_approval_is_denied() {
    let log = Log::default();
    let result = tools(&log).session().execute(&request("pay", r#"{"cents": 5}"#)).await;
    assert_eq!((result.outcome().kind(), log.all()), (Denied, vec![]));
}

#[tokio::test]
async fn an_approved_call_runs_on_another_host_under_its_key() {
    let log = Log::default();
    let call = request("pay", r#"{"cents": "5"}"#).with_key("order-7");
    let call = through_json(&approved(&tools(&log).session(), call).await);
    let result = through_json(&tools(&log).session().execute(&call).await);
    assert_eq!((result.key(), result.outcome().text()), ("order-7", "order-7"));
}

#[tokio::test]
async fn an_approval_does_not_cover_other_arguments() {
    let log = Log::default();
    let session = tools(&log).session();
    let review = session.review(&request("pay", r#"{"cents": 5}"#)).await;
    let mut other = request("pay", r#"{"cents": 500}"#);
    session.review(&other).await;
    other.approve(review.pending().unwrap());
    assert_eq!((session.execute(&other).await.outcome().kind(), log.all()), (Denied, vec![]));
}

#[tokio::test]
async fn an_approval_does_not_reach_a_clone_made_before_it() {
    let session = tools(&Log::default()).session();
    let unapproved = request("pay", r#"{"cents": 5}"#);
    session.review(&approved(&session, unapproved.clone()).await).await;
    assert_eq!(session.execute(&unapproved).await.outcome().kind(), Denied);
}

#[tokio::test]
async fn hooks_see_a_denial_with_its_reason() {
    let log = Log::default();
    let audited = tools(&log).wrap(|call, next| async move {
        let outcome = next.run().await;
        call.state::<Log>().unwrap().add(outcome.text());
        outcome
    });
    let mut call = request("pay", r#"{"cents": 5}"#);
    call.deny("Not today.");
    audited.session().execute(&call).await;
    assert_eq!(log.all(), ["The call was denied and did not run. Not today."]);
}

#[tokio::test]
async fn a_review_gives_the_refusal_of_bad_arguments() {
    let review = tools(&Log::default()).session().review(&request("pay", "{}")).await;
    assert_eq!(review.refusal().map(|refusal| refusal.kind()), Some(InvalidArguments));
}

#[tokio::test]
async fn the_callback_is_asked_once_for_a_review_and_its_execution() {
    let log = Log::default();
    let tools = tools(&log).on_approval(|_, call| async move {
        call.state::<Log>().unwrap().add("asked");
        Decision::Approve
    });
    let (session, call) = (tools.session(), request("pay", r#"{"cents": 5}"#));
    session.review(&call).await;
    session.execute(&call).await;
    assert_eq!(log.all(), ["asked", "pay 5"]);
}

#[tokio::test]
async fn a_reviewed_call_is_decoded_once() {
    static DECODED: AtomicUsize = AtomicUsize::new(0);
    #[derive(schemars::JsonSchema)]
    struct Counted(#[allow(dead_code)] u8);
    impl<'de> serde::Deserialize<'de> for Counted {
        fn deserialize<D: serde::Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
            DECODED.fetch_add(1, Ordering::SeqCst);
            u8::deserialize(json).map(Self)
        }
    }
    /// Take.
    #[tool(confirm)]
    async fn take(value: Counted) {
        let _ = value;
    }
    let session = registry([take_tool()]).session();
    let before = DECODED.load(Ordering::SeqCst);
    let call = approved(&session, request("take", r#"{"value": 1}"#)).await;
    let kind = session.execute(&call).await.outcome().kind();
    assert_eq!((kind, DECODED.load(Ordering::SeqCst) - before), (Success, 1));
}

#[tokio::test]
async fn a_call_has_the_state_of_the_session_that_executes_it() {
    let (reviewer, executor) = (Log::default(), Log::default());
    let call = approved(&tools(&reviewer).session(), request("pay", r#"{"cents": 5}"#)).await;
    tools(&executor).session().execute(&call).await;
    assert_eq!((reviewer.all(), executor.all()), (vec![], vec!["pay 5".to_owned()]));
}

#[tokio::test(start_paused = true)]
async fn sessions_that_share_slots_keep_to_concurrency_and_exclusive() {
    let cases = [
        (2, ["work", "work"], "in in out out"),
        (1, ["work", "work"], "in out in out"),
        (2, ["work", "alone"], "in out in out"),
        (2, ["alone", "work"], "in out in out"),
    ];
    for (slots, names, expected) in cases {
        let log = Log::default();
        let shared = toolwright::SlotPool::default();
        let execute = async |name| {
            let session = tools(&log).max_concurrency(slots).session().sharing_slots(&shared);
            session.execute(&request(name, "{}")).await
        };
        join_all(names.map(execute)).await;
        assert_eq!(log.all().join(" "), expected, "{slots} slots, {names:?}");
    }
}

#[tokio::test]
async fn a_fatal_call_does_not_end_a_session() {
    /// Fail.
    #[tool]
    async fn fail() -> Result<(), ToolError> {
        Err(ToolError::fatal("gone"))
    }
    let session = registry([fail_tool()]).session();
    session.execute(&request("fail", "{}")).await;
    assert_eq!(session.execute(&request("fail", "{}")).await.outcome().kind(), Fatal);
}

#[tokio::test]
async fn an_approval_does_not_cover_an_equal_call_with_another_key() {
    let session = tools(&Log::default()).session();
    let review = session.review(&request("pay", r#"{"cents": 5}"#)).await;
    let mut other = request("pay", r#"{"cents": 5}"#);
    other.approve(review.pending().unwrap());
    assert_eq!(session.execute(&other).await.outcome().kind(), Denied);
}

#[tokio::test]
async fn a_callbacks_decision_travels_with_the_request() {
    let deciding = |decision: Decision| {
        tools(&Log::default())
            .on_approval(move |_, _| std::future::ready(decision.clone()))
            .session()
    };
    let (yes, no) = (Decision::Approve, Decision::Deny("No.".into()));
    for (here, there, kind) in [(&yes, &no, Success), (&no, &yes, Denied)] {
        let mut call = request("pay", r#"{"cents": 5}"#);
        call.apply_review(&deciding(here.clone()).review(&call).await);
        let result = deciding(there.clone()).execute(&through_json(&call)).await;
        assert_eq!(result.outcome().kind(), kind);
    }
}
