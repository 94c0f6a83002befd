//! Models behind a model, and usage by model.

use serde_json::json;
use test_support::{
    agent::{agent, logging_events, plain, reloaded},
    clock, provider, registry,
    server::{Answer, Server},
    shared_lines,
};
use toolwright::{
    Agent, Conversation, Error, ErrorKind, Format, Input, Model, ModelUsage, Turn, Usage,
};

fn failing(error: Error) -> Model {
    Model::try_from_fn(move |_| Err(error.clone()))
}

fn spending(model: &str, tokens: u64, turn: Turn) -> Turn {
    turn.with_model(model).with_usage(Usage::new(tokens, 0))
}

fn tokens(usage: Vec<ModelUsage>) -> Vec<String> {
    usage.iter().map(|it| format!("{} {}", it.model(), it.usage().total_tokens())).collect()
}

#[tokio::test]
async fn a_fallback_of_another_format_goes_on_after_the_retries_and_runs_no_tool_again() {
    let first = Server::answering([
        Answer::ok(provider::calling(Format::Anthropic, &[plain("write")])),
        Answer::status(529, "", ""),
    ]);
    let second = Server::answering([Answer::ok(provider::saying(Format::Converse, "Done"))]);
    let model = provider::model(Format::Anthropic, &first.url)
        .fallback(provider::model(Format::Converse, &second.url));
    let ((agent, log), mut conversation) = (agent(model), Conversation::new());
    agent.run(&mut conversation, "Go.").await.unwrap();
    let conversation = reloaded(&conversation);
    let turns = conversation.messages().iter().filter_map(|message| message.turn());
    let answered: Vec<_> =
        turns.map(|turn| (turn.provider().unwrap(), turn.model().unwrap())).collect();
    assert_eq!(
        (answered, log.all(), first.requests().len()),
        (vec![("anthropic", "m"), ("aws.bedrock", "m")], vec!["write".into()], 4)
    );
}

