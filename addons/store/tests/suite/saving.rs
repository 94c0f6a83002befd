//! Loading, saving, deleting and listing.

use std::sync::atomic::Ordering::SeqCst;

use futures_util::future::join_all;
use serde_json::json;
use toolwright::{Conversation, ErrorKind, Input, Message, Model, Stop, Turn};
use toolwright_store::Store;

use crate::{
    place::Place,
    shop::{ID, Shop, load, stored_results},
};

on_both_databases![
    another_process_loads_what_a_run_saved,
    any_text_survives,
    of_saves_that_replace_one_revision_one_succeeds,
    an_older_conversation_does_not_replace_a_newer,
    a_change_to_old_messages_is_saved,
    racing_approvals_run_the_call_once,
    waiting_lists_the_conversations_that_wait_page_by_page,
    delete_removes_one_conversation_wholly,
    an_id_that_cannot_be_stored_is_refused,
    what_could_not_be_read_back_is_not_saved,
    stores_that_open_together_share_the_tables,
];

fn saying(texts: &[&str]) -> Conversation {
    Conversation::from_messages(texts.iter().map(|text| Message::User((*text).into())))
}

async fn run(store: &Store, shop: &Shop, id: &str, prompt: &str) -> Conversation {
    let mut conversation = store.load(id).await.unwrap().unwrap_or_default();
    store.attach(&shop.agent(), id).run(&mut conversation, prompt).await.unwrap();
    conversation
}

async fn another_process_loads_what_a_run_saved(place: Place) {
    let conversation = run(&place.open().await, &Shop::new(), ID, "pay refund ask").await;
    assert_eq!(json!(load(&place.open().await).await), json!(conversation));
}

async fn any_text_survives(place: Place) {
    let store = place.open().await;
    let every_character: String = ('\0'..=char::MAX).collect();
    let prompt = Input::from(every_character).with_image("image/png", [0, 255]);
    let turn = Turn::calling([("\0", json!({"\0": "'); DROP TABLE toolwright_rows; --"}))]);
    let conversation =
        Conversation::from_messages([Message::User(prompt), Message::Assistant(turn)]);
    let id = "'%_\\ \u{10ffff}";
    store.save(id, &conversation, 0).await.unwrap();
    assert!(json!(store.load(id).await.unwrap()) == json!(conversation));
}

async fn of_saves_that_replace_one_revision_one_succeeds(place: Place) {
    let stores = join_all((0..4).map(|_| place.open())).await;
    let texts = ["a", "b", "c", "d"];
    for length in 1..=10 {
        let rivals = texts.map(|text| saying(&vec![text; length]));
        let replaces = saying(&vec![""; length - 1]).revision();
        let saves = stores.iter().zip(&rivals).map(|(store, it)| store.save(ID, it, replaces));
        let saved = join_all(saves).await;
        let kinds: Vec<_> = saved.iter().filter_map(|it| Some(it.as_ref().err()?.kind())).collect();
        assert_eq!(kinds, [ErrorKind::Conflict; 3]);
        let winner = &rivals[saved.iter().position(Result::is_ok).unwrap()];
        assert_eq!(json!(load(&stores[0]).await), json!(winner));
    }
}

async fn an_older_conversation_does_not_replace_a_newer(place: Place) {
    let (store, newer) = (place.open().await, saying(&["a", "b"]));
    store.save(ID, &newer, 0).await.unwrap();
    let refusal = store.save(ID, &saying(&["c"]), newer.revision()).await.unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Conflict);
}

async fn a_change_to_old_messages_is_saved(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let mut conversation = run(&store, &shop, ID, "ask").await;
    conversation.answer(conversation.suspended()[0].key(), "long ".repeat(50)).unwrap();
    store.attach(&shop.agent(), ID).resume(&mut conversation).await.unwrap();
    let mut conversation = run(&store, &shop, ID, "pay").await;
    let loaded = conversation.revision();
    conversation.clear_results(0);
    store.save(ID, &conversation, loaded).await.unwrap();
    assert_eq!(stored_results(&store).await, ["[This result was cleared to save space.]", "paid"]);
}

