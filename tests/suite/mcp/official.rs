//! Both directions against the official Python package.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{
    body::Bytes,
    http::{HeaderMap, Method},
};
use toolwright::{Format, OutcomeKind};
use toolwright_mcp::Client;

use crate::support::{Running, example, pipe, python};

#[test]
#[ignore = "needs the Python package mcp"]
fn the_official_client_uses_the_toolbox_over_stdio() {
    let folder = tempfile::tempdir().unwrap();
    let printed = pipe(
        python("mcp_client.py").arg(example("toolbox").get_program()).current_dir(&folder),
        "",
    );
    assert_eq!(printed, "2025-11-25: asked 2, sent 1\n2026-07-28: asked 2, sent 1\n");
    assert_eq!(folder.path().join("assistant-data").read_dir().unwrap().count(), 2);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the Python package mcp"]
async fn two_processes_answer_the_official_client_in_turn_over_http() {
    let folder = tempfile::tempdir().unwrap();
    let start = |()| {
        Running::server(example("toolbox").args(["mcp", "--http", "0"]).current_dir(&folder), true)
    };
    let (servers, count) = (Arc::new([(); 2].map(start)), Arc::new(AtomicUsize::new(0)));
    let (turn, http) = (count.clone(), reqwest::Client::builder().no_proxy().build().unwrap());
    let forward = async move |method: Method, headers: HeaderMap, body: Bytes| {
        let url = &servers[turn.fetch_add(1, Ordering::SeqCst) % 2].1;
        let response = http.request(method, url).headers(headers).body(body).send().await.unwrap();
        (response.status(), response.headers().clone(), response.bytes().await.unwrap())
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(forward)).into_future());
    // With no session, a client of the older version cannot be asked.
    assert_eq!(
        pipe(python("mcp_client.py").arg(url), ""),
        "2025-11-25: asked 0, sent 0\n2026-07-28: asked 2, sent 1\n"
    );
    assert!(count.load(Ordering::SeqCst) >= 12);
}

#[tokio::test]
#[ignore = "needs the Python package mcp"]
async fn our_client_calls_an_official_server() {
    let (_server, url) = Running::server(python("mcp_server.py").arg("http"), false);
    for remote in
        [Client::new().spawn(python("mcp_server.py")).await, Client::new().connect(url).await]
    {
        let registry = remote.unwrap().into_registry();
        let call = async |name, arguments| registry.call(Format::Responses, name, arguments).await;
        let arguments =
            r#"{"prices": [{"key": "tea", "value": 2}, {"key": "jam", "value": 3}], "tip": null}"#;
        assert_eq!(call("shop_total", arguments).await.text(), "6");
        assert_eq!(call("shop_total", "{}").await.kind(), OutcomeKind::InvalidArguments);
    }
}
