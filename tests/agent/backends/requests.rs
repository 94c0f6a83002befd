//! What the agent sends to each provider.

use std::sync::Arc;

use serde_json::{Value, json};
use test_support::{
    ALL_PROVIDERS, Log,
    agent::{agent, look_tool},
    pipe, provider, python, registry,
    server::{Answer, Request, Server},
};
use toolwright::{
    Agent, Conversation, Event, Format, Input, Model, Output, Registry, ToolChoice, tool,
};

/// Take a picture.
#[tool]
async fn photo(zoom: u8, angle: Option<u8>) -> Output {
    Output::text(format!("At {zoom} and {angle:?}, a picture of the street outside the door."))
        .with_image("image/png", b"RESULT")
        .with_document("map.pdf", "application/pdf", b"%PDF-map")
        .with_document("log.txt", "text/plain", "Taken at noon.")
}

fn camera() -> Registry {
    registry([photo_tool(), look_tool()]).with_state(Log::default())
}

fn two_steps(format: Format, stream: bool) -> Server {
    let calls = [("photo", json!({"zoom": 2})), ("photo", json!({}))];
    let answers = [("Let me look.", &calls[..]), ("A street.", &[])]
        .map(|(text, calls)| provider::answer(format, stream, text, calls));
    Server::new(move |number, _| answers[number % 2].clone())
}

async fn run(model: Model, change: impl Fn(Agent) -> Agent, conversation: &mut Conversation) {
    let agent = change(Agent::new(model, camera()).instructions("Be brief."));
    let prompt = Input::from("What is there?")
        .with_image("image/png", b"PROMPT")
        .with_document("plan.pdf", "application/pdf", b"%PDF-plan")
        .with_document("notes.md", "text/markdown", "# Notes");
    let reply = agent.run(conversation, prompt).await.unwrap();
    assert_eq!((reply.text(), reply.usage().cache_read_tokens()), (Some("A street."), 80));
}

fn history(request: &Request) -> &[Value] {
    ["messages", "input", "contents"].iter().find_map(|key| request.json[key].as_array()).unwrap()
}

#[tokio::test]
async fn geminis_results_share_no_content_with_their_files() {
    let server = two_steps(Format::Gemini, false);
    run(provider::model(Format::Gemini, &server.url), |agent| agent, &mut Conversation::new())
        .await;
    let last = server.requests().pop().unwrap();
    let has = |content: &Value| {
        ["functionResponse", "inlineData"].map(|part| content.to_string().contains(part))
    };
    assert_eq!(Vec::from_iter(history(&last)[2..].iter().map(has)), [[true, false], [false, true]]);
}

