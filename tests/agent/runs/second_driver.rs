//! A driver on the public API alone, which keeps nothing in memory between two steps.

use std::{
    collections::{HashSet, VecDeque},
    time::Duration,
};

use fastrand::Rng;
use serde_json::{Value, json};
use test_support::{
    Log,
    agent::{kinds, reloaded},
    registry, through_json,
};
use toolwright::{
    Agent, Call, Conversation, Error, ErrorKind, Model, Output, Run, Step, Stop, Tool, ToolError,
    Turn, Usage,
};

const PATIENCE: Duration = Duration::from_secs(60);

/// With `n` at 1 it fails, at 2 it is fatal, and at 3 its first run never ends.
fn tool(name: &str) -> Tool {
    let schema = json!({"properties": {"n": {"type": "integer", "maximum": 8}}, "required": ["n"]});
    let run = |arguments: Value, call: Call| async move {
        let (log, entry) = (call.state::<Log>()?, format!("{} {}", call.name(), call.key()));
        let is_first = !log.all().contains(&entry);
        log.add(entry);
        match arguments["n"].as_u64() {
            Some(1) => Err(ToolError::new("failed")),
            Some(2) => Err(ToolError::fatal("fatal")),
            Some(3) if is_first => std::future::pending().await,
            _ => Ok(Output::text("ok")),
        }
    };
    Tool::dynamic(name, "Act.", schema, run).unwrap()
}

/// The turn depends on the seed and the history alone, so that a fresh model gives the same.
fn random_model(seed: u64) -> Model {
    Model::try_from_fn(move |request| {
        let mut rng = Rng::with_seed(seed << 16 | request.history().len() as u64);
        let usage = Usage::new(rng.u64(..100), 10);
        if rng.u8(..40) == 0 {
            let cut_off = Turn::saying("Wel").with_usage(usage);
            return Err(Error::new(ErrorKind::CutOff, "cut off").with_turn(cut_off));
        }
        let call = |_| {
            let names = ["read", "write", "alone", "pay", "pay_alone", "unknown"];
            let (name, n) = (rng.choice(names).unwrap(), json!({"n": rng.u8(..10)}));
            match rng.u8(..12) {
                0 => ("helper", json!({"task": "Help."})),
                1 => ("final_answer", json!({"arguments": rng.u16(..300)})),
                2 => ("find_tools", json!({"query": name})),
                3 => ("call_tool", json!({"name": name, "arguments": n})),
                _ => (name, n),
            }
        };
        let count = (usage.input_tokens() % 5) as usize;
        Ok(Turn::calling((0..count).map(call).collect::<Vec<_>>()).with_usage(usage))
    })
}

fn fresh_agent(seed: u64, log: &Log) -> Agent {
    let helping = Model::scripted([
        Turn::calling([("write", json!({"n": 0})), ("pay", json!({"n": 0}))])
            .with_usage(Usage::new(150, 10)),
        Turn::saying("Helped.").with_usage(Usage::new(50, 10)),
    ]);
    let helper = Agent::new(helping, registry([tool("write"), tool("pay").confirm()]));
    let tools = registry([
        tool("read").read_only(),
        tool("write"),
        tool("alone").exclusive(),
        tool("pay").confirm(),
        tool("pay_alone").confirm().exclusive(),
        helper.into_tool("helper", "Help.").unwrap(),
    ]);
    let tools = tools.max_concurrency(2).max_calls_per_turn(3).with_state(log.clone());
    let agent = Agent::new(random_model(seed), tools).max_steps(3).max_total_tokens(250);
    let agent = agent.max_calls(20).max_calls_of("write", 3).max_repeated_failures(2);
    if seed.is_multiple_of(3) { agent.route(2) } else { agent }
}

/// How a run ended: its stop, typed answer, steps and tokens, or its error, or `None` for a crash.
type Ending = Option<Result<(Stop, Option<u8>, usize, Usage), String>>;

async fn built_in(
    seed: u64,
    log: &Log,
    conversation: &mut Conversation,
    prompt: Option<&str>,
) -> Ending {
    let agent = fresh_agent(seed, log);
    let reply = async {
        if seed.is_multiple_of(2) {
            let reply = match prompt {
                Some(prompt) => agent.run_for::<u8>(conversation, prompt).await?,
                None => agent.resume_for(conversation).await?,
            };
            return Ok((reply.stop(), reply.value().copied(), reply.steps(), reply.usage()));
        }
        let reply = match prompt {
            Some(prompt) => agent.run(conversation, prompt).await?,
            None => agent.resume(conversation).await?,
        };
        Ok((reply.stop(), None, reply.steps(), reply.usage()))
    };
    // Without tokio's forced yields, calls that never wait finish in the order of the turn.
    let reply = tokio::time::timeout(PATIENCE, tokio::task::unconstrained(reply)).await.ok()?;
    Some(reply.map_err(|error: Error| format!("{error:?}")))
}

