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
        (400, "Prompt exceeds max length"),
        (400, "too many tokens: total number of tokens in the prompt cannot exceed 4081"),
        (400, "max_tokens must be at least 1, got -186."),
        (400, "The context overflows: the model is loaded with context length of only 4096"),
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
        "failed to create the context: too many resources requested",
    ] {
        assert_eq!(kind(400, message), ErrorKind::Provider, "{message}");
    }
}

#[test]
fn a_413_with_the_code_of_a_rate_limit_is_one() {
    let body = json!({"error": {"code": "rate_limit_exceeded", "message": "Request too large."}});
    assert_eq!(Error::from_response(413, &body.to_string()).kind(), ErrorKind::RateLimited);
}

#[tokio::test]
async fn a_rate_limit_in_a_stream_is_known_by_its_words_with_its_wait() {
    let message = "Rate limit is exceeded. Try again in 20 seconds.";
    let event = json!({"type": "error", "code": null, "message": message});
    let server = Server::answering([Answer::ok(provider::events(vec![event]))]);
    let error = run(Format::Responses, &server, 0).await.unwrap_err();
    let expected = (ErrorKind::RateLimited, Some(std::time::Duration::from_secs(20)));
    assert_eq!((error.kind(), error.retry_after()), expected);
}
