//! Calls of our server that wait for their turn, or lose their client.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};
use test_support::{
    Log,
    clock::{HOUR, skip, until},
    registry,
};
use tokio::{sync::Semaphore, task::JoinHandle};
use toolwright::{Call, Registry, tool};
use toolwright_mcp::{LiveRegistry, Server};

use super::{
    listen,
    server::{NEW, OLD, call},
    stdio::{HELLO, exchange},
};

/// Wait for a permit.
#[tool]
async fn slow(#[state] log: &Log, #[state] permits: &Arc<Semaphore>) {
    log.add("slow");
    permits.acquire().await.unwrap().forget();
}

/// Return at once.
#[tool]
async fn quick(#[state] log: &Log) {
    log.add("quick");
}

/// Run alone.
#[tool(exclusive)]
async fn alone(#[state] log: &Log) {
    log.add("alone");
}

/// Move money, with a pause that ends only at a cancel.
#[tool]
async fn transfer(#[state] log: &Log, #[state] call: &Call) {
    log.add("debit");
    call.cancelled().await;
    tokio::time::sleep(Duration::from_millis(10)).await;
    log.add("credit");
}

/// Never return.
#[tool]
async fn stuck(#[state] log: &Log, #[state] call: &Call) {
    call.cancelled().await;
    log.add("told");
    std::future::pending::<()>().await;
}

struct Tools {
    registry: Registry,
    ran: Log,
    /// One entry for each call that has reached the server.
    arrived: Log,
    permits: Arc<Semaphore>,
}

fn tools() -> Tools {
    let (ran, arrived, permits) = (Log::default(), Log::default(), Arc::new(Semaphore::new(0)));
    let all = registry([slow_tool(), quick_tool(), alone_tool(), transfer_tool(), stuck_tool()]);
    let log = arrived.clone();
    let registry =
        all.with_state(ran.clone()).with_state(permits.clone()).confirm_if(move |_, _| {
            log.add("");
            false
        });
    Tools { registry, ran, arrived, permits }
}

impl Tools {
    async fn start(&self, url: &str, version: &'static str, name: &str) -> JoinHandle<Value> {
        let (url, params, before) =
            (url.to_owned(), json!({"name": name}), self.arrived.all().len());
        let calling =
            tokio::spawn(async move { call(&url, version, params).await["result"].take() });
        until(|| self.arrived.all().len() > before).await;
        calling
    }
}

#[tokio::test]
async fn a_tool_whose_http_client_disconnects_is_told_and_finishes() {
    for version in [OLD, NEW] {
        let tools = tools();
        let url = listen(Server::new(tools.registry.clone())).await;
        tools.start(&url, version, "transfer").await.abort();
        until(|| tools.ran.all() == ["debit", "credit"]).await;
    }
}

#[tokio::test]
async fn a_cancelled_tool_that_never_returns_loses_its_slot() {
    let tools = tools();
    let url = listen(Server::new(tools.registry.clone()).max_wait(1000 * HOUR)).await;
    tools.start(&url, NEW, "stuck").await.abort();
    until(|| tools.ran.all() == ["told"]).await;
    let alone = tools.start(&url, NEW, "alone").await;
    skip(Duration::from_secs(21)).await;
    assert_eq!(alone.await.unwrap()["isError"], false);
}

#[test]
fn a_tool_whose_client_closes_stdin_is_told_and_finishes() {
    let diary = tempfile::NamedTempFile::new().unwrap();
    let params = json!({"name": "linger", "arguments": {"diary": diary.path()}});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    exchange(&[HELLO.as_bytes(), call.to_string().as_bytes()]);
    assert_eq!(std::fs::read_to_string(diary).unwrap(), "Finished.");
}

#[tokio::test]
async fn a_waiting_call_whose_client_disconnects_does_not_run() {
    let (tools, ended) = (tools(), Log::default());
    let log = ended.clone();
    let watched = tools.registry.clone().wrap(move |_, next| {
        let log = log.clone();
        async move {
            let outcome = next.run().await;
            log.add(outcome.text());
            outcome
        }
    });
    let url = listen(Server::new(watched).max_wait(HOUR)).await;
    let _slow = tools.start(&url, NEW, "slow").await;
    tools.start(&url, NEW, "alone").await.abort();
    until(|| !ended.all().is_empty()).await;
    assert_eq!(ended.all(), ["The call was not run: it was cancelled."]);
}

#[tokio::test]
async fn the_registrys_limit_holds_across_clients_however_it_was_set() {
    let servers: [fn(Registry) -> Server; 3] = [
        |tools| Server::new(tools.max_concurrency(1)),
        |tools| Server::new(tools).per_request(|tools, _| tools.max_concurrency(1)),
        |tools| {
            let live = LiveRegistry::new(registry([]));
            let server = Server::live(live.clone());
            live.replace(tools.max_concurrency(1));
            server
        },
    ];
    for server in servers {
        let tools = tools();
        let url = listen(server(tools.registry.clone()).max_wait(HOUR)).await;
        let _slow = tools.start(&url, NEW, "slow").await;
        let quick = tools.start(&url, OLD, "quick").await;
        tools.ran.add("released");
        tools.permits.add_permits(1);
        quick.await.unwrap();
        assert_eq!(tools.ran.all(), ["slow", "released", "quick"]);
    }
}

#[tokio::test]
async fn a_call_that_waits_too_long_is_refused_and_those_behind_it_run() {
    let tools = tools();
    let url = listen(Server::new(tools.registry.clone()).max_wait(2 * HOUR)).await;
    let _slow = tools.start(&url, NEW, "slow").await;
    let alone = tools.start(&url, NEW, "alone").await;
    skip(HOUR).await;
    let quick = tools.start(&url, NEW, "quick").await;
    skip(HOUR + HOUR / 2).await;
    let (refused, _) = (alone.await.unwrap(), quick.await.unwrap());
    assert!(refused["isError"] == true && refused.to_string().contains("waited"), "{refused}");
    assert_eq!(tools.ran.all(), ["slow", "quick"]);
}

#[tokio::test]
async fn by_default_a_call_is_refused_before_its_client_would_give_up() {
    let tools = tools();
    let url = listen(Server::new(tools.registry.clone())).await;
    let _slow = tools.start(&url, NEW, "slow").await;
    let alone = tools.start(&url, NEW, "alone").await;
    skip(Duration::from_secs(59)).await;
    assert!(alone.await.unwrap().to_string().contains("waited 30s"));
}
