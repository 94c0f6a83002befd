//! The whole loop over async-openai's client, with saving and approval.
//!
//! It needs `OPENAI_API_KEY`, and takes `OPENAI_BASE_URL` and `OPENAI_MODEL`. Each command is a
//! process of its own, and goes on from `conversation.json`.
//!
//! ```sh
//! cargo run --features sdk --example own_backend -- 'Refund order 7.'
//! cargo run --features sdk --example own_backend -- yes    # or no
//! ```

mod backend;

use std::{env, fs, io};

use anyhow::Context;
use backend::AsyncOpenAi;
use toolwright::{Agent, Conversation, Model, Registry, tool};

const SAVED: &str = "conversation.json";

/// Pay an order back in full.
#[tool(confirm)]
async fn refund(order: u32) -> String {
    format!("Sample result: order {order} is refunded.")
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    anyhow::ensure!(env::var_os("OPENAI_API_KEY").is_some(), "set OPENAI_API_KEY");
    let input = env::args().nth(1).context("give a prompt, or `yes` or `no` for a pending call")?;
    let model = Model::custom(AsyncOpenAi {
        client: async_openai::Client::new(),
        model: env::var("OPENAI_MODEL").unwrap_or("gpt-4.1-mini".to_owned()),
    });
    let agent = Agent::new(model, Registry::new([refund_tool()])?)
        .on_event(support::show)
        .on_save(|conversation, _| async move { Ok(save(&conversation)?) });

    let mut conversation = load()?;
    match (conversation.pending().first(), input.as_str()) {
        (Some(call), "yes") => {
            conversation.approve(call.key())?;
            agent.resume(&mut conversation).await?
        }
        (Some(call), "no") => {
            conversation.deny(call.key(), "The user said no.")?;
            agent.resume(&mut conversation).await?
        }
        _ => agent.run(&mut conversation, input).await?,
    };
    if let Some(call) = conversation.pending().first() {
        println!("Run {} with {}? Answer `yes` or `no`.", call.name(), call.arguments());
    }
    Ok(())
}

fn load() -> anyhow::Result<Conversation> {
    match fs::read_to_string(SAVED) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Conversation::new()),
        read => Ok(Conversation::from_json(read?)?),
    }
}

/// For one process at a time. `examples/approval` compares revisions, so that many can share a store.
fn save(conversation: &Conversation) -> io::Result<()> {
    let draft = format!("{SAVED}.new");
    fs::write(&draft, serde_json::to_vec(conversation)?)?;
    fs::rename(draft, SAVED)
}
