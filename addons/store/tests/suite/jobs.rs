//! A run whose steps are taken by different workers.

use std::{
    future::pending,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use futures_util::future::join_all;
use serde_json::json;
use tokio::{sync::Notify, task::JoinHandle, time::sleep};
use toolwright::{
    Agent, Compaction, Error, ErrorKind, Event, Format, Model, Registry, Reply, Stop, Turn,
};
use toolwright_store::{Job, Next};

use crate::{
    place::Place,
    shop::{ID, Shop, load, stored_results},
};

on_both_databases![
    workers_finish_the_calls_of_one_turn_side_by_side,
    steps_that_are_delivered_many_times_run_each_call_once,
    a_lost_call_runs_again_only_if_it_is_read_only,
    a_call_that_keeps_losing_its_worker_ends_the_run,
    a_result_after_the_lease_is_kept,
    a_result_is_stored_again_if_the_database_fails,
    of_racing_approvals_one_succeeds,
    an_answer_lets_the_run_go_on,
    an_approval_keeps_the_count_of_steps,
    a_job_takes_over_a_conversation_that_paused_in_one_process,
    nothing_else_can_run_while_a_job_is_active,
    a_prompt_is_checked_when_it_is_submitted,
    a_cancel_tells_running_calls_and_starts_no_other,
    a_cancel_abandons_the_request_to_the_model,
    a_cancel_before_any_worker_keeps_the_prompt_and_runs_nothing,
    a_cancel_abandons_an_approval_callback_and_keeps_the_turn,
    a_failed_run_gives_its_error_and_can_be_resumed,
    a_prompt_that_the_agent_refused_is_kept_for_a_resume,
    a_request_that_does_not_fit_is_made_again_after_a_summary,
    listeners_hear_of_each_call_once,
    a_deleted_jobs_turn_is_not_recorded_in_a_new_conversation_of_its_id,
    a_cancelled_call_cannot_be_approved_whoever_paused_it,
    a_call_of_an_unknown_conversation_is_an_error,
    listeners_hear_how_each_run_ended,
    a_holder_gets_time_to_renew_after_an_outage,
    a_waiting_job_outlasts_a_compaction,
    a_failed_job_and_its_prompt_outlast_a_save,
    the_model_is_not_asked_again_while_writes_fail,
];

pub async fn submit(place: &Place, prompt: &str) -> Job {
    let job = place.open().await.job(ID);
    job.submit(prompt).await.unwrap();
    job
}

/// Advances until calls can run, and gives their keys, or none if the run has stopped.
pub async fn next_calls(job: &Job, agent: &Agent) -> Vec<String> {
    loop {
        match job.advance(agent).await.unwrap() {
            Next::Advance => {}
            Next::Execute(calls) => return calls.iter().map(|it| it.key().to_owned()).collect(),
            _ => return Vec::new(),
        }
    }
}

pub async fn work(job: &Job, agent: &Agent) -> Result<Reply, Error> {
    while let Some(key) = next_calls(job, agent).await.first() {
        job.execute(agent, key).await.unwrap();
    }
    job.reply().await.map(Option::unwrap)
}

pub async fn start_slow_call(job: &Job, shop: &Shop, key: &str) -> JoinHandle<()> {
    let (job, agent, key) = (job.clone(), shop.agent(), key.to_owned());
    let call = tokio::spawn(async move { job.execute(&agent, &key).await.unwrap() });
    shop.until_call_runs().await;
    call
}

pub async fn lose_next_calls(place: &Place, job: &Job, shop: &Shop) {
    for key in next_calls(job, &shop.agent()).await {
        start_slow_call(job, shop, &key).await.abort();
    }
    place.end_leases();
}

pub async fn pending_key(place: &Place) -> String {
    load(&place.open().await).await.pending()[0].key().to_owned()
}

async fn workers_finish_the_calls_of_one_turn_side_by_side(place: Place) {
    let (job, shop) = (submit(&place, "ship ship search").await, Shop::new());
    let mut calls = Vec::new();
    for key in next_calls(&job, &shop.agent()).await {
        calls.push(start_slow_call(&place.open().await.job(ID), &shop, &key).await);
    }
    calls.iter().for_each(|_| shop.let_call_end());
    join_all(calls).await.into_iter().for_each(Result::unwrap);
    assert_eq!(work(&job, &shop.agent()).await.unwrap().text(), Some("shipped, shipped, found"));
}

async fn steps_that_are_delivered_many_times_run_each_call_once(place: Place) {
    place.stop_clock();
    let shop = Shop::new();
    for round in 1..=3 {
        submit(&place, "pay pay pay").await;
        let workers = (0..3).map(async |_| {
            work(&place.open().await.with_lease(Duration::ZERO).job(ID), &shop.agent()).await
        });
        for reply in join_all(workers).await {
            assert_eq!(reply.unwrap().text(), Some("paid, paid, paid"));
        }
        assert_eq!(shop.effects().len(), 3 * round);
    }
}

async fn a_lost_call_runs_again_only_if_it_is_read_only(place: Place) {
    let (job, shop) = (submit(&place, "ship search").await, Shop::new());
    lose_next_calls(&place, &job, &shop).await;
    shop.let_call_end();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().text(), Some("Interrupted, found"));
    assert_eq!(shop.effects(), ["shipped", "found", "found"]);
}

