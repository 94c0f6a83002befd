//! Servers that ask for input before they give a result.

use std::sync::Arc;

use serde_json::{Value, json};
use test_support::{
    Log,
    clock::{HOUR, skip, until},
    server::Server,
};
use tokio::sync::Notify;
use toolwright_mcp::{Client, ElicitationAnswer};

use super::{calls, connect, one_tool, run, saying, serving, shop};

fn answering(answer: ElicitationAnswer) -> Client {
    Client::new().on_elicitation(move |_| std::future::ready(answer.clone()))
}

fn form() -> Value {
    let fields = json!({"name": {"type": "string"}, "seats": {"type": "integer", "default": 2}});
    let params =
        json!({"message": "Who?", "requestedSchema": {"type": "object", "properties": fields}});
    json!({"method": "elicitation/create", "params": params})
}

fn question(request: &Value) -> Value {
    json!({"resultType": "input_required", "inputRequests": {"q": request}, "requestState": "s"})
}

fn asking_once(request: Value) -> Server {
    serving(one_tool(), move |params| match params["inputResponses"].is_null() {
        true => question(&request),
        false => saying("Done."),
    })
}

#[tokio::test]
async fn the_users_answer_goes_back_with_its_defaults_and_the_servers_state() {
    let cases = [
        (
            ElicitationAnswer::Accept(json!({"name": "Ann", "seats": null})),
            json!({"action": "accept", "content": {"name": "Ann", "seats": 2}}),
        ),
        (ElicitationAnswer::Accept(json!("Ann")), json!({"action": "cancel"})),
        (ElicitationAnswer::Decline, json!({"action": "decline"})),
        (ElicitationAnswer::Cancel, json!({"action": "cancel"})),
    ];
    for (answer, sent) in cases {
        let server = asking_once(form());
        run(&connect(answering(answer), &server.url).await, "t").await;
        let retry = &calls(&server)[1];
        assert_eq!([&retry["inputResponses"]["q"], &retry["requestState"]], [&sent, &json!("s")]);
    }
}

#[tokio::test]
async fn a_question_that_cannot_be_put_to_the_user_is_an_error_result() {
    let link = json!({"mode": "url", "message": "Sign in", "url": "https://example.com", "elicitationId": "1"});
    let willing = answering(ElicitationAnswer::Accept(json!({})));
    let cases = [
        (Client::new(), form()),
        (willing.clone(), json!({"method": "roots/list"})),
        (willing, json!({"method": "elicitation/create", "params": link})),
    ];
    for (client, request) in cases {
        let server = asking_once(request);
        let outcome = run(&connect(client, &server.url).await, "t").await;
        assert!(outcome.text().contains("cannot give") && calls(&server).len() == 1, "{outcome:?}");
    }
}

#[tokio::test]
async fn a_server_cannot_ask_for_ever() {
    let server = serving(one_tool(), |_| question(&form()));
    let outcome =
        run(&connect(answering(ElicitationAnswer::Decline), &server.url).await, "t").await;
    assert!(outcome.text().ends_with("asked more than 20 times"), "{outcome:?}");
}

#[tokio::test]
async fn the_time_limit_waits_for_the_user_who_approves_a_call_of_our_server() {
    let (asked, go) = (Log::default(), Arc::new(Notify::new()));
    let (log, wait) = (asked.clone(), go.clone());
    let client = Client::new().timeout(HOUR).on_elicitation(move |question| {
        log.add(format!("{}: {}", question.server(), question.message()));
        let wait = wait.clone();
        async move {
            wait.notified().await;
            ElicitationAnswer::Accept(json!({}))
        }
    });
    let registry = connect(client, &shop::url().await).await;
    let user = async {
        until(|| asked.all() == ["127.0.0.1: Run refund with {}?"]).await;
        skip(2 * HOUR).await;
        tokio::task::yield_now().await;
        go.notify_one();
    };
    assert_eq!(tokio::join!(run(&registry, "refund"), user).0.text(), "Refunded.");
}

#[tokio::test]
async fn a_state_without_a_question_is_sent_back_until_the_result_comes() {
    let server = serving(one_tool(), |params| match params["requestState"].as_str() {
        None => json!({"resultType": "input_required", "requestState": ""}),
        Some("") => {
            json!({"resultType": "input_required", "inputRequests": {}, "requestState": "2"})
        }
        Some(state) => saying(state),
    });
    assert_eq!(run(&connect(Client::new(), &server.url).await, "t").await.text(), "2");
}

#[tokio::test]
async fn a_server_that_only_ever_sends_its_state_times_out() {
    let server =
        serving(one_tool(), |_| json!({"resultType": "input_required", "requestState": "s"}));
    let registry = connect(Client::new().timeout(HOUR), &server.url).await;
    let clock = async {
        until(|| calls(&server).len() > 1).await;
        skip(2 * HOUR).await;
    };
    let (outcome, ()) = tokio::join!(run(&registry, "t"), clock);
    assert!(outcome.text().ends_with("did not answer in 3600s"), "{outcome:?}");
}
