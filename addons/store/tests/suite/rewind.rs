//! Going back to an earlier message of a stored conversation.

use toolwright::{ErrorKind, Input};

use crate::{
    jobs::{next_calls, submit, work},
    place::Place,
    shop::{ID, Shop, load, stored_results},
};

on_both_databases![
    a_rewind_reports_its_effects_and_the_job_goes_on_without_repeating_them,
    a_conversation_that_runs_cannot_be_rewound,
    a_rewound_copy_is_saved_by_its_run,
    a_prompt_can_deny_a_jobs_waiting_call,
];

async fn a_rewind_reports_its_effects_and_the_job_goes_on_without_repeating_them(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    for _ in 0..2 {
        work(&submit(&place, "pay").await, &shop.agent()).await.unwrap();
    }
    assert_eq!(store.rewind(ID, 2).await.unwrap().len(), 1);
    store.job(ID).resume().await.unwrap();
    assert_eq!(work(&store.job(ID), &shop.agent()).await.unwrap().text(), Some("paid"));
    assert_eq!((load(&store).await.messages().len(), shop.effects().len()), (3, 2));
}

async fn a_conversation_that_runs_cannot_be_rewound(place: Place) {
    next_calls(&submit(&place, "pay").await, &Shop::new().agent()).await;
    assert_eq!(place.open().await.rewind(ID, 0).await.unwrap_err().kind(), ErrorKind::StillRunning);
}

async fn a_rewound_copy_is_saved_by_its_run(place: Place) {
    let (store, shop) = (place.open().await, Shop::new());
    for _ in 0..2 {
        work(&submit(&place, "pay").await, &shop.agent()).await.unwrap();
    }
    let mut conversation = load(&store).await;
    conversation.rewind(0).unwrap();
    store.attach(&shop.agent(), ID).run(&mut conversation, "unknown").await.unwrap();
    assert_eq!(stored_results(&store).await, ["UnknownTool"]);
}

async fn a_prompt_can_deny_a_jobs_waiting_call(place: Place) {
    let (job, agent) = (submit(&place, "refund").await, Shop::new().agent());
    work(&job, &agent).await.unwrap();
    job.submit(Input::from("pay").denying_pending()).await.unwrap();
    work(&job, &agent).await.unwrap();
    assert_eq!(stored_results(&place.open().await).await, ["Denied", "paid"]);
}
