//! What the examples share: the choice of model, and printing a run as it happens.

use std::io::Write;

use toolwright::{Error, Event, Message, Model};

/// The model that `TOOLWRIGHT_MODEL` names, or else the example's stand-in.
pub fn model(scripted: Model) -> Result<Model, Error> {
    match std::env::var("TOOLWRIGHT_MODEL").ok().filter(|name| !name.trim().is_empty()) {
        Some(name) => real_model(&name),
        None => {
            println!("Using a scripted model. For a real one, set TOOLWRIGHT_MODEL=provider:name");
            println!("and add `--features real-model` to `cargo run`.\n");
            Ok(scripted)
        }
    }
}

#[cfg(feature = "real-model")]
fn real_model(name: &str) -> Result<Model, Error> {
    Ok(Model::from_env(name)?.stream(true))
}

#[cfg(not(feature = "real-model"))]
fn real_model(_: &str) -> Result<Model, Error> {
    let advice = "TOOLWRIGHT_MODEL is set, but this build has no HTTP client; \
                  add `--features real-model` to `cargo run`";
    Err(Error::new(toolwright::ErrorKind::Config, advice))
}

/// Prints text as it arrives, and each call and result.
pub fn show(event: &Event) {
    match event {
        Event::Text(text) => print!("{}", printable(text)),
        Event::CallStarted { name, .. } => print!("\n  -> {} ", printable(name)),
        Event::CallArguments { fragment, .. } => print!("{}", printable(fragment)),
        Event::CallFinished { call, .. } => {
            let result = call.outcome().map_or("", |outcome| outcome.text());
            println!("  <- {}: {}", printable(call.tool_name()), printable(result));
        }
        Event::Usage(_) => println!(),
        Event::Retry { reason, .. } => println!("\n(asking again: {})", printable(reason)),
        _ => {}
    }
    let _ = std::io::stdout().flush();
}

/// A model's text must not be able to steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// What the calls of the last turn gave, for a scripted model to answer from.
pub fn last_results(history: &[Message]) -> Vec<&str> {
    let calls = history.last().and_then(Message::turn).map_or(&[][..], |turn| turn.calls());
    calls.iter().filter_map(|call| Some(call.outcome()?.text())).collect()
}
