//! Servers that misbehave.

use serde_json::json;
use test_support::{
    Log,
    agent::{agent, plain, reloaded},
    clock::{HOUR, skip, until},
    provider,
    server::{Answer, Server, Then},
};
use toolwright::{Conversation, Error, ErrorKind, Format, Model};

const KEY: &str = "sk-secret-1234";

fn fine() -> Answer {
    Answer::ok(provider::saying(Format::Chat, "Fine"))
}

fn model(server: &Server) -> Model {
    provider::model(Format::Chat, &server.url).api_key(KEY)
}

fn half_a_stream() -> String {
    let stream = provider::streamed(Format::Chat, "Hi", &[plain("write")]);
    stream[..stream.rfind("data:").unwrap()].to_owned()
}

async fn ask(model: Model) -> Result<String, Error> {
    Ok(agent(model).0.run(&mut Conversation::new(), "Hi").await?.text().unwrap().to_owned())
}

#[tokio::test]
async fn each_failure_is_typed_retried_by_the_rules_and_leaves_a_usable_conversation() {
    use ErrorKind::*;
    let half = &half_a_stream();
    let error = |code: &str| json!({"error": {"message": "No.", "code": code}}).to_string();
    let cases = [
        (Answer::nothing(), Connection, 3),
        (Answer::status(200, "content-length: 99\r\n", "{"), Connection, 3),
        (Answer::ok(half), Incomplete, 1),
        (Answer::ok(half).then(Then::Repeat(": wait\n\n")), TooLarge, 1),
        (Answer::ok("{\"a\":\"").then(Then::Repeat("aaaa")), TooLarge, 1),
        (Answer::ok("<html>Log in</html>"), InvalidResponse, 1),
        (Answer::status(502, "", "<html>").then(Then::Repeat("<p>")), Provider, 3),
        (Answer::status(500, "x-should-retry: false\r\n", ""), Provider, 1),
        (Answer::status(400, "x-should-retry: true\r\n", ""), Provider, 3),
        (Answer::status(404, "", error("model_not_found")), Provider, 1),
        (Answer::status(401, "", error("")), Authentication, 1),
        (
            Answer::status(429, "retry-after-ms: 1\r\nretry-after: 99\r\n", error("")),
            RateLimited,
            3,
        ),
        (Answer::status(429, "retry-after: 1e30\r\n", error("")), RateLimited, 1),
        (
            Answer::status(429, "retry-after: Fri, 01 Jan 2100 00:00:00 GMT\r\n", error("")),
            RateLimited,
            1,
        ),
        (Answer::status(429, "", error("insufficient_quota")), QuotaExhausted, 1),
    ];
    let runs = cases.into_iter().map(|(answer, kind, attempts)| async move {
        let server = Server::answering(vec![answer.clone(); attempts].into_iter().chain([fine()]));
        let limited = model(&server).max_response_bytes(200_000);
        let ((agent, log), mut conversation) = (agent(limited), Conversation::new());
        let error = agent.run(&mut conversation, "Hi").await.expect_err(&answer.head);
        assert_eq!(
            (error.kind(), server.requests().len()),
            (kind, attempts),
            "{}{error}",
            answer.head
        );
        assert!(
            conversation.messages().len() == 1
                && log.all().is_empty()
                && error.message().len() < 1000
        );
        assert_eq!(agent.resume(&mut conversation).await.unwrap().text(), Some("Fine"));
    });
    futures_util::future::join_all(runs).await;
}

#[tokio::test]
async fn silence_before_any_output_is_a_timeout_that_is_retried() {
    let server = Server::answering([Answer::nothing().then(Then::Stall)]);
    let model = model(&server).idle_timeout(HOUR).timeout(100 * HOUR);
    let clock = async {
        for attempt in 1..=3 {
            until(|| server.requests().len() >= attempt).await;
            skip(2 * HOUR).await;
        }
    };
    let (answer, ()) = tokio::join!(ask(model), clock);
    assert_eq!((answer.unwrap_err().kind(), server.requests().len()), (ErrorKind::Timeout, 3));
}

#[tokio::test]
async fn a_timeout_after_some_output_is_not_retried() {
    let cases = [
        (Then::Stall, HOUR, 100 * HOUR, "sent nothing"),
        (Then::Drip(": wait\n\n"), 100 * HOUR, HOUR, "did not finish"),
    ];
    for (then, idle, whole, expected) in cases {
        let hello = provider::events([json!({"choices": [{"delta": {"content": "Hi"}}]})]);
        let server = Server::answering([Answer::ok(hello).then(then), fine()]);
        let events = Log::default();
        let listener = events.clone();
        let agent = agent(model(&server).idle_timeout(idle).timeout(whole)).0;
        let agent = agent.on_event(move |event| listener.add(format!("{event:?}")));
        let clock = async {
            until(|| !events.all().is_empty()).await;
            skip(2 * HOUR).await;
        };
        let mut conversation = Conversation::new();
        let error = tokio::join!(agent.run(&mut conversation, "Hi"), clock).0.unwrap_err();
        assert_eq!((error.kind(), server.requests().len()), (ErrorKind::Timeout, 1));
        assert!(error.message().contains(expected), "{error}");
    }
}

