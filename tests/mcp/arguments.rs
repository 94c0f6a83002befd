//! Our server's tools run on the arguments as they were written, which a `Value` cannot always hold.

use serde_json::{Value, json};
use test_support::{Log, registry};
use toolwright::tool;
use toolwright_mcp::Server;

use super::{
    listen,
    server::{NEW, OLD, call},
    shop::{self, repeat_tool},
    stdio::{HELLO, exchange},
};

/// Keep a note.
#[tool]
async fn note(text: String, #[state] log: &Log) {
    log.add(text);
}

fn line(id: usize, arguments: &str) -> String {
    let params = format!(r#"{{"name":"repeat","arguments":{arguments}}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{params}}}"#)
}

/// The answer on stdio, and over HTTP in both versions.
async fn answers(arguments: &str) -> [Value; 3] {
    let piped = exchange(&[HELLO.as_bytes(), line(1, arguments).as_bytes()]).pop().unwrap();
    let (url, params) = (shop::url().await, json!({"name": "repeat", "arguments": arguments}));
    [piped, call(&url, OLD, params.clone()).await, call(&url, NEW, params).await]
}

fn text(answer: &Value) -> &str {
    answer["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer}"))
}

#[tokio::test]
async fn long_numbers_keep_every_digit() {
    let arguments = r#"{"id": 100000000000000000001, "amount": 0.1000000000000000000000001}"#;
    for answer in answers(arguments).await {
        assert_eq!(text(&answer), "100000000000000000001 0.1000000000000000000000001");
    }
}

#[tokio::test]
async fn what_would_pass_only_when_rounded_or_overwritten_is_refused() {
    for arguments in [r#"{"id": 1.00000000000000000001}"#, r#"{"id": 1, "id": 2}"#] {
        for answer in answers(arguments).await {
            assert!(
                answer["result"]["isError"] == true && text(&answer).contains("id"),
                "{answer}"
            );
        }
    }
}

#[tokio::test]
async fn a_call_with_two_sets_of_arguments_is_an_error() {
    for answer in answers(r#"{"id": 1}, "arguments": {"id": 2}"#).await {
        assert!(answer["error"]["code"].is_i64(), "{answer}");
    }
}

#[test]
fn calls_that_are_read_together_each_get_their_own_arguments() {
    let mut lines = vec![HELLO.to_owned()];
    for id in 0..20 {
        // Some are longer than one read.
        let arguments = format!(r#"{{"id": {id}{}}}"#, " ".repeat(id % 3 * 9000));
        lines.extend([line(id, &arguments), "not JSON".to_owned()]);
    }
    let mut answers = exchange(&Vec::from_iter(lines.iter().map(String::as_bytes)));
    answers.retain(|answer| answer["id"].is_u64());
    answers.sort_by_key(|answer| answer["id"].as_u64());
    let expected = Vec::from_iter((0..20).map(|id| format!("{id} 0")));
    assert_eq!(Vec::from_iter(answers.iter().map(text)), expected);
}

#[tokio::test]
async fn a_yes_does_not_pass_for_a_number_that_differs_in_its_last_digit() {
    let url = listen(Server::new(registry([repeat_tool().confirm()]))).await;
    let mut params = json!({"name": "repeat", "arguments": r#"{"id": 100000000000000000001}"#});
    let asked = call(&url, NEW, params.clone()).await;
    let key = asked["result"]["inputRequests"].as_object().unwrap().keys().next().unwrap();
    params["inputResponses"] = json!({key: {"action": "accept"}});
    params["arguments"] = r#"{"id": 100000000000000000002}"#.into();
    let questions = call(&url, NEW, params).await["result"]["inputRequests"].to_string();
    assert!(questions.contains("100000000000000000002"), "{questions}");
}

/// Longer than what rmcp is given to parse.
fn padding() -> String {
    " ".repeat(300_000)
}

#[tokio::test]
async fn long_arguments_reach_the_tool() {
    for answer in answers(&format!(r#"{{"id": 7{}}}"#, padding())).await {
        assert_eq!(text(&answer), "7 0");
    }
}

#[tokio::test]
async fn a_request_that_is_long_apart_from_its_arguments_is_refused_under_its_id() {
    for answer in answers(&format!(r#"{{"id": 7}}, "more": [{}]"#, padding())).await {
        let reason = answer["error"]["message"].as_str().unwrap_or_default();
        assert!(answer["id"] == 1 && reason.contains("262144 bytes"), "{answer}");
    }
}

#[tokio::test]
async fn half_a_surrogate_pair_in_arguments_is_refused() {
    let log = Log::default();
    let url = listen(Server::new(registry([note_tool()]).with_state(log.clone()))).await;
    for padding in [String::new(), padding()] {
        let arguments = format!(r#"{{"text": "Nice \ud83d"{padding}}}"#);
        let answer = call(&url, NEW, json!({"name": "note", "arguments": arguments})).await;
        let is_refused = answer["error"].is_object() || answer["result"]["isError"] == true;
        assert!(is_refused && log.all().is_empty(), "{answer}");
    }
}

#[test]
fn a_line_over_the_limit_is_refused_and_the_next_is_read() {
    let long = line(1, &format!(r#"{{"id": 1{}}}"#, " ".repeat(17 << 20)));
    let answers =
        exchange(&[HELLO.as_bytes(), long.as_bytes(), line(2, r#"{"id": 2}"#).as_bytes()]);
    let answer = |id| answers.iter().find(|answer| answer["id"] == id).unwrap();
    assert!(answer(1)["error"].is_object() && text(answer(2)) == "2 0", "{answers:?}");
}
