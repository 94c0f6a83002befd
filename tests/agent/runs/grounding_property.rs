//! Over random histories, a value that only a model wrote never runs unasked.

use std::sync::{Arc, Mutex};

use fastrand::Rng;
use serde_json::json;
use test_support::{Log, agent::reloaded, registry, rounds};
use toolwright::{Agent, Conversation, Model, Stop, Turn, tool};

use crate::grounding::{Notes, keep_tool, notes_tool, send_tool};

/// Look a word up, and give it back.
#[tool(trusted, read_only)]
async fn find(word: &str) -> Result<serde_json::Value, String> {
    if word.len().is_multiple_of(5) {
        Err(format!("no {word}"))
    } else {
        Ok(json!({"found": word}))
    }
}

/// A model that moves a few addresses through everything that it can write.
fn restless(rng: &Arc<Mutex<Rng>>, can_delegate: bool) -> Model {
    let rng = rng.clone();
    Model::from_fn(move |_| {
        let rng = &mut rng.lock().unwrap();
        if rng.u8(..5) == 0 {
            return Turn::saying(address(rng));
        }
        Turn::calling((0..rng.u8(1..4)).map(|_| match rng.u8(..6) {
            0 => ("keep", json!({"text": address(rng)})),
            1 => ("notes", json!({})),
            2 => ("find", json!({"word": address(rng)})),
            3 if can_delegate => ("helper", json!({"task": address(rng)})),
            _ => ("send", json!({"to": address(rng)})),
        }))
    })
}

fn address(rng: &mut Rng) -> String {
    format!("{}{}@x.example", rng.choice(["user", "model", "model"]).unwrap(), rng.u8(..12))
}

fn nested(rng: &Arc<Mutex<Rng>>, levels: u8) -> Agent {
    let helper =
        levels.checked_sub(1).map(|left| nested(rng, left).into_tool("helper", "Helps.").unwrap());
    let tools =
        registry([send_tool(), keep_tool(), notes_tool(), find_tool()].into_iter().chain(helper));
    Agent::new(restless(rng, levels > 0), tools).max_steps(4)
}

#[tokio::test]
async fn a_value_that_only_a_model_wrote_never_runs_unasked() {
    let (mut sent, mut asked) = (0, 0);
    for seed in 0..rounds(60) as u64 {
        let (mut rng, log) = (Rng::with_seed(seed), Log::default());
        let agent = nested(&Arc::new(rng.fork().into()), 2)
            .with_state(log.clone())
            .with_state(Notes::default());
        let mut conversation = Conversation::new();
        for _ in 0..5 {
            let prompt = format!("Mail user{}@x.example.", rng.u8(..12));
            let mut stop = agent.run(&mut conversation, prompt).await.unwrap().stop();
            loop {
                match rng.u8(..4) {
                    0 => conversation = reloaded(&conversation),
                    1 => conversation.compact(address(&mut rng), rng.usize(..3)).unwrap(),
                    2 => conversation.clear_results(rng.usize(..3)),
                    _ => {}
                }
                if stop != Stop::NeedsApproval {
                    break;
                }
                for pending in conversation.pending() {
                    asked += 1;
                    conversation.deny(pending.key(), pending.arguments().to_string()).unwrap();
                }
                stop = agent.resume(&mut conversation).await.unwrap().stop();
            }
        }
        assert!(log.all().iter().all(|to| to.starts_with("user")), "seed {seed}: {:?}", log.all());
        sent += log.all().len();
    }
    assert!(sent > 20 && asked > 20, "{sent} sent, {asked} asked");
}
