//! What an earlier release stored opens, and what a later one stored is refused.

use toolwright::ErrorKind;
use toolwright_store::Store;

use crate::{
    jobs::work,
    place::Place,
    shop::{Shop, results},
};

// Dumps of SQLite. They never change: a new version gets a file of its own.
const VERSION_1: &str = include_str!("../fixtures/version-1.sql");
const VERSION_1_COMPACTED: &str = include_str!("../fixtures/version-1-compacted.sql");
const VERSION_2: &str = include_str!("../fixtures/version-2.sql");

on_both_databases![
    a_conversation_of_version_1_takes_its_approval,
    a_job_of_version_1_goes_on_from_its_claims_and_results,
    a_prompt_of_version_1_is_taken_up,
    a_compacted_job_of_version_1_goes_on,
    a_compacted_job_of_version_2_goes_on,
    a_job_of_version_2_goes_on_from_its_offer_and_its_early_answer,
    newer_tables_are_refused,
    a_newer_conversation_is_refused_and_not_overwritten,
    a_missing_message_is_named,
];

async fn restore(place: &Place) -> Store {
    restore_from(place, VERSION_1).await
}

async fn restore_from(place: &Place, dump: &str) -> Store {
    if place.is_sqlite() {
        place.execute(dump).await;
    } else {
        place.open().await;
        let rows = dump.lines().filter(|line| line.starts_with("INSERT INTO \"toolwright_rows\""));
        place.execute(&rows.collect::<String>()).await;
    }
    place.open().await
}

async fn a_conversation_of_version_1_takes_its_approval(place: Place) {
    let store = restore(&place).await;
    assert_eq!(store.waiting("", 10).await.unwrap(), ["paused"]);
    let mut conversation = store.load("paused").await.unwrap().unwrap();
    conversation.approve(conversation.pending()[0].key()).unwrap();
    store.attach(&Shop::new().agent(), "paused").resume(&mut conversation).await.unwrap();
    assert_eq!(results(conversation.messages()), ["paid", "refunded"]);
}

/// Of its calls, one has a stored result, one an expired claim, and one is offered.
async fn a_job_of_version_1_goes_on_from_its_claims_and_results(place: Place) {
    let (store, shop) = (restore(&place).await, Shop::new());
    let reply = work(&store.job("working"), &shop.agent()).await.unwrap();
    assert_eq!(reply.text(), Some("paid, Interrupted, paid"));
    assert_eq!(shop.effects(), ["paid"]);
}

async fn a_prompt_of_version_1_is_taken_up(place: Place) {
    let job = restore(&place).await.job("submitted");
    assert_eq!(work(&job, &Shop::new().agent()).await.unwrap().text(), Some("paid"));
}

/// After a compacted call of `pay`, one call waits for approval and one for its answer.
async fn finish_compacted_job(store: Store) {
    let (job, agent) = (store.job("compacted"), Shop::new().agent().max_calls_of("pay", 1));
    let waiting = store.load("compacted").await.unwrap().unwrap();
    job.approve(waiting.pending()[0].key()).await.unwrap();
    job.answer(waiting.suspended()[0].key(), "Blue.").await.unwrap();
    work(&job, &agent).await.unwrap();
    job.submit("pay").await.unwrap();
    work(&job, &agent).await.unwrap();
    let done = store.load("compacted").await.unwrap().unwrap();
    assert_eq!(results(done.messages()), ["paid", "refunded", "Blue.", "NotRun"]);
}

async fn a_compacted_job_of_version_1_goes_on(place: Place) {
    finish_compacted_job(restore_from(&place, VERSION_1_COMPACTED).await).await;
}

async fn a_compacted_job_of_version_2_goes_on(place: Place) {
    finish_compacted_job(restore_from(&place, VERSION_2).await).await;
}

async fn a_job_of_version_2_goes_on_from_its_offer_and_its_early_answer(place: Place) {
    let job = restore_from(&place, VERSION_2).await.job("offered");
    assert_eq!(work(&job, &Shop::new().agent()).await.unwrap().text(), Some("Blue., paid"));
}

async fn newer_tables_are_refused(place: Place) {
    place.open().await;
    place.execute("INSERT INTO toolwright_versions VALUES (99)").await;
    let refusal = place.try_open().await.unwrap_err();
    assert!(refusal.message().contains("its tables have version 99"), "{refusal:?}");
}

async fn a_newer_conversation_is_refused_and_not_overwritten(place: Place) {
    let store = restore(&place).await;
    let known = store.load("paused").await.unwrap().unwrap();
    place
        .execute(r#"UPDATE toolwright_rows SET body = '{"version": 99}' WHERE name = 'state/head'"#)
        .await;
    let saved = store.save("paused", &known, known.revision()).await;
    for refusal in [saved.unwrap_err(), store.load("paused").await.unwrap_err()] {
        assert!(refusal.message().contains("is stored in version 99"), "{refusal:?}");
    }
}

async fn a_missing_message_is_named(place: Place) {
    let store = restore(&place).await;
    place.execute("DELETE FROM toolwright_rows WHERE name = 'message/0000000000'").await;
    let error = store.load("paused").await.unwrap_err();
    let expected = r#"the row `message/0000000000` of conversation "paused" is damaged"#;
    assert_eq!((error.kind(), error.message()), (ErrorKind::Load, expected));
}
