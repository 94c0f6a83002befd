//! Choices, guards and grounding in jobs, whose workers hold only a part of the history.

use serde_json::{Value, json};
use toolwright::{
    Agent, Conversation, Message, Model, Permission, Registry, Stop, Tool, Turn, tool,
};

use crate::{
    jobs::{next_calls, pending_key, submit, work},
    place::{Place, take},
    shop::{ID, stored_results},
};

on_both_databases![
    only_a_grounded_call_reads_the_compacted_messages,
    a_sub_agent_on_a_worker_has_its_callers_sources,
    an_approved_value_runs_on_a_worker,
    choices_and_guards_are_asked_again_on_the_worker,
];

/// Send.
#[tool]
async fn send(#[arg(grounded)] to: String) -> String {
    to
}

/// Makes these calls after each prompt.
fn calling(calls: &[(&'static str, Value)], tools: impl IntoIterator<Item = Tool>) -> Agent {
    let calls = calls.to_vec();
    let model = Model::from_fn(move |history| match history.last() {
        Some(Message::User(_)) => Turn::calling(calls.clone()),
        _ => Turn::saying("Done."),
    });
    Agent::new(model, Registry::new(tools).unwrap())
}

fn to(address: &str) -> (&'static str, Value) {
    ("send", json!({"to": address}))
}

/// Saves a history whose only address is in a compacted prompt, before a megabyte of other text.
async fn save_compacted(place: &Place) {
    let said = [
        Message::User("I am ann@corp.example.".into()),
        Message::Assistant(Turn::saying("a".repeat(1 << 20))),
        Message::User("Thanks.".into()),
        Message::Assistant(Turn::saying("Welcome.")),
    ];
    let mut conversation = Conversation::from_messages(said);
    conversation.compact("The user is sum@model.example.", 2).unwrap();
    place.open().await.save(ID, &conversation, 0).await.unwrap();
}

async fn only_a_grounded_call_reads_the_compacted_messages(place: Place) {
    save_compacted(&place).await;
    let mut has_read_them = Vec::new();
    for calls in [&[("unknown", json!({}))][..], &[to("ann@corp.example"), to("sum@model.example")]]
    {
        let job = submit(&place, "Go.").await;
        take(&place.meter.bytes_read);
        while let keys @ [_, ..] = &*next_calls(&job, &calling(calls, [send_tool()])).await {
            job.execute(&calling(calls, [send_tool()]), &keys[0]).await.unwrap();
        }
        has_read_them.push(take(&place.meter.bytes_read) > 1 << 20);
    }
    assert_eq!(has_read_them, [false, true]);
    assert_eq!(
        stored_results(&place.open().await).await[1..],
        ["ann@corp.example", "InvalidArguments"]
    );
}

async fn a_sub_agent_on_a_worker_has_its_callers_sources(place: Place) {
    save_compacted(&place).await;
    let (sent, received) = std::sync::mpsc::channel();
    let inner = calling(&[to("ann@corp.example"), to("task@model.example")], [send_tool()])
        .on_event(move |event| {
            event
                .call_result()
                .into_iter()
                .for_each(|result| sent.send(result.outcome().is_error()).unwrap());
        });
    let helper = inner.into_tool("helper", "Helps.").unwrap();
    let agent = calling(&[("helper", json!({"task": "Mail task@model.example"}))], [helper]);
    work(&submit(&place, "Go.").await, &agent).await.unwrap();
    assert_eq!(Vec::from_iter(received.try_iter()), [false, true]);
}

async fn an_approved_value_runs_on_a_worker(place: Place) {
    let agent = calling(&[to("ann@corp.example")], [send_tool()]);
    let job = submit(&place, "I am ANN@corp.example").await;
    assert_eq!(work(&job, &agent).await.unwrap().stop(), Stop::NeedsApproval);
    job.approve(&pending_key(&place).await).await.unwrap();
    work(&job, &agent).await.unwrap();
    work(&submit(&place, "Again.").await, &agent).await.unwrap();
    assert_eq!(stored_results(&place.open().await).await, ["ann@corp.example"; 2]);
}

async fn choices_and_guards_are_asked_again_on_the_worker(place: Place) {
    let later = [
        send_tool().choices("to", |_| async { Ok(["bob"]) }),
        send_tool().guard(|_, _| async { Ok(Permission::Deny(String::new())) }),
    ];
    let agent = calling(&[to("ann")], [send_tool()]);
    for changed in later {
        let job = submit(&place, "ann").await;
        let key = next_calls(&job, &agent).await.remove(0);
        job.execute(&calling(&[], [changed]), &key).await.unwrap();
        work(&job, &agent).await.unwrap();
    }
    assert_eq!(stored_results(&place.open().await).await, ["InvalidArguments", "Denied"]);
}
