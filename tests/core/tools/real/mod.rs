//! Arguments that are real: choices, guards, grounding and binding.

mod airline;
mod binding;
mod choices;
mod grounding;
mod guards;
mod inspecting;

use serde_json::Value;
use toolwright::{Format, Outcome, Pending, Registry, Turn};

async fn call(registry: &Registry, name: &str, arguments: Value) -> Outcome {
    registry.call(Format::Mcp, name, &arguments.to_string()).await
}

/// A turn of one call that has been reviewed, and the question about it if there is one.
async fn reviewed(registry: &Registry, name: &str, arguments: Value) -> (Turn, Option<Pending>) {
    let mut turn = Turn::calling([(name, arguments)]);
    let pending = registry.review(&mut turn).await.pop();
    (turn, pending)
}

/// A turn of one call that was asked about and approved, as another process would load it.
async fn approved(registry: &Registry, name: &str, arguments: Value) -> Turn {
    let (mut turn, pending) = reviewed(registry, name, arguments).await;
    turn.approve(pending.unwrap().key()).unwrap();
    test_support::through_json(&turn)
}

async fn finish(registry: &Registry, mut turn: Turn) -> Outcome {
    registry.run(&mut turn).await;
    turn.calls()[0].outcome().unwrap().clone()
}
