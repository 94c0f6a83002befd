//! Workers and the server die, and decisions race.

use std::{collections::HashSet, os::unix::process::ExitStatusExt};

use futures::future::{join, join_all};
use tokio::time::timeout;
use toolwright::{ErrorKind, Message, OutcomeKind, Stop};

use crate::{
    cluster::{Cluster, LONG_LEASE, SHORT_LEASE},
    servers::PATIENCE,
};

const POINTS: [&str; 6] =
    ["before-write", "after-write", "in-model", "before-effect", "after-effect", "after-result"];
const SCRIPT: &str = "pay look pay; refund pay; audit look";

/// Kills a worker at this point of its first call, and gives the reply and the count of effects.
async fn kill_once(point: &str, tool: &str) -> (String, usize) {
    let cluster = Cluster::start_with(SHORT_LEASE, &[]).await;
    let mut doomed = cluster.worker("doomed", &[("DIE_AT", &format!("{point} 1"))]);
    cluster.client.send("ann", tool).await.unwrap();
    timeout(PATIENCE, doomed.wait()).await.unwrap().unwrap();
    // With a long lease, this one cannot lose a call.
    let _worker = cluster.worker("second", &[("LEASE", &LONG_LEASE.as_secs().to_string())]);
    (cluster.text("ann").await, cluster.notes(tool).len())
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_retry_after_the_effect_reports_an_unknown_outcome() {
    assert_eq!(kill_once("after-effect", "pay").await, ("Interrupted".into(), 1));
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_retry_after_the_result_gives_that_result() {
    assert_eq!(kill_once("after-result", "pay").await, ("pay for ann".into(), 1));
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_retry_repeats_a_read_only_call() {
    assert_eq!(kill_once("after-effect", "look").await, ("look for ann".into(), 2));
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_run_goes_on_by_itself_after_an_outage_that_used_up_a_steps_attempts() {
    let cluster = Cluster::start_with(SHORT_LEASE, &[]).await;
    let lease = LONG_LEASE.as_secs().to_string();
    let _worker = cluster.worker("only", &[("FAILING_READS", "13"), ("LEASE", &lease)]);
    cluster.client.send("ann", "pay").await.unwrap();
    cluster.temporal.history("ann").await;
    assert_eq!(
        cluster.store.job("ann").reply().await.unwrap().unwrap().text(),
        Some("pay for ann")
    );
}

#[tokio::test]
#[ignore = "needs servers"]
async fn waiting_for_the_reply_wakes_a_run_whose_workflow_an_outage_ended() {
    let cluster = Cluster::start_with(SHORT_LEASE, &[]).await;
    let mut cut_off = cluster.worker("cut-off", &[("FAILING_READS", "1000000")]);
    cluster.client.send("ann", "pay").await.unwrap();
    cluster.temporal.workflow("ann").get_result(Default::default()).await.unwrap_err();
    cut_off.kill().await.unwrap();
    let _worker = cluster.worker("second", &[("LEASE", &LONG_LEASE.as_secs().to_string())]);
    assert_eq!(cluster.text("ann").await, "pay for ann");
}

/// Drives one run to its end as an application would, and gives the key that it approved, if any.
async fn converse(cluster: &Cluster, id: &str, rival_denies: bool) -> Option<String> {
    let client = &cluster.client;
    // An error of this kind means that the change is stored, and `reply` does the rest.
    let is_stored = |result: Result<(), toolwright::Error>| match result {
        Err(error) if error.kind() == ErrorKind::UnknownCall => false,
        Err(error) if error.kind() != ErrorKind::WorkersUnreachable => panic!("{error:?}"),
        _ => true,
    };
    is_stored(client.send(id, SCRIPT).await);
    let mut approved = None;
    loop {
        match client.reply(id).await {
            Ok(reply) if reply.stop() == Stop::Done => return approved,
            Ok(_) => {
                let key = client.pending(id).await.unwrap()[0].key().to_owned();
                let rival = async {
                    match rival_denies {
                        true => client.deny(id, &key, "No.").await,
                        false => client.approve(id, &key).await,
                    }
                };
                let (rival, own) = join(rival, client.approve(id, &key)).await;
                let (rival_won, own_won) = (is_stored(rival), is_stored(own));
                assert_ne!(rival_won, own_won, "of two decisions, one must count");
                approved = (own_won || !rival_denies).then_some(key);
            }
            // The server is down, or one step met so many deaths that the run gave up.
            Err(error) if error.kind() == ErrorKind::WorkersUnreachable => {}
            Err(error) if error.kind() == ErrorKind::Fatal => _ = client.resume(id).await,
            Err(error) => panic!("{error:?}"),
        }
    }
}

#[tokio::test]
#[ignore = "needs servers"]
async fn through_kills_and_a_restart_every_run_ends_and_no_effect_is_repeated_or_unapproved() {
    let seed = std::env::var("TOOLWRIGHT_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    let mut fates: Vec<_> =
        POINTS.iter().chain(&POINTS).map(|it| format!("{it} {}", random.usize(1..=4))).collect();
    random.shuffle(&mut fates);
    let cluster = Cluster::start_with(SHORT_LEASE, &[]).await;

    // Conversations keep coming until the last doomed worker has died.
    let (has_died, mut all_died) = tokio::sync::watch::channel(0);
    let conversations = join_all((0..6).map(async |user| {
        let mut approved = Vec::new();
        while *has_died.borrow() < fates.len() {
            let id = format!("{user}-{}", approved.len());
            approved.push((converse(&cluster, &id, user % 2 == 0).await, id));
        }
        approved
    }));
    let start = async |name, fate: &str| {
        let _server_is_up = cluster.temporal.process.lock().await;
        cluster.worker(name, &[("DIE_AT", fate)])
    };
    let workers = join_all(fates.chunks(fates.len() / 2).map(async |fates| {
        for fate in fates {
            // One that starts while the server is down exits by itself.
            while start("doomed", fate).await.wait().await.unwrap().signal() != Some(9) {}
            has_died.send_modify(|deaths| *deaths += 1);
        }
        start("survivor", "never").await
    }));
    let restart = async {
        all_died.wait_for(|deaths| *deaths >= 4).await.unwrap();
        cluster.temporal.kill_and_restart().await;
    };
    let everything = join(conversations, join(workers, restart));
    let (conversations, _) = timeout(PATIENCE * 2, everything).await.expect("every run must end");

    let keys_of = |what| cluster.notes(what).into_iter().map(|note| note.key).collect::<Vec<_>>();
    let effects = [keys_of("pay"), keys_of("refund"), keys_of("audit")].concat();
    assert_eq!(effects.len(), HashSet::<_>::from_iter(&effects).len(), "an effect happened twice");
    let (approved, ids): (Vec<_>, Vec<_>) = conversations.into_iter().flatten().unzip();
    assert!(keys_of("refund").into_iter().all(|key| approved.contains(&Some(key))));

    let (mut succeeded, mut unknown) = (Vec::new(), 0);
    for id in &ids {
        let conversation = cluster.store.load(id).await.unwrap().unwrap();
        let turns = conversation.messages().iter().filter_map(Message::turn);
        let calls: Vec<_> = turns.flat_map(|turn| turn.calls()).collect();
        assert_eq!(calls.len(), SCRIPT.split(' ').count());
        for call in calls {
            match call.outcome().unwrap().kind() {
                OutcomeKind::Success => succeeded.push(call.key().to_owned()),
                OutcomeKind::Interrupted => unknown += 1,
                kind => assert_eq!((kind, call.name()), (OutcomeKind::Denied, "refund")),
            }
        }
    }
    assert!(keys_of("stored").iter().all(|key| succeeded.contains(key)), "a saved result was lost");
    let ran = [effects, keys_of("look")].concat();
    assert!(succeeded.iter().all(|key| ran.contains(key)), "a result has no effect behind it");
    println!(
        "seed {seed}: {} runs, {} results, {unknown} unknown outcomes",
        ids.len(),
        succeeded.len()
    );
}
