//! Bearer tokens that expire.

use futures_util::future::join_all;
use serde_json::json;
use test_support::{
    Log,
    server::{Answer, Server},
};
use toolwright_mcp::Client;

use super::{calls, connect, listing, one_tool, result, run, saying};

/// Its tokens are `token-1`, `token-2` and so on. The log has one entry for each.
fn counting() -> (Client, Log) {
    let fetched = Log::default();
    let log = fetched.clone();
    let client = Client::new().bearer_token(move || {
        log.add("fetched");
        std::future::ready(Ok(format!("token-{}\r\n", log.all().len())))
    });
    (client, fetched)
}

/// Takes a call with `token` alone, and refuses any other with these headers.
fn accepting(token: &'static str, headers: &'static str) -> Server {
    Server::new(move |_, request| {
        listing(request, &one_tool()).unwrap_or_else(|| {
            match request.headers["authorization"] == format!("Bearer {token}") {
                true => result(request, saying("Done.")),
                false => Answer::status(401, headers, ""),
            }
        })
    })
}

#[tokio::test]
async fn calls_that_are_refused_share_one_new_token_and_then_run() {
    for headers in ["www-authenticate: Bearer\r\n", ""] {
        let (server, (client, fetched)) = (accepting("token-2", headers), counting());
        let registry = connect(client, &server.url).await;
        let outcomes = join_all((0..5).map(|_| run(&registry, "t"))).await;
        assert!(outcomes.iter().all(|outcome| outcome.text() == "Done."), "{outcomes:?}");
        assert_eq!(fetched.all().len(), 2);
    }
}

#[tokio::test]
async fn a_call_whose_new_token_is_refused_too_fails() {
    let server = accepting("another", "");
    let outcome = run(&connect(counting().0, &server.url).await, "t").await;
    assert!(outcome.text().contains("401") && calls(&server).len() == 2, "{outcome:?}");
}

#[tokio::test]
async fn a_token_that_the_server_repeats_is_not_shown() {
    let server = Server::new(|_, request| {
        let mut refusal = saying(&request.headers["authorization"]);
        refusal["isError"] = json!(true);
        listing(request, &one_tool()).unwrap_or_else(|| result(request, refusal))
    });
    let outcome = run(&connect(counting().0, &server.url).await, "t").await;
    assert_eq!(outcome.text(), "Bearer [redacted]");
}

#[tokio::test]
async fn without_a_usable_token_nothing_is_sent_and_no_secret_is_shown() {
    for fetched in [Err("SECRET"), Ok("SECRET\r\nx-more: 1"), Ok("")] {
        let client = Client::new().bearer_token(move || async move { Ok(fetched?.to_owned()) });
        let server = accepting("token-1", "");
        let error = client.connect(&server.url).await.unwrap_err().to_string();
        assert!(error.contains("bearer token") && !error.contains("SECRET"), "{error}");
        assert!(server.requests().is_empty());
    }
}
