//! How much a job reads, and that it misses nothing by reading little.

use serde_json::json;
use toolwright::{Agent, Compaction, Conversation, Message, Model, Registry, Stop, Turn, tool};
use toolwright_store::Store;

use crate::{
    jobs::{next_calls, start_slow_call, submit, work},
    place::{Place, take},
    shop::{ID, Shop, load, stored_results},
};

on_both_databases![
    a_call_reads_no_more_in_a_larger_turn,
    a_step_does_not_read_what_is_compacted,
    a_job_keeps_every_message_wherever_the_summary_ends,
    limits_count_the_compacted_calls,
    failures_are_counted_across_compactions,
    a_late_result_reaches_a_compacted_call,
];

/// Echo.
#[tool]
async fn echo(text: String) -> String {
    text
}

async fn compact(store: &Store, keep: usize) {
    let mut conversation = load(store).await;
    let loaded = conversation.revision();
    conversation.compact("They talked.", keep).unwrap();
    store.save(ID, &conversation, loaded).await.unwrap();
}

async fn save_history(store: &Store, messages: usize, keep: usize) -> Conversation {
    let message = |place: usize| match place % 2 {
        0 => Message::User(format!("{place:200}").into()),
        _ => Message::Assistant(Turn::saying(format!("{place:200}"))),
    };
    let mut conversation = Conversation::from_messages((0..messages).map(message));
    conversation.compact("They talked.", keep).unwrap();
    store.delete(ID).await.unwrap();
    store.save(ID, &conversation, 0).await.unwrap();
    conversation
}

async fn a_call_reads_no_more_in_a_larger_turn(place: Place) {
    let (store, mut per_call) = (place.open().await, Vec::new());
    for calls in [12, 120] {
        let turn = Turn::calling(vec![("echo", json!({"text": "a".repeat(2000)})); calls]);
        let model = Model::scripted([turn, Turn::saying("Done.")]);
        let (job, agent) = (
            store.job(calls.to_string()),
            Agent::new(model, Registry::new([echo_tool()]).unwrap()),
        );
        job.submit("Go.").await.unwrap();
        let (mut by_steps, mut by_calls) = (0, 0);
        while let keys @ [_, ..] = &*next_calls(&job, &agent).await {
            by_steps += take(&place.meter.bytes_read);
            for key in keys {
                job.execute(&agent, key).await.unwrap();
            }
            by_calls += take(&place.meter.bytes_read);
        }
        by_steps += take(&place.meter.bytes_read);
        println!("{calls} calls read {by_calls} bytes, and their steps {by_steps}");
        per_call.push(by_calls / calls);
    }
    assert!(per_call[1] < 2 * per_call[0], "{per_call:?}");
}

async fn a_step_does_not_read_what_is_compacted(place: Place) {
    let (store, mut bytes) = (place.open().await, Vec::new());
    for messages in [10, 10_000] {
        save_history(&store, messages, 6).await;
        take(&place.meter.bytes_read);
        let reply = work(&submit(&place, "pay").await, &Shop::new().agent()).await;
        assert_eq!(reply.unwrap().text(), Some("paid"));
        bytes.push(take(&place.meter.bytes_read));
    }
    println!("a run after 10 and 10,000 messages read {bytes:?} bytes");
    assert!(bytes[1] < 2 * bytes[0], "{bytes:?}");
}

async fn a_job_keeps_every_message_wherever_the_summary_ends(place: Place) {
    let (store, agent) = (place.open().await, Shop::new().agent());
    for keep in [0, 1, 9, 10, 20, 21, 111, 119, 120] {
        let before = save_history(&store, 120, keep).await;
        work(&submit(&place, "pay").await, &agent).await.unwrap();
        let after = load(&store).await;
        assert_eq!(json!(after.messages()[..120]), json!(before.messages()));
        assert_eq!((after.messages().len(), after.recent_messages().len()), (123, keep + 3));
    }
}

async fn limits_count_the_compacted_calls(place: Place) {
    let (store, agent) = (place.open().await, Shop::new().agent().max_calls_of("pay", 2));
    for stop in [Stop::Done, Stop::Done, Stop::CallLimit] {
        assert_eq!(work(&submit(&place, "pay").await, &agent).await.unwrap().stop(), stop);
        compact(&store, 0).await;
    }
}

async fn failures_are_counted_across_compactions(place: Place) {
    let model = Model::try_from_fn(|request| {
        let failing = Turn::calling([("missing", json!({"text": "a".repeat(1000)}))]);
        let turn = if request.is_for_summary() { Turn::saying("It failed.") } else { failing };
        Ok(turn.with_usage(toolwright::Usage::new(1000, 1)))
    });
    let policy = Compaction::new().at_tokens(1).keep_messages(1);
    let agent = Shop::new().agent_with(model).compaction(policy).max_repeated_failures(4);
    let reply = work(&submit(&place, "Go.").await, &agent).await.unwrap();
    assert_eq!((reply.stop(), reply.steps()), (Stop::RepeatedFailure, 4));
    assert!(load(&place.open().await).await.summary().is_some());
}

async fn a_late_result_reaches_a_compacted_call(place: Place) {
    let (job, store, shop) = (submit(&place, "ship").await, place.open().await, Shop::new());
    let stalled = start_slow_call(&job, &shop, &next_calls(&job, &shop.agent()).await[0]).await;
    place.end_leases();
    work(&job, &shop.agent()).await.unwrap();
    compact(&store, 0).await;
    shop.let_call_end();
    stalled.await.unwrap();
    work(&submit(&place, "pay").await, &shop.agent()).await.unwrap();
    assert_eq!(stored_results(&store).await, ["shipped", "paid"]);
}
