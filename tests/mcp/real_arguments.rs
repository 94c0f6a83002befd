//! Choices, guards, grounding and binding, on our server and on another server's tools.

use serde_json::{Value, json};
use test_support::{echo, registry};
use toolwright::{Format, OutcomeKind, Permission, Sources, Tool, ToolError};
use toolwright_mcp::{Client, Server};

use crate::{
    connect, listen,
    server::{NEW, User, call, list, mount, with_yes},
};

fn pay() -> Tool {
    let text = json!({"type": "string"});
    let properties = json!({"account": text, "to": text, "tenant": text});
    echo("pay", json!({"properties": properties, "required": ["account"]})).unwrap()
}

async fn with_own_accounts() -> String {
    let tool = pay().choices("account", |call| async move {
        match &*call.state::<User>()?.0 {
            "broken" => Err(ToolError::new("the bank is closed")),
            user => Ok(Vec::from_iter((user != "new").then(|| format!("{user}-1")))),
        }
    });
    mount(Server::new(registry([tool, echo("help", json!({})).unwrap()]))).await
}

#[tokio::test]
async fn each_user_is_listed_their_own_choices() {
    let url = with_own_accounts().await;
    for (user, first, choices) in [
        ("ann", "pay", json!(["ann-1"])),
        ("bob", "pay", json!(["bob-1"])),
        ("new", "help", Value::Null),
        ("broken", "pay", Value::Null),
    ] {
        let tool = &list(&format!("{url}?{user}"), NEW).await[0];
        assert_eq!(
            (&tool["name"], &tool["inputSchema"]["properties"]["account"]["enum"]),
            (&json!(first), &choices)
        );
    }
}

#[tokio::test]
async fn the_server_refuses_another_users_value() {
    let (url, params) =
        (with_own_accounts().await, json!({"name": "pay", "arguments": {"account": "ann-1"}}));
    for (user, is_refused) in [("ann", false), ("bob", true), ("broken", true)] {
        let answer = call(&format!("{url}?{user}"), NEW, params.clone()).await;
        assert_eq!(answer["result"]["isError"] == true, is_refused, "{answer}");
    }
}

#[tokio::test]
async fn a_grounded_value_needs_a_yes_that_holds_only_for_the_same_bound_value() {
    let tool = pay().grounded("to").bind_state("tenant", |user: &User| user.0.clone());
    let url = mount(Server::new(registry([tool]))).await;
    let params = json!({"name": "pay", "arguments": {"account": "1", "to": "eve"}});
    assert!(call(&url, NEW, params.clone()).await.to_string().contains("which may come from"));
    let yes = with_yes(&format!("{url}?ann"), params).await;
    assert_eq!(
        call(&format!("{url}?bob"), NEW, yes.clone()).await["result"]["resultType"],
        "input_required"
    );
    assert!(
        call(&format!("{url}?ann"), NEW, yes).await["result"]["content"]
            .to_string()
            .contains("ann")
    );
}

#[tokio::test]
async fn all_four_apply_to_another_servers_tool() {
    let (theirs, sources) = (
        connect(Client::new(), &listen(Server::new(registry([pay()]))).await).await,
        Sources::new(),
    );
    sources.add_prompt("Pay ann or bob.");
    let configured = theirs.configure("pay", |tool| {
        let tool =
            tool.bind("tenant", "acme").grounded("to").choices("account", |_| async { Ok(["1"]) });
        tool.guard(|arguments, _| async move {
            Ok(if arguments["to"] == "bob" {
                Permission::Deny(String::new())
            } else {
                Permission::Allow
            })
        })
    });
    let tools = configured.unwrap().with_sources(sources);
    let paying = async |account, to| {
        tools.call(Format::Mcp, "pay", &json!({"account": account, "to": to}).to_string()).await
    };
    assert!(paying("1", "ann").await.text().contains(r#""tenant":"acme""#));
    assert_eq!(paying("2", "ann").await.kind(), OutcomeKind::InvalidArguments);
    assert_eq!(paying("1", "eve").await.kind(), OutcomeKind::InvalidArguments);
    assert_eq!(paying("1", "bob").await.kind(), OutcomeKind::Denied);
}
