//! Histories and schemas that a provider refuses, and what is sent in their place.

use serde_json::{Value, json};
use test_support::{
    Log,
    agent::{agent, count_starting, logging_events, look_tool, plain, reloaded, tools, write_tool},
    provider, registry, schema,
    server::{Answer, Server},
    taking,
};
use toolwright::{
    Agent, Conversation, Format, Message, Model, ModelRequest, Output, Registry, RepairKind, Turn,
    tool,
};

use crate::refusals::{picky, refusal, requests_for_two_conversations};

const UNANCHORED: &str = "Unable to generate parser for this template. JSON schema conversion failed:\nPattern must start with '^' and end with '$'";

fn constrained() -> Registry {
    registry([taking!(#[arg(pattern = r"\S", max_len = 5000)] name: String)])
}

/// Runs two prompts with a save between them, and gives the warnings.
async fn two_prompts(agent: Agent) -> Vec<String> {
    let ((agent, events), mut conversation) = (logging_events(agent), Conversation::new());
    agent.run(&mut conversation, "One").await.unwrap();
    agent.run(&mut reloaded(&conversation), "Two").await.unwrap();
    events.all().into_iter().filter(|event| event.starts_with("Warning")).collect()
}

#[tokio::test]
async fn a_refused_pattern_is_put_into_words_for_the_conversation_with_a_warning() {
    let server = picky("\"pattern\"", UNANCHORED, |_| provider::saying(Format::Chat, "Hi"));
    let warnings =
        two_prompts(Agent::new(provider::model(Format::Chat, &server.url), constrained())).await;
    let sent = server.requests();
    let name = &sent[2].json["tools"][0]["function"]["parameters"]["properties"]["name"];
    assert_eq!(
        *name,
        json!({"type": "string", "description": r"at most 5000 characters; matching \S"})
    );
    assert!(
        sent.len() == 3 && warnings.len() == 1 && warnings[0].contains("in words"),
        "{warnings:?}"
    );
}

#[tokio::test]
async fn the_last_try_after_a_vague_refusal_has_every_constraint_in_words() {
    let server = picky("maxLength", "Failed to compile the grammar", |_| {
        provider::saying(Format::Chat, "Hi")
    });
    two_prompts(Agent::new(provider::model(Format::Chat, &server.url), constrained())).await;
    assert_eq!(server.requests().len(), 4);
}

#[tokio::test]
async fn a_server_that_refuses_in_every_way_gets_a_bounded_number_of_tries() {
    let server =
        Server::answering([refusal("strict schema pattern cache_control: 'required' is required")]);
    let agent = Agent::new(provider::model(Format::Chat, &server.url), constrained());
    assert!(agent.run(&mut Conversation::new(), "Hi").await.is_err());
    assert_eq!(server.requests().len(), 5);
}

#[tokio::test]
async fn a_word_inside_another_changes_nothing() {
    let server =
        Server::answering([refusal("Access to this district is restricted; see the schematic.")]);
    let agent = Agent::new(provider::model(Format::Chat, &server.url), constrained());
    assert!(
        agent.run(&mut Conversation::new(), "Hi").await.is_err() && server.requests().len() == 1
    );
}

#[test]
fn gemini_gets_a_large_bound_in_words() {
    let list = |tool| schema(tool, Format::Gemini)["properties"]["ids"].clone();
    let (small, large) = (
        list(taking!(#[arg(max_len = 5)] ids: Vec<bool>)),
        list(taking!(#[arg(max_len = 1000)] ids: Vec<bool>)),
    );
    assert_eq!(
        [&small["maxItems"], &large["maxItems"], &large["description"]],
        [&json!(5), &Value::Null, &json!("at most 1000 items")]
    );
}

#[tokio::test]
async fn geminis_bare_refusal_gets_one_try_without_validation() {
    let server = Server::answering([refusal("Request contains an invalid argument.")]);
    let agent = agent(provider::model(Format::Gemini, &server.url)).0;
    assert!(agent.run(&mut Conversation::new(), "Hi").await.is_err());
    let modes = server
        .requests()
        .into_iter()
        .map(|it| it.json["toolConfig"]["functionCallingConfig"]["mode"].clone());
    assert_eq!(Value::from_iter(modes), json!(["VALIDATED", "AUTO"]));
}

#[tokio::test]
async fn refused_reasoning_stays_out_and_later_reasoning_goes_back() {
    let other_key = r#"{"error": {"code": "invalid_encrypted_content", "message": "Encrypted content organization_id did not match the target organization."}}"#;
    let cases = [
        (Format::Responses, Answer::status(400, "", other_key)),
        (Format::Responses, refusal("Could not decrypt the provided encrypted_content.")),
        (Format::Anthropic, refusal("Invalid `data` in `redacted_thinking` block")),
        (Format::Chat, refusal("Reasoning input is not enabled for this model")),
        (
            Format::Anthropic,
            refusal("messages.1.content.0: Invalid `signature` in `thinking` block"),
        ),
    ];
    for (format, refused) in cases {
        let server = Server::new(move |number, request| match request.text.contains("OLD-") {
            true => refused.clone(),
            false if number == 0 => {
                Answer::ok(provider::saying(format, "Hi").replace("SIGNED-", "OLD-"))
            }
            false => Answer::ok(provider::saying(format, "Hi")),
        });
        let (agent, mut conversation) =
            (agent(provider::model(format, &server.url)).0, Conversation::new());
        for _ in 0..3 {
            agent.run(&mut conversation, "Hi").await.unwrap();
            conversation = reloaded(&conversation);
        }
        let sent = server.requests();
        assert!(sent.len() == 4 && sent[3].text.contains("SIGNED-"), "{format}: {}", sent.len());
    }
}

#[tokio::test]
async fn cache_marks_on_chat_are_refused_once() {
    let server = picky("cache_control", "Unknown field: cache_control", |_| {
        provider::saying(Format::Chat, "Hi")
    });
    let model = |url: &str| Model::chat("anthropic/claude").base_url(url);
    assert_eq!(requests_for_two_conversations(server, model).await, 3);
}

#[tokio::test]
async fn eager_streaming_is_asked_for_in_a_stream_until_it_is_refused() {
    for (stream, requests) in [(false, 2), (true, 3)] {
        let message = "tools.0.custom.eager_input_streaming: Extra inputs are not permitted";
        let server = picky("\"eager_input_streaming\":true", message, |request| {
            assert!(request.text.contains("\"strict\":true"));
            provider::saying(Format::Anthropic, "Hi")
        });
        let model = |url: &str| provider::model(Format::Anthropic, url).stream(stream);
        assert_eq!(requests_for_two_conversations(server, model).await, requests);
    }
}

#[tokio::test]
async fn claude_on_bedrock_gets_our_output_limit_unless_it_refuses_it() {
    let message = "The maximum tokens you requested exceeds the model limit of 4096.";
    for (name, requests) in [("anthropic.claude-3", 3), ("amazon.nova-pro", 2)] {
        let server =
            picky("\"maxTokens\":8192", message, |_| provider::saying(Format::Converse, "Hi"));
        let model = |url: &str| Model::bedrock("us-east-1", name).base_url(url);
        assert_eq!(requests_for_two_conversations(server, model).await, requests);
    }
}

#[tokio::test]
async fn a_search_result_names_only_tools_that_are_still_sent() {
    let references =
        ["look", "write"].map(|name| json!({"type": "tool_reference", "tool_name": name}));
    let mut answer = provider::whole(Format::Anthropic, "Hi", &[]);
    answer["content"][0] = json!({"type": "tool_search_tool_result", "tool_use_id": "s1", "content": {"tool_references": references}});
    let server = Server::answering([Answer::ok(answer.to_string())]);
    let mut conversation = Conversation::new();
    for tools in [registry([look_tool(), write_tool()]), registry([look_tool()])] {
        let agent = Agent::new(provider::model(Format::Anthropic, &server.url), tools.deferred());
        agent.with_state(Log::default()).run(&mut conversation, "Hi").await.unwrap();
    }
    let result = server.requests()[1].json["messages"][1]["content"][0].clone();
    assert_eq!(result["content"]["tool_references"], json!([references[0]]));
}

#[test]
fn a_deferred_tool_that_was_called_elsewhere_is_sent_to_openai_in_full() {
    let called = Turn::new(Format::Anthropic, "").with_call("1", "write", "{}");
    let history = [Message::User("Go.".into()), Message::Assistant(called)];
    let body =
        ModelRequest::new(history, tools().deferred()).to_json(Format::Responses, "m").unwrap();
    let sent = serde_json::from_str::<Value>(&body).unwrap()["tools"].clone();
    assert_eq!(
        [&sent[0]["defer_loading"], &sent[1]["defer_loading"]],
        [&json!(true), &Value::Null]
    );
}

#[tokio::test]
async fn claude_through_openrouter_loses_its_thinking_only_when_the_tools_change() {
    let mut answer = provider::whole(Format::Chat, "Hi", &[]);
    answer["choices"][0]["message"]["reasoning_details"] =
        json!([{"type": "reasoning.text", "format": "anthropic-claude-v1", "signature": "BOUND"}]);
    let (server, mut conversation) =
        (Server::answering([Answer::ok(answer.to_string())]), Conversation::new());
    for tools in [tools(), tools(), registry([look_tool()])] {
        let agent = Agent::new(Model::chat("anthropic/claude").base_url(&server.url), tools);
        agent.with_state(Log::default()).run(&mut conversation, "Hi").await.unwrap();
    }
    let has_thinking = server.requests().into_iter().map(|it| it.text.contains("BOUND"));
    assert_eq!(Vec::from_iter(has_thinking), [false, true, false]);
}

#[tokio::test]
async fn a_special_token_after_a_name_is_cut_off_as_a_repair() {
    let mut turn = Turn::new(Format::Chat, "").with_call("1", "look<|channel|>commentary", "{}");
    tools().with_state(Log::default()).run(&mut turn).await;
    let outcome = turn.calls()[0].outcome().unwrap();
    assert_eq!((outcome.text(), outcome.repairs()[0].kind()), ("seen", RepairKind::ToolName));
    assert_eq!(turn.into_messages()[0]["tool_calls"][0]["function"]["name"], "look");
}

/// Fetch a report.
#[tool]
async fn fetch(number: u8) -> Output {
    Output::text("Here.")
        .with_document(format!("report{number}"), "application/pdf", b"%PDF-1")
        .with_document("notes", "text/plain", b"Plain words.")
}

/// The last request, and the count of warnings, after seven steps that each fetch a PDF.
async fn after_seven_reports(model: &str) -> (Value, usize) {
    let server = Server::new(|number, _| match number {
        0..7 => {
            Answer::ok(provider::calling(Format::Converse, &[("fetch", json!({"number": number}))]))
        }
        _ => Answer::ok(provider::saying(Format::Converse, "Done")),
    });
    let model = Model::bedrock("us-east-1", model).base_url(&server.url);
    let (agent, events) = logging_events(Agent::new(model, registry([fetch_tool()])));
    agent.run(&mut Conversation::new(), "Go.").await.unwrap();
    (server.requests().pop().unwrap().json, count_starting(&events, "Warning"))
}

#[tokio::test]
async fn bedrock_gets_the_newest_five_pdfs_and_all_text() {
    let (sent, warnings) = after_seven_reports("anthropic.claude").await;
    let sent = sent.to_string();
    let reports = Vec::from_iter((0..7).filter(|number| sent.contains(&format!("report{number}"))));
    assert_eq!(
        (reports, sent.matches("Plain words.").count(), warnings),
        (vec![2, 3, 4, 5, 6], 7, 2)
    );
}

#[tokio::test]
async fn nova_gets_a_pdf_after_the_result() {
    let (sent, _) = after_seven_reports("amazon.nova-pro").await;
    let [.., results, _, files] = &sent["messages"].as_array().unwrap()[..] else { panic!() };
    assert!(
        !results.to_string().contains("\"document\"")
            && files["content"][1]["document"].is_object()
    );
}

#[tokio::test]
async fn a_413_that_no_file_explains_is_an_overflow() {
    let server = Server::answering([Answer::status(413, "", "Too large")]);
    let history = [Message::User("Go.".into()), Message::Assistant(Turn::calling([plain("look")]))];
    let agent = agent(provider::model(Format::Chat, &server.url)).0;
    let error = agent.resume(&mut Conversation::from_messages(history)).await.unwrap_err();
    assert_eq!(error.kind(), toolwright::ErrorKind::ContextOverflow);
}
