//! Refunds that wait for approval, on any number of workers. docs/temporal.md has the commands.
//!
//! It uses the server in `TEMPORAL_URL` or on this machine, and the PostgreSQL database in
//! `DATABASE_URL` or the file `refunds.db`.

use std::{env, error::Error};

use serde_json::json;
use toolwright::{Agent, Call, Event, Message, Model, Registry, Stop, Turn, tool};
use toolwright_store::Store;
use toolwright_temporal::{Client, Worker, connect};

const TASK_QUEUE: &str = "refunds";
const USAGE: &str =
    "usage: refunds worker | send <customer> <prompt> | approve <customer> | deny <customer>";

struct Customer(String);

/// Refund an order.
#[tool(confirm)]
async fn refund(#[state] customer: &Customer, #[state] call: &Call, order: u32) -> String {
    // A payment service would take the call's key as its idempotency key.
    format!("Order {order} of {} is refunded, with the receipt {}.", customer.0, call.key())
}

/// Stands in for `Model::from_env()`: it refunds the number in the prompt, and repeats the result.
fn model() -> Model {
    Model::from_fn(|history| match history.last() {
        Some(Message::Assistant(turn)) => {
            let results = turn.calls().iter().filter_map(|call| call.outcome());
            Turn::saying(results.map(|result| result.text()).collect::<String>())
        }
        prompt => {
            let mut words = prompt.map_or("", Message::text).split([' ', '.']);
            match words.find_map(|word| word.parse::<u32>().ok()) {
                Some(order) => Turn::calling([("refund", json!({"order": order}))]),
                None => Turn::saying("Which order?"),
            }
        }
    })
}

fn worker(store: Store) -> Result<Worker, toolwright::Error> {
    let agent = Agent::new(model(), Registry::new([refund_tool()])?);
    // Here a conversation's id is its customer's name.
    Ok(Worker::new(store, move |id| {
        let agent = agent.clone().with_state(Customer(id.clone())).on_event(move |event| {
            if let Event::CallRunning { name, .. } = event {
                println!("{id}: running {name}");
            }
        });
        async { Ok(agent) }
    }))
}

async fn show_reply(client: &Client, id: &str) -> Result<(), toolwright::Error> {
    let reply = client.reply(id).await?;
    match reply.stop() {
        Stop::NeedsApproval => {
            for call in client.pending(id).await? {
                println!("Waiting for approval: {} {}", call.name(), call.arguments());
            }
        }
        stop => println!("{}", reply.text().unwrap_or(&format!("Stopped: {stop:?}"))),
    }
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let store = match env::var("DATABASE_URL") {
        Ok(url) => Store::postgres(&url).await?,
        Err(_) => Store::sqlite("refunds.db")?,
    };
    let url = env::var("TEMPORAL_URL").unwrap_or("http://127.0.0.1:7233".into());
    let temporal = connect(&url, "default").await?;
    let client = Client::new(temporal.clone(), store.clone(), TASK_QUEUE);

    let arguments: Vec<String> = env::args().skip(1).collect();
    let id = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["worker"] => {
            let interrupted = async { _ = tokio::signal::ctrl_c().await };
            return Ok(worker(store)?.run(temporal, TASK_QUEUE, interrupted).await?);
        }
        ["send", id, prompt] => client.send(id, prompt).await.map(|()| id)?,
        [decision @ ("approve" | "deny"), id] => {
            let call = client.pending(id).await?.pop().ok_or("nothing waits for approval")?;
            match decision {
                "approve" => client.approve(id, call.key()).await?,
                _ => client.deny(id, call.key(), "A manager said no.").await?,
            }
            id
        }
        _ => return Err(USAGE.into()),
    };
    Ok(show_reply(&client, id).await?)
}
