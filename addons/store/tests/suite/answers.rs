//! Answers that come early or twice, and functions that return late.

use futures_util::future::join_all;
use toolwright::{Conversation, ErrorKind, Stop};

use crate::{
    jobs::{lose_next_calls, next_calls, start_slow_call, submit, work},
    place::Place,
    shop::{ID, Shop, load, stored_results},
};

on_both_databases![
    an_answer_can_come_while_the_function_runs,
    an_answer_can_come_before_the_next_advance,
    an_early_answer_passes_the_hooks_once,
    an_early_answer_outlasts_its_worker,
    a_second_answer_has_an_error_of_its_own,
    a_running_call_that_takes_no_answer_refuses_one,
    webhooks_race_with_the_workers,
    a_call_that_returns_after_its_lease_waits_for_its_answer,
    a_call_that_fails_after_its_lease_waits_no_longer,
    an_attached_call_that_returns_after_its_lease_waits_for_its_answer,
    an_answer_stands_if_its_function_fails_after_its_lease,
];

async fn an_answer_can_come_while_the_function_runs(place: Place) {
    for prompt in ["order", "order_in_vain"] {
        let (job, shop) = (submit(&place, prompt).await, Shop::new());
        let key = next_calls(&job, &shop.agent()).await.remove(0);
        let call = start_slow_call(&job, &shop, &key).await;
        job.answer(&key, "Confirmed.").await.unwrap();
        assert_eq!(next_calls(&job, &shop.agent()).await, [key]);
        shop.let_call_end();
        call.await.unwrap();
        assert_eq!(work(&job, &shop.agent()).await.unwrap().text(), Some("Confirmed."));
    }
}

async fn an_answer_can_come_before_the_next_advance(place: Place) {
    let (job, shop) = (submit(&place, "ask").await, Shop::new());
    let key = next_calls(&job, &shop.agent()).await.remove(0);
    job.execute(&shop.agent(), &key).await.unwrap();
    job.answer(&key, "Blue.").await.unwrap();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().text(), Some("Blue."));
    assert_eq!(shop.effects(), ["asked"]);
}

async fn an_early_answer_passes_the_hooks_once(place: Place) {
    let (job, shop) = (submit(&place, "ask").await, Shop::new());
    let agent = shop.agent_with_tools(shop.tools().wrap(|_, next| async {
        let outcome = next.run().await;
        let marked = format!("{}!", outcome.text());
        outcome.with_text(marked)
    }));
    let key = next_calls(&job, &agent).await.remove(0);
    job.execute(&agent, &key).await.unwrap();
    job.answer(&key, "Blue").await.unwrap();
    assert_eq!(work(&job, &agent).await.unwrap().text(), Some("Blue!"));
}

async fn an_early_answer_outlasts_its_worker(place: Place) {
    let (job, shop) = (submit(&place, "order").await, Shop::new());
    let key = next_calls(&job, &shop.agent()).await.remove(0);
    lose_next_calls(&place, &job, &shop).await;
    job.answer(&key, "Confirmed.").await.unwrap();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().text(), Some("Confirmed."));
}

async fn a_second_answer_has_an_error_of_its_own(place: Place) {
    let (job, store, agent) =
        (submit(&place, "ask").await, place.open().await, Shop::new().agent());
    let key = next_calls(&job, &agent).await.remove(0);
    let refusals = async || {
        let answers = [job.answer(&key, "Red.").await, job.answer("other", "Red.").await];
        answers.map(|answer| answer.unwrap_err().kind())
    };
    let expected = [ErrorKind::AlreadyAnswered, ErrorKind::UnknownCall];
    job.execute(&agent, &key).await.unwrap();
    job.answer(&key, "Blue.").await.unwrap();
    assert_eq!(refusals().await, expected);
    work(&job, &agent).await.unwrap();
    assert_eq!(refusals().await, expected);

    let mut conversation = load(&store).await;
    let loaded = conversation.revision();
    conversation.compact("They like blue.", 0).unwrap();
    store.save(ID, &conversation, loaded).await.unwrap();
    assert_eq!(refusals().await, expected);
}