#[tokio::test]
async fn only_a_failure_that_another_provider_could_cure_falls_back() {
    let cases = [
        (Error::from_response(503, ""), true),
        (Error::from_response(404, ""), true),
        (Error::from_response(401, ""), true),
        (Error::from_response(429, ""), true),
        (Error::new(ErrorKind::Timeout, ""), true),
        (Error::from_response(400, ""), false),
        (Error::from_response(400, "acme/m is not a valid model ID"), true),
        (Error::from_response(400, r#"{"message": "Invalid model: m", "code": "1500"}"#), true),
        (Error::from_response(400, r#"{"error": {"code": "model_decommissioned"}}"#), true),
        (Error::new(ErrorKind::Refused, ""), false),
        (Error::new(ErrorKind::Filtered, ""), false),
        (Error::new(ErrorKind::ContextOverflow, ""), false),
    ];
    for (error, falls_back) in cases {
        let model = failing(error.clone()).fallback(test_support::agent::script(&[]));
        assert_eq!(
            agent(model).0.run(&mut Conversation::new(), "Go.").await.is_ok(),
            falls_back,
            "{error:?}"
        );
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn of_the_recorded_400s_only_those_for_a_missing_model_fall_back() {
    let files = ["recordings/errors.jsonl", "recordings/converse.jsonl"];
    let mut missing_models = 0;
    for recording in files.into_iter().flat_map(shared_lines).filter(|it| it["status"] == 400) {
        let error = Error::from_response(400, recording["body"].as_str().unwrap());
        if error.kind() != ErrorKind::Provider {
            continue;
        }
        let words = ["does not exist", "nonexistent", "model identifier"];
        let is_missing = words.iter().any(|word| error.message().contains(word));
        missing_models += usize::from(is_missing);
        let agent = agent(failing(error.clone()).fallback(test_support::agent::script(&[]))).0;
        assert_eq!(agent.run(&mut Conversation::new(), "Go.").await.is_ok(), is_missing, "{error}");
    }
    assert!(missing_models >= 8, "{missing_models}");
}

#[tokio::test]
async fn claude_and_its_fallback_on_openrouter_each_keep_their_thinking() {
    let (up, down) =
        (Answer::ok(provider::saying(Format::Anthropic, "Yes.")), Answer::status(404, "", ""));
    let first = Server::answering([up.clone(), down.clone(), up, down]);
    let detail = json!({"format": "anthropic-claude-v1", "signature": "SIGNED"});
    let message = json!({"content": "Yes.", "reasoning_details": [detail]});
    let answer = json!({"choices": [{"message": message, "finish_reason": "stop"}]});
    let second = Server::answering([Answer::ok(answer.to_string())]);
    let fallback = Model::chat("anthropic/m").base_url(&second.url).connect_timeout(clock::HOUR);
    let agent = agent(provider::model(Format::Anthropic, &first.url).fallback(fallback)).0;
    let mut conversation = Conversation::new();
    for _ in 0..4 {
        agent.run(&mut conversation, "Go.").await.unwrap();
    }
    let signatures = |server: Server| {
        Vec::from_iter(server.requests().iter().map(|it| it.text.matches("SIGNED").count()))
    };
    assert_eq!((signatures(first), signatures(second)), (vec![0, 1, 1, 2], vec![0, 1]));
}

#[tokio::test]
async fn a_fallback_does_not_get_the_first_models_body_fields() {
    let server = Server::answering([Answer::ok(provider::saying(Format::Chat, "Done"))]);
    let model = failing(Error::from_response(503, "")).body_field("thinking", true);
    agent(model.fallback(provider::model(Format::Chat, &server.url)))
        .0
        .run(&mut Conversation::new(), "Go.")
        .await
        .unwrap();
    assert!(server.requests()[0].json["thinking"].is_null());
}

#[tokio::test]
async fn the_tokens_of_a_model_that_failed_are_its_own_whether_or_not_another_answers() {
    let broken =
        Error::new(ErrorKind::Incomplete, "").with_turn(spending("first", 5, Turn::saying("")));
    let answering = Model::scripted([spending("second", 7, Turn::saying("Done"))]);
    for (last, expected) in [
        (answering, &["first 5", "second 7"][..]),
        (failing(Error::from_response(503, "")), &["first 5"]),
    ] {
        let mut conversation = Conversation::new();
        _ = agent(failing(broken.clone()).fallback(last)).0.run(&mut conversation, "Go.").await;
        assert_eq!(tokens(reloaded(&conversation).usage_by_model()), expected);
    }
}

#[tokio::test]
async fn usage_by_model_includes_sub_agents() {
    let inner =
        Agent::new(Model::scripted([spending("small", 3, Turn::saying("Found"))]), registry([]));
    let asking = Turn::calling([("helper", json!({"task": "Find."}))]);
    let model = Model::scripted([
        spending("large", 10, asking),
        spending("large", 20, Turn::saying("Done")),
    ]);
    let agent = Agent::new(model, registry([inner.into_tool("helper", "Helps.").unwrap()]));
    let reply = agent.run(&mut Conversation::new(), "Go.").await.unwrap();
    assert_eq!(tokens(reply.usage_by_model()), ["large 30", "small 3"]);
}

#[test]
fn tokens_that_an_older_release_counted_are_in_an_entry_without_names() {
    let conversation =
        Conversation::from_json(include_str!("../../fixtures/v1/every_provider.json")).unwrap();
    assert_eq!(
        tokens(conversation.usage_by_model()),
        [format!(" {}", conversation.usage().total_tokens())]
    );
}

#[tokio::test]
async fn a_fallback_with_a_wrong_setting_is_skipped() {
    let down = Model::try_from_fn(|_| Err(toolwright::Error::new(ErrorKind::Timeout, "Late.")));
    let model = down
        .fallback(Model::chat("m").base_url("nowhere"))
        .fallback(test_support::agent::script(&[]));
    let reply =
        test_support::agent::agent(model).0.run(&mut Conversation::new(), "Go.").await.unwrap();
    assert_eq!(reply.text(), Some("Done"));
}

#[tokio::test]
async fn a_fallback_that_takes_no_pdf_is_skipped_with_a_warning() {
    let server = Server::answering([Answer::ok(provider::saying(Format::Chat, "No PDF."))]);
    let model = failing(Error::new(ErrorKind::Timeout, "Late."))
        .fallback(Model::from_env("ollama:m").unwrap().base_url(&server.url))
        .fallback(test_support::agent::script(&[]));
    let (agent, events) = logging_events(agent(model).0);
    let prompt = Input::from("Read.").with_document("plan.pdf", "application/pdf", b"%PDF-plan");
    let reply = agent.run(&mut Conversation::new(), prompt).await.unwrap();
    assert_eq!(reply.text(), Some("Done"));
    assert!(events.all()[0].contains("ollama takes no PDF"), "{:?}", events.all());
}
