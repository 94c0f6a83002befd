//! Random calls, approvals, failures, drops and reloads, against the three invariants.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
    time::Duration,
};

use fastrand::Rng;
use serde_json::{Value, json};
use toolwright::{Agent, Call, Conversation, Message, Model, Output, Stop, Tool, ToolError, Turn};

use super::{kinds, reloaded};
use crate::support::{Log, registry};

fn tool(name: &str) -> Tool {
    let schema = json!({"properties": {"n": {"type": "integer", "maximum": 8}}, "required": ["n"]});
    let run = |arguments: Value, call: Call| async move {
        call.state::<Log>()?.add(format!("{} {}", call.name(), call.key()));
        tokio::time::sleep(Duration::from_secs(arguments["n"].as_u64().unwrap())).await;
        match arguments["n"].as_u64() {
            Some(1) => Err(ToolError::new("failed")),
            Some(2) => Err(ToolError::fatal("fatal")),
            _ => Ok(Output::text("ok")),
        }
    };
    Tool::dynamic(name, "Act.", schema, run).unwrap()
}

fn random_model(seed: u64) -> Model {
    let rng = Mutex::new(Rng::with_seed(seed));
    Model::from_fn(move |history| {
        let mut calls = history.iter().filter_map(Message::turn).flat_map(Turn::calls);
        assert!(calls.all(|call| call.outcome().is_some()), "the model saw a call with no result");
        let mut rng = rng.lock().unwrap();
        let names = ["read", "write", "alone", "pay", "pay_alone", "unknown"];
        Turn::calling(
            (0..rng.u8(..5))
                .map(|_| (rng.choice(names).unwrap(), json!({"n": rng.u8(..10)})))
                .collect::<Vec<_>>(),
        )
    })
}

#[tokio::test(start_paused = true)]
async fn one_result_per_call_no_unapproved_run_and_no_second_effect() {
    let tools = registry([
        tool("read").read_only(),
        tool("write").timeout(Duration::from_secs(7)),
        tool("alone").exclusive(),
        tool("pay").confirm(),
        tool("pay_alone").confirm().exclusive(),
    ]);
    let (mut payments, mut seen_kinds) = (0, HashSet::new());
    for seed in 0..200 {
        let (mut rng, log, store) =
            (Rng::with_seed(seed), Log::default(), Arc::new(Mutex::new(Conversation::new())));
        let (saved, luck) = (store.clone(), Mutex::new(rng.fork()));
        let agent = Agent::new(random_model(seed), tools.clone().max_concurrency(2))
            .with_state(log.clone());
        let agent = agent.max_steps(3).max_calls(30).on_save(move |conversation, replaces| {
            let (saved, works) = (saved.clone(), luck.lock().unwrap().u8(..12) > 0);
            async move {
                tokio::time::sleep(Duration::from_millis(700)).await;
                let mut saved = saved.lock().unwrap();
                (works && saved.revision() == replaces)
                    .then(|| *saved = conversation)
                    .ok_or("not saved".into())
            }
        });
        let (mut conversation, mut stale, mut approved) =
            (Conversation::new(), Conversation::new(), HashSet::new());
        for _ in 0..40 {
            let patience =
                Duration::from_millis(if rng.bool() { rng.u64(..12_000) } else { 1_000_000 });
            match (rng.u8(..10), rng.choice(conversation.pending())) {
                (0, _) => conversation = reloaded(&store.lock().unwrap()),
                (1, _) if rng.bool() => stale = reloaded(&store.lock().unwrap()),
                (1, _) => conversation = stale.clone(),
                (2, Some(pending)) => conversation.deny(pending.key(), "No.").unwrap(),
                (3..=7, Some(pending)) => {
                    conversation.approve(pending.key()).unwrap();
                    approved.insert(pending.key().to_owned());
                }
                (2..=4, _) => {
                    _ = tokio::time::timeout(patience, agent.run(&mut conversation, "Go.")).await
                }
                _ => {
                    if let Ok(Ok(reply)) =
                        tokio::time::timeout(patience, agent.resume(&mut conversation)).await
                    {
                        let is_paused = reply.stop() == Stop::NeedsApproval;
                        assert_eq!(kinds(&conversation).contains(&None), is_paused, "seed {seed}");
                        assert_eq!(conversation.pending().is_empty(), !is_paused, "seed {seed}");
                    }
                }
            }
            seen_kinds.extend(kinds(&conversation));
        }
        let mut effects = HashSet::new();
        for entry in log.all().iter().filter(|entry| !entry.starts_with("read")) {
            let (name, key) = entry.split_once(' ').unwrap();
            assert!(effects.insert(key), "seed {seed}: {entry} ran twice");
            assert!(
                !name.starts_with("pay") || approved.contains(key),
                "seed {seed}: {entry} had no yes"
            );
            payments += usize::from(name.starts_with("pay"));
        }
    }
    assert!(payments > 100 && seen_kinds.len() == 10, "{payments} {seen_kinds:?}");
}
