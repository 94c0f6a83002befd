//! Approval callbacks in a job, which can wait for a person for long.

use std::{
    future::pending,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use tokio::sync::Notify;
use toolwright::{Agent, Decision, Stop};

use crate::{
    jobs::{submit, work},
    place::Place,
    shop::{Shop, load},
};

on_both_databases![
    a_crash_in_a_callback_keeps_the_turn_and_the_earlier_decisions,
    a_cancel_that_another_worker_takes_keeps_the_turn,
];

/// An agent whose callback approves so many calls, and then says that it hangs.
fn approving(shop: &Shop, calls: usize) -> (Agent, Arc<Notify>) {
    let (asked, hangs) = (AtomicUsize::new(0), Arc::new(Notify::new()));
    let heard = hangs.clone();
    let tools = shop.tools().on_approval(move |_, _| {
        let (is_answered, hangs) = (asked.fetch_add(1, SeqCst) < calls, hangs.clone());
        async move {
            if is_answered {
                return Decision::Approve;
            }
            hangs.notify_one();
            pending().await
        }
    });
    (shop.agent_with_tools(tools), heard)
}

async fn a_crash_in_a_callback_keeps_the_turn_and_the_earlier_decisions(place: Place) {
    let (job, shop) = (submit(&place, "refund refund").await, Shop::new());
    let (agent, hangs) = approving(&shop, 1);
    tokio::select! {
        next = job.advance(&agent) => panic!("{next:?}"),
        () = hangs.notified() => {}
    }
    let (agent, hangs) = approving(&shop, 1);
    tokio::select! {
        reply = work(&job, &agent) => assert_eq!(reply.unwrap().text(), Some("refunded, refunded")),
        () = hangs.notified() => panic!("the first call was asked about again"),
    }
}

async fn a_cancel_that_another_worker_takes_keeps_the_turn(place: Place) {
    let (job, shop) = (submit(&place, "refund").await, Shop::new());
    let (agent, hangs) = approving(&shop, 0);
    let cancelling = async {
        hangs.notified().await;
        job.cancel().await.unwrap();
        work(&job, &agent).await.unwrap().stop()
    };
    let stop = tokio::join!(job.advance(&agent), cancelling).1;
    assert_eq!((stop, load(&place.open().await).await.messages().len()), (Stop::Cancelled, 2));
}
