//! Errors that are known by their words or come inside a stream.

use serde_json::{Value, json};
use test_support::{
    agent::agent,
    frames, provider,
    server::{Answer, Server},
};
use toolwright::{Conversation, Error, ErrorKind, Format};

fn failed(error: Value) -> Value {
    json!({"type": "response.failed", "response": {"status": "failed", "error": error, "output": []}})
}

fn throttled_streams() -> Vec<(Format, Answer)> {
    let cause =
        json!({"type": "error", "error": {"type": "too_many_requests", "message": "Slow down."}});
    let responses = [
        vec![failed(json!({"code": "rate_limit_exceeded", "message": "Slow down."}))],
        vec![failed(Value::Null), cause.clone()],
        vec![cause],
        vec![json!({"type": "error", "code": "429", "message": "Slow down."})],
    ];
    let responses =
        responses.map(|events| (Format::Responses, Answer::ok(provider::events(events))));
    let bedrock = Answer::bytes(frames::exception("throttlingException", "Slow down."));
    responses.into_iter().chain([(Format::Converse, bedrock)]).collect()
}

async fn run(format: Format, server: &Server, retries: u32) -> Result<(), Error> {
    let model = provider::model(format, &server.url).stream(true).max_retries(retries);
    agent(model).0.run(&mut Conversation::new(), "Hi").await.map(drop)
}

#[tokio::test]
async fn throttling_inside_a_stream_is_a_rate_limit() {
    for (format, answer) in throttled_streams() {
        let error = run(format, &Server::answering([answer]), 0).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::RateLimited, "{error}");
    }
}

#[tokio::test]
async fn throttling_or_an_outage_inside_a_stream_is_retried_before_any_output() {
    let overloaded =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}});
    let outages = [
        (Format::Anthropic, Answer::ok(provider::events([overloaded]))),
        (
            Format::Responses,
            Answer::ok(provider::events([failed(
                json!({"code": "server_error", "message": "Oops."}),
            )])),
        ),
        (
            Format::Converse,
            Answer::bytes(frames::exception("serviceUnavailableException", "Busy.")),
        ),
    ];
    for (format, answer) in throttled_streams().into_iter().chain(outages) {
        let server = Server::answering([answer, provider::answer(format, true, "Hi", &[])]);
        run(format, &server, 1).await.unwrap();
    }
}

#[tokio::test]
async fn an_error_after_output_or_about_the_request_is_not_retried() {
    // Too much for one read, so some of it reaches the listeners before the error.
    let text = vec![json!({"type": "response.output_text.delta", "delta": "H".repeat(1000)}); 2000];
    let streams = [
        [text, vec![failed(json!({"code": "rate_limit_exceeded", "message": "Slow down."}))]]
            .concat(),
        vec![failed(json!({"code": "invalid_prompt", "message": "No."}))],
    ];
    for events in streams {
        let server = Server::answering([Answer::ok(provider::events(events))]);
        assert!(run(Format::Responses, &server, 2).await.is_err() && server.requests().len() == 1);
    }
}

fn kind(status: u16, message: &str) -> ErrorKind {
    Error::from_response(status, &json!({"error": {"message": message}}).to_string()).kind()
}

#[test]
fn an_overflow_is_known_in_many_words() {
    for (status, message) in [
        (400, "Range of input length should be [1, 10000]"),
        (400, "Input length (10001 tokens) exceeds the maximum allowed length"),
        (400, "prompt is too long: 210000 tokens > 200000 maximum"),
        (400, "The prompt length 9000 is larger than the limit"),
        (400, "Too many input tokens."),
        (422, "Input validation error: `inputs` must have less than 4096 tokens. Given: 5000"),
        (413, "Request Entity Too Large"),
    ] {
        assert_eq!(kind(status, message), ErrorKind::ContextOverflow, "{message}");
    }
}

#[test]
fn another_limit_is_no_overflow() {
    for message in [
        "The maximum tokens you requested exceeds the model limit of 4096.",
        "Invalid 'tools[0].name': string too long. Expected a string with maximum length 64.",
        "This request would exceed your limit of 30,000 input tokens per minute.",
        "the context deadline was exceeded",
    ] {
        assert_eq!(kind(400, message), ErrorKind::Provider, "{message}");
    }
}
