//! What Temporal's history holds, and what it does not.

use prost::Message as _;
use temporalio_common::protos::temporal::api::history::v1::{
    HistoryEvent, history_event::Attributes,
};
use toolwright::Input;

use crate::cluster::{Cluster, LONG_LEASE};

const MIB: usize = 1 << 20;

async fn events(cluster: &Cluster, id: &str) -> Vec<HistoryEvent> {
    cluster.temporal.history(id).await.into_events().await.unwrap()
}

/// The size of what each activity was given, and gave.
fn payload_sizes(events: &[HistoryEvent]) -> Vec<usize> {
    let payloads = events.iter().filter_map(|event| match event.attributes.as_ref()? {
        Attributes::ActivityTaskScheduledEventAttributes(it) => it.input.as_ref(),
        Attributes::ActivityTaskCompletedEventAttributes(it) => it.result.as_ref(),
        _ => None,
    });
    payloads.map(|payloads| payloads.encoded_len()).collect()
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_3_mib_argument_and_5_mib_images_work_and_leave_the_history_as_small() {
    let cluster = Cluster::start().await;
    let _workers = cluster.two_workers();
    cluster.client.send("small", "draw:3").await.unwrap();
    let prompt = Input::from(format!("draw:{}", 3 * MIB)).with_image("image/png", vec![9; 5 * MIB]);
    cluster.client.send("large", prompt).await.unwrap();
    assert_eq!(cluster.text("large").await, format!("{} bytes", 3 * MIB));

    let conversation = cluster.store.load("large").await.unwrap().unwrap();
    let drawn = conversation.messages()[1].turn().unwrap().calls()[0].outcome().unwrap();
    assert_eq!(drawn.images()[0].base64().len(), (5 * MIB).div_ceil(3) * 4);
    let small = payload_sizes(&events(&cluster, "small").await);
    assert!(!small.is_empty());
    assert_eq!(payload_sizes(&events(&cluster, "large").await), small);
}

#[tokio::test]
#[ignore = "needs servers"]
async fn the_history_has_ids_and_keys_and_no_text_even_of_a_retried_error() {
    let cluster = Cluster::start().await;
    let _worker = cluster.worker("only", &[]);
    cluster.client.send("unlucky", "pay made-up-tool draw:30").await.unwrap();
    assert_eq!(cluster.text("unlucky").await, "pay for unlucky, UnknownTool, 30 bytes");
    let bytes: Vec<u8> =
        events(&cluster, "unlucky").await.iter().flat_map(|it| it.encode_to_vec()).collect();
    let history = String::from_utf8_lossy(&bytes);
    for present in [&*cluster.notes("pay")[0].key, "unlucky", "Connection: the worker's log"] {
        assert!(history.contains(present), "{present}");
    }
    for absent in ["made-up-tool", "pay for", "xxxxxx", "sk-secret"] {
        assert!(!history.contains(absent), "{absent}");
    }
}

#[tokio::test]
#[ignore = "needs servers"]
async fn the_history_has_no_text_of_a_panic() {
    let cluster = Cluster::start().await;
    let _worker = cluster.worker("only", &[]);
    cluster.client.send("panicky", "pay").await.unwrap();
    cluster.text("panicky").await;
    let history = format!("{:?}", events(&cluster, "panicky").await);
    assert!(history.contains("Fatal: the worker's log") && !history.contains("sk-secret"));
}

#[tokio::test]
#[ignore = "needs servers"]
async fn a_long_run_continues_as_new_while_its_calls_run() {
    let setting = "limit.historyCount.suggestContinueAsNew=20";
    let cluster = Cluster::start_with(LONG_LEASE, &[setting]).await;
    let _workers = cluster.two_workers();
    cluster.client.send("ann", "pay; pay; hold pay pay; pay").await.unwrap();
    cluster.until_noted("finished", 4).await;
    cluster.release("ann");
    assert!(!cluster.text("ann").await.contains("Interrupted"));
    assert_eq!([cluster.notes("pay").len(), cluster.notes("hold").len()], [5, 1]);
    let Some(Attributes::WorkflowExecutionStartedEventAttributes(start)) =
        events(&cluster, "ann").await.remove(0).attributes
    else {
        panic!("a history begins with its start");
    };
    assert_ne!(start.continued_execution_run_id, "");
}
