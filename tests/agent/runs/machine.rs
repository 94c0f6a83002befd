//! Random calls, approvals, edits, answers, compactions, failures, cancels, drops and reloads,
//! against the invariants.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use fastrand::Rng;
use serde_json::{Value, json};
use test_support::{
    Log,
    agent::{kinds, reloaded},
    registry, rounds,
};
use toolwright::{
    Agent, Call, CancelToken, Compaction, Conversation, Error, ErrorKind, Message, Model,
    OutcomeKind, Output, Stop, Tool, ToolError, Turn,
};

fn tool(name: &str) -> Tool {
    let schema = json!({"properties": {"n": {"type": "integer", "maximum": 8}}, "required": ["n"]});
    let run = |arguments: Value, call: Call| async move {
        call.state::<Log>()?.add(format!("{} {} {}", call.name(), call.key(), arguments["n"]));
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
    Model::try_from_fn(move |request| {
        let mut calls = request.history().iter().filter_map(Message::turn).flat_map(Turn::calls);
        assert!(calls.all(|call| call.outcome().is_some()), "the model saw a call with no result");
        let mut rng = rng.lock().unwrap();
        if request.is_for_summary() {
            return Ok(Turn::saying(if rng.u8(..4) > 0 { "The summary." } else { "" }));
        }
        if request.history().len() > 6 {
            return Err(Error::new(ErrorKind::ContextOverflow, "Too long."));
        }
        let names = ["read", "write", "alone", "pay", "pay_alone", "ask", "pay_ask", "unknown"];
        let calls =
            (0..rng.u8(..5)).map(|_| (rng.choice(names).unwrap(), json!({"n": rng.u8(..10)})));
        Ok(Turn::calling(calls.collect::<Vec<_>>()))
    })
}

/// Runs or resumes. After `patience`, the run is cancelled or its future is dropped.
async fn drive(
    agent: &Agent,
    conversation: &mut Conversation,
    rng: &mut Rng,
    has_prompt: bool,
) -> Option<Stop> {
    let patience = Duration::from_millis(if rng.bool() { rng.u64(..12_000) } else { 1_000_000 });
    let (token, is_graceful) = (CancelToken::new(), rng.bool());
    let agent = agent.clone().cancel_on(token.clone());
    let run = async {
        if has_prompt {
            agent.run(conversation, "Go.").await
        } else {
            agent.resume(conversation).await
        }
    };
    let interrupt = async {
        tokio::time::sleep(patience).await;
        if is_graceful {
            token.cancel();
            std::future::pending::<()>().await;
        }
    };
    tokio::select! {
        biased;
        reply = run => reply.ok().map(|reply| reply.stop()),
        () = interrupt => None,
    }
}

fn check_stop(stop: Stop, conversation: &Conversation, seed: u64) {
    if stop != Stop::Cancelled {
        let waits = matches!(stop, Stop::NeedsApproval | Stop::NeedsAnswer);
        assert_eq!(kinds(conversation).contains(&None), waits, "seed {seed}");
        assert_eq!(conversation.pending().is_empty(), stop != Stop::NeedsApproval, "seed {seed}");
        assert!(stop != Stop::NeedsAnswer || !conversation.suspended().is_empty(), "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn one_result_per_call_no_unapproved_run_and_no_second_effect() {
    let tools = registry([
        tool("read").read_only(),
        tool("write").timeout(Duration::from_secs(7)),
        tool("alone").exclusive(),
        tool("pay").confirm(),
        tool("pay_alone").confirm().exclusive(),
        tool("ask").answered_later(),
        tool("pay_ask").confirm().exclusive().answered_later(),
    ]);
    let (mut payments, mut seen_kinds) = (0, HashSet::new());
    let (mut edits, mut answers, mut summaries, mut stops) = (0, 0, 0, HashSet::new());
    for seed in 0..rounds(200) as u64 {
        let (mut rng, log, store) =
            (Rng::with_seed(seed), Log::default(), Arc::new(Mutex::new(Conversation::new())));
        let (saved, luck) = (store.clone(), Mutex::new(rng.fork()));
        let agent = Agent::new(random_model(seed), tools.clone().max_concurrency(2))
            .with_state(log.clone())
            .compaction(Compaction::new());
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
        let (mut conversation, mut stale) = (Conversation::new(), Conversation::new());
        // For each key, the amounts that an approver said yes to.
        let mut approved = HashMap::<String, Vec<Value>>::new();
        for _ in 0..40 {
            let waiting =
                (rng.choice(conversation.pending()), rng.choice(conversation.suspended()));
            match (rng.u8(..12), waiting) {
                (0, _) => conversation = reloaded(&store.lock().unwrap()),
                (1, _) if rng.bool() => stale = reloaded(&store.lock().unwrap()),
                (1, _) => conversation = stale.clone(),
                (2, (Some(pending), _)) => conversation.deny(pending.key(), "No.").unwrap(),
                (3..=5, (Some(pending), _)) => {
                    conversation.approve(pending.key()).unwrap();
                    approved
                        .entry(pending.key().to_owned())
                        .or_default()
                        .push(pending.arguments()["n"].clone());
                }
                (6..=7, (Some(pending), _)) => {
                    let amount = json!(rng.u8(..10));
                    conversation.approve_edited(pending.key(), json!({"n": amount})).unwrap();
                    approved.entry(pending.key().to_owned()).or_default().push(amount);
                }
                (2..=7, (_, Some(asked))) => {
                    conversation.answer(asked.key(), format!("For {}", asked.key())).unwrap()
                }
                (8, _) if rng.bool() => conversation.compact("By hand.", rng.usize(..3)).unwrap(),
                (choice, _) => {
                    let before = conversation.revision();
                    if let Some(stop) =
                        drive(&agent, &mut conversation, &mut rng, choice <= 4).await
                    {
                        check_stop(stop, &conversation, seed);
                        let is_saved = json!(conversation) == json!(*store.lock().unwrap());
                        assert!(is_saved || conversation.revision() == before, "seed {seed}");
                        stops.insert(stop);
                    }
                }
            }
            seen_kinds.extend(kinds(&conversation));
        }
        let mut effects = HashMap::new();
        for entry in log.all().into_iter().filter(|entry| !entry.starts_with("read")) {
            let [name, key, amount] = Vec::from_iter(entry.split(' '))[..] else { unreachable!() };
            let amount: Value = amount.parse().unwrap();
            if name.starts_with("pay") {
                assert!(
                    approved.get(key).is_some_and(|yes| yes.contains(&amount)),
                    "seed {seed}: {entry} had no yes"
                );
                payments += 1;
            }
            assert!(
                effects.insert(key.to_owned(), amount).is_none(),
                "seed {seed}: {entry} ran twice"
            );
        }
        let saved = store.lock().unwrap().clone();
        for call in saved.messages().iter().filter_map(Message::turn).flat_map(Turn::calls) {
            let Some(result) = call.outcome().filter(|it| it.kind() == OutcomeKind::Success) else {
                continue;
            };
            if let Some(edit) = call.edited_arguments() {
                // A crash after the saved start suspends such a call, though its function never ran.
                let ran_on_edit = effects
                    .get(call.key())
                    .map_or(call.name() == "pay_ask", |amount| *amount == edit["n"]);
                assert!(ran_on_edit && result.text().contains(&edit.to_string()), "seed {seed}");
                edits += 1;
            }
            if call.name().ends_with("ask") {
                assert!(result.text().ends_with(&format!("For {}", call.key())), "seed {seed}");
                answers += 1;
            }
        }
        summaries += usize::from(saved.summary() == Some("The summary."));
    }
    let counts = [payments, edits, answers, summaries];
    println!("payments, edits, answers, summaries: {counts:?}");
    assert!(counts.iter().all(|count| *count >= 10), "{counts:?}");
    assert!(seen_kinds.len() == 10 && stops.contains(&Stop::Cancelled), "{seen_kinds:?} {stops:?}");
}