#[tokio::test]
async fn the_loop_completes_on_every_format_and_only_appends() {
    for (format, stream) in
        ALL_PROVIDERS.into_iter().flat_map(|format| [(format, false), (format, true)])
    {
        let (server, events) = (two_steps(format, stream), Log::default());
        let listen = |agent: Agent| {
            let events = events.clone();
            agent.on_event(move |event| match event {
                Event::Text(text) => events.add(text),
                Event::CallStarted { name, .. } => events.add(format!("<{name}")),
                Event::CallFinished { .. } => events.add(">"),
                Event::Usage(usage) => events.add(usage.total_tokens().to_string()),
                _ => {}
            })
        };
        let model = provider::model(format, &format!("{}/", server.url))
            .api_key("sk-test-key")
            .stream(stream);
        run(model, listen, &mut Conversation::new()).await;
        assert_eq!(events.all().concat(), "Let me look.<photo<photo110>>A street.110");

        let [first, second] = server.requests().try_into().unwrap();
        let (target, header) = match format {
            Format::Chat => ("/chat/completions", "authorization"),
            Format::Responses => ("/responses", "authorization"),
            Format::Anthropic => ("/v1/messages", "x-api-key"),
            Format::Converse if stream => ("/model/m/converse-stream", "authorization"),
            Format::Converse => ("/model/m/converse", "authorization"),
            _ if stream => ("/v1beta/models/m:streamGenerateContent?alt=sse", "x-goog-api-key"),
            _ => ("/v1beta/models/m:generateContent", "x-goog-api-key"),
        };
        assert!(
            first.target == target && first.headers[header].ends_with("sk-test-key"),
            "{first:?}"
        );
        let tools = camera().definitions(provider::schema_format(format));
        let tools = serde_json::to_string(&tools).unwrap();
        let has_tools =
            |text: &str| text.replace(r#","eager_input_streaming":true"#, "").contains(&tools);
        assert!(has_tools(&first.text) && has_tools(&second.text));
        assert!(history(&second).starts_with(history(&first)));
        // The two images and the two PDFs in Base64, the signature, and the failed call's result.
        for part in [
            "UFJPTVBU",
            "UkVTVUxU",
            "JVBERi1tYXA=",
            "JVBERi1wbGFu",
            &format!("SIGNED-{format}"),
            "zoom: missing",
            "Be brief.",
        ] {
            assert!(second.text.contains(part), "{format} lacks {part}: {}", second.text);
        }
        assert!(!second.text.contains("temperature") && !second.text.contains("tool_choice"));
        assert_eq!(second.json.get("cache_control").is_some(), format == Format::Anthropic);
    }
}

#[tokio::test]
async fn a_conversation_moves_between_providers_and_each_sees_only_its_own_signatures() {
    let servers = [ALL_PROVIDERS, ALL_PROVIDERS]
        .concat()
        .into_iter()
        .map(|format| (format, two_steps(format, false)))
        .collect::<Vec<_>>();
    let mut conversation = Conversation::new();
    for (round, (format, server)) in servers.iter().chain(&servers[..5]).enumerate() {
        run(provider::model(*format, &server.url), |agent| agent, &mut conversation).await;
        conversation = test_support::agent::reloaded(&conversation);
        let last = server.requests().pop().unwrap();
        // These two bind thinking to their tools, which the other one's request changes.
        let is_bound = matches!(format, Format::Anthropic | Format::Converse);
        let own = if round < 10 || is_bound { 1 } else { 3 };
        // Each new PDF pushes an old one out of a request to Bedrock, which changes the history.
        let own = if *format == Format::Converse { 0 } else { own };
        assert_eq!(
            [
                last.text.matches("SIGNED-").count(),
                last.text.matches(&format!("SIGNED-{format}")).count()
            ],
            [own; 2]
        );
        assert_eq!(last.text.matches("zoom: missing").count(), round + 1);
        if *format == Format::Anthropic {
            let blocks =
                history(&last).iter().flat_map(|message| message["content"].as_array().unwrap());
            let ids: std::collections::HashSet<_> =
                blocks.filter_map(|block| block["id"].as_str()).collect();
            assert!(ids.len() == 2 * (round + 1) && ids.iter().all(|id| !id.contains(':')));
        }
    }
}

#[tokio::test]
async fn thinking_is_dropped_once_what_it_is_bound_to_changes() {
    let server = two_steps(Format::Anthropic, false);
    let (model, mut conversation) =
        (provider::model(Format::Anthropic, &server.url), Conversation::new());
    for instructions in ["One.", "One.", "Two."] {
        run(model.clone(), |agent| agent.instructions(instructions), &mut conversation).await;
    }
    conversation.clear_results(1);
    run(model, |agent| agent.instructions("Two."), &mut conversation).await;
    let count = |part: &str| {
        server
            .requests()
            .iter()
            .map(|request| request.text.matches(part).count())
            .collect::<Vec<_>>()
    };
    assert_eq!(count("SIGNED"), [0, 1, 2, 3, 0, 1, 0, 1]);
    assert_eq!(count("was cleared")[5..], [0, 2, 2]);
}

async fn tuned(format: Format, stream: bool, choice: ToolChoice) -> Vec<Request> {
    let server = two_steps(format, stream);
    let model = provider::model(format, &server.url)
        .stream(stream)
        .parallel_calls(false)
        .temperature(0.5)
        .max_output_tokens(77);
    run(
        model.header("x-team", "a"),
        |agent| agent.tool_choice(choice.clone()),
        &mut Conversation::new(),
    )
    .await;
    server.requests()
}

#[tokio::test]
async fn settings_reach_the_request_and_a_forced_choice_holds_once() {
    let forced = [
        ("/tool_choice", json!({"type": "function", "function": {"name": "photo"}})),
        ("/tool_choice", json!({"type": "function", "name": "photo"})),
        (
            "/tool_choice",
            json!({"type": "tool", "name": "photo", "disable_parallel_tool_use": true}),
        ),
        (
            "/toolConfig/functionCallingConfig",
            json!({"mode": "ANY", "allowedFunctionNames": ["photo"]}),
        ),
        ("/toolConfig/toolChoice", json!({"tool": {"name": "photo"}})),
    ];
    for (format, (place, choice)) in ALL_PROVIDERS.into_iter().zip(forced) {
        let requests = tuned(format, false, ToolChoice::Tool("photo".into())).await;
        assert_eq!(requests[0].json.pointer(place), Some(&choice));
        assert!(!json!(requests[1].json.pointer(place)).to_string().contains("photo"));
        assert!(
            requests[1].text.contains("okens\":77")
                && requests[1].text.contains("\"temperature\":0.5")
        );
        assert_eq!(requests[1].headers["x-team"], "a");
    }
}

#[tokio::test]
async fn extra_fields_merge_and_no_tools_means_no_tool_settings() {
    let server = Server::answering([Answer::ok(provider::saying(Format::Responses, "Hi"))]);
    let model = provider::model(Format::Responses, &server.url).parallel_calls(true);
    Agent::new(model.clone(), registry([])).run(&mut Conversation::new(), "Hi").await.unwrap();
    let model = model
        .body_field("include", Value::Null)
        .body_field("tools", json!([{"type": "web_search"}]));
    agent(model).0.run(&mut Conversation::new(), "Hi").await.unwrap();
    let [bare, extended] = server.requests().try_into().unwrap();
    assert!(
        !bare.text.contains("tool")
            && bare.text.contains("include")
            && !extended.text.contains("include")
    );
    assert_eq!(extended.json["tools"][4], json!({"type": "web_search"}));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_concurrent_conversations_keep_their_own_state() {
    /// Who is asking.
    #[tool]
    async fn whoami(
        #[state] user: &usize,
        #[state] everyone: &Arc<tokio::sync::Barrier>,
    ) -> String {
        everyone.wait().await;
        format!("user {user}")
    }
    let server = Server::new(|_, request| match history(request) {
        [prompt, _, result] => Answer::ok(provider::saying(
            Format::Chat,
            &format!("{} {}", prompt["content"], result["content"]),
        )),
        _ => Answer::ok(provider::calling(Format::Chat, &[("whoami", json!({}))])),
    });
    let registry = registry([whoami_tool()]).with_state(Arc::new(tokio::sync::Barrier::new(1000)));
    let agent = Agent::new(provider::model(Format::Chat, &server.url), registry);
    // They begin one after another, which needs few open files, and all meet in the tool.
    let mut runs = Vec::new();
    for user in 0..1000_usize {
        let agent = agent.clone().with_state(user);
        runs.push(tokio::spawn(async move {
            agent.run(&mut Conversation::new(), user.to_string()).await
        }));
        tokio::time::sleep(std::time::Duration::from_micros(100)).await;
    }
    for (user, run) in runs.into_iter().enumerate() {
        assert_eq!(
            run.await.unwrap().unwrap().text().unwrap(),
            format!("\"{user}\" \"user {user}\"")
        );
    }
}

#[tokio::test]
#[ignore = "needs the providers' Python packages"]
async fn the_providers_own_types_accept_our_requests() {
    let mut bodies = Vec::new();
    for format in ALL_PROVIDERS {
        let choices = [
            ToolChoice::Auto,
            ToolChoice::None,
            ToolChoice::Required,
            ToolChoice::Tool("photo".into()),
        ];
        let mut requests = Vec::new();
        for (choice, stream) in choices.into_iter().zip([false, true, false, true]) {
            requests.extend(tuned(format, stream, choice).await);
        }
        let (server, deferred) = (two_steps(format, false), camera().deferred());
        let model = provider::model(format, &server.url);
        Agent::new(model, deferred).run(&mut Conversation::new(), "Look.").await.unwrap();
        requests.extend(server.requests().pop());
        let mut moved = Conversation::new();
        for next in ALL_PROVIDERS.into_iter().chain([format]) {
            let server = two_steps(next, false);
            run(provider::model(next, &server.url), |agent| agent, &mut moved).await;
            requests.extend(server.requests().pop().filter(|_| next == format));
        }
        for request in &mut requests {
            // OpenAI's own Chat sends no reasoning to echo, and Anthropic's newest API version,
            // which its types follow, has no temperature.
            let unknown = match format {
                Format::Anthropic => r#","temperature":0.5"#,
                _ => r#""reasoning_content":"SIGNED-chat","#,
            };
            // Gemini's signatures are Base64.
            let text = request.text.replace(unknown, "").replace("SIGNED-gemini", "c2ln");
            request.json = serde_json::from_str(&text).unwrap();
        }
        bodies.extend(
            requests.into_iter().map(|request| json!({"format": format, "body": request.json})),
        );
    }
    assert_eq!(
        pipe(&mut python("check_requests.py"), &json!(bodies).to_string()).trim(),
        "55 accepted"
    );
}

#[test]
fn converse_gets_a_user_message_before_a_greeting() {
    use toolwright::{Message, ModelRequest, Turn};
    let history = [Message::Assistant(Turn::saying("Welcome.")), Message::User("Hi.".into())];
    let body = ModelRequest::new(history, test_support::agent::tools())
        .to_json(Format::Converse, "m")
        .unwrap();
    assert_eq!(serde_json::from_str::<Value>(&body).unwrap()["messages"][0]["role"], "user");
}
