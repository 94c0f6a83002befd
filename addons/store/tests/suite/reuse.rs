//! A conversation is deleted, and a new one gets its id.

use serde_json::json;
use toolwright::{Conversation, ErrorKind, Model, Turn};
use toolwright_store::Store;

use crate::{
    jobs::{next_calls, start_slow_call, submit},
    place::Place,
    shop::{ID, Shop, load},
};

on_both_databases![
    no_old_copy_runs_its_call_again,
    an_old_copy_is_not_saved_over_the_new_conversation,
    a_copy_that_a_run_returned_is_not_run_in_the_new_conversation,
    a_copy_that_went_through_json_still_runs,
    a_late_result_does_not_land_in_the_new_conversation,
    an_old_copy_that_ends_in_the_same_words_is_not_run,
    a_copy_that_was_edited_as_json_is_saved_with_its_stamp,
];

async fn run(store: &Store, shop: &Shop, prompt: &str) -> Conversation {
    let mut conversation = Conversation::new();
    store.attach(&shop.agent(), ID).run(&mut conversation, prompt).await.unwrap();
    conversation
}

fn through_json(conversation: &Conversation) -> Conversation {
    Conversation::from_json(json!(conversation).to_string()).unwrap()
}

async fn approve(store: &Store, shop: &Shop, mut copy: Conversation) -> Result<(), ErrorKind> {
    copy.approve(copy.pending()[0].key()).unwrap();
    store.attach(&shop.agent(), ID).resume(&mut copy).await.map(drop).map_err(|it| it.kind())
}

async fn no_old_copy_runs_its_call_again(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let returned = run(&store, &shop, "refund").await;
    let copies = [load(&store).await, through_json(&returned), returned];
    approve(&store, &shop, load(&store).await).await.unwrap();
    store.delete(ID).await.unwrap();
    let new = run(&store, &shop, "refund").await;
    for copy in copies {
        assert_eq!(copy.revision(), new.revision());
        assert_eq!(approve(&store, &shop, copy).await, Err(ErrorKind::Conflict));
    }
    assert_eq!((json!(load(&store).await), shop.effects().len()), (json!(new), 1));
}

async fn an_old_copy_is_not_saved_over_the_new_conversation(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    run(&store, &shop, "pay").await;
    let old = load(&store).await;
    store.delete(ID).await.unwrap();
    let revision = run(&store, &shop, "pay").await.revision();
    for mut old in [through_json(&old), old] {
        old.compact("They paid.", 0).unwrap();
        assert_eq!(store.save(ID, &old, revision).await.unwrap_err().kind(), ErrorKind::Conflict);
    }
}

async fn a_copy_that_a_run_returned_is_not_run_in_the_new_conversation(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let mut old = run(&store, &shop, "pay").await;
    store.delete(ID).await.unwrap();
    let mut new = run(&store, &shop, "pay").await;
    let agent = store.attach(&shop.agent(), ID);
    assert_eq!(agent.run(&mut old, "pay").await.unwrap_err().kind(), ErrorKind::Conflict);
    agent.run(&mut new, "pay").await.unwrap();
}

async fn a_copy_that_went_through_json_still_runs(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let copy = through_json(&run(&store, &shop, "refund").await);
    assert_eq!(approve(&store, &shop, copy).await, Ok(()));
}

async fn a_late_result_does_not_land_in_the_new_conversation(place: Place) {
    let (job, store, shop) = (submit(&place, "ship").await, place.open().await, Shop::new());
    let in_job = start_slow_call(&job, &shop, &next_calls(&job, &shop.agent()).await[0]).await;
    store.delete(ID).await.unwrap();
    let agent = store.attach(&shop.agent(), ID);
    let attached = tokio::spawn(async move { agent.run(&mut Conversation::new(), "ship").await });
    shop.until_call_runs().await;
    store.delete(ID).await.unwrap();
    run(&store, &shop, "pay").await;
    (0..2).for_each(|_| shop.let_call_end());
    in_job.await.unwrap();
    attached.await.unwrap().unwrap_err();
    assert!(!place.bodies(ID).await.contains("shipped"));
}

async fn an_old_copy_that_ends_in_the_same_words_is_not_run(place: Place) {
    let store = place.open().await;
    let agent = store.attach(&Shop::new().agent_with(Model::from_fn(|_| Turn::saying("Hi."))), ID);
    agent.run(&mut Conversation::new(), "I am Ann.").await.unwrap();
    let mut old = through_json(&load(&store).await);
    store.delete(ID).await.unwrap();
    agent.run(&mut Conversation::new(), "I am Bob.").await.unwrap();
    assert_eq!(agent.run(&mut old, "Who am I?").await.unwrap_err().kind(), ErrorKind::Conflict);
}

async fn a_copy_that_was_edited_as_json_is_saved_with_its_stamp(place: Place) {
    let store = place.open().await;
    let loaded = run(&store, &Shop::new(), "pay").await;
    let edited = Conversation::from_json(json!(loaded).to_string().replace("paid", "-")).unwrap();
    edited.set_stamp(loaded.stamp().unwrap());
    store.save(ID, &edited, loaded.revision()).await.unwrap();
    assert!(!place.bodies(ID).await.contains("paid"));
}
