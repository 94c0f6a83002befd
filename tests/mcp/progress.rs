//! Progress, from a tool of ours to the call of a client of ours.

use std::sync::Arc;

use test_support::{
    Log,
    clock::{HOUR, skip, until},
    registry,
};
use tokio::sync::Semaphore;
use toolwright::{Call, Format, Progress, Registry, tool};
use toolwright_mcp::{Client, Server};

use super::{connect, listen, run, shop};

pub fn with_log(registry: Registry) -> (Registry, Log) {
    let log = Log::default();
    let writer = log.clone();
    let registry = registry.on_progress(move |_, progress| {
        let [done, total] = [progress.done(), progress.total()].map(Option::unwrap_or_default);
        writer.add(format!("{done}/{total} {}", progress.message().unwrap_or_default()));
    });
    (registry, log)
}

async fn both_transports() -> [(Registry, Log); 2] {
    let over_http = connect(Client::new().timeout(HOUR), &shop::url().await).await;
    [over_http, shop::spawn(shop::command()).await].map(with_log)
}

#[tokio::test(flavor = "multi_thread")]
async fn every_report_arrives_in_order_and_before_the_result() {
    for (registry, log) in both_transports().await {
        registry.call(Format::Mcp, "count", r#"{"to": 100}"#).await;
        assert_eq!(log.all(), Vec::from_iter((1..=100).map(|done| format!("{done}/100 Busy"))));
    }
}

#[tokio::test]
async fn the_last_report_of_a_flood_arrives() {
    for (registry, log) in both_transports().await {
        registry.call(Format::Mcp, "count", r#"{"to": 5000}"#).await;
        assert_eq!(log.all().last().unwrap(), "5000/5000 Busy");
    }
}

#[tokio::test]
async fn calls_at_the_same_time_each_get_their_own_reports() {
    let shared = shop::spawn(shop::command()).await;
    let [(one, first), (two, second)] = [shared.clone(), shared].map(with_log);
    tokio::join!(
        one.call(Format::Mcp, "count", r#"{"to": 1}"#),
        two.call(Format::Mcp, "count", r#"{"to": 2}"#)
    );
    assert_eq!([first.all(), second.all()], [&["1/1 Busy"][..], &["1/2 Busy", "2/2 Busy"]]);
}

#[tokio::test]
async fn the_number_rises_with_each_report_whatever_the_tool_says() {
    /// Work.
    #[tool]
    async fn work(#[state] call: &Call) {
        call.report_progress("Starting");
        for done in [1.0, 1.0, f64::NAN, 0.5, 2.0] {
            call.report_progress(Progress::new(done));
        }
    }
    let url = listen(Server::new(registry([work_tool()]))).await;
    let (registry, log) = with_log(connect(Client::new(), &url).await);
    run(&registry, "work").await;
    let number = |entry: &String| entry.split('/').next().unwrap().parse().unwrap();
    let numbers: Vec<f64> = log.all().iter().map(number).collect();
    assert!(numbers.is_sorted_by(|a, b| a < b), "{numbers:?}");
    assert_eq!((numbers.len(), numbers[1], numbers[5]), (6, 1.0, 2.0));
}

/// The result of a call with a limit of an hour, whose reports are each followed by these minutes.
async fn after_silences(minutes: &[u32]) -> String {
    /// Report, and wait for a permit, three times.
    #[tool]
    async fn work(#[state] call: &Call, #[state] permits: &Arc<Semaphore>) {
        for _ in 0..3 {
            call.report_progress("Busy");
            permits.acquire().await.unwrap().forget();
        }
    }
    let permits = Arc::new(Semaphore::new(0));
    // The server has a clock of its own, since rmcp's keep-alive spins on one that was skipped.
    let elsewhere = tokio::runtime::Runtime::new().unwrap();
    let server = Server::new(registry([work_tool()]).with_state(permits.clone()));
    let url = elsewhere.spawn(listen(server)).await.unwrap();
    let (registry, log) = with_log(connect(Client::new().timeout(HOUR), &url).await);
    let clock = async {
        for (index, minutes) in minutes.iter().enumerate() {
            permits.add_permits(index.min(1));
            until(|| log.all().len() > index).await;
            skip(HOUR / 60 * *minutes).await;
        }
        permits.add_permits(usize::from(minutes.len() == 3));
    };
    let (outcome, ()) = tokio::join!(run(&registry, "work"), clock);
    elsewhere.shutdown_background();
    outcome.text().to_owned()
}

#[tokio::test]
async fn progress_keeps_a_call_alive_past_the_time_limit() {
    assert_eq!(after_silences(&[40, 40, 40]).await, "Done.");
}

#[tokio::test]
async fn a_call_whose_progress_stops_times_out() {
    assert!(after_silences(&[40, 70]).await.ends_with("did not answer in 3600s"));
}
