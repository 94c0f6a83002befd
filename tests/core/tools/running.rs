//! Running a turn: concurrency, limits, approval, hooks and narrowing.

use std::{
    sync::{Mutex, mpsc},
    time::Duration,
};

use futures_util::FutureExt;
use serde_json::json;
use test_support::{
    Log,
    clock::{HOUR, skip, until},
    provider, registry, results,
};
use tokio::time::{Instant, sleep};
use toolwright::{
    Call, Decision, Format, Outcome, OutcomeKind, Registry, Tool, ToolError, Turn, tool,
};

/// Wait.
#[tool(tags = ["time"])]
async fn wait(seconds: u64, #[state] log: &Log) -> u64 {
    log.add(format!("+{seconds}"));
    sleep(Duration::from_secs(seconds)).await;
    log.add(format!("-{seconds}"));
    seconds
}

/// Fail.
#[tool]
async fn fail(how: &str) -> Result<(), ToolError> {
    match how {
        "panic" => panic!("db://app:FAKE@host"),
        "fatal" => Err(ToolError::fatal("the disk is gone")),
        _ => Err(std::io::Error::other("db://app:FAKE@host is down").into()),
    }
}

/// Pay.
#[tool(confirm)]
async fn pay(#[arg(default = 5)] cents: u32, #[state] log: &Log) {
    log.add(format!("paid {cents}"));
}

fn set_up() -> (Registry, Log) {
    let (log, alone) = (Log::default(), wait_tool().with_name("alone").exclusive());
    (registry([wait_tool(), alone, fail_tool(), pay_tool()]).with_state(log.clone()), log)
}

fn waits(calls: &[(&str, u64)]) -> Turn {
    Turn::calling(calls.iter().map(|(name, seconds)| (*name, json!({"seconds": seconds}))))
}

fn kinds(turn: &Turn) -> Vec<OutcomeKind> {
    turn.calls().iter().map(|call| call.outcome().unwrap().kind()).collect()
}

#[tokio::test(start_paused = true)]
async fn calls_run_together_and_each_failure_stays_its_own() {
    use OutcomeKind::*;
    let calls = [
        ("wait", json!({"seconds": 3})),
        ("nope", json!({})),
        ("wait", json!({})),
        ("fail", json!({"how": "error"})),
        ("fail", json!({"how": "panic"})),
        ("pay", json!({})),
        ("wait", json!({"seconds": 1})),
    ];
    let (registry, log) = set_up();
    let turn =
        registry.dispatch(Format::Chat, &provider::calling(Format::Chat, &calls)).await.unwrap();
    assert_eq!(
        kinds(&turn),
        [Success, UnknownTool, InvalidArguments, Failed, Panicked, Denied, Success]
    );
    assert_eq!(log.all(), ["+3", "+1", "-1", "-3"]);
    let [failed, panicked] = [3, 4].map(|at| turn.calls()[at].outcome().unwrap());
    assert!(failed.error().unwrap().is::<std::io::Error>());
    assert!(
        !panicked.text().contains("FAKE") && panicked.error().unwrap().to_string().contains("FAKE")
    );
    let ids: Vec<_> =
        turn.into_messages()[1..].iter().map(|result| result["tool_call_id"].clone()).collect();
    assert_eq!(ids, (0..7).map(|at| format!("id:{at}")).collect::<Vec<_>>());
}

#[tokio::test(start_paused = true)]
async fn an_exclusive_call_runs_alone_in_call_order() {
    let (registry, log) = set_up();
    registry
        .run(&mut waits(&[("wait", 2), ("wait", 1), ("alone", 4), ("alone", 3), ("wait", 5)]))
        .await;
    assert_eq!(log.all(), ["+2", "+1", "-1", "-2", "+4", "-4", "+3", "-3", "+5", "-5"]);
}

#[tokio::test(start_paused = true)]
async fn concurrency_calls_and_time_are_limited() {
    let (registry, start) = (set_up().0, Instant::now());
    let mut turn = waits(&[("wait", 1); 130]);
    registry.run(&mut turn).await;
    assert_eq!(start.elapsed().as_secs(), 128 / 16);
    assert_eq!(
        results(&turn)[127..129],
        ["1", "The call was not run: the limit is 128 calls in one turn."]
    );

    let mut turn = waits(&[("wait", 9), ("wait", 2)]);
    registry.max_concurrency(1).timeout(Duration::from_secs(3)).run(&mut turn).await;
    assert_eq!(kinds(&turn), [OutcomeKind::TimedOut, OutcomeKind::Success]);
}