#[tokio::test]
async fn a_thousand_steps_write_at_most_15_times_the_bytes_of_a_hundred() {
    let place = Place::sqlite();
    let store = place.open().await;
    let agent = Shop::new().agent_with(Model::from_fn(|_| Turn::calling([("pay", json!({}))])));
    let mut bytes = Vec::new();
    for steps in [100, 1000] {
        let agent = store.attach(&agent, format!("{steps:04}")).max_steps(steps);
        assert_eq!(agent.run(&mut Conversation::new(), "Go.").await.unwrap().steps(), steps);
        bytes.push(place.meter.bytes_written.swap(0, SeqCst));
    }
    println!("100 and 1,000 steps wrote {bytes:?} bytes");
    assert!(bytes[1] <= 15 * bytes[0], "{bytes:?}");
}

async fn racing_approvals_run_the_call_once(place: Place) {
    let (stores, shop) = ([place.open().await, place.open().await], Shop::new());
    for round in 1..=10 {
        let paused = run(&stores[0], &shop, ID, "refund").await;
        let approvals = stores.iter().map(async |store| {
            let mut conversation = paused.clone();
            conversation.approve(paused.pending()[0].key()).unwrap();
            store.attach(&shop.agent(), ID).resume(&mut conversation).await
        });
        assert_eq!(join_all(approvals).await.iter().flatten().count(), 1);
        assert_eq!(shop.effects(), vec!["refunded"; round]);
    }
}

async fn waiting_lists_the_conversations_that_wait_page_by_page(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    for (id, prompt) in
        [("a", "refund"), ("B", "ask"), ("c", "pay"), ("d", "refund"), ("e", "refund")]
    {
        run(&store, &shop, id, prompt).await;
    }
    let mut denied = store.load("d").await.unwrap().unwrap();
    denied.deny(denied.pending()[0].key(), "No.").unwrap();
    let reply = store.attach(&shop.agent(), "d").resume(&mut denied).await.unwrap();
    assert_eq!(reply.stop(), Stop::Done);
    assert_eq!(store.waiting("", 2).await.unwrap(), ["B", "a"]);
    assert_eq!(store.waiting("a", 2).await.unwrap(), ["e"]);
}

async fn delete_removes_one_conversation_wholly(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    run(&store, &shop, ID, "pay refund").await;
    run(&store, &shop, "chat2", "refund").await;
    store.delete(ID).await.unwrap();
    assert!(store.load(ID).await.unwrap().is_none());
    assert_eq!(store.waiting("", 10).await.unwrap(), ["chat2"]);
}

async fn an_id_that_cannot_be_stored_is_refused(place: Place) {
    let store = place.open().await;
    for id in ["", "a\0", &"a".repeat(513)] {
        let refusal = store.save(id, &saying(&["a"]), 0).await.unwrap_err();
        assert_eq!(refusal.message(), "a conversation's id must have 1 to 512 bytes, and no NUL");
    }
}

async fn what_could_not_be_read_back_is_not_saved(place: Place) {
    let store = place.open().await;
    let mut conversation = run(&store, &Shop::new(), ID, "refund").await;
    let (loaded, too_deep) =
        (conversation.revision(), (0..130).fold(json!(0), |it, _| json!([it])));
    conversation.approve_edited(conversation.pending()[0].key(), too_deep).unwrap();
    let refusal = store.save(ID, &conversation, loaded).await.unwrap_err();
    assert!(refusal.message().contains("recursion limit"), "{refusal:?}");
    assert_eq!(load(&store).await.pending().len(), 1);
}

async fn stores_that_open_together_share_the_tables(place: Place) {
    std::thread::scope(|threads| {
        for id in ["a", "b", "c", "d"] {
            let place = &place;
            threads.spawn(move || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
                runtime
                    .unwrap()
                    .block_on(async { run(&place.open().await, &Shop::new(), id, "ask").await })
            });
        }
    });
    assert_eq!(place.open().await.waiting("", 10).await.unwrap(), ["a", "b", "c", "d"]);
}

#[test]
fn a_file_that_is_no_database_is_named_and_left_alone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "Dear diary,").unwrap();
    let refusal = Store::sqlite(&file).unwrap_err();
    let expected = format!("`{}`: file is not a database", file.path().display());
    assert!(refusal.message().contains(&expected), "{refusal:?}");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "Dear diary,");
}

#[test]
fn an_empty_path_is_refused() {
    assert!(Store::sqlite("").unwrap_err().message().ends_with("the path is empty"));
}

#[test]
fn a_url_is_not_taken_for_the_path_of_a_file() {
    for url in ["sqlite:chats.db", "postgres://me:secret@127.0.0.1/db"] {
        let refusal = Store::sqlite(url).unwrap_err();
        assert_eq!(refusal.message(), "SQLite needs the path of a file, not a URL");
    }
}
