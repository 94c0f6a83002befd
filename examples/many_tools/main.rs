//! 121 tools, of which each request lists five and a pair that reaches the rest. One is a sub-agent.

mod tools;

use serde_json::json;
use toolwright::{Agent, Conversation, Message, Model, Registry, Turn};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let model = support::model(Model::from_fn(script))?;
    let arithmetic = Registry::new([tools::sum_tool(), tools::percent_of_tool()])?;
    let accountant = Agent::new(model.clone(), arithmetic)
        .on_event(support::show)
        .into_tool("accountant", "Ask the accountant to calculate a tax or a total.")?;

    let registry = Registry::new(tools::back_office()?.into_iter().chain([accountant]))?;
    let prompt =
        "Show invoice 7 and its status, and calculate 20% tax on 1250. Then see where box 3 is.";
    println!("Offered of {}: {:?}\n> {prompt}", registry.len(), registry.search(prompt, 5));

    let agent = Agent::new(model, registry).route(5).on_event(support::show);
    let reply = agent.run(&mut Conversation::new(), prompt).await?;
    anyhow::ensure!(reply.text().is_some(), "stopped early: {:?}", reply.stop());
    Ok(())
}

/// Plays both agents, and tells them apart by their prompts.
fn script(history: &[Message]) -> Turn {
    const TASK: &str = "What is 20% of 1250?";
    match (history[0].text() == TASK, history.len()) {
        (true, 1) => Turn::calling([("percent_of", json!({"amount": 1250, "percent": 20}))]),
        (false, 1) => Turn::calling([
            ("show_invoice", json!({"id": 7})),
            ("accountant", json!({"task": TASK})),
        ]),
        (false, 2) => Turn::calling([("find_tools", json!({"query": "show a parcel"}))]),
        (false, 3) => {
            Turn::calling([("call_tool", json!({"name": "show_parcel", "arguments": {"id": 3}}))])
        }
        _ => Turn::saying(support::last_results(history).concat()),
    }
}