async fn a_call_that_keeps_losing_its_worker_ends_the_run(place: Place) {
    let (job, shop) = (submit(&place, "search").await, Shop::new());
    for _ in 0..5 {
        lose_next_calls(&place, &job, &shop).await;
    }
    let error = work(&job, &shop.agent()).await.unwrap_err();
    assert!(error.message().ends_with("lost its worker 5 times"), "{error:?}");
}

async fn a_result_after_the_lease_is_kept(place: Place) {
    let (job, shop) = (submit(&place, "ship").await, Shop::new());
    let stalled = start_slow_call(&job, &shop, &next_calls(&job, &shop.agent()).await[0]).await;
    place.end_leases();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().text(), Some("Interrupted"));
    shop.let_call_end();
    stalled.await.unwrap();
    assert_eq!(stored_results(&place.open().await).await, ["shipped"]);
}

async fn a_result_is_stored_again_if_the_database_fails(place: Place) {
    let (job, shop) = (submit(&place, "ship").await, Shop::new());
    let call = start_slow_call(&job, &shop, &next_calls(&job, &shop.agent()).await[0]).await;
    place.meter.refuses_next_write.store(true, SeqCst);
    shop.let_call_end();
    call.await.unwrap();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().text(), Some("shipped"));
}

async fn of_racing_approvals_one_succeeds(place: Place) {
    let (job, shop) = (submit(&place, "refund").await, Shop::new());
    assert_eq!(work(&job, &shop.agent()).await.unwrap().stop(), Stop::NeedsApproval);
    let (key, other) = (pending_key(&place).await, place.open().await.job(ID));
    let approvals = join_all([&job, &other].map(|job| job.approve(&key))).await;
    let refusals: Vec<_> = approvals.into_iter().filter_map(|it| Some(it.err()?.kind())).collect();
    assert_eq!(refusals, [ErrorKind::UnknownCall]);
    work(&job, &shop.agent()).await.unwrap();
    assert_eq!(shop.effects(), ["refunded"]);
}

async fn an_answer_lets_the_run_go_on(place: Place) {
    let (job, shop) = (submit(&place, "ask").await, Shop::new());
    assert_eq!(work(&job, &shop.agent()).await.unwrap().stop(), Stop::NeedsAnswer);
    let asked = load(&place.open().await).await.suspended();
    job.answer(asked[0].key(), "Blue.").await.unwrap();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().text(), Some("Blue."));
}

async fn an_approval_keeps_the_count_of_steps(place: Place) {
    let (job, agent) = (submit(&place, "refund").await, Shop::new().agent().max_steps(1));
    work(&job, &agent).await.unwrap();
    let key = pending_key(&place).await;
    job.approve(&key).await.unwrap();
    assert_eq!(work(&job, &agent).await.unwrap().stop(), Stop::StepLimit);
}

async fn a_job_takes_over_a_conversation_that_paused_in_one_process(place: Place) {
    let (store, agent) = (place.open().await, Shop::new().agent());
    store.attach(&agent, ID).run(&mut Default::default(), "refund refund").await.unwrap();
    for call in load(&store).await.pending() {
        store.job(ID).approve(call.key()).await.unwrap();
    }
    assert_eq!(work(&store.job(ID), &agent).await.unwrap().text(), Some("refunded, refunded"));
}

