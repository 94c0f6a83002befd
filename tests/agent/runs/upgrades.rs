//! Approvals that older format versions saved.

use serde_json::{Value, json};
use test_support::{echo, provider, registry, results};
use toolwright::{
    Agent, CallRequest, Conversation, Format, Message, Model, Registry, Review, Run, Stop, Turn,
};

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

/// Version 1 showed every `null` that the model wrote. `status` is `pending` or `approved`.
fn in_version_1(status: &str, arguments: &Value) -> Conversation {
    let mut saved = json!(Conversation::from_messages([Message::Assistant(turn(arguments))]));
    saved["version"] = json!(1);
    let turn = &mut saved["messages"][0]["assistant"];
    turn.as_object_mut().unwrap().remove("version");
    let call = &mut turn["calls"][0];
    let question =
        json!({"key": call["key"], "name": "edit", "arguments": arguments, "preview": "Old."});
    call["status"] = json!({status: question});
    serde_json::from_value(saved).unwrap()
}

fn reopened(conversation: &Conversation) -> Conversation {
    Conversation::from_json(json!(conversation).to_string()).unwrap()
}

#[tokio::test]
async fn an_old_approval_without_null_or_clear_holds() {
    let mut conversation =
        in_version_1("approved", &json!({"two": "/dev/null", "three": "nuclear"}));
    assert_eq!(agent().resume(&mut conversation).await.unwrap().stop(), Stop::Done);
}

#[tokio::test]
async fn an_old_approval_with_null_or_clear_is_asked_for_once_more() {
    let cases = [
        (json!({"two": "x", "three": null}), json!({"two": "x"})),
        (json!({"two": null, "three": "x"}), json!({"three": "x"})),
        (json!({"two": "x", "three": {"clear": true}}), json!({"two": "x", "three": null})),
    ];
    for (written, read) in cases {
        let mut conversation = in_version_1("approved", &written);
        assert_eq!(agent().resume(&mut conversation).await.unwrap().stop(), Stop::NeedsApproval);
        assert_eq!(conversation.pending()[0].arguments(), &read);
        conversation.approve(conversation.pending()[0].key()).unwrap();
        assert_eq!(agent().resume(&mut reopened(&conversation)).await.unwrap().stop(), Stop::Done);
    }
}

#[tokio::test]
async fn an_old_question_that_shows_a_null_is_put_afresh_even_if_it_looks_the_same() {
    let schema = json!({"properties": {"to": {"type": ["string", "null"]}}, "required": ["to"]});
    let tools = registry([echo("edit", schema).unwrap().confirm()]);
    let mut conversation = reopened(&in_version_1("pending", &json!({"to": null})));
    conversation.approve(conversation.pending()[0].key()).unwrap();
    let agent = Agent::new(Model::from_fn(|_| Turn::saying("Done")), tools);
    assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), Stop::NeedsApproval);
    assert_eq!(conversation.pending()[0].preview(), None);
}

#[tokio::test]
async fn an_old_approval_of_the_call_as_written_is_asked_for_again_and_a_new_one_is_not() {
    let mut new = turn(&json!({"two": "x", "three": null}));
    let key = new.calls()[0].key().to_owned();
    new.approve(&key).unwrap();
    let mut old = json!(new);
    old.as_object_mut().unwrap().remove("version");
    for (saved, asked) in [(json!(new), 0), (old, 1)] {
        let mut turn = serde_json::from_value(saved).unwrap();
        assert_eq!(tools().review(&mut turn).await.len(), asked);
    }
}

#[tokio::test]
async fn a_marked_approval_of_version_2_and_any_of_version_3_hold() {
    let newest = include_str!("../../fixtures/v3/cleared.json");
    for saved in [include_str!("../../fixtures/v2/three_states.json"), newest] {
        let mut conversation = Conversation::from_json(saved).unwrap();
        assert_eq!(json!(conversation), serde_json::from_str::<Value>(newest).unwrap());
        agent().resume(&mut conversation).await.unwrap();
        assert_eq!(results(conversation.messages()[1].turn().unwrap()), [r#"{"three":null}"#]);
    }
}

#[test]
fn a_run_of_version_3_opens_whole() {
    let saved = include_str!("../../fixtures/runs/v3.json");
    assert_eq!(
        json!(Run::from_json(saved).unwrap()),
        serde_json::from_str::<Value>(saved).unwrap()
    );
}

#[tokio::test]
async fn a_request_and_a_review_with_the_mark_of_version_2_open() {
    let session = tools().session();
    let mut request = CallRequest::new(Format::Chat, "edit", r#"{"two":"x","three":null}"#);
    let mut review = json!(session.review(&request).await);
    review["three_states"] = json!(true);
    request.approve(serde_json::from_value::<Review>(review).unwrap().pending().unwrap());
    let mut saved = json!(request);
    saved["call"]["three_states"] = json!(true);
    let result = session.execute(&serde_json::from_value(saved).unwrap()).await;
    assert_eq!(result.outcome().text(), r#"{"two":"x"}"#);
}
