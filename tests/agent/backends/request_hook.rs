//! The hook that sees each request.

use serde_json::json;
use test_support::{
    agent::{agent, kinds, plain, reloaded, script},
    echo, provider, registry,
    server::{Answer, Server},
};
use toolwright::{
    Agent, Conversation, ErrorKind, Format, Message, Model, OutcomeKind::*, Registry, ToolChoice,
    Turn,
};

fn withholding(agent: Agent, name: &'static str) -> Agent {
    agent.on_request(move |request| async move {
        let tools = request.tools().filter(|tool| tool.name() != name);
        Ok(request.with_tools(tools))
    })
}

#[tokio::test]
async fn hooks_change_the_instructions_in_order() {
    let model = Model::try_from_fn(|request| Ok(Turn::saying(request.instructions())));
    let agent = ["b", "c"].into_iter().fold(agent(model).0.instructions("a"), |agent, more| {
        agent.on_request(move |request| async move {
            let instructions = format!("{}{more}", request.instructions());
            Ok(request.with_instructions(instructions))
        })
    });
    assert_eq!(agent.run(&mut Conversation::new(), "Hi.").await.unwrap().text(), Some("abc"));
}

#[tokio::test]
async fn a_changed_history_is_sent_and_not_stored() {
    let agent = agent(Model::from_fn(|history| Turn::saying(history[0].text()))).0;
    let agent = agent.on_request(|request| async {
        Ok(request.with_history([Message::User("[hidden]".into())]))
    });
    let mut conversation = Conversation::new();
    agent.run(&mut conversation, "My card is 4242.").await.unwrap();
    let texts: Vec<_> = conversation.messages().iter().map(Message::text).collect();
    assert_eq!(texts, ["My card is 4242.", "[hidden]"]);
}

#[tokio::test]
async fn thinking_is_not_sent_with_a_changed_history_or_after_one() {
    let calling = provider::calling(Format::Anthropic, &[plain("look")]);
    let server = Server::new(move |_, _| Answer::ok(&calling));
    let agent = agent(provider::model(Format::Anthropic, &server.url)).0.max_steps(5);
    let agent = agent.on_request(|request| async move {
        let history = request.history().to_vec();
        Ok(if history.len() == 3 { request.with_history(history) } else { request })
    });
    agent.run(&mut Conversation::new(), "Look.").await.unwrap();
    let signatures =
        server.requests().into_iter().map(|sent| sent.json.to_string().matches("SIGNED").count());
    assert_eq!(signatures.collect::<Vec<_>>(), [0, 1, 0, 0, 1]);
}

#[tokio::test]
async fn a_failed_hook_ends_the_run_before_anything_is_sent() {
    let agent = agent(Model::from_fn(|_| panic!("the model was asked"))).0;
    let agent = agent.on_request(|_| async { Err("over budget".into()) });
    let error = agent.run(&mut Conversation::new(), "Hi.").await.unwrap_err();
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::RequestHook, "the request hook failed: over budget")
    );
}

#[tokio::test]
async fn a_withheld_tool_is_denied_under_any_spelling() {
    let wrapped = ("call_tool", json!({"name": "write", "arguments": {}}));
    let (agent, log) = agent(script(&[&[plain("write"), plain("functions.Write"), wrapped]]));
    let agent = agent.route_with(1, |_, _| async { Ok(vec!["write".into()]) });
    let mut conversation = Conversation::new();
    withholding(agent, "write").run(&mut conversation, "Go.").await.unwrap();
    assert_eq!((kinds(&conversation), log.all()), (vec![Some(Denied); 3], vec![]));
}

#[tokio::test]
async fn a_withheld_tool_stays_denied_after_a_resume_without_the_hook() {
    let (agent, log) = agent(script(&[&[plain("write")]]));
    let hooked = withholding(agent.clone(), "write");
    let mut run = hooked.start_run(&Conversation::new(), "Go.").unwrap();
    let report = hooked.perform(&run, hooked.next_step(&run).unwrap()).await;
    run.record(report).unwrap();
    let mut conversation = reloaded(run.conversation());
    agent.resume(&mut conversation).await.unwrap();
    assert_eq!((kinds(&conversation), log.all()), (vec![Some(Denied)], vec![]));
}

#[tokio::test]
async fn withholding_the_forced_tool_lifts_the_choice() {
    let model =
        Model::try_from_fn(|request| Ok(Turn::saying(format!("{:?}", request.tool_choice()))));
    let agent = withholding(agent(model).0.tool_choice(ToolChoice::Tool("write".into())), "write");
    assert_eq!(agent.run(&mut Conversation::new(), "Go.").await.unwrap().text(), Some("Auto"));
}

#[tokio::test]
async fn a_tool_can_be_redescribed() {
    let model = Model::try_from_fn(|request| {
        Ok(Turn::saying(request.tools().get("look").unwrap().description()))
    });
    let agent = agent(model).0.on_request(|request| async move {
        let tools =
            registry(request.tools().iter().map(|tool| tool.clone().with_description("New.")));
        Ok(request.with_tools(tools))
    });
    assert_eq!(agent.run(&mut Conversation::new(), "Go.").await.unwrap().text(), Some("New."));
}

#[tokio::test]
async fn a_tool_that_the_agent_could_not_decode_is_refused() {
    for name in ["new", "look"] {
        let agent = agent(script(&[])).0.on_request(move |request| async move {
            Ok(request.with_tools(registry([echo(name, json!({}))?])))
        });
        let error = agent.run(&mut Conversation::new(), "Go.").await.unwrap_err();
        assert!(error.message().contains(&format!("added the tool `{name}`")), "{error}");
    }
}

#[tokio::test]
async fn a_tool_that_routing_did_not_list_can_be_withheld_by_name() {
    let wrapped = ("call_tool", json!({"name": "write", "arguments": {}}));
    let (agent, log) = agent(script(&[&[plain("write"), wrapped]]));
    let agent = agent.route_with(1, |_, _| async { Ok(vec!["look".into()]) });
    let agent = agent.on_request(|request| async { Ok(request.without_tool("write")) });
    let mut conversation = Conversation::new();
    agent.run(&mut conversation, "Go.").await.unwrap();
    assert_eq!((kinds(&conversation), log.all()), (vec![Some(Denied); 2], vec![]));
}

#[tokio::test]
async fn a_demand_for_approval_is_refused_and_not_ignored() {
    let changes: [fn(Registry) -> Registry; 3] = [
        |tools| tools.confirm_if(|_, _| true),
        |tools| registry(tools.iter().map(|tool| tool.clone().confirm())),
        |tools| registry(tools.iter().map(|tool| tool.clone().confirm_if(|_, _| true))),
    ];
    for change in changes {
        let agent = agent(script(&[&[plain("write")]])).0.on_request(move |request| async move {
            let tools = change(request.tools().clone());
            Ok(request.with_tools(tools))
        });
        let error = agent.run(&mut Conversation::new(), "Go.").await.unwrap_err();
        assert!(error.message().contains("changed the approval"), "{error}");
    }
}
