//! The example, run as docs/temporal.md says.

use tokio::time::timeout;

use crate::{
    cluster::example,
    servers::{PATIENCE, Temporal},
};

#[tokio::test]
#[ignore = "needs servers"]
async fn the_example_refunds_after_approval_on_two_workers_that_share_a_file() {
    let (temporal, folder) = (Temporal::start(&[]).await, tempfile::tempdir().unwrap());
    let refunds = |arguments: &[&str]| {
        let mut command = example("refunds");
        command.args(arguments).current_dir(&folder);
        command.env("TEMPORAL_URL", &temporal.url).env_remove("DATABASE_URL");
        command
    };
    let output = async |arguments| {
        let output = timeout(PATIENCE, refunds(arguments).output()).await.unwrap().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let _workers = [(); 2].map(|()| refunds(&["worker"]).spawn().unwrap());
    let paused = output(&["send", "ann", "Refund order 7."]).await;
    assert_eq!(paused, "Waiting for approval: refund {\"order\":7}\n");
    let approved = output(&["approve", "ann"]).await;
    assert!(approved.starts_with("Order 7 of ann is refunded"), "{approved}");
}
