//! File tools in a child process under bubblewrap, with no network and one writable folder.
//!
//! It needs Linux and the program `bwrap` (`apt install bubblewrap`).

mod tools;

use std::{path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use toolwright::{Agent, Conversation, Message, Model, Registry, Turn};
use toolwright_mcp::{Client, Server};

#[tokio::main]
async fn main() -> Result<()> {
    if std::env::args().any(|argument| argument == "--inside") {
        let registry = Registry::new([tools::read_file_tool(), tools::write_file_tool()])?;
        return Ok(Server::new(registry).serve_stdio().await?);
    }
    let parent = tempfile::tempdir()?;
    let folder = parent.path().join("work");
    std::fs::create_dir(&folder)?;
    let remote = Client::new()
        .spawn(sandboxed(&folder)?)
        .await
        .context("is bubblewrap installed and allowed?")?;
    let agent = Agent::new(support::model(Model::from_fn(script))?, remote.into_registry())
        .on_event(support::show);

    let prompt = "Write a greeting to note.txt and read it back. Then try writing ../outside.txt.";
    println!("> {prompt}");
    agent.run(&mut Conversation::new(), prompt).await?;
    ensure!(std::fs::read_dir(&parent)?.count() == 1, "something was written outside the folder");
    println!("Files in the folder: {}. Outside it: none.", std::fs::read_dir(&folder)?.count());
    Ok(())
}

/// This program again, seeing only the system's libraries and `folder`.
fn sandboxed(folder: &Path) -> Result<Command> {
    let mut bwrap = Command::new("bwrap");
    bwrap.args([
        "--unshare-all",
        "--cap-drop",
        "ALL",
        "--die-with-parent",
        "--new-session",
        "--clearenv",
    ]);
    for libraries in ["/usr", "/lib", "/lib64"] {
        bwrap.args(["--ro-bind-try", libraries, libraries]);
    }
    bwrap.arg("--ro-bind").arg(std::env::current_exe()?).arg("/tools");
    bwrap.arg("--bind").arg(folder).arg("/files");
    bwrap.args(["--remount-ro", "/", "--chdir", "/files", "/tools", "--inside"]);
    Ok(bwrap)
}

fn script(history: &[Message]) -> Turn {
    let write =
        |path: &str| Turn::calling([("write_file", json!({"path": path, "text": "Hello."}))]);
    match history.len() {
        1 => write("note.txt"),
        2 => Turn::calling([("read_file", json!({"path": "note.txt"}))]),
        3 => write("../outside.txt"),
        _ => Turn::saying(format!(
            "Writing outside gave: {}",
            support::last_results(history).concat()
        )),
    }
}
