//! The loop against real servers: llama.cpp and Ollama. Their model is tiny, and only proves the wire.

use test_support::{
    Log,
    agent::{count_starting, logging_events},
    registry,
};
use toolwright::{Agent, Conversation, Error, ErrorKind, Message, Model, Tool, Turn, tool};

/// Get the exchange rate between two currencies.
#[tool]
async fn get_currency_rate(
    base: String,
    #[arg(default = "RUB")] quote: String,
    #[state] log: &Log,
) -> String {
    log.add(format!("{base} {quote}"));
    format!("1 {base} = 91.37 {quote}")
}

/// Get the exchange rate between two currencies.
#[tool(name = "get_currency_rate")]
async fn with_pattern(
    #[arg(pattern = r"\S")] base: String,
    quote: String,
    #[state] log: &Log,
) -> String {
    get_currency_rate(base, quote, log).await
}

/// Get the price of a share.
#[tool]
async fn get_price(symbol: String, #[state] log: &Log) -> serde_json::Value {
    log.add(symbol);
    serde_json::json!({"price": 91.37})
}

fn llama_cpp() -> String {
    std::env::var("LOCAL_MODEL_URL").expect("run this under ../shared/local-model/serve")
}

fn ollama(name: &str) -> Model {
    assert!(
        std::env::var_os("OLLAMA_HOST").is_some(),
        "run this under ../shared/local-model/serve-ollama"
    );
    Model::from_env(format!("ollama:{name}")).unwrap()
}

/// Checks that the tool ran once and that the answer has its result. Gives the events.
async fn complete_call(model: Model, tool: Tool, prompt: &str, arguments: &str) -> Log {
    let (log, mut conversation) = (Log::default(), Conversation::new());
    let model = model.temperature(0.0).max_output_tokens(200);
    let (agent, events) =
        logging_events(Agent::new(model, registry([tool])).with_state(log.clone()));
    let reply = agent.run(&mut conversation, prompt).await.unwrap();
    assert!(
        reply.text().is_some_and(|text| text.contains("91.37")),
        "{agent:?}: {conversation:#?}"
    );
    assert!(log.all() == [arguments] && reply.usage().output_tokens() > 0, "{:?}", log.all());
    events
}

const RATE: &str = "What is the exchange rate of USD in RUB?";

#[tokio::test]
#[ignore = "needs ../shared/local-model/serve"]
async fn llama_cpp_calls_a_tool_and_answers_from_its_result() {
    let url = llama_cpp();
    let models = [
        Model::chat("local").base_url(format!("{url}/v1")),
        Model::responses("local").base_url(format!("{url}/v1")),
        Model::anthropic("local").base_url(&url),
    ];
    for (model, stream) in models.iter().flat_map(|model| [(model, false), (model, true)]) {
        complete_call(model.clone().stream(stream), get_currency_rate_tool(), RATE, "USD RUB")
            .await;
    }
}

#[tokio::test]
#[ignore = "needs ../shared/local-model/serve"]
async fn llama_cpp_refuses_an_unanchored_pattern_once_and_the_call_completes() {
    let model = Model::chat("local").base_url(format!("{}/v1", llama_cpp()));
    let events = complete_call(model, with_pattern_tool(), RATE, "USD RUB").await;
    assert_eq!([count_starting(&events, "Retry"), count_starting(&events, "Warning")], [1, 1]);
}

#[tokio::test]
#[ignore = "needs ../shared/local-model/serve-ollama"]
async fn ollama_calls_a_tool_and_answers_from_its_result() {
    for stream in [false, true] {
        let prompt = "How much is one share of IBM?";
        complete_call(ollama("tiny").stream(stream), get_price_tool(), prompt, "IBM").await;
    }
}

async fn after_a_long_history(model: Model) -> Result<u64, Error> {
    let history =
        [Message::User("word ".repeat(600).into()), Message::Assistant(Turn::saying("OK."))];
    let agent = Agent::new(model.max_output_tokens(1), registry([]));
    match agent.run(&mut Conversation::from_messages(history), "Hello").await {
        Ok(reply) => Ok(reply.usage().input_tokens()),
        Err(error) => error.turn().map(|turn| turn.usage().input_tokens()).ok_or(error),
    }
}

#[tokio::test]
#[ignore = "needs ../shared/local-model/serve-ollama"]
async fn ollama_takes_a_whole_history_or_reports_an_overflow() {
    for stream in [false, true] {
        let error = after_a_long_history(ollama("tiny").stream(stream).context_tokens(512)).await;
        assert_eq!(error.unwrap_err().kind(), ErrorKind::ContextOverflow);
    }
    assert!(after_a_long_history(ollama("tiny").context_tokens(1024)).await.unwrap() > 600);
}

#[tokio::test]
#[ignore = "needs ../shared/local-model/serve-ollama"]
async fn ollama_without_the_model_names_the_command_to_pull_it() {
    let error = after_a_long_history(ollama("absent:1b")).await.unwrap_err();
    assert!(error.message().contains("`ollama pull absent:1b`"), "{error}");
}
