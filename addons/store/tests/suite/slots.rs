//! Blocking code that runs on after its timeout.

use std::{
    sync::{Arc, Barrier},
    time::Duration,
};

use tokio::{task::spawn_blocking, time::timeout};
use toolwright::{Agent, Registry, Tool, tool};

use crate::{
    jobs::{next_calls, submit, work},
    place::Place,
    shop::{ID, Shop},
};

on_both_databases![
    the_next_call_waits_for_the_slots_that_it_needs,
    a_call_that_has_a_slot_and_the_run_go_on,
];

/// Block until the test has met it twice.
#[tool]
fn block(#[state] meeting: &Arc<Barrier>) {
    meeting.wait();
    meeting.wait();
}

fn blocking() -> Tool {
    block_tool().timeout(Duration::from_secs(1))
}

fn agent(shop: &Shop, tools: Registry) -> (Agent, impl AsyncFn()) {
    let meeting = Arc::new(Barrier::new(2));
    let agent = shop.agent_with_tools(tools).with_state(meeting.clone());
    (agent, async move || {
        let meeting = meeting.clone();
        spawn_blocking(move || meeting.wait()).await.unwrap();
    })
}

async fn the_next_call_waits_for_the_slots_that_it_needs(place: Place) {
    let pay = Shop::new().tools().get("pay").unwrap().clone();
    for tools in [
        Registry::new([blocking().exclusive(), pay.clone()]).unwrap(),
        Registry::new([blocking(), pay.clone().exclusive()]).unwrap(),
        Registry::new([blocking(), pay]).unwrap().max_concurrency(1),
    ] {
        let (job, shop) = (submit(&place, "block pay").await, Shop::new());
        let (agent, meet) = agent(&shop, tools);
        let key = next_calls(&job, &agent).await.remove(0);
        tokio::join!(job.execute(&agent, &key), meet()).0.unwrap();

        let elsewhere = place.open().await.job(ID);
        let key = next_calls(&elsewhere, &agent).await.remove(0);
        _ = timeout(Duration::from_millis(500), elsewhere.execute(&agent, &key)).await;
        let too_early = shop.effects();
        meet().await;
        assert!(too_early.is_empty());
        assert_eq!(work(&elsewhere, &agent).await.unwrap().text(), Some("TimedOut, paid"));
    }
}

async fn a_call_that_has_a_slot_and_the_run_go_on(place: Place) {
    let (job, shop) = (submit(&place, "block pay").await, Shop::new());
    let (agent, meet) =
        agent(&shop, shop.tools().merge(Registry::new([blocking()]).unwrap()).unwrap());
    let reply = tokio::join!(work(&job, &agent), meet()).0;
    meet().await;
    assert_eq!(reply.unwrap().text(), Some("TimedOut, paid"));
}
