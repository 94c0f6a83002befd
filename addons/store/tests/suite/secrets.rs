//! A credential in a tool's failure is in no row and no reply.

use std::sync::{Arc, Mutex};

use toolwright::{Registry, ToolError, tool};

use crate::{
    jobs::{next_calls, submit},
    place::Place,
    shop::{ID, Shop},
};

on_both_databases![
    a_credential_in_a_failure_is_stored_nowhere,
    text_that_a_hook_replaced_is_stored_nowhere,
];

const SECRET: &str = "Zx9Qw7Lm3Kp";

struct Cause(String);

/// End the run.
#[tool]
async fn abort(#[state] cause: &Cause) -> Result<(), ToolError> {
    Err(ToolError::fatal(cause.0.clone()))
}

/// Panic.
#[tool]
async fn crash(#[state] cause: &Cause) {
    panic!("{}", cause.0)
}

/// The rows after each step, the events and the replies of a run of each tool.
async fn all_that_is_shown(place: &Place, cause: String, hook: fn(Registry) -> Registry) -> String {
    let shown = Arc::new(Mutex::new(String::new()));
    let (heard, tools) = (shown.clone(), Registry::new([abort_tool(), crash_tool()]).unwrap());
    let agent = Shop::new().agent_with_tools(hook(tools)).with_state(Cause(cause));
    let agent = agent.on_event(move |event| *heard.lock().unwrap() += &format!("{event:?}"));
    let mut stored = String::new();
    for tool in ["crash", "abort"] {
        let job = submit(place, tool).await;
        while let Some(key) = next_calls(&job, &agent).await.first() {
            job.execute(&agent, key).await.unwrap();
            stored += &place.bodies(ID).await;
        }
        stored += &format!("{:?} {}", job.reply().await, place.bodies(ID).await);
    }
    stored + &shown.lock().unwrap()
}

async fn a_credential_in_a_failure_is_stored_nowhere(place: Place) {
    let cause = format!("no route to postgres://app:{SECRET}@db or https://shop/?api_key={SECRET}");
    let shown = all_that_is_shown(&place, cause, |tools| tools).await;
    assert!(shown.contains("no route to") && !shown.contains(SECRET), "{shown}");
}

async fn text_that_a_hook_replaced_is_stored_nowhere(place: Place) {
    let hook =
        |tools: Registry| tools.wrap(|_, next| async { next.run().await.with_text("Hidden.") });
    let shown = all_that_is_shown(&place, format!("the door opens to {SECRET}"), hook).await;
    assert!(shown.contains("Hidden.") && !shown.contains(SECRET), "{shown}");
}
