//! The form of Chat for every server but OpenAI's and Azure's.

use serde_json::{Value, json};
use test_support::{
    agent::agent,
    provider, registry, schema,
    server::{Answer, Server},
    taking,
};
use toolwright::{Conversation, Format, Model, Patch};

use crate::refusals::{picky, requests_for_two_conversations};

async fn sent_look(model: impl Fn(&str) -> Model) -> Value {
    let server = Server::answering([Answer::ok(provider::saying(Format::Chat, "Hi"))]);
    agent(model(&server.url)).0.run(&mut Conversation::new(), "Hi").await.unwrap();
    server.requests()[0].json["tools"][0]["function"].clone()
}

#[tokio::test]
async fn an_unknown_server_gets_true_optionals_and_the_strict_flag() {
    let look = sent_look(|url| Model::chat("m").base_url(url)).await;
    assert_eq!((&look["parameters"]["required"], &look["strict"]), (&json!([]), &json!(true)));
}

#[tokio::test]
async fn azure_gets_every_property_required() {
    let look = sent_look(|url| Model::azure_chat(url, "m").api_key("k")).await;
    assert_eq!(look["parameters"]["required"], json!(["seconds"]));
}

#[test]
fn a_constraint_is_a_keyword_and_words() {
    let shown = schema(taking!(#[arg(min = 1, max = 9)] days: u8), Format::OpenChat);
    let days = json!({"type": "integer", "description": "at least 1; at most 9", "minimum": 1, "maximum": 9});
    assert_eq!(shown["properties"]["days"], days);
}

#[tokio::test]
async fn a_null_in_an_unused_field_wipes_nothing() {
    let tools = registry([taking!(due: Patch<String>)]).repairs(false);
    assert_eq!(tools.call(Format::OpenChat, "take", r#"{"due": null}"#).await.text(), "Keep");
}

#[tokio::test]
async fn a_gateway_that_wants_openais_form_refuses_once() {
    for message in [
        "Invalid schema for function 'look': In context=(), 'required' is required to be supplied and to be an array including every key in properties. Missing 'seconds'.",
        "Required properties must match all properties in the object",
    ] {
        let server = picky("\"required\":[]", message, |request| {
            assert!(request.text.contains("\"strict\":true"));
            provider::saying(Format::Chat, "Hi")
        });
        let model = |url: &str| Model::chat("m").base_url(url);
        assert_eq!(requests_for_two_conversations(server, model).await, 3, "{message}");
    }
}

#[test]
fn a_dash_beside_a_class_is_escaped_for_python() {
    let sent = |pattern: &str| {
        let written = json!({"properties": {"id": {"type": "string", "pattern": pattern}}});
        let tool = test_support::echo("echo", written).unwrap();
        schema(tool, Format::Chat)["properties"]["id"]["pattern"].clone()
    };
    let cases = [
        (r"^[\w-.]+$", r"^[\w\-.]+$"),
        (r"^[.-\d]+$", r"^[.\-\d]+$"),
        (r"^[\S-x]$", r"^[\S\-x]$"),
        (r"^[\w-]\w-[a-z][-\d]$", r"^[\w-]\w-[a-z][-\d]$"),
        (r"^[\\w-z]$", r"^[\\w-z]$"),
    ];
    for (written, expected) in cases {
        assert_eq!(sent(written), expected);
    }
}

#[tokio::test]
async fn a_local_server_that_is_down_gets_the_command_to_start_it() {
    let model = provider::model(Format::Chat, &crate::ollama::closed_port()).max_retries(0);
    let error = agent(model).0.run(&mut Conversation::new(), "Hi").await.unwrap_err();
    assert!(error.message().contains("`llama-server --jinja"), "{error}");
}
