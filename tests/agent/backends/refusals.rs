//! A server refuses one part of a request, and the run goes on without it.

use serde_json::{Value, json};
use test_support::{
    agent::{agent, kinds, plain, reloaded},
    provider,
    server::{Answer, Request, Server},
    shared_lines,
};
use toolwright::{Conversation, Format, Model, OutcomeKind};

pub fn refusal(message: &str) -> Answer {
    Answer::status(400, "", json!({"error": {"message": message}}).to_string())
}

/// Refuses each request that has `part`, and answers any other with `answer`.
pub fn picky(
    part: &'static str,
    message: &str,
    answer: impl Fn(&Request) -> String + Send + Sync + 'static,
) -> Server {
    let refusal = refusal(message);
    Server::new(move |_, request| {
        if request.text.contains(part) { refusal.clone() } else { Answer::ok(answer(request)) }
    })
}

pub async fn requests_for_two_conversations(
    server: Server,
    model: impl Fn(&str) -> Model,
) -> usize {
    let agent = agent(model(&server.url)).0;
    for _ in 0..2 {
        agent.run(&mut Conversation::new(), "Hi").await.unwrap();
    }
    server.requests().len()
}

#[tokio::test]
async fn a_model_without_reasoning_refuses_include_once() {
    let server = picky(
        "encrypted_content\"]",
        "Encrypted content is not supported with this model.",
        |_| provider::saying(Format::Responses, "Hi"),
    );
    assert_eq!(
        requests_for_two_conversations(server, |url| provider::model(Format::Responses, url)).await,
        3
    );
}

#[tokio::test]
async fn a_bedrock_model_without_a_cache_refuses_cache_points_once() {
    let message = "You invoked an unsupported model or your request did not allow prompt caching.";
    let server = picky("cachePoint", message, |_| provider::saying(Format::Converse, "Hi"));
    assert_eq!(
        requests_for_two_conversations(server, |url| Model::bedrock(
            "us-east-1",
            "anthropic.claude-v2"
        )
        .base_url(url))
        .await,
        3
    );
}

async fn falls_back_from_strict(message: &str) -> bool {
    let server = picky("\"strict\"", message, |_| provider::saying(Format::Anthropic, "Hi"));
    agent(provider::model(Format::Anthropic, &server.url))
        .0
        .run(&mut Conversation::new(), "Hi")
        .await
        .is_ok()
}

