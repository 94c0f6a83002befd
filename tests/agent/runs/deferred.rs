//! Tools that are loaded by a search.

use serde_json::json;
use test_support::{
    Log,
    agent::{look_tool, pay_tool, plain},
    provider, registry,
    server::{Answer, Server},
};
use toolwright::{
    Agent, Conversation, Format, Model,
    OutcomeKind::{Denied, Success},
    Registry, Stop, Turn,
};

fn tools() -> Registry {
    registry([look_tool()])
        .merge(registry([pay_tool()]).deferred())
        .unwrap()
        .with_state(Log::default())
}

async fn sent_tools(format: Format, refusals: &[Answer]) -> Vec<String> {
    let server =
        Server::answering([refusals, &[Answer::ok(provider::saying(format, "Hi"))]].concat());
    Agent::new(provider::model(format, &server.url), tools())
        .run(&mut Conversation::new(), "Hi")
        .await
        .unwrap();
    let body = server.requests().pop().unwrap().json;
    let show = |tool: &serde_json::Value| {
        let name = [&tool["name"], &tool["function"]["name"], &tool["type"]]
            .into_iter()
            .find_map(|it| it.as_str());
        format!(
            "{}{}",
            name.unwrap(),
            if tool["defer_loading"] == true { " (deferred)" } else { "" }
        )
    };
    body["tools"].as_array().unwrap().iter().map(show).collect()
}

#[tokio::test]
async fn a_provider_with_a_tool_search_is_asked_to_use_it() {
    assert_eq!(
        sent_tools(Format::Anthropic, &[]).await,
        ["look", "pay (deferred)", "tool_search_tool_bm25"]
    );
    assert_eq!(sent_tools(Format::Responses, &[]).await, ["look", "pay (deferred)", "tool_search"]);
}

#[tokio::test]
async fn routing_serves_in_other_formats_and_where_the_search_is_refused() {
    let refusal = Answer::status(
        400,
        "",
        r#"{"error": {"message": "Tool 'tool_search' is not supported with m."}}"#,
    );
    assert_eq!(sent_tools(Format::Chat, &[]).await, ["look", "find_tools", "call_tool"]);
    assert_eq!(
        sent_tools(Format::Responses, &[refusal]).await,
        ["look", "find_tools", "call_tool"]
    );
}

#[test]
fn without_an_agent_a_format_without_a_search_lists_every_tool() {
    assert_eq!(
        tools().definitions(Format::Chat).iter().map(|it| it.name()).collect::<Vec<_>>(),
        ["look", "pay"]
    );
}

#[tokio::test]
async fn a_deferred_tool_needs_its_approval_however_it_is_reached() {
    let direct = Turn::new(Format::Anthropic, "").with_call("1", "pay", r#"{"cents": 5}"#);
    let routed = Turn::calling([("call_tool", json!({"name": "pay", "arguments": {"cents": 5}}))]);
    for turn in [direct, routed] {
        let mut conversation = Conversation::new();
        let reply = Agent::new(Model::scripted([turn]), tools())
            .run(&mut conversation, "Pay.")
            .await
            .unwrap();
        assert_eq!((reply.stop(), conversation.pending()[0].name()), (Stop::NeedsApproval, "pay"));
    }
}

#[tokio::test]
async fn a_hook_that_narrows_deferred_tools_leaves_the_rest_reachable() {
    let through = |name| ("call_tool", json!({"name": name, "arguments": "{}"}));
    let model = test_support::agent::script(&[&[through("look"), through("write")]]);
    let agent = Agent::new(model, test_support::agent::tools().deferred())
        .with_state(test_support::Log::default());
    let agent = agent.on_request(|request| async move {
        let tools = request.tools().only(["look"])?;
        Ok(request.with_tools(tools))
    });
    let mut conversation = Conversation::new();
    agent.run(&mut conversation, "Go.").await.unwrap();
    assert_eq!(test_support::agent::kinds(&conversation), [Some(Success), Some(Denied)]);
}

#[tokio::test]
async fn once_the_search_is_refused_a_deferred_tool_is_reached_only_through_call_tool() {
    let refusal = r#"{"error": {"message": "Tool 'tool_search' is not supported with m."}}"#;
    let calls = [plain("write"), ("call_tool", json!({"name": "write", "arguments": "{}"}))];
    let server = Server::answering([
        Answer::status(400, "", refusal),
        Answer::ok(provider::calling(Format::Responses, &calls)),
        Answer::ok(provider::saying(Format::Responses, "Done")),
    ]);
    let agent = Agent::new(
        provider::model(Format::Responses, &server.url),
        test_support::agent::tools().deferred(),
    );
    let mut conversation = Conversation::new();
    agent.with_state(Log::default()).run(&mut conversation, "Go.").await.unwrap();
    assert_eq!(test_support::agent::kinds(&conversation), [Some(Denied), Some(Success)]);
}
