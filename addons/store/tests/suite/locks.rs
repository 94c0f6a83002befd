//! SQLite, while another program holds its write lock.

use std::time::Duration;

use futures_util::future::join_all;
use rusqlite::Connection;
use tempfile::TempDir;
use tokio::time::{Instant, sleep};
use toolwright::{Conversation, ErrorKind, Message};
use toolwright_store::Store;

fn locked() -> (TempDir, Store, Connection) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("store.db");
    let (store, other) = (Store::sqlite(&path).unwrap(), Connection::open(&path).unwrap());
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    (folder, store, other)
}

fn greeting() -> Conversation {
    Conversation::from_messages([Message::User("Hi!".into())])
}

#[tokio::test(start_paused = true)]
async fn each_write_waits_once() {
    let ((_folder, store, _other), began, greeting) = (locked(), Instant::now(), greeting());
    let saves = join_all(["a", "b", "c"].map(|id| store.save(id, &greeting, 0))).await;
    assert!(saves.into_iter().all(|saved| saved.unwrap_err().kind() == ErrorKind::Save));
    assert_eq!(began.elapsed().as_secs(), 30);
}

#[tokio::test(start_paused = true)]
async fn reads_go_on_while_a_write_waits() {
    let ((folder, store, other), greeting) = (locked(), greeting());
    let reading = async {
        sleep(Duration::from_secs(1)).await;
        let opened_now = Store::sqlite(folder.path().join("store.db")).unwrap();
        for store in [&store, &opened_now] {
            assert!(store.load("a").await.unwrap().is_none());
        }
        drop(other);
    };
    tokio::join!(store.save("a", &greeting, 0), reading).0.unwrap();
}

#[test]
fn sqlite_is_past_the_bug_that_corrupts_a_shared_log() {
    assert!(rusqlite::version_number() >= 3_051_003);
}
