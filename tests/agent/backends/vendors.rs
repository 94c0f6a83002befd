//! What particular servers need of a request.

use std::time::Duration;

use serde_json::{Value, json};
use test_support::{
    Log,
    agent::{agent, plain, tools},
    clock, example, provider, registry,
    server::{Answer, Server, Then},
};
use toolwright::{Conversation, Format, Message, ModelRequest, Turn};

/// A request whose history has a call made elsewhere, and then a prompt.
fn after_a_result(format: Format, model: &str) -> Value {
    let history = [
        Message::User("Go.".into()),
        Message::Assistant(Turn::calling([plain("look")])),
        Message::User("More.".into()),
    ];
    let request = ModelRequest::new(history, tools()).with_instructions("Be brief.");
    serde_json::from_str(&request.to_json(format, model).unwrap()).unwrap()
}

fn roles(messages: &Value) -> Vec<&str> {
    messages.as_array().unwrap().iter().map(|message| message["role"].as_str().unwrap()).collect()
}

#[test]
fn geminis_results_have_a_content_of_their_own() {
    assert_eq!(
        roles(&after_a_result(Format::Gemini, "m")["contents"]),
        ["user", "model", "user", "user"]
    );
}

#[test]
fn deepseek_gets_empty_reasoning_for_a_turn_made_elsewhere() {
    let reasoning =
        |model| after_a_result(Format::Chat, model)["messages"][2]["reasoning_content"].clone();
    assert_eq!(["deepseek-v4-flash", "m"].map(reasoning), [json!(""), Value::Null]);
}

#[test]
fn a_mistral_model_on_any_server_gets_an_answer_between_a_result_and_a_prompt() {
    for model in ["mistralai/Mistral-Small-3", "Devstral-2", "mixtral-8x7b"] {
        assert_eq!(
            roles(&after_a_result(Format::Chat, model)["messages"])[3..],
            ["tool", "assistant", "user"]
        );
    }
}

#[test]
fn claude_through_openrouter_has_cache_marks_on_the_instructions_and_the_last_message() {
    let marks =
        |model| after_a_result(Format::Chat, model).to_string().matches("cache_control").count();
    assert_eq!(["anthropic/claude-sonnet-5-6", "openai/gpt-5.5"].map(marks), [2, 0]);
}

#[test]
fn claude_through_openrouter_has_a_cache_mark_on_a_last_result() {
    let history = [Message::User("Go.".into()), Message::Assistant(Turn::calling([plain("look")]))];
    let body = ModelRequest::new(history, tools()).to_json(Format::Chat, "anthropic/claude-m");
    let result = &serde_json::from_str::<Value>(&body.unwrap()).unwrap()["messages"][2];
    assert!(
        result["role"] == "tool" && result["content"][0]["cache_control"].is_object(),
        "{result}"
    );
}

#[test]
fn converse_has_a_tool_config_once_the_history_has_calls() {
    let history = [Message::User("Go.".into()), Message::Assistant(Turn::calling([plain("look")]))];
    let has_config = |length| {
        let request = ModelRequest::new(history[..length].to_vec(), registry([]));
        request.to_json(Format::Converse, "m").unwrap().contains("toolConfig")
    };
    assert_eq!([1, 2].map(has_config), [false, true]);
}

#[tokio::test]
async fn a_stream_that_keeps_talking_has_no_time_limit() {
    let dripping = Answer::ok("")
        .then(Then::Drip("data: {\"choices\": [{\"delta\": {\"content\": \".\"}}]}\n\n"));
    let (server, pieces) = (Server::answering([dripping]), Log::default());
    let model = provider::model(Format::Chat, &server.url).stream(true).idle_timeout(clock::HOUR);
    let log = pieces.clone();
    let agent = agent(model).0.on_event(move |_| log.add(""));
    let run = tokio::spawn(async move { agent.run(&mut Conversation::new(), "Think.").await });
    clock::until(|| !pieces.all().is_empty()).await;
    clock::skip(Duration::from_secs(700)).await;
    let before = pieces.all().len();
    clock::until(|| pieces.all().len() > before + 3 || run.is_finished()).await;
    assert!(!run.is_finished());
    run.abort();
}

#[tokio::test]
async fn plain_http_needs_no_certificates() {
    let server = Server::answering([Answer::ok(provider::saying(Format::Chat, "Hello"))]);
    let (folder, mut command) = (tempfile::tempdir().unwrap(), example("currency"));
    command.env_clear().env("TOOLWRIGHT_MODEL", "local:m").env("LOCAL_BASE_URL", &server.url);
    command.env("SSL_CERT_DIR", folder.path()).env("SSL_CERT_FILE", folder.path().join("none"));
    let output = tokio::process::Command::from(command).output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
}
