//! What is particular to rig's agent.

use rig::tool::{ToolErrorKind, server::ToolServer};
use serde_json::json;
use toolwright::{Format, Registry, tool};
use toolwright_rig::{AgentBuilderExt, RegistryTools};

use crate::{
    answer, builder,
    common::{
        provider::{Provider, Reply},
        tools::*,
    },
    converse,
    import::Add,
};

async fn results_beside_a_rig_tool(reply: Reply) -> Vec<String> {
    let provider = Provider::start(Format::Chat, [reply]).await;
    let (registry, _) = logged([delete_drafts_tool()]);
    let agent = builder(&provider.endpoint).tool(Add).registry(&registry, Format::Chat).build();
    answer(agent, &provider.endpoint).await.unwrap();
    provider.results()
}

#[tokio::test]
async fn rigs_own_tools_run_beside_ours() {
    let reply = Reply::calling("add", json!({"left": 1, "right": 2})).and("delete_drafts", "{}");
    let results = results_beside_a_rig_tool(reply).await;
    assert!(results[0] == "3" && !results[1].starts_with("Error"), "{results:?}");
}

#[tokio::test]
async fn the_refusal_of_an_unknown_name_lists_rigs_tools_too() {
    let results = results_beside_a_rig_tool(Reply::calling("sum", "{}")).await;
    assert!(results[0].contains("delete_drafts") && results[0].ends_with("add."), "{results:?}");
}

#[tokio::test]
async fn a_call_that_rig_turns_away_is_not_repaired_and_run() {
    let (registry, log) = logged([delete_drafts_tool()]);
    let script = [
        Reply::calling("functions.delete_drafts", "{}"),
        Reply::calling("delete_drafts", "```json\n{}\n```"),
    ];
    let provider = Provider::start(Format::Chat, script).await;
    converse(&registry, &provider.endpoint).await.unwrap();
    let results = provider.results();
    assert!(results.len() == 2 && results.iter().all(|it| it.starts_with("Error")), "{results:?}");
    assert!(log.all().is_empty());
}

#[tokio::test]
async fn rig_starts_no_call_after_a_fatal_one() {
    let reply = Reply::calling("query", "{}").and("delete_drafts", "{}");
    let provider = Provider::start(Format::Chat, [reply]).await;
    let (registry, log) = logged([query_tool(), delete_drafts_tool()]);
    let agent = builder(&provider.endpoint).registry(&registry, Format::Chat).build();
    assert!(agent.prompt("Go.").await.is_err() && log.all().is_empty());
}

#[tokio::test]
async fn the_tools_and_the_hook_work_with_a_tool_server() {
    let provider = Provider::start(Format::Chat, [Reply::calling("query", "{}")]).await;
    let tools = RegistryTools::new(&logged([query_tool()]).0, Format::Chat);
    let server = ToolServer::new().dynamic_tools(tools.dynamic_tools()).run();
    let agent = builder(&provider.endpoint).tool_server_handle(server).add_hook(tools).build();
    let error = answer(agent, &provider.endpoint).await.unwrap_err();
    assert!(error.contains("the password was refused"), "{error}");
}

#[tokio::test]
async fn a_result_has_rigs_kind_of_error() {
    let (registry, _) = logged([refund_tool()]);
    let tools = RegistryTools::new(&registry, Format::Chat).dynamic_tools();
    let refused = tools[0].execute(json!({"order": "x"})).await.unwrap_err();
    let denied = tools[0].execute(json!({"order": 1})).await.unwrap_err();
    assert!(refused.kind() == ToolErrorKind::InvalidArgs && denied.is_refusal());
}

/// Panic.
#[tool]
async fn crash() {
    panic!("the key is 1234")
}

#[tokio::test]
async fn the_cause_of_a_panic_goes_to_rig_and_not_to_the_model() {
    let registry = Registry::new([crash_tool()]).unwrap();
    let tools = RegistryTools::new(&registry, Format::Chat).dynamic_tools();
    let error = tools[0].execute(json!({})).await.unwrap_err();
    assert!(error.message().contains("1234") && !error.model_feedback().unwrap().contains("1234"));
}

#[tokio::test]
async fn an_image_of_a_type_that_rig_lacks_leaves_a_notice() {
    let call = Reply::calling("photograph", json!({"media_type": "image/tiff"}));
    let provider = Provider::start(Format::Chat, [call]).await;
    converse(&logged([photograph_tool()]).0, &provider.endpoint).await.unwrap();
    assert_eq!(
        provider.results(),
        ["The door.\n[An image (image/tiff) was left out of this result.]"]
    );
}
