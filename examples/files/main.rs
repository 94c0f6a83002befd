//! A small coding toolbox, written on a trait with ordinary rustdoc. `tools.json` is what a model gets.
//!
//! It works on a sample project in `files-data`. With a real model, give your prompt as the argument.

mod folder;
mod tools;

use std::{fs, sync::Arc};

use serde_json::json;
use tools::Files;
use toolwright::{Agent, Conversation, Model, Registry, Turn};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    fs::create_dir_all("files-data")?;
    fs::write("files-data/settings.py", "host = 'localhost'\nretries = 3\n")?;
    let files: Arc<dyn Files> = Arc::new(folder::Folder::new("files-data")?);
    let agent = Agent::new(support::model(script())?, Registry::new(files.tools())?);

    let prompt = std::env::args().nth(1).unwrap_or("Raise the number of retries to 5.".to_owned());
    println!("> {prompt}");
    let reply = agent.on_event(support::show).run(&mut Conversation::new(), prompt).await?;
    anyhow::ensure!(reply.text().is_some(), "stopped early: {:?}", reply.stop());
    Ok(())
}

fn script() -> Model {
    let edits = json!([{"old": "retries = 3", "new": "retries = 5"}]);
    Model::scripted([
        Turn::calling([("grep", json!({"pattern": "retr(y|ies)"}))]),
        Turn::calling([("edit", json!({"path": "settings.py", "edits": edits}))]),
        Turn::calling([("read", json!({"path": "settings.py"}))]),
        Turn::saying("It now retries 5 times."),
    ])
}
