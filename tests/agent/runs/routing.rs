//! Many tools, and sub-agents.

use serde_json::{Value, json};
use test_support::{
    Log,
    agent::{kinds, plain, reloaded, script, tools},
    echo, provider, registry, results,
    server::{Answer, Server},
};
use toolwright::{
    Agent, Conversation, Decision, ErrorKind, Format, Model, OutcomeKind::*, Repair, RepairKind,
    Stop, Turn,
};

#[tokio::test]
async fn the_offered_list_never_changes_and_the_rest_get_the_same_checks() {
    let through = |name: &str, arguments: Value| {
        ("call_tool", json!({"name": name, "arguments": arguments.to_string()}))
    };
    let steps = [
        vec![("find_tools", json!({"query": "pay"})), through("late", json!({}))],
        vec![
            through("pay", json!({"cents": 5000})),
            through("late", json!({"map": {"a": 1}})),
            through("pay", json!({"cents": 5})),
        ],
    ];
    let answers = steps
        .iter()
        .map(|calls| provider::calling(Format::Chat, calls))
        .chain([provider::saying(Format::Chat, "Done")]);
    let (server, log) =
        (std::sync::Arc::new(Server::answering(answers.map(Answer::ok))), Log::default());
    let (late, seen) =
        (echo("late", json!({"properties": {"map": {"type": "object"}}})).unwrap(), server.clone());
    let agent =
        Agent::new(provider::model(Format::Chat, &server.url), tools().with_state(log.clone()))
            .route(1)
            .more_tools(move || registry((seen.requests().len() > 1).then(|| late.clone())));

    let mut conversation = Conversation::new();
    assert_eq!(
        agent.run(&mut conversation, "Write this down.").await.unwrap().stop(),
        Stop::NeedsApproval
    );
    let (mut conversation, pending) = (reloaded(&conversation), conversation.pending().remove(0));
    assert_eq!((pending.name(), pending.arguments()), ("pay", &json!({"cents": 5})));
    conversation.approve(pending.key()).unwrap();
    agent.resume(&mut conversation).await.unwrap();
    agent.run(&mut conversation, "Now look something up.").await.unwrap();

    assert_eq!(
        kinds(&conversation),
        [Success, UnknownTool, InvalidArguments, Success, Success].map(Some)
    );
    assert!(
        results(conversation.messages()[1].turn().unwrap())[0].starts_with(r#"[{"name":"pay""#)
    );
    assert_eq!(log.all(), ["pay 5"]);
    for request in server.requests() {
        let names: Vec<_> = request.json["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| &tool["function"]["name"])
            .collect();
        assert_eq!(names, ["write", "find_tools", "call_tool"]);
    }
}

#[tokio::test]
async fn a_ranker_cannot_reach_outside_the_registry_and_its_failure_is_typed() {
    let model =
        script(&[&[("call_tool", json!({"name": "write", "arguments": {}})), plain("write")]]);
    let agent = Agent::new(model, tools().only(["fail"]).unwrap());
    let mut conversation = Conversation::new();
    let failing = agent.clone().route_with(2, |_, _| async { Err("no index".into()) });
    assert_eq!(failing.run(&mut conversation, "Go.").await.unwrap_err().kind(), ErrorKind::Routing);
    agent
        .route_with(2, |_, _| async { Ok(vec!["write".into()]) })
        .resume(&mut conversation)
        .await
        .unwrap();
    assert_eq!(kinds(&conversation), [Some(UnknownTool); 2]);
}

#[tokio::test]
async fn a_sub_agent_inherits_state_hooks_and_approval() {
    let helper = Agent::new(script(&[&[("pay", json!({"cents": 5}))]]), tools())
        .into_tool("helper", "Help.")
        .unwrap();
    let audited = registry([helper]).wrap(|call, next| async move {
        let outcome = next.run().await;
        call.state::<Log>().unwrap().add(format!("{} {:?}", call.name(), outcome.kind()));
        outcome
    });
    let approving = audited.clone().on_approval(|_, _| async { Decision::Approve });
    let cases = [
        (audited, &["pay Denied", "helper Success"][..]),
        (approving, &["pay 5", "pay Success", "helper Success"]),
    ];
    for (registry, expected) in cases {
        let log = Log::default();
        let agent = Agent::new(script(&[&[("helper", json!({"task": "Pay."}))]]), registry)
            .with_state(log.clone());
        agent.run(&mut Conversation::new(), "Go.").await.unwrap();
        assert_eq!(log.all(), expected);
    }
}

#[tokio::test]
async fn call_tool_repairs_as_a_direct_call_does() {
    let inner = json!({"name": "write", "arguments": "{}"});
    let cases = [
        (format!("```json\n{inner}\n```"), RepairKind::CodeFence),
        (json!(inner.to_string()).to_string(), RepairKind::Quoted),
        (json!({"name": "write", "arguments": {}}).to_string(), RepairKind::NaturalForm),
    ];
    for (arguments, repair) in cases {
        let mut body = provider::whole(Format::Chat, "", &[("call_tool", json!({}))]);
        body["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = json!(arguments);
        let turn = Turn::read(Format::Chat, &body.to_string()).unwrap();
        for (repairs, expected) in
            [(true, (Success, vec![repair])), (false, (InvalidArguments, vec![]))]
        {
            let tools = tools().with_state(Log::default()).repairs(repairs);
            let agent = Agent::new(Model::scripted([turn.clone()]), tools).route(1).max_steps(1);
            let mut conversation = Conversation::new();
            agent.run(&mut conversation, "Go.").await.unwrap();
            let outcome = conversation.messages()[1].turn().unwrap().calls()[0].outcome().unwrap();
            let made = outcome.repairs().iter().map(Repair::kind).collect();
            assert_eq!((outcome.kind(), made), expected, "{arguments}");
        }
    }
}
