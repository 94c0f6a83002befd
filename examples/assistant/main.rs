//! A prompt loop with a calendar and mail. It asks before sending, and writes to `assistant-data/`.

mod tools;

use std::io::{Write, stdin, stdout};

use serde_json::json;
use toolwright::{Agent, Conversation, Decision, Message, Model, Pending, Registry, Turn};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let registry = Registry::new([tools::create_event_tool(), tools::send_email_tool()])?
        .with_state(tools::Folder("assistant-data".into()))
        .on_approval(|pending, _| confirm(pending));
    let now = chrono::DateTime::<chrono::Utc>::from(std::time::SystemTime::now());
    let agent = Agent::new(support::model(Model::from_fn(script))?, registry)
        .instructions(format!(
            "You keep the user's calendar and mail. Today is {}.",
            now.date_naive()
        ))
        .on_event(support::show);

    println!(
        "Try: Plan a review at 10:00 UTC on 4 January, and tell team@example.com. An empty line ends."
    );
    let mut conversation = Conversation::new();
    while let Some(prompt) = ask("> ".to_owned()).await.filter(|line| !line.is_empty()) {
        match agent.run(&mut conversation, prompt).await {
            Ok(reply) if reply.text().is_none() => println!("(stopped: {:?})", reply.stop()),
            Ok(_) => {}
            Err(error) => eprintln!("{error:?}"),
        }
    }
    Ok(())
}

async fn confirm(pending: Pending) -> Decision {
    let shown = support::printable(&format!("{:#}", pending.arguments()));
    let answer = ask(format!("Run {} with {shown}? [y/N] ", pending.name())).await;
    match answer.unwrap_or_default().to_lowercase().as_str() {
        "y" | "yes" => Decision::Approve,
        _ => Decision::Deny("The user said no.".to_owned()),
    }
}

/// The next line, or `None` at the end of the input.
async fn ask(question: String) -> Option<String> {
    let read = tokio::task::spawn_blocking(move || {
        print!("{question}");
        stdout().flush().ok()?;
        stdin().lines().next()?.ok()
    });
    read.await.ok()?.map(|line| line.trim().to_owned())
}

/// Does the same two things whatever it is asked.
fn script(history: &[Message]) -> Turn {
    let results = support::last_results(history);
    if !results.is_empty() {
        return Turn::saying(results.join(" "));
    }
    let email =
        json!({"to": "team@example.com", "subject": "Review", "body": "4 January, 10:00 UTC."});
    let event = json!({"title": "Review", "start": "2027-01-04T10:00:00Z"});
    Turn::calling([("create_event", event), ("send_email", email)])
}
