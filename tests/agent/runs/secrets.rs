//! What was removed from a failure's text is in nothing that a run shows or stores.

use std::{error::Error as _, io};

use serde_json::json;
use test_support::{
    agent::script,
    failing::{KEY, WAYS, failing},
    registry,
};
use toolwright::{Agent, Conversation, Format, Registry};

/// All that a run shows or stores of one failing call.
async fn traces(registry: Registry, how: &str) -> String {
    let events = std::sync::Arc::new(std::sync::Mutex::new(String::new()));
    let heard = events.clone();
    let agent = Agent::new(script(&[&[("fail", json!({"how": how}))]]), registry)
        .on_event(move |event| *heard.lock().unwrap() += &format!("{event:?} {}", json!(event)));
    let mut conversation = Conversation::new();
    let reply = agent.run(&mut conversation, "Go.").await;
    let message = reply.as_ref().err().map(|error| format!("{error} {}", error.message()));
    let events = events.lock().unwrap();
    format!("{reply:?} {message:?} {conversation:?} {} {events}", json!(conversation))
}

#[tokio::test]
async fn a_credential_is_in_no_trace_of_a_run() {
    for how in WAYS {
        let traces = traces(failing(&format!("no postgres://app:{KEY}@db")), how).await;
        assert!(traces.contains("app:[redacted]@db") && !traces.contains(KEY), "{how}: {traces}");
    }
}

#[tokio::test]
async fn what_a_hook_replaced_is_in_no_trace_of_a_run() {
    for how in WAYS {
        let hooked = failing("the patient is Ann")
            .wrap(|_, next| async { next.run().await.with_text("It is unavailable.") });
        let traces = traces(hooked, how).await;
        assert!(traces.contains("unavailable") && !traces.contains("Ann"), "{how}: {traces}");
    }
}

#[tokio::test]
async fn what_a_hook_replaced_does_not_come_back_through_a_sub_agent() {
    let hooked = failing("the patient is Ann")
        .wrap(|_, next| async { next.run().await.with_text("It is unavailable.") });
    let inner = Agent::new(script(&[&[("fail", json!({"how": WAYS[2]}))]]), hooked);
    let tools = registry([inner.into_tool("helper", "Help.").unwrap()]);
    let outcome = tools.call(Format::Chat, "helper", r#"{"task": "Go."}"#).await;
    assert_eq!(outcome.cause(), "tool `fail` ended the run: It is unavailable.");
}

#[tokio::test]
async fn the_application_still_has_the_original_error() {
    let text = format!("password={KEY}");
    let agent = Agent::new(script(&[&[("fail", json!({"how": WAYS[2]}))]]), failing(&text));
    let error = agent.run(&mut Conversation::new(), "Go.").await.unwrap_err();
    assert_eq!(error.source().unwrap().downcast_ref::<io::Error>().unwrap().to_string(), text);
}