async fn a_running_call_that_takes_no_answer_refuses_one(place: Place) {
    let (job, shop) = (submit(&place, "ship").await, Shop::new());
    let key = next_calls(&job, &shop.agent()).await.remove(0);
    let _call = start_slow_call(&job, &shop, &key).await;
    assert_eq!(job.answer(&key, "Lost.").await.unwrap_err().kind(), ErrorKind::UnknownCall);
}

async fn webhooks_race_with_the_workers(place: Place) {
    let (job, shop) = (submit(&place, &["ask"; 20].join(" ")).await, Shop::new());
    let (agent, mut answered) = (shop.agent(), Vec::new());
    while job.reply().await.unwrap().is_none() {
        let keys = next_calls(&job, &agent).await;
        join_all(keys.iter().map(async |key| {
            job.execute(&agent, key).await.unwrap();
            if !answered.contains(key) {
                job.answer(key, &**key).await.unwrap();
            }
        }))
        .await;
        answered.extend(keys);
    }
    let conversation = load(&place.open().await).await;
    let calls = conversation.messages()[1].turn().unwrap().calls();
    assert!(calls.iter().all(|call| call.outcome().unwrap().text() == call.key()));
    assert_eq!(shop.effects().len(), 20);
}

async fn a_call_that_returns_after_its_lease_waits_for_its_answer(place: Place) {
    let (job, shop) = (submit(&place, "order").await, Shop::new());
    let key = next_calls(&job, &shop.agent()).await.remove(0);
    let stalled = start_slow_call(&job, &shop, &key).await;
    place.end_leases();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().stop(), Stop::NeedsAnswer);
    shop.let_call_end();
    stalled.await.unwrap();
    assert_eq!(load(&place.open().await).await.suspended()[0].preview(), Some("ordered"));
    job.answer(&key, "Confirmed.").await.unwrap();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().text(), Some("Confirmed."));
    assert_eq!(shop.effects(), ["ordered"]);
}

async fn a_call_that_fails_after_its_lease_waits_no_longer(place: Place) {
    let (job, shop) = (submit(&place, "order_in_vain").await, Shop::new());
    let stalled = start_slow_call(&job, &shop, &next_calls(&job, &shop.agent()).await[0]).await;
    place.end_leases();
    work(&job, &shop.agent()).await.unwrap();
    shop.let_call_end();
    stalled.await.unwrap();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().text(), Some("Failed"));
}

async fn an_attached_call_that_returns_after_its_lease_waits_for_its_answer(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    let agent = store.attach(&shop.agent(), ID);
    let same_agent = agent.clone();
    let stalled =
        tokio::spawn(async move { same_agent.run(&mut Conversation::new(), "order").await });
    shop.until_call_runs().await;
    place.end_leases();
    agent.resume(&mut load(&store).await).await.unwrap();
    shop.let_call_end();
    _ = stalled.await.unwrap();
    let mut conversation = load(&store).await;
    conversation.answer(conversation.suspended()[0].key(), "Confirmed.").unwrap();
    agent.resume(&mut conversation).await.unwrap();
    assert_eq!(stored_results(&store).await, ["Confirmed."]);
}

async fn an_answer_stands_if_its_function_fails_after_its_lease(place: Place) {
    let (job, shop) = (submit(&place, "order_in_vain").await, Shop::new());
    let key = next_calls(&job, &shop.agent()).await.remove(0);
    let stalled = start_slow_call(&job, &shop, &key).await;
    place.end_leases();
    work(&job, &shop.agent()).await.unwrap();
    job.answer(&key, "Confirmed.").await.unwrap();
    shop.let_call_end();
    stalled.await.unwrap();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().text(), Some("Confirmed."));
}
