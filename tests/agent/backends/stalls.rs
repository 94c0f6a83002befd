//! Servers that keep a connection busy and never finish.

use std::time::Duration;

use test_support::{
    agent::agent,
    clock::{HOUR, skip, until},
    provider,
    server::{Answer, Server, Then},
};
use tokio::task::JoinHandle;
use toolwright::{Conversation, Error, ErrorKind, Format, Model, Turn};

const PING: &str = ": ping\n\n";

fn ask(model: Model) -> JoinHandle<Result<String, Error>> {
    tokio::spawn(async move {
        let reply = agent(model).0.run(&mut Conversation::new(), "Hi").await?;
        Ok(reply.text().unwrap().to_owned())
    })
}

fn with_fallback(model: Model) -> Model {
    model.fallback(Model::scripted([Turn::saying("The fallback.")]))
}

/// Asks a server that begins with `start` and repeats `drip`, and lets up to `hours` pass. The limit
/// on silence is an hour. Gives the hours that passed, and the result if there is one.
async fn stream_for(
    hours: u32,
    format: Format,
    start: &str,
    drip: &'static str,
) -> (u32, Option<Result<String, Error>>) {
    let server = Server::answering([Answer::ok(start).then(Then::Drip(drip))]);
    let run = ask(provider::model(format, &server.url).stream(true).idle_timeout(HOUR));
    until(|| !server.requests().is_empty()).await;
    for tenths in 0..hours * 10 {
        if run.is_finished() {
            assert_eq!(server.requests().len(), 1);
            return (tenths / 10, Some(run.await.unwrap()));
        }
        skip(HOUR / 10).await;
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    run.abort();
    (hours, None)
}

#[tokio::test]
async fn a_stream_without_progress_ends_but_only_after_time_for_long_thinking() {
    for (format, drip) in [
        (Format::Chat, PING),
        (Format::Chat, "\n"),
        (Format::Chat, "data: {\"choices\": [{\"delta\": {\"content\": \"\"}}]}\n\n"),
        (Format::Chat, "data: {\"choices\": [{\"delta\": {\"content\": \" \"}}]}\n\n"),
        (Format::Anthropic, "data: {\"type\": \"ping\"}\n\n"),
        (Format::Responses, "data: {\"type\": \"response.in_progress\"}\n\n"),
        (Format::Gemini, "data: {\"candidates\": [{\"content\": {\"parts\": []}}]}\n\n"),
    ] {
        let (hours, result) = stream_for(100, format, "", drip).await;
        let error = result.expect(drip).unwrap_err();
        assert!(error.kind() == ErrorKind::Timeout && error.message().contains("no progress"));
        assert!(hours >= 6, "{hours}");
    }
}

#[tokio::test]
async fn reasoning_is_progress_even_where_it_is_hidden() {
    for (format, drip) in [
        (Format::Chat, "data: {\"choices\": [{\"delta\": {\"reasoning\": \"Hm\"}}]}\n\n"),
        (
            Format::Responses,
            "data: {\"type\": \"response.output_item.done\", \"item\": {\"type\": \"reasoning\"}}\n\n",
        ),
    ] {
        assert!(stream_for(10, format, "", drip).await.1.is_none(), "{drip}");
    }
}

#[tokio::test]
async fn the_arguments_of_a_providers_own_tool_are_progress() {
    let block =
        r#"data: {"type": "content_block_start", "content_block": {"type": "server_tool_use"}}"#;
    let input = concat!(
        r#"data: {"type": "content_block_delta", "#,
        r#""delta": {"type": "input_json_delta", "partial_json": "x"}}"#,
        "\n\n",
    );
    assert!(stream_for(10, Format::Anthropic, &format!("{block}\n\n"), input).await.1.is_none());
    let code = "data: {\"type\": \"response.mcp_call_arguments.delta\", \"delta\": \"x\"}\n\n";
    assert!(stream_for(10, Format::Responses, "", code).await.1.is_none());
}

#[tokio::test]
async fn pings_after_the_finish_reason_do_not_cost_the_answer() {
    let whole = provider::streamed(Format::Chat, "Fine", &[]).replace("data: [DONE]", "");
    assert_eq!(stream_for(100, Format::Chat, &whole, PING).await.1.unwrap().unwrap(), "Fine");
}

#[tokio::test]
async fn a_failure_whose_body_trickles_goes_to_the_fallback() {
    let server = Server::answering([Answer::status(500, "", "").then(Then::Drip("."))]);
    let model = provider::model(Format::Chat, &server.url).max_retries(0);
    let run = ask(with_fallback(model.idle_timeout(HOUR).timeout(HOUR)));
    let mut seconds = 0;
    until(|| !server.requests().is_empty()).await;
    while !run.is_finished() {
        skip(Duration::from_secs(1)).await;
        tokio::time::sleep(Duration::from_millis(2)).await;
        seconds += 1;
        assert!(seconds < 1000, "the body is still being read");
    }
    assert_eq!(run.await.unwrap().unwrap(), "The fallback.");
}
