//! One tool with a default and state, called three times in one turn.

mod tools;

use serde_json::{Value, json};
use toolwright::{Agent, Conversation, Message, Model, Registry, Turn};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let registry =
        Registry::new([tools::get_currency_rate_tool()])?.with_state(tools::Bank::SAMPLE);
    let agent =
        Agent::new(support::model(Model::from_fn(script))?, registry).on_event(support::show);

    let asked = std::env::args().nth(1);
    let prompt = asked.as_deref().unwrap_or("What are USD, EUR and CNY worth in roubles?");
    println!("The rates come from a sample table, and are not real.\n> {prompt}");
    let reply = agent.run(&mut Conversation::new(), prompt).await?;
    anyhow::ensure!(reply.text().is_some(), "stopped early: {:?}", reply.stop());
    Ok(())
}

fn script(history: &[Message]) -> Turn {
    let results = support::last_results(history);
    if results.is_empty() {
        let call = |code: &str| ("get_currency_rate", json!({"base": code}));
        return Turn::calling(["USD", "EUR", "CNY"].map(call));
    }
    let rates = results.iter().filter_map(|result| serde_json::from_str::<Value>(result).ok());
    let line = |rate: Value| {
        format!("1 {} is {} RUB.", rate["base"].as_str().unwrap_or("?"), rate["rate"])
    };
    Turn::saying(rates.map(line).collect::<Vec<_>>().join(" "))
}
