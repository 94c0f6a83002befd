//! A second run while a call of the first is running.

use std::{sync::atomic::Ordering::SeqCst, time::Duration};

use tokio::{task::JoinHandle, time::sleep};
use toolwright::{Conversation, Error, ErrorKind, Reply};
use toolwright_store::Store;

use crate::{
    place::Place,
    shop::{ID, Shop, load, stored_results},
};

on_both_databases![
    a_second_resume_is_told_that_the_call_still_runs,
    a_save_does_not_disturb_a_running_call,
    the_lease_of_a_dead_run_ends_and_the_call_is_not_repeated,
    a_live_run_renews_its_lease,
    a_late_result_takes_the_place_of_outcome_unknown,
    results_that_come_after_a_failed_save_are_kept,
    an_outdated_copy_is_refused_before_anything_happens,
    a_late_result_does_not_bring_back_a_deleted_conversation,
    a_deleted_run_does_not_go_on_in_a_new_conversation_of_its_id,
    a_late_result_outlasts_a_save_that_changes_nothing_else,
];

async fn start_slow_run(
    store: &Store,
    shop: &Shop,
    prompt: &'static str,
) -> JoinHandle<Result<Reply, Error>> {
    let agent = store.attach(&shop.agent(), ID);
    let run = tokio::spawn(async move { agent.run(&mut Conversation::new(), prompt).await });
    shop.until_call_runs().await;
    run
}

async fn resume(store: &Store, shop: &Shop) -> Result<Reply, Error> {
    store.attach(&shop.agent(), ID).resume(&mut load(store).await).await
}

async fn a_second_resume_is_told_that_the_call_still_runs(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let first = start_slow_run(&store, &shop, "ship").await;
    assert_eq!(
        resume(&place.open().await, &shop).await.unwrap_err().kind(),
        ErrorKind::StillRunning
    );
    shop.let_call_end();
    assert_eq!(first.await.unwrap().unwrap().text(), Some("shipped"));
}

async fn a_save_does_not_disturb_a_running_call(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let _first = start_slow_run(&store, &shop, "ship refund").await;
    let mut conversation = load(&store).await;
    let loaded = conversation.revision();
    conversation.approve(conversation.pending()[0].key()).unwrap();
    let refusal = store.save(ID, &conversation, loaded).await.unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::StillRunning);
}

async fn the_lease_of_a_dead_run_ends_and_the_call_is_not_repeated(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let short = store.clone().with_lease(Duration::ZERO);
    // The agent outlives its run, and must not go on renewing.
    let agent = short.attach(&shop.agent(), ID);
    let mut conversation = Conversation::new();
    tokio::select! {
        reply = agent.run(&mut conversation, "ship") => panic!("{reply:?}"),
        () = shop.until_call_runs() => {}
    }
    let reply = loop {
        match resume(&store, &shop).await {
            Err(error) if error.kind() == ErrorKind::StillRunning => sleep(short.lease()).await,
            reply => break reply.unwrap(),
        }
    };
    assert_eq!(
        (reply.text(), &*shop.effects()),
        (Some("Interrupted"), &["shipped".to_owned()][..])
    );
}

async fn a_live_run_renews_its_lease(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    place.stop_clock();
    let _first = start_slow_run(&store.clone().with_lease(Duration::ZERO), &shop, "ship").await;
    // While the clock stands, a renewal has nothing to write.
    let writes = place.meter.writes.load(SeqCst);
    place.end_leases();
    while place.meter.writes.load(SeqCst) == writes {
        sleep(Duration::from_millis(10)).await;
    }
    assert_eq!(resume(&store, &shop).await.unwrap_err().kind(), ErrorKind::StillRunning);
}

async fn a_late_result_takes_the_place_of_outcome_unknown(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let stalled = start_slow_run(&store, &shop, "ship").await;
    place.end_leases();
    assert_eq!(resume(&store, &shop).await.unwrap().text(), Some("Interrupted"));
    let mut loaded_too_early = load(&store).await;
    shop.let_call_end();
    assert_eq!(stalled.await.unwrap().unwrap_err().kind(), ErrorKind::Save);

    let agent = store.attach(&shop.agent(), ID);
    agent.run(&mut loaded_too_early, "pay").await.unwrap();
    agent.run(&mut load(&store).await, "pay").await.unwrap();
    assert_eq!(stored_results(&store).await, ["shipped", "paid", "paid"]);
}

async fn results_that_come_after_a_failed_save_are_kept(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let first = start_slow_run(&store, &shop, "ship ship").await;
    shop.until_call_runs().await;
    place.meter.refuses_next_write.store(true, SeqCst);
    shop.let_call_end();
    while stored_results(&store).await.is_empty() {
        sleep(Duration::from_millis(10)).await;
    }
    shop.let_call_end();
    assert!(first.await.unwrap().unwrap_err().message().ends_with("the disk is full"));
    assert_eq!(resume(&store, &shop).await.unwrap().text(), Some("shipped, shipped"));
}

async fn an_outdated_copy_is_refused_before_anything_happens(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let first = start_slow_run(&store, &shop, "ship").await;
    let mut outdated = load(&store).await;
    shop.let_call_end();
    first.await.unwrap().unwrap();
    let agent = store.attach(&shop.agent(), ID).on_event(|event| panic!("{event:?}"));
    assert_eq!(agent.resume(&mut outdated).await.unwrap_err().kind(), ErrorKind::Conflict);
}

async fn a_late_result_does_not_bring_back_a_deleted_conversation(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let first = start_slow_run(&store, &shop, "ship").await;
    store.delete(ID).await.unwrap();
    place.meter.bytes_written.store(0, SeqCst);
    shop.let_call_end();
    assert_eq!(first.await.unwrap().unwrap_err().kind(), ErrorKind::Save);
    assert_eq!(place.meter.bytes_written.load(SeqCst), 0);
}

async fn a_deleted_run_does_not_go_on_in_a_new_conversation_of_its_id(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let same_store = store.clone();
    let agent = shop.agent().on_request(move |request| {
        let store = same_store.clone();
        async move {
            let same_revision = load(&store).await;
            store.delete(ID).await?;
            store.save(ID, &same_revision, 0).await?;
            Ok(request)
        }
    });
    let error = store.attach(&agent, ID).run(&mut Conversation::new(), "pay").await.unwrap_err();
    assert!(error.message().contains("was deleted") && shop.effects().is_empty(), "{error:?}");
}

async fn a_late_result_outlasts_a_save_that_changes_nothing_else(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let stalled = start_slow_run(&store, &shop, "ship").await;
    place.end_leases();
    resume(&store, &shop).await.unwrap();
    let mut without_result = load(&store).await;
    shop.let_call_end();
    stalled.await.unwrap().unwrap_err();
    let with_result = load(&store).await;
    store.save(ID, &with_result, with_result.revision()).await.unwrap();
    store.attach(&shop.agent(), ID).run(&mut without_result, "pay").await.unwrap();
    assert_eq!(stored_results(&store).await, ["shipped", "paid"]);
}
