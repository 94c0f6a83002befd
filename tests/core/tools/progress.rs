//! Tools that say how far they have come.

use std::sync::{Arc, Mutex};

use serde_json::json;
use test_support::{Log, provider, registry};
use toolwright::{Call, Format, Progress, Registry, tool};

/// Count.
#[tool]
async fn count(#[state] call: &Call) {
    call.report_progress(Progress::new(1.0).with_total(2.0));
}

/// Count on a thread.
#[tool]
fn count_blocking(#[state] call: &Call) {
    call.report_progress("Half way");
}

fn listening(tools: Registry, log: &Log) -> Registry {
    let log = log.clone();
    tools.on_progress(move |call, it| log.add(format!("{} {}", call.name(), json!(it)["message"])))
}

#[tokio::test]
async fn async_and_blocking_tools_report_under_dispatch() {
    let log = Log::default();
    let tools = listening(registry([count_tool(), count_blocking_tool().exclusive()]), &log);
    let calls = [("count", json!({})), ("count_blocking", json!({}))];
    tools.dispatch(Format::Chat, &provider::calling(Format::Chat, &calls)).await.unwrap();
    assert_eq!(log.all(), ["count null", "count_blocking \"Half way\""]);
}

#[tokio::test]
async fn a_listener_that_two_merged_registries_share_hears_a_report_once() {
    let log = Log::default();
    let tools = listening(registry([count_tool()]), &log);
    let merged = tools.clone().merge_prefixed("other_", tools).unwrap();
    merged.call(Format::Chat, "other_count", "{}").await;
    assert_eq!(log.all().len(), 1);
}

#[tokio::test]
async fn a_report_after_the_result_is_dropped() {
    /// Keep the call.
    #[tool]
    async fn keep(#[state] kept: &Arc<Mutex<Vec<Call>>>, #[state] call: &Call) {
        kept.lock().unwrap().push(call.clone());
    }
    let (log, kept) = (Log::default(), Arc::<Mutex<Vec<Call>>>::default());
    let tools = listening(registry([keep_tool()]).with_state(kept.clone()), &log);
    tools.call(Format::Chat, "keep", "{}").await;
    kept.lock().unwrap()[0].report_progress("Late");
    assert!(log.all().is_empty());
}