#[tokio::test]
async fn a_finish_reason_is_enough_however_the_connection_ends() {
    let stream = provider::streamed(Format::Chat, "Fine", &[]);
    let server = Server::answering([Answer::status(200, "content-length: 99999\r\n", stream)]);
    assert_eq!(ask(model(&server)).await.unwrap(), "Fine");
}

#[tokio::test]
async fn a_retry_never_runs_a_tool_again() {
    let calling = provider::calling(Format::Anthropic, &[plain("write")]);
    let unenforced =
        Answer::ok(calling.replace(
            "\"stop_reason\":\"tool_use\"",
            "\"stop_reason\":\"schema_enforcement_failed\"",
        ));
    let done = Answer::ok(provider::saying(Format::Anthropic, "Done"));
    let server =
        Server::answering([unenforced, Answer::ok(calling), Answer::status(529, "", ""), done]);
    let (agent, log) = agent(provider::model(Format::Anthropic, &server.url));
    let reply = agent.run(&mut Conversation::new(), "Go.").await.unwrap();
    let sent = server.requests();
    assert!(log.all() == ["write"] && sent[0].text == sent[1].text && sent[2].text == sent[3].text);
    assert_eq!(reply.usage().total_tokens(), 330);
}

#[tokio::test]
async fn refused_strict_schemas_are_sent_without_the_flag_from_then_on() {
    let server = Server::new(|_, request| match request.text.contains("\"strict\":true") {
        true => Answer::status(
            400,
            "",
            r#"{"error":{"message":"Provider returned error","metadata":{"raw":"Schema is too complex"}}}"#,
        ),
        false => fine(),
    });
    let (agent, mut conversation) = (agent(model(&server)).0, Conversation::new());
    agent.run(&mut conversation, "One").await.unwrap();
    agent.run(&mut reloaded(&conversation), "Two").await.unwrap();
    let sent = server.requests();
    assert_eq!(sent.len(), 3);
    assert_eq!(sent[0].text.replace(",\"strict\":true", ""), sent[1].text);
}

#[tokio::test]
async fn a_key_appears_nowhere_and_follows_no_redirect() {
    let echoing = Answer::status(
        401,
        "x-request-id: req_1\r\n",
        json!({"error": {"message": format!("Bad key {KEY} or sk-se***34.")}}).to_string(),
    );
    let server = Server::answering([echoing]);
    let (agent, mut conversation) =
        (agent(model(&server).header("x-token", KEY)).0, Conversation::new());
    let error = agent.run(&mut conversation, "Hi").await.unwrap_err();
    assert_eq!((error.status(), error.request_id()), (Some(401), Some("req_1")));
    let cut = Server::answering([Answer::ok(format!("{}{KEY}", "x".repeat(490)))]);
    assert!(ask(model(&cut)).await.unwrap_err().message().ends_with("x[redacted]"));
    let invalid = ask(model(&server).api_key("sk-se\ncret")).await.unwrap_err();
    let shown = format!(
        "{error} {error:?} {invalid:?} {agent:?} {} {}",
        json!(conversation),
        server.requests()[0].target
    );
    assert!(!shown.contains("sk-se"), "{shown}");

    let elsewhere = Server::answering([fine()]);
    let to = |url: &str| Answer::status(307, &format!("location: {url}\r\n"), "");
    let server = Server::answering([to("/moved"), to(&elsewhere.url)]);
    assert_eq!(ask(model(&server)).await.unwrap_err().status(), Some(307));
    assert!(server.requests()[1].target == "/moved" && elsewhere.requests().is_empty());
}

#[tokio::test]
async fn a_proxy_and_a_private_root_are_used() {
    let (proxy, origin) = (Server::answering([fine()]), Server::answering([Answer::nothing()]));
    assert_eq!(ask(model(&origin).proxy(&proxy.url)).await.unwrap(), "Fine");
    assert_eq!(proxy.requests()[0].target, format!("{}/chat/completions", origin.url));

    let (server, pem) = Server::with_tls(|_, _| fine());
    assert_eq!(ask(model(&server)).await.unwrap_err().kind(), ErrorKind::Connection);
    assert_eq!(ask(model(&server).root_certificate(pem)).await.unwrap(), "Fine");
    assert_eq!(
        ask(model(&server).root_certificate("nonsense")).await.unwrap_err().kind(),
        ErrorKind::Config
    );
}
