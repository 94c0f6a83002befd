//! What an application can ask.

use serde_json::json;
use tokio::io::AsyncReadExt;
use toolwright::{ErrorKind, Stop};

use crate::{cluster::Cluster, servers::empty_database};

#[tokio::test]
#[ignore = "needs servers"]
async fn each_prompt_gets_its_reply_with_the_state_of_its_user() {
    let cluster = Cluster::start().await;
    let _workers = cluster.two_workers();
    for (id, tool) in [("ann", "pay"), ("bob", "pay"), ("ann", "look")] {
        cluster.client.send(id, tool).await.unwrap();
        assert_eq!(cluster.text(id).await, format!("{tool} for {id}"));
    }
    assert_eq!(cluster.store.load("ann").await.unwrap().unwrap().messages().len(), 6);
}

#[tokio::test]
#[ignore = "needs servers"]
async fn each_decision_reaches_the_model() {
    let cluster = Cluster::start().await;
    let (client, _workers) = (&cluster.client, cluster.two_workers());
    client.approve("a", &cluster.pause("a", "refund").await).await.unwrap();
    client.deny("b", &cluster.pause("b", "refund").await, "No.").await.unwrap();
    client
        .approve_edited("c", &cluster.pause("c", "refund").await, json!({"cents": 3}))
        .await
        .unwrap();
    client.answer("d", &cluster.pause("d", "ask").await, "Blue.").await.unwrap();
    assert_eq!(cluster.text("a").await, "500 cents");
    assert_eq!(cluster.text("b").await, "Denied");
    assert!(cluster.text("c").await.ends_with("\n3 cents"));
    assert_eq!(cluster.text("d").await, "Blue.");
}

#[tokio::test]
#[ignore = "needs servers"]
async fn choices_guards_and_grounding_hold_on_workers() {
    let cluster = Cluster::start().await;
    let _workers = cluster.two_workers();
    let key = cluster.pause("ann", "send:friend-of-bob send:blocked send:friend-of-ann").await;
    cluster.client.approve("ann", &key).await.unwrap();
    assert_eq!(cluster.text("ann").await, "InvalidArguments, Denied, friend-of-ann");
}

#[tokio::test]
#[ignore = "needs servers"]
async fn an_approval_waits_with_no_workflow_and_no_worker() {
    let cluster = Cluster::start().await;
    let mut worker = cluster.worker("before", &[]);
    let key = cluster.pause("ann", "refund").await;
    cluster.temporal.history("ann").await;
    worker.kill().await.unwrap();
    cluster.client.approve("ann", &key).await.unwrap();
    let _worker = cluster.worker("after", &[]);
    assert_eq!(cluster.text("ann").await, "500 cents");
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_cancel_reaches_a_running_call_and_does_not_wait_for_an_unserved_queue() {
    let cluster = Cluster::start().await;
    let _workers = cluster.two_workers();
    cluster.client.send("ann", "hold render").await.unwrap();
    cluster.until_noted("hold", 1).await;
    cluster.client.cancel("ann").await.unwrap();
    assert_eq!(cluster.reply("ann").await.unwrap().stop(), Stop::Cancelled);

    let _gpu = cluster.worker("gpu", &[("QUEUE", "gpu")]);
    cluster.client.resume("ann").await.unwrap();
    assert_eq!(cluster.text("ann").await, "cancelled, render for ann");
}

#[tokio::test]
#[ignore = "needs servers"]
async fn waiting_for_the_reply_wakes_a_run_that_temporal_was_not_told_of() {
    let cluster = Cluster::start().await;
    let _worker = cluster.worker("only", &[]);
    for _ in 0..2 {
        cluster.store.job("ann").submit("pay").await.unwrap();
        assert_eq!(cluster.text("ann").await, "pay for ann");
    }
}

#[tokio::test]
async fn an_https_address_begins_a_tls_handshake() {
    const HANDSHAKE: u8 = 22;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    tokio::select! {
        ended = toolwright_temporal::connect(&url, "default") => panic!("{ended:?}"),
        first = async { listener.accept().await?.0.read_u8().await } => assert_eq!(first.unwrap(), HANDSHAKE),
    }
}

#[tokio::test]
async fn an_address_that_is_no_url_is_refused() {
    let refusal = toolwright_temporal::connect("localhost:7233", "default").await.unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Config);
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_run_whose_workflow_an_operator_cancelled_goes_on_after_a_wake() {
    let cluster = Cluster::start().await;
    let _worker = cluster.worker("only", &[]);
    cluster.client.send("ann", "hold; pay").await.unwrap();
    cluster.until_noted("hold", 1).await;
    cluster.temporal.operate(&["workflow", "cancel"], "ann").await;
    assert!(cluster.reply("ann").await.unwrap_err().message().contains("may need a `wake`"));
    cluster.client.wake("ann").await.unwrap();
    cluster.release("ann");
    assert_eq!(cluster.text("ann").await, "released, pay for ann");
}

#[tokio::test]
#[ignore = "needs servers"]
async fn workers_on_another_database_are_named_as_the_cause() {
    let cluster = Cluster::start().await;
    let _worker = cluster.worker("only", &[("DATABASE_URL", &empty_database().await)]);
    cluster.client.send("ann", "pay").await.unwrap();
    let error = cluster.reply("ann").await.unwrap_err();
    assert!(error.message().ends_with("do they use the client's database?"), "{error:?}");
}

#[tokio::test]
#[ignore = "needs servers"]
async fn answers_that_come_while_their_functions_run_reach_the_model() {
    let cluster = Cluster::start().await;
    let _workers = cluster.two_workers();
    cluster.client.send("ann", ["order"; 16].join(" ")).await.unwrap();
    cluster.until_noted("hold", 16).await;
    let calls = cluster.notes("hold");
    let answers = calls.iter().map(|call| cluster.client.answer("ann", &call.key, "ok"));
    futures::future::try_join_all(answers).await.unwrap();
    cluster.release("ann");
    assert_eq!(cluster.text("ann").await, ["ok"; 16].join(", "));
}
