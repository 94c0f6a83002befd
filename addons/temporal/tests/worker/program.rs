//! A worker for the tests. It notes what it does in a ledger, and can kill itself at a given point.
//!
//! Its settings come from the environment: see `tests/suite/cluster.rs`.

mod ledger;
mod shop;
mod watched;

use std::{env, time::Duration};

use temporalio_sdk::{
    Runtime,
    runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder},
};
use toolwright_store::{Postgres, Store};
use toolwright_temporal::{Worker, connect};

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("the tests start this program, and set {name}"))
}

#[tokio::main(worker_threads = 2)]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let database = watched::Watched(Postgres::connect(&setting("DATABASE_URL")).await?);
    let store = Store::new(database).with_lease(Duration::from_secs(setting("LEASE").parse()?));
    let worker = Worker::new(store, |id| async move { shop::agent(id) }).route_tag("gpu", "gpu");
    let (temporal, queue) = (connect(&setting("TEMPORAL_URL"), "default").await?, setting("QUEUE"));

    let Ok(slots) = env::var("ACTIVITY_SLOTS") else {
        let interrupted = async {
            _ = tokio::signal::ctrl_c().await;
            ledger::note("interrupted", "-", "-");
        };
        return Ok(worker.run(temporal, &queue, interrupted).await?);
    };
    let mut options = worker.options(&queue)?;
    options.tuner = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(slots.parse()?))
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(10))
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .build()
        .into();
    let runtime = Runtime::from_current_tokio(Default::default())?;
    Ok(temporalio_sdk::Worker::new(&runtime, temporal, options)?.run().await?)
}
