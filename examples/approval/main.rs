//! A support desk in the browser, whose larger refunds wait for approval. Reload the page or restart the
//! server at any point, and the conversation goes on.
//!
//! ```sh
//! cargo run --features approval --example approval
//! ```
//!
//! Then open <http://127.0.0.1:3000>. The user is named in the path to keep the example short. A real
//! service authenticates.

mod desk;
mod feed;
mod orders;
mod routes;
mod script;
mod tools;

use std::time::Duration;

use toolwright::{Agent, Compaction, Model};
use toolwright_store::Store;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    // After a crash in mid-call, the conversation is busy until the call's lease ends.
    let store = Store::sqlite("desk.db")?.with_lease(Duration::from_secs(5));
    let pace = std::env::var("DESK_PACE_MS").map_or(Ok(500), |millis| millis.parse())?;
    let pace = Duration::from_millis(pace);
    let registry = tools::registry()?
        .with_state(orders::Orders::open("desk.db")?)
        .with_state(tools::Pace(pace));
    let agent = Agent::new(
        support::model(Model::custom(script::Script { pause: pace }))?,
        registry,
    )
    .instructions(
        "You work at a shop's support desk. Check the parcel and the payment before a refund.",
    )
    .compaction(Compaction::new().at_tokens(50_000));

    let port = std::env::args().nth(1).map_or(Ok(3000), |port| port.parse())?;
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    println!("Listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, routes::router(desk::Desk::new(agent, store))).await?)
}
