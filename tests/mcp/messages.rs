//! Answers that JavaScript and Python write, and that a `Value` cannot hold.

use serde_json::json;
use test_support::server::{Answer, Server};
use toolwright::{Outcome, Registry};
use toolwright_mcp::Client;

use super::{connect, listing, run, saying};

/// A server's tool `t` by each transport. `raw` stands as it is in place of each `"RAW"` that the
/// server writes, and every call gives `result`.
async fn each_transport(description: &str, result: &str, raw: &str) -> Vec<Registry> {
    let tools =
        json!([{"name": "t", "description": description, "inputSchema": {"type": "object"}}]);
    let mut registries = Vec::new();
    for (media_type, start, end) in
        [("application/json", "", ""), ("text/event-stream", "data: ", "\n\n")]
    {
        let (tools, result, raw) = (tools.clone(), result.to_owned(), raw.to_owned());
        let server = Server::new(move |_, request| {
            let body = match listing(request, &tools) {
                Some(answer) => String::from_utf8(answer.body).unwrap(),
                None => {
                    format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, request.json["id"])
                }
            };
            let body = [start, &body.replace("\"RAW\"", &raw), end].concat();
            Answer::status(200, &format!("content-type: {media_type}\r\n"), body)
        });
        registries.push(connect(Client::new(), &server.url).await);
    }
    #[cfg(unix)]
    {
        let script = r#"while read -r line; do
            case $line in *server/discover*) result=$HELLO;; *tools/list*) result=$LIST;; *) result=$RESULT;; esac
            id=${line#*\"id\":}
            printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%,*}" "$result"
        done"#;
        let texts =
            [super::discovered().to_string(), json!({"tools": tools}).to_string(), result.into()];
        let mut shell = std::process::Command::new("sh");
        let texts = texts.map(|text| text.replace("\"RAW\"", raw));
        shell.args(["-c", script]).envs(["HELLO", "LIST", "RESULT"].into_iter().zip(texts));
        registries.push(Client::new().spawn(shell).await.unwrap().into_registry());
    }
    registries
}

async fn outcomes(result: &str, raw: &str) -> Vec<Outcome> {
    let registries = each_transport("Try.", result, raw).await;
    futures_util::future::join_all(registries.iter().map(|registry| run(registry, "t"))).await
}

#[tokio::test]
async fn half_an_emoji_in_a_result_is_a_replacement_character() {
    let cases = [
        (r#""Nice \ud83d""#, "Nice \u{fffd}"),
        (r#""\uDE00\ud83d\ud83d\ude00\ud83d\né""#, "\u{fffd}\u{fffd}😀\u{fffd}\né"),
        (r#""C:\\ud83d \\\ud83d""#, "C:\\ud83d \\\u{fffd}"),
    ];
    for (raw, text) in cases {
        for outcome in outcomes(&saying("RAW").to_string(), raw).await {
            assert_eq!((outcome.text(), outcome.is_error()), (text, false));
        }
    }
}

#[tokio::test]
async fn half_an_emoji_in_a_description_is_a_replacement_character() {
    for registry in each_transport("RAW", "{}", r#""Nice \ud83d""#).await {
        assert_eq!(registry.get("t").unwrap().description(), "Nice \u{fffd}");
    }
}

#[tokio::test]
async fn an_answer_that_is_not_json_ends_its_call() {
    for outcome in outcomes(r#"{"content":[],"score":"RAW"}"#, "NaN").await {
        assert!(outcome.text().contains("its answer is not JSON"), "{outcome:?}");
    }
}

#[tokio::test]
async fn a_long_number_in_structured_content_keeps_every_digit() {
    let data = r#"{"a":[100000000000000000001,12345678901234567.89,1e999,-0.25,7,"\"1e999"]}"#;
    let text =
        r#"{"a":["100000000000000000001","12345678901234567.89","1e999",-0.25,7,"\"1e999"]}"#;
    for outcome in outcomes(r#"{"content":[],"structuredContent":"RAW"}"#, data).await {
        assert_eq!(outcome.text(), text);
    }
}
