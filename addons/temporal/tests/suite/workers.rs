//! Where, when and how often calls run.

use toolwright::ErrorKind;
use toolwright_temporal::{Worker, connect};

use crate::cluster::{Cluster, SHORT_LEASE};

#[tokio::test]
#[ignore = "needs servers"]
async fn calls_of_one_turn_run_side_by_side_on_different_workers() {
    let cluster = Cluster::start().await;
    let _workers = ["first", "second"].map(|name| cluster.worker(name, &[("ACTIVITY_SLOTS", "1")]));
    cluster.client.send("ann", "hold hold").await.unwrap();
    cluster.until_noted("hold", 2).await;
    cluster.release("ann");
    assert_eq!(cluster.text("ann").await, "released, released");
    let calls = cluster.notes("hold");
    assert_ne!(calls[0].worker, calls[1].worker);
}

#[tokio::test]
#[ignore = "needs servers"]
async fn an_exclusive_call_runs_alone() {
    let cluster = Cluster::start().await;
    let _workers = cluster.two_workers();
    cluster.client.send("ann", "pay pay audit look").await.unwrap();
    cluster.text("ann").await;
    let notes = cluster.ledger().into_iter().map(|note| note.what);
    let order: Vec<_> = notes.filter(|what| !["pay", "stored"].contains(&&**what)).collect();
    assert_eq!(order, ["finished", "finished", "audit", "finished", "look", "finished"]);
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_tag_sends_a_tool_to_its_own_task_queue() {
    let cluster = Cluster::start().await;
    let _workers = [cluster.worker("plain", &[]), cluster.worker("gpu", &[("QUEUE", "gpu")])];
    cluster.client.send("ann", "render pay").await.unwrap();
    cluster.text("ann").await;
    assert_eq!(
        ["render", "pay"].map(|tool| cluster.notes(tool).remove(0).worker),
        ["gpu", "plain"]
    );
}

#[tokio::test]
#[ignore = "needs servers"]
async fn the_error_of_a_tool_is_a_result_and_is_not_retried() {
    let cluster = Cluster::start().await;
    let _worker = cluster.worker("only", &[]);
    cluster.client.send("ann", "fail").await.unwrap();
    assert_eq!((&*cluster.text("ann").await, cluster.notes("fail").len()), ("Failed", 1));
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_worker_that_cannot_build_the_agent_ends_the_run_with_its_error() {
    let cluster = Cluster::start().await;
    let _worker = cluster.worker("only", &[]);
    cluster.client.send("stranger", "pay").await.unwrap();
    let error = cluster.reply("stranger").await.unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Config, "no such customer"));
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_worker_that_is_told_to_stop_finishes_its_call() {
    let cluster = Cluster::start().await;
    let mut worker = cluster.worker("first", &[]);
    cluster.client.send("ann", "hold").await.unwrap();
    cluster.until_noted("hold", 1).await;
    let interrupt = format!("kill -INT {}", worker.id().unwrap());
    tokio::process::Command::new("sh").args(["-c", &interrupt]).status().await.unwrap();
    cluster.until_noted("interrupted", 1).await;
    cluster.release("ann");
    assert!(worker.wait().await.unwrap().success());
    let _worker = cluster.worker("second", &[]);
    assert_eq!(cluster.text("ann").await, "released");
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_step_that_keeps_failing_ends_the_run_after_eight_attempts() {
    let cluster = Cluster::start_with(SHORT_LEASE, &[]).await;
    let _worker = cluster.worker("only", &[]);
    cluster.client.send("hopeless", "pay").await.unwrap();
    cluster.reply("hopeless").await.unwrap_err();
    assert!(cluster.store.active("", 1).await.unwrap().is_empty());
    // On a slow machine, an attempt can time out before it reaches the worker.
    assert!((2..=8).contains(&cluster.notes("refused").len()));
}

#[tokio::test]
#[ignore = "needs servers"]
async fn an_activity_that_temporal_fails_ends_the_run_and_loses_no_call() {
    let cluster = Cluster::start().await;
    let _worker = cluster.worker("plain", &[]);
    cluster.client.send("ann", "hold render").await.unwrap();
    cluster.until_noted("hold", 1).await;
    // The first activity was `advance`. The third waits for a worker on its own queue.
    cluster.temporal.operate(&["activity", "fail", "--activity-id", "2"], "ann").await;
    assert_eq!(cluster.reply("ann").await.unwrap_err().kind(), ErrorKind::Fatal);

    cluster.until_noted("stored", 1).await;
    let _gpu = cluster.worker("gpu", &[("QUEUE", "gpu")]);
    cluster.client.resume("ann").await.unwrap();
    assert_eq!(cluster.text("ann").await, "cancelled, render for ann");
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_worker_in_an_unknown_namespace_says_so() {
    let cluster = Cluster::start().await;
    let temporal = connect(&cluster.temporal.url, "misspelt").await.unwrap();
    let worker = Worker::new(cluster.store.clone(), async |_| unreachable!());
    let error =
        worker.run(temporal, crate::servers::TASK_QUEUE, std::future::pending()).await.unwrap_err();
    assert!(error.message().contains("misspelt"), "{error:?}");
}

#[tokio::test]
#[ignore = "needs servers"]
async fn long_calls_do_not_keep_a_new_prompt_waiting() {
    let cluster = Cluster::start().await;
    let _worker = cluster.worker("only", &[]);
    for user in 0..7 {
        cluster.client.send(&format!("busy{user}"), ["hold"; 16].join(" ")).await.unwrap();
    }
    cluster.until_noted("hold", 7 * 16).await;
    cluster.client.send("ann", "pay").await.unwrap();
    assert_eq!(cluster.text("ann").await, "pay for ann");
    // No number of calls can take the slots of the workflow's own queue.
    let history = cluster.temporal.history("ann").await.into_events().await.unwrap();
    assert!(format!("{history:?}").contains("agents/calls"));
}

#[tokio::test]
#[ignore = "needs servers"]
async fn listeners_hear_that_the_run_stopped() {
    let cluster = Cluster::start().await;
    let _worker = cluster.worker("only", &[]);
    cluster.client.approve("heard", &cluster.pause("heard", "refund").await).await.unwrap();
    cluster.until_noted("stopped", 2).await;
    let stops = cluster.notes("stopped").into_iter().map(|note| note.key);
    assert_eq!(Vec::from_iter(stops), ["NeedsApproval", "Done"]);
}
