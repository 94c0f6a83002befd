//! What a front end is told of a run.

use futures_util::StreamExt;
use serde_json::{Value, json};
use test_support::{
    ALL_PROVIDERS, Log,
    agent::{agent, plain, script},
    provider, registry,
    server::{Answer, Server},
};
use toolwright::{
    Agent, Call, Compaction, Conversation, Event, Format, Message, Model, Progress, Turn, Usage,
    tool,
};

/// Count.
#[tool]
fn count(#[state] call: &Call) -> &'static str {
    call.report_progress(Progress::new(1.0).with_total(2.0));
    "counted"
}

async fn events_of(agent: Agent) -> Vec<Value> {
    let log = Log::default();
    let heard = log.clone();
    let agent = agent.on_event(move |event| heard.add(json!(event).to_string()));
    agent.run(&mut Conversation::new(), "Go.").await.unwrap();
    log.all().iter().map(|event| serde_json::from_str(event).unwrap()).collect()
}

fn of_type<'a>(events: &'a [Value], name: &'a str) -> impl Iterator<Item = &'a Value> {
    events.iter().filter(move |event| event["type"] == name)
}

#[tokio::test]
async fn one_key_ties_a_calls_first_fragment_to_its_progress_and_its_result() {
    for (format, stream) in ALL_PROVIDERS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let calls = [plain("count"), plain("count")];
        let server =
            Server::new(move |step, _| provider::answer(format, stream, "Hi.", &calls[step * 2..]));
        let model = provider::model(format, &server.url).stream(stream);
        let events = events_of(Agent::new(model, registry([count_tool()]))).await;
        assert_eq!(of_type(&events, "call_started").count(), 2);
        for started in of_type(&events, "call_started") {
            let own = events.iter().filter(|event| event["key"] == started["key"]);
            let mut types: Vec<_> = own.map(|event| event["type"].as_str().unwrap()).collect();
            types.dedup();
            let expected = [
                "call_started",
                "call_arguments",
                "call_decoded",
                "call_running",
                "call_progress",
                "call_finished",
            ];
            assert_eq!(types, expected, "{format} {stream}");
        }
    }
}

#[tokio::test]
async fn events_have_their_documented_form() {
    let events =
        events_of(Agent::new(script(&[&[plain("count")]]), registry([count_tool()]))).await;
    let key = &events[0]["key"];
    let shown: Vec<_> = events.iter().filter(|event| event["type"] != "usage").cloned().collect();
    let progress = json!({"done": 1.0, "total": 2.0, "message": null});
    let outcome = json!({"kind": "success", "text": "counted"});
    let expected = [
        json!({"type": "call_started", "key": key, "index": 0, "name": "count"}),
        json!({"type": "call_arguments", "key": key, "index": 0, "fragment": "{}", "changes": [{"path": [], "value": {}}]}),
        json!({"type": "call_decoded", "key": key, "index": 0, "arguments": {}}),
        json!({"type": "call_running", "key": key, "name": "count"}),
        json!({"type": "call_progress", "key": key, "progress": progress}),
        json!({"type": "call_finished", "key": key, "index": 0, "name": "count", "outcome": outcome, "is_json": false}),
        json!({"type": "text", "text": "Done"}),
    ];
    assert_eq!(shown, expected);
}

#[tokio::test]
async fn a_call_that_waits_for_approval_is_announced_and_does_not_run() {
    let events = events_of(agent(script(&[&[("pay", json!({"cents": 5}))]])).0).await;
    let expected = json!({
        "type": "call_needs_approval", "key": events[0]["key"], "name": "pay",
        "arguments": {"cents": 5}, "preview": null, "reasons": [{"kind": "always"}],
    });
    assert_eq!(events.last(), Some(&expected));
}

#[tokio::test]
async fn a_call_that_waits_for_its_answer_is_announced() {
    /// Ask the user.
    #[tool(answered_later)]
    async fn ask() {}
    let events = events_of(Agent::new(script(&[&[plain("ask")]]), registry([ask_tool()]))).await;
    let expected = json!({
        "type": "call_needs_answer", "key": events[0]["key"], "name": "ask",
        "arguments": {}, "preview": null,
    });
    assert_eq!(events.last(), Some(&expected));
}