async fn nothing_else_can_run_while_a_job_is_active(place: Place) {
    let (job, store, agent) =
        (submit(&place, "pay").await, place.open().await, Shop::new().agent());
    let in_process = store.attach(&agent, ID).run(&mut load(&store).await, "pay").await.map(drop);
    let refusals = [job.submit("pay").await, job.resume().await, in_process];
    assert_eq!(refusals.map(|it| it.unwrap_err().kind()), [ErrorKind::StillRunning; 3]);
    assert_eq!(store.active("", 10).await.unwrap(), [ID]);
    work(&job, &agent).await.unwrap();
    assert!(store.active("", 10).await.unwrap().is_empty());
}

async fn a_prompt_is_checked_when_it_is_submitted(place: Place) {
    let job = place.open().await.job(ID);
    assert_eq!(job.submit(" ").await.unwrap_err().message(), "the prompt is blank");
    job.submit("refund").await.unwrap();
    work(&job, &Shop::new().agent()).await.unwrap();
    assert_eq!(job.submit("pay").await.unwrap_err().kind(), ErrorKind::ApprovalPending);
}

async fn a_cancel_tells_running_calls_and_starts_no_other(place: Place) {
    place.stop_clock();
    let (job, shop) = (place.open().await.with_lease(Duration::ZERO).job(ID), Shop::new());
    job.submit("watch pay refund").await.unwrap();
    let keys = next_calls(&job, &shop.agent()).await;
    let watching = start_slow_call(&job, &shop, &keys[0]).await;
    job.cancel().await.unwrap();
    job.execute(&shop.agent(), &keys[1]).await.unwrap();
    watching.await.unwrap();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().stop(), Stop::Cancelled);

    job.submit("pay").await.unwrap();
    work(&job, &shop.agent()).await.unwrap();
    let results = stored_results(&place.open().await).await;
    assert_eq!(results, ["stopped watching", "NotRun", "Denied", "paid"]);
}

async fn a_cancel_abandons_the_request_to_the_model(place: Place) {
    let job = place.open().await.with_lease(Duration::ZERO).job(ID);
    job.submit("pay").await.unwrap();
    let same_job = job.clone();
    let agent = Shop::new().agent().on_request(move |_| {
        let job = same_job.clone();
        async move {
            job.cancel().await?;
            pending().await
        }
    });
    assert_eq!(work(&job, &agent).await.unwrap().stop(), Stop::Cancelled);
}

async fn a_cancel_before_any_worker_keeps_the_prompt_and_runs_nothing(place: Place) {
    let shop = Shop::new();
    for prompts in 1..=2 {
        let job = submit(&place, "pay").await;
        job.cancel().await.unwrap();
        assert_eq!(work(&job, &shop.agent()).await.unwrap().stop(), Stop::Cancelled);
        assert_eq!(load(&place.open().await).await.messages().len(), prompts);
    }
    assert!(shop.effects().is_empty());
}

async fn a_cancel_abandons_an_approval_callback_and_keeps_the_turn(place: Place) {
    let job = place.open().await.with_lease(Duration::ZERO).job(ID);
    job.submit("Refund it.").await.unwrap();
    let same_job = job.clone();
    let tools = Shop::new().agent().tools().unwrap().on_approval(move |_, _| {
        let job = same_job.clone();
        async move {
            job.cancel().await.unwrap();
            pending().await
        }
    });
    let agent = Agent::new(Model::scripted([Turn::calling([("refund", json!({}))])]), tools);
    let stop = work(&job, &agent).await.unwrap().stop();
    assert_eq!((stop, load(&place.open().await).await.messages().len()), (Stop::Cancelled, 2));
}

async fn a_failed_run_gives_its_error_and_can_be_resumed(place: Place) {
    let (job, shop) = (submit(&place, "pay").await, Shop::new());
    let limited = Model::try_from_fn(|_| Err(Error::new(ErrorKind::RateLimited, "Slow down.")));
    let error = work(&job, &shop.agent_with(limited)).await.unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::RateLimited, "Slow down."));
    job.resume().await.unwrap();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().text(), Some("paid"));
}

