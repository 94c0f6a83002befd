//! Guards that must hold across merges, sub-agents, routing and slow saves.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use serde_json::{Value, json};
use test_support::{
    Log,
    agent::{agent, kinds, plain, script, tools},
    registry, results,
};
use toolwright::{
    Agent, Conversation, Decision, ErrorKind, Format, Model, OutcomeKind::*, Output, Registry,
    Stop, Tool, ToolChoice, Turn, tool,
};

fn automatic(registry: Registry) -> Registry {
    registry.on_approval(|_, _| async { Decision::Approve })
}

#[tokio::test]
async fn an_inner_approver_cannot_answer_an_outer_rule_and_the_callers_state_wins() {
    let inner = automatic(tools().with_state(Log::default()));
    let pay = |cents: u32| ("pay", json!({"cents": cents}));
    let helper = Agent::new(script(&[&[pay(5), pay(900)]]), inner.clone())
        .into_tool("helper", "Help.")
        .unwrap();
    let log = Log::default();
    let outer = registry([helper.confirm_if(|arguments, _| arguments["task"].is_null())])
        .with_state(log.clone());
    let outer = outer
        .confirm_if(|arguments, _| arguments["cents"].as_u64() > Some(100))
        .merge(inner)
        .unwrap();
    let mut turn = Turn::calling([("helper", json!({"task": "Pay."})), pay(900)]);
    outer.run(&mut turn).await;
    assert!(log.all() == ["pay 5"] && results(&turn)[1].contains("denied"), "{:?}", log.all());
}

#[tokio::test]
async fn a_shared_hook_runs_once_and_a_failed_sub_agent_warns_of_its_effects() {
    let log = Log::default();
    let base = tools().with_state(log.clone()).wrap(|call, next| {
        call.state::<Log>().unwrap().add(format!("hook {}", call.name()));
        next.run()
    });
    let helper = Agent::new(Model::scripted([Turn::calling([plain("write")])]), base.clone());
    let all = base
        .filter(|_| false)
        .merge(base)
        .unwrap()
        .merge(registry([helper.into_tool("helper", "Help.").unwrap()]));
    let all = all.unwrap();
    all.call(Format::Mcp, "look", "{}").await;
    assert!(
        all.call(Format::Mcp, "helper", r#"{"task": "Go."}"#).await.text().contains("may be done")
    );
    assert_eq!(log.all(), ["hook look", "look", "hook helper", "hook write", "write"]);
}

#[tokio::test(start_paused = true)]
async fn a_fatal_result_stops_calls_that_wait_for_a_save_or_a_yes() {
    let (agent, log) = agent(script(&[&[
        ("fail", json!({"fatal": true})),
        plain("write"),
        ("pay", json!({"cents": 1})),
    ]]));
    let agent = agent.on_save(|_, _| async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        Ok(())
    });
    let mut conversation = Conversation::new();
    assert_eq!(agent.run(&mut conversation, "Go.").await.unwrap_err().kind(), ErrorKind::Fatal);
    assert_eq!(
        (kinds(&conversation), log.all()),
        ([Fatal, NotRun, NotRun].map(Some).to_vec(), vec![])
    );
    agent.run(&mut conversation, "Again.").await.unwrap();
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Order {
    #[serde(default = "much")]
    cents: u64,
}

fn much() -> u64 {
    9000
}

/// Order.
#[tool]
async fn order(all: Vec<Order>) -> u64 {
    all[0].cents
}

#[tokio::test]
async fn a_rule_sees_nested_defaults_and_its_call_stays_pending_without_it() {
    let model = script(&[&[("order", json!({"all": [{}]}))]]);
    let guarded =
        order_tool().confirm_if(|arguments: &Value, _| arguments["all"][0]["cents"] == 9000);
    let mut conversation = Conversation::new();
    Agent::new(model.clone(), registry([guarded])).run(&mut conversation, "Go.").await.unwrap();
    let reply =
        Agent::new(model, registry([order_tool()])).resume(&mut conversation).await.unwrap();
    assert_eq!((reply.stop(), kinds(&conversation)), (Stop::NeedsApproval, vec![None]));
}

#[tokio::test]
async fn a_routed_call_loses_no_digit() {
    let through =
        json!({"name": "order", "arguments": r#"{"all": [{"cents": 9007199254740993.0}]}"#});
    let mut conversation = Conversation::new();
    let agent = Agent::new(script(&[&[("call_tool", through)]]), registry([order_tool()])).route(1);
    agent.run(&mut conversation, "Go.").await.unwrap();
    assert_eq!(results(conversation.messages()[1].turn().unwrap()), ["9007199254740993"]);
}

#[tokio::test]
async fn no_call_runs_with_tools_off_and_a_denied_one_uses_up_no_limit() {
    let model = script(&[&[("pay", json!({"cents": 1})), plain("write")]]);
    let denying = tools()
        .with_state(Log::default())
        .on_approval(|_, _| async { Decision::Deny("No.".into()) });
    let agent = Agent::new(model, denying).max_calls(1);
    for (agent, expected) in
        [(agent.clone().tool_choice(ToolChoice::None), [NotRun; 2]), (agent, [Denied, Success])]
    {
        let mut conversation = Conversation::new();
        agent.run(&mut conversation, "Go.").await.unwrap();
        assert_eq!(kinds(&conversation), expected.map(Some));
    }
}

/// Calls `next` once, and then repeats its result.
fn delegating() -> Model {
    Model::from_fn(|history| match history.last().unwrap().turn() {
        None => Turn::calling([("next", json!({"task": "Go."}))]),
        Some(turn) => Turn::saying(results(turn)[0]),
    })
}

#[tokio::test]
async fn an_agent_that_delegates_to_itself_is_stopped() {
    let tools = Arc::new(OnceLock::<Registry>::new());
    let current = tools.clone();
    let agent = Agent::new(delegating(), registry([]))
        .route(1)
        .more_tools(move || current.get().unwrap().clone());
    tools.set(registry([agent.clone().into_tool("next", "Go on.").unwrap()])).unwrap();
    let error = agent.run(&mut Conversation::new(), "Go.").await.unwrap_err();
    assert!(
        error.kind() == ErrorKind::Fatal && error.message().contains("max_sub_agent_depth"),
        "{error:?}"
    );
}

#[tokio::test]
async fn state_reaches_the_end_of_a_chain_as_long_as_its_limit() {
    let last = Tool::dynamic("next", "Answer.", json!({}), |_, call| async move {
        Ok(Output::json(call.state::<u8>()?))
    });
    let link = |inner: Tool| Agent::new(delegating(), registry([inner])).max_sub_agent_depth(100);
    let chain =
        (0..100).fold(last.unwrap(), |inner, _| link(inner).into_tool("next", "Go on.").unwrap());
    let agent = link(chain).with_state(7_u8);
    assert_eq!(agent.run(&mut Conversation::new(), "Go.").await.unwrap().text(), Some("7"));
    assert!(agent.max_sub_agent_depth(99).run(&mut Conversation::new(), "Go.").await.is_err());
}