#[tokio::test]
async fn the_events_of_a_whole_run_have_their_documented_form() {
    let earlier = Turn::saying("Yes.").with_usage(Usage::new(100, 0));
    let conversation =
        Conversation::from_messages([Message::User("One.".into()), Message::Assistant(earlier)]);
    let policy = Compaction::new().at_tokens(100).keep_messages(1);
    let agent = agent(Model::from_fn(|_| Turn::saying("In short."))).0.compaction(policy);
    let events: Vec<_> = agent.run_stream(conversation, "Two.").collect().await;
    let from_backend = [Event::retry("It is down."), Event::warning("Look.")];
    let events: Vec<_> = events.iter().chain(&from_backend).map(|event| json!(event)).collect();
    for expected in [
        json!({"type": "compacted", "summary": "In short.", "messages": 2}),
        json!({"type": "run_stopped", "stop": "done"}),
        json!({"type": "retry", "reason": "It is down."}),
        json!({"type": "warning", "message": "Look."}),
    ] {
        assert!(events.contains(&expected), "{expected} is not in {events:?}");
    }
}

#[tokio::test]
async fn a_sub_agents_events_come_wrapped_with_its_call() {
    let helper = Agent::new(script(&[&[plain("count")]]), registry([count_tool()]));
    let tools = registry([helper.into_tool("helper", "Helps.").unwrap()]);
    let events =
        events_of(Agent::new(script(&[&[("helper", json!({"task": "Count."}))]]), tools)).await;
    let progress =
        of_type(&events, "sub_agent").find(|it| it["event"]["type"] == "call_progress").unwrap();
    assert_eq!((&progress["key"], &progress["name"]), (&events[0]["key"], &json!("helper")));
    assert_eq!(of_type(&events, "call_progress").count(), 0);
}

#[tokio::test]
async fn events_pass_through_a_sub_agent_that_has_no_listener() {
    let above = |name: &'static str, below: Agent| {
        let tools = registry([below.into_tool(name, "Helps.").unwrap()]);
        Agent::new(script(&[&[(name, json!({"task": "Count."}))]]), tools)
    };
    let counter = Agent::new(script(&[&[plain("count")]]), registry([count_tool()]));
    let events = events_of(above("middle", above("inner", counter))).await;
    let progress =
        events.iter().find(|it| it["event"]["event"]["type"] == "call_progress").unwrap();
    assert_eq!([&progress["name"], &progress["event"]["name"]], ["middle", "inner"]);
}

#[tokio::test]
async fn reasoning_is_told_apart_from_text() {
    let thought = |format, pointer: &str, value: Value| {
        let mut body = provider::whole(format, "Hi.", &[]);
        *body.pointer_mut(pointer).unwrap() = value;
        (format, body)
    };
    let cases = [
        thought(Format::Chat, "/choices/0/message/reasoning_content", json!("Hm.")),
        thought(
            Format::Responses,
            "/output/0/summary",
            json!([{"type": "summary_text", "text": "Hm."}]),
        ),
        thought(Format::Anthropic, "/content/0/thinking", json!("Hm.")),
        thought(
            Format::Gemini,
            "/candidates/0/content/parts",
            json!([{"text": "Hm.", "thought": true}, {"text": "Hi."}]),
        ),
        (Format::Converse, provider::whole(Format::Converse, "Hi.", &[])),
    ];
    for (format, body) in cases {
        let server = Server::answering([Answer::ok(body.to_string())]);
        let events = events_of(agent(provider::model(format, &server.url)).0).await;
        let joined =
            |name| String::from_iter(of_type(&events, name).map(|it| it["text"].as_str().unwrap()));
        assert_eq!([joined("reasoning"), joined("text")], ["Hm.", "Hi."], "{format}");
    }
}