#[tokio::test]
async fn a_gateway_or_a_policy_that_refuses_strict_mode_gets_none() {
    for message in [
        "For 'object' type, property 'properties' is not supported",
        "Organization Policy violated for feature structured_outputs",
    ] {
        assert!(falls_back_from_strict(message).await, "{message}");
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn every_recorded_refusal_of_a_schema_falls_back() {
    let mut recordings = shared_lines("recordings/errors.jsonl");
    recordings.retain(|it| it["id"].as_str().unwrap().contains("strict_schema"));
    assert!(recordings.len() >= 5);
    for recording in recordings {
        let body: Value = serde_json::from_str(recording["body"].as_str().unwrap()).unwrap();
        assert!(falls_back_from_strict(body["error"]["message"].as_str().unwrap()).await, "{body}");
    }
}

fn with_container(id: &str) -> String {
    let mut body = provider::whole(Format::Anthropic, "Hi", &[]);
    body["container"] = json!({"id": id});
    body.to_string()
}

#[tokio::test]
async fn a_container_is_sent_back_until_it_has_expired() {
    let plain = || Answer::ok(provider::saying(Format::Anthropic, "Hi"));
    let server = Server::answering([
        Answer::ok(with_container("c1")),
        plain(),
        refusal("Container c1 has expired."),
        plain(),
    ]);
    let (agent, mut conversation) =
        (agent(provider::model(Format::Anthropic, &server.url)).0, Conversation::new());
    for _ in 0..4 {
        agent.run(&mut conversation, "Hi").await.unwrap();
        conversation = reloaded(&conversation);
    }
    let sent =
        Value::from_iter(server.requests().iter().map(|request| request.json["container"].clone()));
    assert_eq!(sent, json!([null, "c1", "c1", null, null]));
}

#[tokio::test]
async fn an_outage_that_mentions_a_container_does_not_cost_ours() {
    let outage = Answer::status(500, "", "The container runtime is restarting.");
    let fine = Answer::ok(provider::saying(Format::Anthropic, "Hi"));
    let server = Server::answering([Answer::ok(with_container("c1")), outage, fine]);
    let model = provider::model(Format::Anthropic, &server.url).max_retries(0);
    let (agent, mut conversation) = (agent(model).0, Conversation::new());
    for _ in 0..3 {
        _ = agent.run(&mut conversation, "Hi").await;
    }
    assert_eq!(server.requests().pop().unwrap().json["container"], "c1");
}

#[tokio::test]
async fn a_container_at_the_end_of_a_stream_is_sent_back() {
    let server = Server::answering([Answer::ok(provider::events([
        json!({"type": "message_start", "message": {"content": []}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Hi"}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn", "container": {"id": "c1"}}}),
        json!({"type": "message_stop"}),
    ]))]);
    let model = provider::model(Format::Anthropic, &server.url).stream(true);
    let (agent, mut conversation) = (agent(model).0, Conversation::new());
    for _ in 0..2 {
        agent.run(&mut conversation, "Hi").await.unwrap();
    }
    assert_eq!(server.requests()[1].json["container"], "c1");
}

async fn after_failed_generation(text: &str, stream: bool) -> Option<Vec<Option<OutcomeKind>>> {
    let error = json!({"error": {"code": "tool_use_failed", "message": "Validation failed.", "failed_generation": text}});
    let refusal = if stream {
        Answer::ok(provider::events([error]))
    } else {
        Answer::status(400, "", error.to_string())
    };
    let server = Server::answering([refusal, provider::answer(Format::Chat, stream, "Done", &[])]);
    let mut conversation = Conversation::new();
    agent(provider::model(Format::Chat, &server.url).stream(stream))
        .0
        .run(&mut conversation, "Go.")
        .await
        .ok()?;
    Some(kinds(&conversation))
}

#[tokio::test]
async fn a_call_that_groq_refused_is_accepted_or_explained_by_our_decoder() {
    let (ran, explained) = (Some(OutcomeKind::Success), Some(OutcomeKind::InvalidArguments));
    let cases = [
        (r#"{"name": "look", "arguments": {}}"#, vec![ran]),
        (
            r#"[{"name": "look", "parameters": {}}, {"name": "look", "arguments": "{\"hours\": 1}"}]"#,
            vec![ran, explained],
        ),
        (r#"<function=look>{"seconds": 0}</function>"#, vec![ran]),
        (
            r#"<tool_call>{"name": "look", "arguments": {"seconds": 0, "seconds": 1}}</tool_call>"#,
            vec![explained],
        ),
    ];
    for ((text, expected), stream) in cases.iter().flat_map(|case| [(case, false), (case, true)]) {
        assert_eq!(after_failed_generation(text, stream).await.as_ref(), Some(expected), "{text}");
    }
}

#[tokio::test]
async fn a_failed_generation_that_is_not_whole_calls_stays_an_error() {
    for text in [
        "",
        "maybe",
        "[]",
        r#"{"name": "look"}"#,
        r#"{"name": "look", "arguments": {"#,
        "<function=look>{}",
    ] {
        assert_eq!(after_failed_generation(text, false).await, None, "{text}");
    }
}

#[tokio::test]
async fn a_bedrock_model_without_a_status_field_is_told_of_an_error_in_words() {
    let server =
        picky(
            "\"status\"",
            "This model doesn't support the status field.",
            |request| match request.text.contains("toolResult") {
                false => provider::calling(Format::Converse, &[plain("fail")]),
                true => provider::saying(Format::Converse, "Done"),
            },
        );
    agent(provider::model(Format::Converse, &server.url))
        .0
        .run(&mut Conversation::new(), "Go.")
        .await
        .unwrap();
    assert!(server.requests()[2].text.contains("Error: try again"));
}