async fn stepped(
    seed: u64,
    log: &Log,
    conversation: &mut Conversation,
    prompt: Option<&str>,
) -> Ending {
    let is_typed = seed.is_multiple_of(2);
    let agent = || {
        let agent = fresh_agent(seed, log);
        if is_typed { agent.with_answer_type::<u8>() } else { agent }
    };
    let ending = async {
        let mut run = match prompt {
            Some(prompt) => agent().start_run(conversation, prompt)?,
            None => agent().start_resumed_run(conversation)?,
        };
        let stop = drive(&agent, &mut run).await;
        *conversation = run.conversation().clone();
        let Some(stop) = stop? else { return Ok(None) };
        let value = agent().typed_answer(conversation)?.filter(|_| is_typed && stop == Stop::Done);
        Ok(Some((stop, value, run.steps(), run.usage())))
    };
    ending.await.map_err(|error: Error| format!("{error:?}")).transpose()
}

/// Gives `None` where only calls that never end are left.
async fn drive(agent: &impl Fn() -> Agent, run: &mut Run) -> Result<Option<Stop>, Error> {
    let mut queue = VecDeque::new();
    loop {
        *run = through_json(run);
        match agent().next_step(run)? {
            Step::Execute(keys) => {
                queue.push_back(through_json(&run.start_call(&keys[0]).unwrap()))
            }
            Step::Wait => {
                let Some(call) = queue.pop_front() else { return Ok(None) };
                let worker = agent();
                let performing = worker.perform(run, Step::Call(Box::new(call)));
                if let Ok(report) = tokio::time::timeout(PATIENCE, performing).await {
                    run.record(through_json(&report))?;
                    run.record(report)?;
                }
            }
            Step::Stop(stop) => return Ok(Some(stop)),
            Step::Review(call) => {
                let step = Step::Review(Box::new(through_json(&*call)));
                run.record(through_json(&agent().perform(run, step).await))?;
            }
            step => _ = run.record(through_json(&agent().perform(run, step).await))?,
        }
    }
}

/// The saved conversation without what is random, and without the count of its changes.
fn comparable(conversation: &Conversation) -> Value {
    fn strip(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(strip),
            Value::Object(members) => {
                members.retain(|name, _| !["key", "id", "revision"].contains(&name.as_str()));
                members.values_mut().for_each(strip);
            }
            _ => {}
        }
    }
    let mut saved = json!(conversation);
    strip(&mut saved);
    saved
}

#[tokio::test(start_paused = true)]
async fn it_gives_the_same_conversations_as_the_built_in_driver() {
    let (mut endings, mut outcomes) = (HashSet::new(), HashSet::new());
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let logs = [Log::default(), Log::default()];
        let mut conversations = [Conversation::new(), Conversation::new()];
        for round in 0..10 {
            let (answer, prompt) =
                (rng.u8(..5), (round == 0 || rng.u8(..3) == 0).then_some("Pay."));
            for conversation in &mut conversations {
                *conversation = reloaded(conversation);
                for pending in conversation.pending().iter().take(2) {
                    match answer {
                        0 => {}
                        1 => conversation.deny(pending.key(), "No.").unwrap(),
                        _ => conversation.approve(pending.key()).unwrap(),
                    }
                }
            }
            let expected = built_in(seed, &logs[0], &mut conversations[0], prompt).await;
            let ending = stepped(seed, &logs[1], &mut conversations[1], prompt).await;
            let [ours, theirs] = [0, 1].map(|side| {
                let ran = logs[side]
                    .all()
                    .into_iter()
                    .map(|entry| entry.split(' ').next().unwrap().to_owned());
                (comparable(&conversations[side]), ran.collect::<Vec<_>>())
            });
            assert_eq!((&ending, theirs), (&expected, ours), "seed {seed}, round {round}");
            outcomes.extend(kinds(&conversations[1]).into_iter().flatten());
            endings.insert(match ending {
                Some(Ok((_, Some(_), ..))) => "typed".to_owned(),
                Some(Ok((stop, ..))) => format!("{stop:?}"),
                Some(Err(error)) => error.split(':').next().unwrap().to_owned(),
                None => "crash".to_owned(),
            });
        }
    }
    // Each stop, a typed answer, a crash and three errors; each outcome but a panic and a timeout.
    assert_eq!((endings.len(), outcomes.len()), (11, 8), "{endings:?} {outcomes:?}");
}
