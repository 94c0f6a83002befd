//! The loop against a real llama.cpp server. Its model is tiny, and only proves the wire.

use test_support::{Log, registry};
use toolwright::{Agent, Conversation, Model, tool};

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

#[tokio::test]
#[ignore = "needs ../shared/local-model/serve"]
async fn a_real_model_calls_a_tool_and_answers_from_its_result() {
    let url = std::env::var("LOCAL_MODEL_URL").expect("run this under ../shared/local-model/serve");
    let models = [
        Model::chat("local").base_url(format!("{url}/v1")),
        Model::responses("local").base_url(format!("{url}/v1")),
        Model::anthropic("local").base_url(&url),
    ];
    for (model, stream) in models.iter().flat_map(|model| [(model, false), (model, true)]) {
        let (log, mut conversation) = (Log::default(), Conversation::new());
        let model = model.clone().stream(stream).temperature(0.0).max_output_tokens(200);
        let agent = Agent::new(model, registry([get_currency_rate_tool()])).with_state(log.clone());
        let reply =
            agent.run(&mut conversation, "What is the exchange rate of USD in RUB?").await.unwrap();
        assert!(
            reply.text().is_some_and(|text| text.contains("91.37")),
            "{agent:?} {stream}: {conversation:#?}"
        );
        assert!(log.all() == ["USD RUB"] && reply.usage().output_tokens() > 0, "{:?}", log.all());
    }
}
