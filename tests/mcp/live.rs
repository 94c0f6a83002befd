//! Lists of tools that change.

use serde_json::json;
use test_support::{
    clock::{HOUR, until},
    echo, registry, results,
};
use toolwright::{Agent, Conversation, Message, Model, Turn};
use toolwright_mcp::{Client, LiveRegistry, Server};

use super::{listen, run, shop};

async fn follow(url: String) -> LiveRegistry {
    Client::new().timeout(HOUR).connect(url).await.unwrap().into_live()
}

/// Serves one tool of this name, and waits until `followed` has it alone.
async fn change(served: &LiveRegistry, followed: &LiveRegistry, name: &str) {
    served.replace(registry([echo(name, json!({"type": "object"})).unwrap()]));
    until(|| followed.current().iter().map(|tool| tool.name()).eq([name])).await;
}

#[tokio::test]
async fn each_change_reaches_a_client_over_http() {
    let served = LiveRegistry::new(registry([]));
    let followed = follow(listen(Server::live(served.clone())).await).await;
    for name in ["first", "second", "third"] {
        change(&served, &followed, name).await;
        assert_eq!(run(&followed.current(), name).await.text(), "{}");
    }
}

#[tokio::test]
async fn a_change_passes_through_a_server_of_remote_tools() {
    let served = LiveRegistry::new(registry([]));
    let relayed = follow(listen(Server::live(served.clone())).await).await;
    let followed = follow(listen(Server::live(relayed)).await).await;
    for name in ["first", "second"] {
        change(&served, &followed, name).await;
        assert_eq!(run(&followed.current(), name).await.text(), "{}");
    }
}

#[tokio::test]
async fn an_agent_calls_a_tool_that_appeared_after_it_was_built() {
    let live = Client::new().timeout(HOUR).spawn(shop::command()).await.unwrap().into_live();
    let model =
        Model::from_fn(|history: &[Message]| match history.last().and_then(Message::turn) {
            None => {
                Turn::calling([("call_tool", json!({"name": "added", "arguments": "{\"a\":1}"}))])
            }
            Some(turn) => Turn::saying(results(turn).concat()),
        });
    let tools = live.clone();
    let agent = Agent::new(model, registry([])).route(1).more_tools(move || tools.current());
    run(&live.current(), "grow").await;
    until(|| live.current().get("added").is_some()).await;
    assert_eq!(
        agent.run(&mut Conversation::new(), "Go.").await.unwrap().text(),
        Some(r#"{"a":1}"#)
    );
}

#[tokio::test]
async fn a_restarted_servers_list_replaces_the_old_one() {
    let live = Client::new().timeout(HOUR).spawn(shop::command()).await.unwrap().into_live();
    run(&live.current(), "grow").await;
    until(|| live.current().get("added").is_some()).await;
    super::processes::kill(&live.current(), "die").await;
    assert!(!run(&live.current(), "stock").await.is_error());
    until(|| live.current().get("added").is_none()).await;
}
