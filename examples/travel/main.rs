//! Two steps with real date types. The scripted model makes a slip, and corrects it from the refusal.

mod tools;

use serde_json::json;
use toolwright::{Agent, Conversation, Message, Model, Registry, Turn};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let registry = Registry::new([tools::get_weather_tool(), tools::book_hotel_tool()])?;
    let agent =
        Agent::new(support::model(Model::from_fn(script))?, registry).on_event(support::show);

    let prompt =
        "If Lisbon is dry on 2027-04-30, book a room from then for two nights for Test Guest.";
    println!("> {prompt}");
    let reply = agent.run(&mut Conversation::new(), prompt).await?;
    anyhow::ensure!(reply.text().is_some(), "stopped early: {:?}", reply.stop());
    Ok(())
}

fn script(history: &[Message]) -> Turn {
    let book = |check_out: &str| {
        let guests = json!([{"name": "Test Guest"}]);
        let stay = json!({"city": "Lisbon", "check_in": "2027-04-30", "check_out": check_out, "guests": guests});
        Turn::calling([("book_hotel", stay)])
    };
    match history.len() {
        1 => Turn::calling([("get_weather", json!({"city": "Lisbon", "date": "2027-04-30"}))]),
        2 => book("2027-04-32"),
        3 => book("2027-05-02"),
        _ => Turn::saying(support::last_results(history).concat()),
    }
}
