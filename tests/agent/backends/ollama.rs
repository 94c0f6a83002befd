//! Ollama's own API, on a loopback server. `runs/local_model.rs` has the real one.
#![allow(dead_code)]

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use test_support::{
    agent::{agent, count_starting, kinds, logging_events, plain, reloaded},
    echo, provider, registry,
    server::{Answer, Server},
    taking,
};
use toolwright::{
    Agent, Compaction, Conversation, Error, ErrorKind, Format, Input, Model, OutcomeKind, Tool,
    ToolChoice,
};

pub fn closed_port() -> String {
    format!("http://{}", std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

fn model(server: &Server) -> Model {
    Model::ollama("m").base_url(&server.url).max_retries(0)
}

fn saying_hi() -> Server {
    Server::answering([Answer::ok(provider::ollama(false, "Hi", &[]))])
}

async fn failure(model: Model) -> Error {
    agent(model).0.run(&mut Conversation::new(), "Hi").await.unwrap_err()
}

async fn sent_parameters(tool: Tool) -> Value {
    let server = saying_hi();
    Agent::new(model(&server), registry([tool])).run(&mut Conversation::new(), "Hi").await.unwrap();
    server.requests()[0].json["tools"][0]["function"]["parameters"].clone()
}

#[tokio::test]
async fn calls_results_and_thinking_go_back_in_ollamas_form() {
    for stream in [false, true] {
        let calls = [("look", json!({"seconds": 0})), plain("write")];
        let server = Server::answering([
            Answer::ok(provider::ollama(stream, "", &calls)),
            Answer::ok(provider::ollama(stream, "Done", &[])),
        ]);
        let (agent, events) = logging_events(agent(model(&server).stream(stream)).0);
        let reply = agent.run(&mut Conversation::new(), "Go.").await.unwrap();
        assert_eq!((reply.text(), reply.usage().total_tokens()), (Some("Done"), 220));
        assert!(count_starting(&events, "Reasoning") >= 2);
        let sent = server.requests().pop().unwrap().json;
        let [_, turn, first, second] = &sent["messages"].as_array().unwrap()[..] else { panic!() };
        assert_eq!(turn["thinking"], "SIGNED-ollama");
        assert_eq!(turn["tool_calls"][0]["function"]["arguments"], json!({"seconds": 0}));
        assert_eq!(
            [&first["tool_name"], &first["content"], &second["tool_name"]],
            ["look", "seen", "write"]
        );
    }
}

#[tokio::test]
async fn a_request_forbids_cutting_and_has_its_settings_as_options() {
    let server = saying_hi();
    let model = model(&server).base_url(format!("{}/v1/", server.url)).context_tokens(9000);
    let model =
        model.max_output_tokens(50).body_field("seed", 7).body_field("reasoning_effort", "none");
    agent(model).0.run(&mut Conversation::new(), "Hi").await.unwrap();
    let request = server.requests().remove(0);
    let sent = ["truncate", "shift", "stream", "think"].map(|key| request.json[key].clone());
    assert_eq!((&*request.target, sent), ("/api/chat", [false; 4].map(Value::from)));
    assert_eq!(request.json["options"], json!({"num_ctx": 9000, "num_predict": 50, "seed": 7}));
}

#[tokio::test]
async fn a_chat_model_on_ollamas_port_is_asked_through_its_own_api() {
    let proxy = saying_hi();
    let model = Model::chat("m").base_url("http://localhost:11434/v1").proxy(&proxy.url);
    agent(model).0.run(&mut Conversation::new(), "Hi").await.unwrap();
    assert_eq!(proxy.requests()[0].target, "http://localhost:11434/api/chat");
}

#[tokio::test]
async fn an_image_goes_beside_its_text() {
    let server = saying_hi();
    let prompt = Input::from("What is it?").with_image("image/png", b"PNG");
    agent(model(&server)).0.run(&mut Conversation::new(), prompt).await.unwrap();
    let expected = json!({"role": "user", "content": "What is it?", "images": ["UE5H"]});
    assert_eq!(server.requests()[0].json["messages"][0], expected);
}

#[tokio::test]
async fn a_conversation_that_began_on_chat_goes_on() {
    let old = Server::answering([
        Answer::ok(provider::calling(Format::Chat, &[plain("look")])),
        Answer::ok(provider::saying(Format::Chat, "Seen.")),
    ]);
    let mut conversation = Conversation::new();
    agent(provider::model(Format::Chat, &old.url)).0.run(&mut conversation, "Go.").await.unwrap();
    let server = saying_hi();
    agent(model(&server)).0.run(&mut reloaded(&conversation), "More.").await.unwrap();
    let sent = server.requests().remove(0).json["messages"].clone();
    let contents =
        Value::from_iter(sent.as_array().unwrap().iter().map(|it| it["content"].clone()));
    assert_eq!(contents, json!(["Go.", "", "seen", "Seen.", "More."]));
}

#[tokio::test]
async fn constraints_are_in_words() {
    let sent = sent_parameters(taking!(#[arg(min = 1, max = 9)] days: u8)).await;
    assert_eq!(
        sent["properties"]["days"],
        json!({"type": "integer", "description": "at least 1; at most 9"})
    );
}

/// A folder.
#[derive(Debug, Deserialize, JsonSchema)]
struct Folder {
    name: String,
    inside: Vec<Folder>,
}

#[tokio::test]
async fn a_recursive_type_is_written_out_once_and_then_described() {
    let sent = sent_parameters(taking!(root: Folder)).await;
    let inner = &sent["properties"]["root"]["properties"]["inside"]["items"];
    assert_eq!(inner["description"], "A folder. (an object {name, inside})", "{sent}");
    assert!(!sent.to_string().contains('$'), "{sent}");
}

#[tokio::test]
async fn definitions_that_double_at_each_level_give_a_bounded_schema() {
    let level = |at: usize| {
        let next = json!({"$ref": format!("#/$defs/L{}", (at + 1) % 30)});
        (
            format!("L{at}"),
            json!({"type": "object", "properties": {"a": next, "b": next, "c": next, "d": next}}),
        )
    };
    let definitions = Value::from_iter((0..30).map(level));
    let written = json!({"properties": {"root": {"$ref": "#/$defs/L0"}}, "$defs": definitions});
    let sent = sent_parameters(echo("echo", written).unwrap()).await;
    assert!(sent.to_string().len() < 500_000);
}

#[tokio::test]
async fn a_forced_call_is_an_error_before_anything_is_sent() {
    let server = saying_hi();
    let agent = agent(model(&server)).0.tool_choice(ToolChoice::Required);
    let error = agent.run(&mut Conversation::new(), "Hi").await.unwrap_err();
    assert_eq!((error.kind(), server.requests().len()), (ErrorKind::Config, 0));
}

#[tokio::test]
async fn a_choice_of_none_sends_no_tools() {
    let server = saying_hi();
    let agent = agent(model(&server)).0.tool_choice(ToolChoice::None);
    agent.run(&mut Conversation::new(), "Hi").await.unwrap();
    assert!(server.requests()[0].json["tools"].is_null());
}

#[tokio::test]
async fn a_number_that_ollama_may_have_rounded_does_not_run() {
    let call = [("take", json!({"id": 1234567890123456800_u64}))];
    let server = Server::answering([
        Answer::ok(provider::ollama(false, "", &call)),
        Answer::ok(provider::ollama(false, "", &[("take", json!({"id": "1234567890123456789"}))])),
        Answer::ok(provider::ollama(false, "Done", &[])),
    ]);
    let (agent, mut conversation) =
        (Agent::new(model(&server), registry([taking!(id: u64)])), Conversation::new());
    agent.run(&mut conversation, "Go.").await.unwrap();
    assert_eq!(kinds(&conversation), [Some(OutcomeKind::Denied), Some(OutcomeKind::Success)]);
}

#[tokio::test]
async fn each_failure_has_its_kind_and_says_what_to_do() {
    let whole = provider::ollama(true, "Hi", &[]);
    let cases = [
        (
            Answer::status(404, "", r#"{"error":"model 'm' not found"}"#),
            ErrorKind::Provider,
            "`ollama pull m`",
        ),
        (
            Answer::status(400, "", r#"{"error":"the input length exceeds the context length"}"#),
            ErrorKind::ContextOverflow,
            "context_tokens",
        ),
        (Answer::ok(whole.replace("\"stop\"", "\"length\"")), ErrorKind::CutOff, "context_tokens"),
        (
            Answer::ok(
                r#"{"message":{"content":""},"done":true,"done_reason":"stop","eval_count":38}"#,
            ),
            ErrorKind::MalformedCall,
            "cannot parse",
        ),
        (
            Answer::ok(r#"{"message":{"thinking":"I will call it."},"done":true,"eval_count":38}"#),
            ErrorKind::MalformedCall,
            "cannot parse",
        ),
        (
            Answer::ok("{\"error\":\"error parsing tool call: raw='x'\"}\n"),
            ErrorKind::MalformedCall,
            "cannot parse",
        ),
        (Answer::ok(whole.lines().next().unwrap()), ErrorKind::Incomplete, "ended"),
        (Answer::ok(&whole[..whole.len() - 9]), ErrorKind::Incomplete, "ended"),
        (
            Answer::ok("{\"error\":\"the runner stopped\"}\n"),
            ErrorKind::Provider,
            "the runner stopped",
        ),
        (Answer::ok("<html>\nSign in\n</html>"), ErrorKind::InvalidResponse, "Sign in"),
    ];
    for ((answer, kind, words), stream) in
        cases.iter().flat_map(|case| [(case, false), (case, true)])
    {
        let error = failure(model(&Server::answering([answer.clone()])).stream(stream)).await;
        assert!(error.kind() == *kind && error.message().contains(words), "{words}: {error:?}");
    }
}

#[tokio::test]
async fn a_server_that_is_down_gets_the_command_to_start_it() {
    let error = failure(Model::ollama("m").base_url(closed_port()).max_retries(0)).await;
    assert!(error.message().contains("`ollama serve`"), "{error}");
}

#[tokio::test]
async fn an_answer_that_fills_the_context_is_cured_by_compaction() {
    let cut = r#"{"message":{"content":"H"},"done":true,"done_reason":"length","eval_count":30}"#;
    for (limit, is_cured) in [(30, false), (31, true)] {
        let whole = Answer::ok(provider::ollama(false, "Hi", &[]));
        let server = Server::answering([whole.clone(), Answer::ok(cut), whole]);
        let agent = agent(model(&server).max_output_tokens(limit)).0.compaction(Compaction::new());
        let mut conversation = Conversation::new();
        agent.run(&mut conversation, "word ".repeat(500)).await.unwrap();
        assert_eq!(agent.run(&mut conversation, "More.").await.is_ok(), is_cured);
    }
}
