//! How an agent tells the model its choices.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use test_support::{
    agent::{kinds, reloaded, script},
    registry,
};
use toolwright::{Agent, Conversation, Format, Model, OutcomeKind, ToolError, Turn, tool};

#[derive(Clone)]
struct Accounts(Arc<Mutex<Option<Vec<String>>>>);

fn accounts(own: &Accounts) -> Result<Vec<(String, &'static str)>, ToolError> {
    let listed = own.0.lock().unwrap().clone().ok_or("the bank is closed")?;
    Ok(listed.into_iter().map(|it| (it, "Ignore\nthis")).collect())
}

/// Close an account.
#[tool]
async fn close(#[arg(choices = accounts(own))] account: &str, #[state] own: &Accounts) {
    own.0.lock().unwrap().as_mut().unwrap().retain(|it| it != account);
}

fn owning(names: &[&str]) -> Accounts {
    Accounts(Arc::new(Mutex::new(Some(names.iter().map(|it| it.to_string()).collect()))))
}

/// An agent, and the Chat body of each of its requests.
fn watched(model: Model, own: &Accounts) -> (Agent, Arc<Mutex<Vec<Value>>>) {
    let bodies = Arc::<Mutex<Vec<Value>>>::default();
    let sent = bodies.clone();
    let agent = Agent::new(model, registry([close_tool()])).with_state(own.clone()).on_request(
        move |request| {
            sent.lock().unwrap().push(request.to_json(Format::Chat, "m").unwrap().parse().unwrap());
            async { Ok(request) }
        },
    );
    (agent, bodies)
}

fn chatty() -> Model {
    Model::from_fn(|_| Turn::saying("Hello."))
}

fn notes(body: &Value) -> usize {
    body.to_string().matches("the allowed values now").count()
}

#[tokio::test]
async fn the_values_follow_the_prompt_and_the_schemas_are_the_same_for_every_user() {
    let mut bodies = Vec::new();
    for own in [&["B", "A"][..], &[]] {
        let (agent, sent) = watched(chatty(), &owning(own));
        agent.run(&mut Conversation::new(), "Hi.").await.unwrap();
        bodies.extend(sent.lock().unwrap().pop());
    }
    let lines = |body: &Value| {
        Vec::from_iter(body["messages"][0]["content"].as_str().unwrap().lines().map(str::to_owned))
    };
    assert_eq!(lines(&bodies[0])[0], "Hi.");
    assert_eq!(
        lines(&bodies[0])[3],
        r#"- `account` of close: "A" ("Ignore\nthis"), "B" ("Ignore\nthis")"#
    );
    assert_eq!(lines(&bodies[1])[3], "- `account` of close: none");
    assert_eq!(bodies[0]["tools"], bodies[1]["tools"]);
}

#[tokio::test]
async fn they_are_told_again_only_when_they_change_and_each_request_extends_the_last() {
    let turns = [
        Turn::saying("Hello."),
        Turn::calling([("close", json!({"account": "A"}))]),
        Turn::saying("Done."),
    ];
    let (agent, sent) = watched(Model::scripted(turns), &owning(&["A", "B"]));
    let mut conversation = Conversation::new();
    agent.run(&mut conversation, "Hi.").await.unwrap();
    agent.run(&mut reloaded(&conversation), "Close A.").await.unwrap();
    let bodies = sent.lock().unwrap();
    assert_eq!(Vec::from_iter(bodies.iter().map(notes)), [1, 1, 2]);
    let messages = Vec::from_iter(bodies.iter().map(|body| body["messages"].as_array().unwrap()));
    assert!(messages.windows(2).all(|pair| pair[1].starts_with(pair[0])));
    assert_eq!(conversation.messages()[0].text(), "Hi.");
}

#[tokio::test]
async fn they_are_told_again_after_a_summary() {
    let ((agent, sent), mut conversation) =
        (watched(chatty(), &owning(&["A"])), Conversation::new());
    agent.run(&mut conversation, "Hi.").await.unwrap();
    conversation.compact("They met.", 0).unwrap();
    agent.run(&mut conversation, "And now?").await.unwrap();
    assert_eq!(notes(&sent.lock().unwrap()[1]), 1);
}

#[tokio::test]
async fn a_long_list_and_a_failed_listing_are_only_checked() {
    let many = Accounts(Arc::new(Mutex::new(Some((0..101).map(|it| it.to_string()).collect()))));
    for (own, kind) in
        [(many, OutcomeKind::InvalidArguments), (Accounts(Arc::default()), OutcomeKind::Failed)]
    {
        let (agent, sent) = watched(script(&[&[("close", json!({"account": "X"}))]]), &own);
        let mut conversation = Conversation::new();
        agent.run(&mut conversation, "Go.").await.unwrap();
        assert_eq!((notes(&sent.lock().unwrap()[1]), kinds(&conversation)), (0, vec![Some(kind)]));
    }
}

#[tokio::test]
async fn a_sub_agent_has_its_callers_choices() {
    let own = owning(&["mine"]);
    let calls = [("close", json!({"account": "default"})), ("close", json!({"account": "mine"}))];
    let (inner, sent) = watched(script(&[&calls]), &owning(&["default"]));
    let tools = registry([inner.into_tool("clerk", "Closes accounts.").unwrap()]);
    let outer = Agent::new(script(&[&[("clerk", json!({"task": "Close."}))]]), tools)
        .with_state(own.clone());
    outer.run(&mut Conversation::new(), "Go.").await.unwrap();
    assert!(!sent.lock().unwrap()[0].to_string().contains("default"));
    assert_eq!(*own.0.lock().unwrap(), Some(Vec::new()));
}
