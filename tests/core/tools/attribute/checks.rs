//! `#[arg(check = ..)]`.

use std::{
    path::Path,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

use serde_json::json;
use test_support::{call, provider, registry};
use toolwright::{Decision, Format, OutcomeKind, Patch, Turn, tool};

fn is_even(number: u32) -> Result<(), String> {
    if number.is_multiple_of(2) { Ok(()) } else { Err(format!("{number} is odd")) }
}

fn is_relative(path: impl AsRef<Path>) -> Result<(), &'static str> {
    if path.as_ref().is_relative() { Ok(()) } else { Err("give a relative path") }
}

fn has_no_blank(tags: &[&str]) -> Result<(), &'static str> {
    if tags.contains(&"") { Err("a tag is blank") } else { Ok(()) }
}

/// Act.
#[tool(confirm)]
async fn act(
    #[arg(check = is_even)] count: u32,
    #[arg(check = url::Url::parse)] link: Option<&str>,
    #[arg(check = is_relative)] file: Option<impl AsRef<Path>>,
    #[arg(default, check = has_no_blank)] tags: Vec<&str>,
    #[arg(check = is_even)] floor: Patch<u32>,
) {
    let _ = (count, link, file, tags, floor);
}

#[tokio::test]
async fn each_failed_check_is_a_problem_at_its_parameter_before_any_approval() {
    let arguments = json!({"count": 1, "link": "x", "file": "/etc", "tags": [""], "floor": 3});
    let tools = registry([act_tool()]).on_approval(|_, _| async { panic!("nobody is asked") });
    let outcome = tools.call(Format::Chat, "act", &arguments.to_string()).await;
    assert_eq!(
        Vec::from_iter(outcome.problems().iter().map(ToString::to_string)),
        [
            "count: 1 is odd",
            "link: relative URL without a base",
            "file: give a relative path",
            "tags: a tag is blank",
            "floor: 3 is odd",
        ]
    );
}

#[tokio::test]
async fn an_absent_or_cleared_value_is_not_checked() {
    let tools = registry([act_tool()]).on_approval(|_, _| async { Decision::Approve });
    assert_eq!(
        tools.call(Format::Mcp, "act", r#"{"count": 2, "floor": null}"#).await.text(),
        "Done."
    );
}

#[tokio::test]
async fn an_approvers_edit_is_checked_too() {
    let tools = registry([act_tool()]);
    let body = provider::calling(Format::Chat, &[("act", json!({"count": 2}))]);
    let mut turn = Turn::read(Format::Chat, &body).unwrap();
    let key = tools.review(&mut turn).await[0].key().to_owned();
    turn.approve_edited(key, json!({"count": 3})).unwrap();
    assert_eq!(tools.review(&mut turn).await[0].edit_error(), Some("count: 3 is odd"));
}

#[tokio::test]
async fn a_dry_run_checks_as_a_real_one_does() {
    let tools = registry([act_tool()]).dry_run();
    let kind = async |json| tools.call(Format::Chat, "act", json).await.kind();
    assert_eq!(
        [kind(r#"{"count": 1}"#).await, kind(r#"{"count": 2}"#).await],
        [OutcomeKind::InvalidArguments, OutcomeKind::Success]
    );
}

#[tokio::test]
async fn a_check_runs_once_and_only_on_what_the_model_sent() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    fn counted(_: &u8) -> Result<(), String> {
        RUNS.fetch_add(1, SeqCst);
        Err("see pg://app:hunter22@db".into())
    }
    /// Take.
    #[tool(example = {"value": 1})]
    async fn take(#[arg(check = counted)] value: u8) -> u8 {
        value
    }
    // The quotes need a repair, so both decoders see the call.
    let outcome = call(take_tool(), r#"{"value": "2"}"#).await;
    assert_eq!(
        (RUNS.load(SeqCst), outcome.problems()[0].message()),
        (1, "see pg://app:[redacted]@db")
    );
}

#[tokio::test]
async fn a_check_that_panics_runs_nothing() {
    fn broken(_: u8) -> Result<(), String> {
        panic!("broken")
    }
    /// Take.
    #[tool]
    async fn take(#[arg(check = broken)] value: u8) -> u8 {
        value
    }
    assert_eq!(call(take_tool(), r#"{"value": 2}"#).await.kind(), OutcomeKind::Panicked);
}
