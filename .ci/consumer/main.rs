//! A program with no dependency but toolwright, under another name and the strictest lints.
#![deny(warnings, missing_docs, clippy::pedantic)]
#![forbid(unsafe_code)]

use std::task::{Context, Poll, Waker};

use renamed::{Format, tool};

/// Shout a text.
#[tool(crate = renamed, read_only)]
pub async fn shout(
    /// What to shout.
    #[arg(max_len = 9)]
    text: &str,
    #[arg(default = 2)] times: usize,
) -> String {
    std::future::ready(text.to_uppercase().repeat(times)).await
}

fn main() -> Result<(), renamed::Error> {
    assert_eq!(dependency::hidden_tool().name(), "hidden");
    let registry = renamed::collect!()?;
    assert_eq!(registry.len(), 1, "a dependency's tool slipped in");
    let call = std::pin::pin!(registry.call(Format::Chat, "shout", r#"{"text": "ok"}"#));
    let polled = call.poll(&mut Context::from_waker(Waker::noop()));
    assert!(matches!(polled, Poll::Ready(outcome) if outcome.text() == "OKOK"));
    Ok(())
}
