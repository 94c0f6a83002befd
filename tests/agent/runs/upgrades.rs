//! Approvals that format version 1 saved, and what needs version 2.

use serde_json::{Value, json};
use test_support::{echo, provider, registry, results};
use toolwright::{Agent, Conversation, Format, Message, Model, Registry, Stop, Turn};

fn tools() -> Registry {
    let properties = json!({
        "two": {"type": ["string", "null"], "default": null},
        "three": {"type": ["string", "null"]},
    });
    registry([echo("edit", json!({"properties": properties})).unwrap().confirm()])
}

fn agent() -> Agent {
    Agent::new(Model::from_fn(|_| Turn::saying("Done")), tools())
}

fn turn(arguments: &Value) -> Turn {
    Turn::read(Format::Chat, &provider::calling(Format::Chat, &[("edit", arguments.clone())]))
        .unwrap()
}

/// Version 1 showed every `null` that the model wrote.
fn approved_in_version_1(arguments: &Value) -> Conversation {
    let mut saved = json!(Conversation::from_messages([Message::Assistant(turn(arguments))]));
    let call = &mut saved["messages"][0]["assistant"]["calls"][0];
    let shown =
        json!({"key": call["key"], "name": "edit", "arguments": arguments, "preview": null});
    call["status"] = json!({"approved": shown});
    serde_json::from_value(saved).unwrap()
}

async fn paused(arguments: Value) -> Conversation {
    let mut conversation = Conversation::from_messages([Message::Assistant(turn(&arguments))]);
    assert_eq!(agent().resume(&mut conversation).await.unwrap().stop(), Stop::NeedsApproval);
    conversation
}

#[tokio::test]
async fn an_old_approval_holds_where_only_two_state_nulls_are_left_out() {
    let mut conversation = approved_in_version_1(&json!({"two": null, "three": "x"}));
    agent().resume(&mut conversation).await.unwrap();
    assert_eq!(results(conversation.messages()[0].turn().unwrap()), [r#"{"three":"x"}"#]);
}

#[tokio::test]
async fn an_old_approval_of_a_three_state_null_is_asked_again() {
    let mut conversation = approved_in_version_1(&json!({"two": "x", "three": null}));
    agent().resume(&mut conversation).await.unwrap();
    assert_eq!(conversation.pending()[0].arguments(), &json!({"two": "x"}));
}

#[tokio::test]
async fn an_old_approval_of_the_call_as_written_is_asked_again_and_a_new_one_is_not() {
    let mut new = turn(&json!({"two": "x", "three": null}));
    let key = new.calls()[0].key().to_owned();
    new.approve(&key).unwrap();
    let mut old = json!(new);
    old.as_object_mut().unwrap().remove("version");
    old["calls"][0].as_object_mut().unwrap().remove("three_states");
    for (saved, asked) in [(json!(new), 0), (old, 1)] {
        let mut turn = serde_json::from_value(saved).unwrap();
        assert_eq!(tools().review(&mut turn).await.len(), asked);
    }
}

#[tokio::test]
async fn only_an_unfinished_three_state_call_is_saved_as_version_2() {
    assert_eq!(json!(paused(json!({"two": null, "three": "x"})).await)["version"], 1);
    let mut conversation = paused(json!({"two": "x", "three": null})).await;
    assert_eq!(json!(conversation)["version"], 2);
    conversation.approve(conversation.pending()[0].key()).unwrap();
    agent().resume(&mut conversation).await.unwrap();
    assert_eq!(json!(conversation)["version"], 1);
}

#[tokio::test]
async fn version_2_opens_whole_and_goes_on() {
    let saved = include_str!("../../fixtures/v2/three_states.json");
    let mut conversation = Conversation::from_json(saved).unwrap();
    assert_eq!(json!(conversation), serde_json::from_str::<Value>(saved).unwrap());
    agent().resume(&mut conversation).await.unwrap();
    assert_eq!(results(conversation.messages()[1].turn().unwrap()), [r#"{"three":null}"#]);
}