/// Block until released.
#[tool(exclusive, timeout = "1h")]
fn block(#[state] release: &Mutex<mpsc::Receiver<()>>, #[state] log: &Log, #[state] call: &Call) {
    log.add("blocked");
    release.lock().unwrap().recv().unwrap();
    log.add(format!("released, cancelled: {}", call.is_cancelled()));
}

#[tokio::test]
async fn blocking_code_that_times_out_keeps_its_slot() {
    let ((release, released), log) = (mpsc::channel::<()>(), Log::default());
    let registry = registry([block_tool(), wait_tool()])
        .with_state(log.clone())
        .with_state(Mutex::new(released));
    let registry = registry.wrap(move |call, next| {
        let release = release.clone();
        tokio::spawn(async move {
            call.cancelled().await;
            sleep(Duration::from_millis(50)).await;
            release.send(())
        });
        next.run()
    });
    let mut turn = Turn::calling([("block", json!({})), ("wait", json!({"seconds": 0}))]);
    let clock = async {
        until(|| !log.all().is_empty()).await;
        skip(2 * HOUR).await;
    };
    tokio::join!(registry.run(&mut turn), clock);
    assert_eq!(kinds(&turn), [OutcomeKind::TimedOut, OutcomeKind::Success]);
    assert_eq!(log.all(), ["blocked", "released, cancelled: true", "+0", "-0"]);
}

#[tokio::test(start_paused = true)]
async fn no_call_starts_after_a_fatal_one() {
    let mut turn =
        Turn::calling([("fail", json!({"how": "fatal"})), ("alone", json!({"seconds": 1}))]);
    set_up().0.run(&mut turn).await;
    assert_eq!(kinds(&turn), [OutcomeKind::Fatal, OutcomeKind::NotRun]);
}

#[tokio::test(start_paused = true)]
async fn a_dropped_run_keeps_results_and_repeats_nothing() {
    let (registry, log) = set_up();
    let mut turn = waits(&[("wait", 1), ("wait", 9), ("alone", 2)]);
    assert!(tokio::time::timeout(Duration::from_secs(5), registry.run(&mut turn)).await.is_err());
    let mut turn: Turn = serde_json::from_value(json!(turn)).unwrap();
    registry.run(&mut turn).await;
    assert_eq!(
        kinds(&turn),
        [OutcomeKind::Success, OutcomeKind::Interrupted, OutcomeKind::Success]
    );
    assert_eq!(log.all(), ["+1", "+9", "-1", "+2", "-2"]);
}

#[tokio::test]
async fn a_yes_covers_one_call_once() {
    let (registry, log) = set_up();
    assert_eq!(registry.call(Format::Chat, "PAY", "{}").await.kind(), OutcomeKind::Denied);
    let mut turn = Turn::calling([1, 2, 3].map(|_| ("pay", json!({}))));
    let pending = registry.review(&mut turn).await;
    assert_eq!(pending[0].arguments(), &json!({"cents": 5}));
    turn.approve(pending[0].key()).unwrap();
    turn.deny(pending[1].key(), "Too much.").unwrap();
    assert!(turn.approve(pending[1].key()).is_err() && turn.approve("other").is_err());
    registry.run(&mut turn).await;
    registry.run(&mut turn).await;
    assert_eq!(log.all(), ["paid 5"]);
    assert!(
        results(&turn)[1].ends_with("Too much.") && results(&turn)[2].contains("needs approval")
    );
}

#[tokio::test(start_paused = true)]
async fn a_rule_sees_repaired_arguments_and_the_approver_a_preview() {
    let log = Log::default();
    let tool = wait_tool().confirm_if(|arguments, _| arguments["seconds"].as_u64().unwrap() > 5);
    let tool = tool.preview(|arguments, call| async move {
        call.state::<Log>()?;
        if arguments["seconds"] == 9 {
            Err(ToolError::new("no preview"))
        } else {
            Ok(arguments["seconds"].to_string())
        }
    });
    let registry = registry([tool]).with_state(log.clone()).on_approval(|pending, _| async move {
        match pending.preview() {
            Some("6") => Decision::Approve,
            Some("7") => Decision::Deny("No.".into()),
            _ => panic!("the approver is broken"),
        }
    });
    let mut turn =
        Turn::calling(["1", "6", "7", "8", "9"].map(|n| ("wait", json!({"seconds": n}))));
    registry.run(&mut turn).await;
    use OutcomeKind::*;
    assert_eq!(kinds(&turn), [Success, Success, Denied, Panicked, Failed]);
    assert_eq!(log.all(), ["+1", "+6", "-1", "-6"]);
}

