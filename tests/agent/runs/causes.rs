//! What an error shows of its cause, and what it hides.

use std::{error::Error as _, io};

use serde_json::json;
use test_support::{
    agent::{plain, script},
    provider, registry,
    server::{Answer, Server},
};
use toolwright::{Agent, Conversation, Error, Format, ToolError, tool};

/// Fail for good.
#[tool]
async fn crash(typed: bool) -> Result<(), ToolError> {
    let error = io::Error::new(io::ErrorKind::StorageFull, "the disk is full");
    Err(if typed { ToolError::from(error).into_fatal() } else { ToolError::fatal(error) })
}

fn crashing(typed: bool) -> Agent {
    Agent::new(script(&[&[("crash", json!({"typed": typed}))]]), registry([crash_tool()]))
}

async fn failure(agent: Agent) -> Error {
    agent.run(&mut Conversation::new(), "Go.").await.unwrap_err()
}

#[tokio::test]
async fn a_fatal_error_keeps_its_source() {
    let error = failure(crashing(true)).await;
    let source = error.source().unwrap().downcast_ref::<io::Error>();
    assert_eq!(source.unwrap().kind(), io::ErrorKind::StorageFull);
}

#[tokio::test]
async fn a_report_shows_the_cause_once() {
    let helper = crashing(true).into_tool("helper", "Help.").unwrap();
    let nested = Agent::new(script(&[&[("helper", json!({"task": "Go."}))]]), registry([helper]));
    let unsaved = Agent::new(script(&[&[plain("none")]]), registry([]))
        .on_save(|_, _| async { Err(io::Error::other("the disk is full").into()) });
    for agent in [crashing(true), crashing(false), nested, unsaved] {
        let error = failure(agent).await;
        for report in [format!("{error:?}"), format!("{:#}", anyhow::Error::from(error))] {
            assert_eq!(report.matches("the disk is full").count(), 1, "{report}");
        }
    }
}

#[tokio::test]
async fn a_secret_that_the_server_repeats_is_taken_out_in_any_spelling() {
    let server = Server::new(|_, request| {
        let key = &request.headers["authorization"];
        let spellings =
            [key.replace('/', "\\/"), key.replace('/', "%2F"), key.replace('/', "\\u002f")];
        Answer::status(400, "", format!("bad {} with {}", request.target, spellings.join(" ")))
    });
    let url = format!("{}/v1?key=K7&tenant=SECRET%20and%2Fmore&v=2", server.url);
    let model = provider::model(Format::Chat, &url).api_key("SECRET/key");
    let error = failure(Agent::new(model, registry([]))).await;
    assert_eq!(
        error.message(),
        "bad /v1/chat/completions?[redacted]&tenant=[redacted]&v=2 with \
         Bearer [redacted] Bearer [redacted] Bearer [redacted]"
    );
}

#[tokio::test]
async fn secrets_in_credentials_cookies_and_paths_are_taken_out() {
    let server = Server::new(|_, request| {
        let (basic, cookie) = (&request.headers["authorization"], &request.headers["cookie"]);
        Answer::status(400, "", format!("{} {basic} {cookie}", request.target))
    });
    let url = server.url.replace("//", "//me:pass%40word@") + "/SECRET0123456789/v1?SECRETSECRET";
    let model =
        toolwright::Model::chat("m").base_url(url).header("cookie", "id=SECRETSECRET2; theme=dark");
    assert_eq!(
        failure(Agent::new(model, registry([]))).await.message(),
        "/[redacted]/v1/chat/completions?[redacted] Basic [redacted] id=[redacted]; theme=dark"
    );
}
