//! toolwright beside async-openai, which keeps the client and the loop.
//!
//! It needs `OPENAI_API_KEY`, and takes `OPENAI_BASE_URL` and a model's name as its argument.

#[path = "../currency/tools.rs"]
mod tools;

use async_openai::{Client, types::chat::CreateChatCompletionRequest};
use serde_json::{from_value, json};
use toolwright::{Format, Registry};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    anyhow::ensure!(std::env::var_os("OPENAI_API_KEY").is_some(), "set OPENAI_API_KEY");
    let registry =
        Registry::new([tools::get_currency_rate_tool()])?.with_state(tools::Bank::SAMPLE);
    let client = Client::new();
    let mut request = CreateChatCompletionRequest {
        model: std::env::args().nth(1).unwrap_or("gpt-4.1-mini".to_owned()),
        messages: vec![from_value(
            json!({"role": "user", "content": "What is USD worth in roubles?"}),
        )?],
        tools: from_value(json!(registry.definitions(Format::Chat)))?,
        ..Default::default()
    };
    for _ in 0..10 {
        let response = client.chat().create(request.clone()).await?;
        // The SDK keeps each call's arguments as text, so nothing that the model said is lost.
        let turn = registry.dispatch(Format::Chat, &serde_json::to_string(&response)?).await?;
        if turn.is_final() {
            println!("{}", turn.text());
            return Ok(());
        }
        for message in turn.into_messages() {
            request.messages.push(from_value(message)?);
        }
    }
    anyhow::bail!("no answer after 10 steps")
}