async fn a_prompt_that_the_agent_refused_is_kept_for_a_resume(place: Place) {
    let job = submit(&place, "pay").await;
    let misspelt = Shop::new().agent().max_calls_of("pai", 1);
    assert!(work(&job, &misspelt).await.unwrap_err().message().contains("pai"));
    job.resume().await.unwrap();
    assert_eq!(work(&job, &Shop::new().agent()).await.unwrap().text(), Some("paid"));
}

async fn a_request_that_does_not_fit_is_made_again_after_a_summary(place: Place) {
    let job = submit(&place, "pay").await;
    work(&job, &Shop::new().agent()).await.unwrap();
    let full =
        json!({"type": "message", "content": [], "stop_reason": "model_context_window_exceeded"});
    for (overflow, summary) in [
        (Error::new(ErrorKind::ContextOverflow, "Too long."), "They paid."),
        (Turn::read(Format::Anthropic, &full.to_string()).unwrap_err(), "They asked again."),
    ] {
        let is_summarised = AtomicBool::new(false);
        let model = Model::try_from_fn(move |request| {
            if is_summarised.fetch_or(request.is_for_summary(), SeqCst) || request.is_for_summary()
            {
                Ok(Turn::saying(summary))
            } else {
                Err(overflow.clone())
            }
        });
        let agent = Agent::new(model, Registry::new([]).unwrap()).compaction(Compaction::new());
        job.submit("What happened?").await.unwrap();
        assert_eq!(work(&job, &agent).await.unwrap().stop(), Stop::Done);
        assert_eq!(load(&place.open().await).await.summary(), Some(summary));
    }
}

async fn listeners_hear_of_each_call_once(place: Place) {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let listener = heard.clone();
    let agent = Shop::new().agent().on_event(move |event| {
        listener.lock().unwrap().push(match event {
            Event::CallNeedsApproval(_) => "needs approval",
            Event::CallRunning { .. } => "running",
            Event::CallFinished { .. } => "finished",
            _ => return,
        });
    });
    work(&submit(&place, "pay refund").await, &agent).await.unwrap();
    assert_eq!(*heard.lock().unwrap(), ["needs approval", "running", "finished"]);
}

async fn a_deleted_jobs_turn_is_not_recorded_in_a_new_conversation_of_its_id(place: Place) {
    let (job, store, shop) = (submit(&place, "pay").await, place.open().await, Shop::new());
    let [asked, may_answer] = [(); 2].map(|()| Arc::new(Notify::new()));
    let signals = (asked.clone(), may_answer.clone());
    let slow = shop.agent().on_request(move |request| {
        let (asked, may_answer) = signals.clone();
        async move {
            asked.notify_one();
            may_answer.notified().await;
            Ok(request)
        }
    });
    let reuse_id = async {
        asked.notified().await;
        store.delete(ID).await.unwrap();
        job.submit("refund").await.unwrap();
        may_answer.notify_one();
    };
    tokio::join!(job.advance(&slow), reuse_id).0.unwrap();
    assert_eq!(work(&job, &shop.agent()).await.unwrap().stop(), Stop::NeedsApproval);
    assert!(shop.effects().is_empty());
}

async fn a_cancelled_call_cannot_be_approved_whoever_paused_it(place: Place) {
    let (store, agent) = (place.open().await, Shop::new().agent());
    let job = submit(&place, "refund").await;
    work(&job, &agent).await.unwrap();
    store.attach(&agent, "attached").run(&mut Default::default(), "refund").await.unwrap();
    for id in [ID, "attached"] {
        let (job, pending) = (store.job(id), store.load(id).await.unwrap().unwrap().pending());
        job.cancel().await.unwrap();
        assert_eq!(job.approve(pending[0].key()).await.unwrap_err().kind(), ErrorKind::UnknownCall);
        assert_eq!(work(&job, &agent).await.unwrap().stop(), Stop::Cancelled);
    }
}

async fn a_call_of_an_unknown_conversation_is_an_error(place: Place) {
    let error = place.open().await.job(ID).execute(&Shop::new().agent(), "key").await.unwrap_err();
    assert!(error.message().ends_with("is in another database"), "{error:?}");
}