#[tokio::test]
async fn hooks_wrap_every_call_and_cannot_hide_argument_problems() {
    let registry = set_up().0.wrap(|call, next| async move {
        call.state::<Log>().unwrap().add(format!(
            "{} {:?}",
            call.name(),
            next.arguments().map(ToString::to_string)
        ));
        next.run().await
    });
    let log = Log::default();
    let registry = registry.with_state(log.clone()).wrap(|call, next| match call.name() {
        "wait" => async { Outcome::denied("Not now.") }.boxed(),
        _ => next.run().map(|outcome| outcome.with_text("hidden")).boxed(),
    });
    let calls = [
        ("Fail", json!({"how": "x"})),
        ("fail", json!({})),
        ("nope", json!({})),
        ("wait", json!({"seconds": 1})),
    ];
    let mut turn = Turn::calling(calls);
    registry.run(&mut turn).await;
    let texts = results(&turn);
    assert!(
        texts[0] == "hidden" && texts[1].contains("how: missing") && texts[3].ends_with("Not now.")
    );
    assert!(turn.calls()[0].outcome().unwrap().error().unwrap().to_string().contains("FAKE"));
    assert_eq!(
        log.all(),
        [
            r#"fail Some("{\"how\":\"x\"}")"#,
            "fail None",
            "nope None",
            r#"wait Some("{\"seconds\":1}")"#
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn registries_narrow_and_merge() {
    let ((ours, our_log), (theirs, their_log)) = (set_up(), set_up());
    let names = |registry: &Registry| registry.iter().map(Tool::name).collect::<Vec<_>>().join(" ");
    assert_eq!(names(&ours.tagged("time")), "wait alone");
    assert_eq!(names(&ours.filter(Tool::always_needs_approval)), "pay");
    assert!(ours.only(["wiat"]).unwrap_err().message().ends_with("did you mean \"wait\"?"));
    let narrow = ours.only(["pay"]).unwrap();
    assert_eq!(
        narrow.call(Format::Chat, "wait", r#"{"seconds":1}"#).await.kind(),
        OutcomeKind::UnknownTool
    );

    assert!(ours.clone().merge(theirs.clone()).is_err());
    let theirs = theirs.confirm_if(|_, call| call.name() == "alone");
    let merged = ours.merge_prefixed("b_", theirs).unwrap();
    merged.run(&mut waits(&[("alone", 1), ("b_wait", 2), ("b_alone", 3)])).await;
    assert_eq!([our_log.all(), their_log.all()], [["+1", "-1"], ["+2", "-2"]]);
}

/// Give a lot.
#[tool]
async fn flood() -> String {
    "ø".repeat(1_500_000)
}

#[tokio::test]
async fn an_oversized_result_is_cut_and_the_caller_keeps_the_whole() {
    let outcome = registry([flood_tool()]).call(Format::Chat, "flood", "{}").await;
    assert!(
        outcome.text().len() <= 64 << 10
            && outcome.text().contains("of 3000000 bytes are left out.]")
    );
    assert_eq!(outcome.full_text().len(), 3_000_000);
}

#[tokio::test]
async fn an_mcp_request_is_dispatched() {
    let request =
        json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "fail"}});
    let response =
        &set_up().0.dispatch(Format::Mcp, &request.to_string()).await.unwrap().into_messages()[0];
    assert_eq!((&response["id"], &response["result"]["isError"]), (&json!(7), &json!(true)));
}

#[test]
fn a_scripted_turn_gives_chat_messages() {
    assert_eq!(
        Turn::saying("Hi.").into_messages(),
        [json!({"role": "assistant", "content": "Hi."})]
    );
    let messages = Turn::calling([("wait", json!({"seconds": 1}))]).into_messages();
    assert_eq!(messages[0]["tool_calls"][0]["function"]["name"], "wait");
    assert_eq!(messages[1]["tool_call_id"], messages[0]["tool_calls"][0]["id"]);
}

#[test]
fn a_saved_turn_of_a_newer_version_is_refused() {
    let mut saved = json!(Turn::saying("Hi."));
    saved["version"] = json!(99);
    let error = serde_json::from_value::<Turn>(saved).unwrap_err();
    assert!(error.to_string().contains("format version 99"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_timed_out_call_is_cancelled_before_a_hook_rewrites_its_outcome() {
    /// Never end.
    #[tool]
    async fn hang() {
        std::future::pending().await
    }
    let registry =
        registry([hang_tool().timeout(Duration::from_secs(1))]).wrap(|call, next| async move {
            next.run().await;
            toolwright::Output::json(call.is_cancelled()).into()
        });
    assert_eq!(registry.call(Format::Chat, "hang", "{}").await.text(), "true");
}
