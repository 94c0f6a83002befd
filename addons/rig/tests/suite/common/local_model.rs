//! The framework's loop against a real llama.cpp server.

use toolwright::{Format, tool};

use super::{
    Endpoint,
    tools::{Log, logged},
};
use crate::converse;

/// Get the exchange rate between two currencies.
#[tool]
async fn get_currency_rate(base: &str, quote: &str, #[state] log: &Log) -> String {
    let rate = format!("1 {base} = 91.37 {quote}");
    log.add(&rate);
    rate
}

#[tokio::test]
#[ignore = "needs ../shared/local-model/serve"]
async fn a_real_model_answers_from_a_result() {
    let url = std::env::var("LOCAL_MODEL_URL").expect("run this under ../shared/local-model/serve");
    for format in [Format::Chat, Format::Responses, Format::Anthropic] {
        for streams in [false, true] {
            let (registry, log) = logged([get_currency_rate_tool()]);
            let endpoint = Endpoint { format, url: url.clone(), streams };
            let answer = converse(&registry, &endpoint).await;
            assert!(
                answer.as_ref().is_ok_and(|it| it.contains("91.37")),
                "{endpoint:?} {answer:?}"
            );
            assert_eq!(log.all(), ["1 USD = 91.37 RUB"], "{endpoint:?}");
        }
    }
}