async fn listeners_hear_how_each_run_ended(place: Place) {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let (shop, job) = (Shop::new(), submit(&place, "refund").await);
    let run = async |agent: Agent| {
        let heard = heard.clone();
        let agent = agent.on_event(move |event| match event {
            Event::RunStopped(stop) => heard.lock().unwrap().push(format!("{stop:?}")),
            Event::RunFailed { kind, .. } => heard.lock().unwrap().push(format!("{kind:?}")),
            _ => {}
        });
        _ = work(&job, &agent).await;
        job.advance(&agent).await.unwrap();
    };
    run(shop.agent()).await;
    job.approve(&pending_key(&place).await).await.unwrap();
    run(shop.agent_with(Model::try_from_fn(|_| Err(Error::new(ErrorKind::Timeout, ""))))).await;
    job.resume().await.unwrap();
    run(shop.agent()).await;
    assert_eq!(*heard.lock().unwrap(), ["NeedsApproval", "Timeout", "Done"]);
}

async fn a_holder_gets_time_to_renew_after_an_outage(place: Place) {
    place.stop_clock();
    let (job, shop) = (submit(&place, "ship").await, Shop::new());
    let key = next_calls(&job, &shop.agent()).await.remove(0);
    let holder = place.open().await.with_lease(Duration::from_secs(1)).job(ID);
    let call = start_slow_call(&holder, &shop, &key).await;
    place.meter.refuses_writes.store(true, SeqCst);
    place.end_leases();
    while place.meter.refused_writes.load(SeqCst) == 0 {
        sleep(Duration::from_millis(10)).await;
    }
    // No time passes for the holder while only reads work.
    job.advance(&shop.agent()).await.unwrap_err();
    place.meter.refuses_writes.store(false, SeqCst);
    job.advance(&shop.agent()).await.unwrap();
    let finishing = async {
        sleep(Duration::from_millis(300)).await;
        shop.let_call_end();
        call.await.unwrap();
    };
    let agent = shop.agent();
    assert_eq!(tokio::join!(work(&job, &agent), finishing).0.unwrap().text(), Some("shipped"));
}

async fn a_waiting_job_outlasts_a_compaction(place: Place) {
    let (job, store) = (submit(&place, "refund").await, place.open().await);
    let agent = Shop::new().agent().max_steps(1);
    work(&job, &agent).await.unwrap();
    let mut conversation = load(&store).await;
    let loaded = conversation.revision();
    conversation.compact("They want a refund.", 0).unwrap();
    store.save(ID, &conversation, loaded).await.unwrap();
    assert_eq!(job.reply().await.unwrap().unwrap().stop(), Stop::NeedsApproval);
    job.approve(&pending_key(&place).await).await.unwrap();
    assert_eq!(work(&job, &agent).await.unwrap().stop(), Stop::StepLimit);
}

async fn a_failed_job_and_its_prompt_outlast_a_save(place: Place) {
    let (job, store) = (submit(&place, "pay").await, place.open().await);
    work(&job, &Shop::new().agent().max_calls_of("pai", 1)).await.unwrap_err();
    let conversation = load(&store).await;
    store.save(ID, &conversation, conversation.revision()).await.unwrap();
    assert!(job.reply().await.unwrap_err().message().contains("pai"));
    job.resume().await.unwrap();
    assert_eq!(work(&job, &Shop::new().agent()).await.unwrap().text(), Some("paid"));
}

async fn the_model_is_not_asked_again_while_writes_fail(place: Place) {
    let (job, meter) = (submit(&place, "Hi!").await, place.meter.clone());
    let requests = Arc::new(Mutex::new(0));
    let counted = requests.clone();
    let agent = Shop::new().agent_with(Model::from_fn(move |_| {
        let mut requests = counted.lock().unwrap();
        *requests += 1;
        meter.refuses_writes.store(*requests == 1, SeqCst);
        Turn::saying("Hello.")
    }));
    for _ in 0..3 {
        job.advance(&agent).await.unwrap_err();
    }
    place.meter.refuses_writes.store(false, SeqCst);
    work(&job, &agent).await.unwrap();
    assert_eq!(*requests.lock().unwrap(), 2);
}
