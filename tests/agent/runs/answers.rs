//! Tools whose result the application gives later.

use serde_json::json;
use test_support::{
    Log,
    agent::{
        count_starting, fail_tool, kinds, logging_events, pay_tool, plain, reloaded, script, texts,
        write_tool,
    },
    registry,
};
use toolwright::{
    Agent, Conversation, ErrorKind, Format, Model, Outcome, OutcomeKind::*, Registry, Stop,
    ToolError, tool,
};

/// Ask the user.
#[tool(answered_later)]
async fn ask(
    #[arg(default = "Why?".to_owned(), min_len = 1)] question: String,
    #[state] log: &Log,
) -> Result<(), ToolError> {
    log.add("ask");
    if question == "Offline?" { Err(ToolError::new("nobody is there")) } else { Ok(()) }
}

fn tools() -> Registry {
    registry([ask_tool(), write_tool(), pay_tool(), fail_tool()])
}

fn agent(model: Model, tools: Registry) -> (Agent, Log) {
    let log = Log::default();
    (Agent::new(model, tools).with_state(log.clone()), log)
}

/// The paused conversation as another process opens it, and the key of its first suspended call.
async fn paused(agent: &Agent) -> (Conversation, String) {
    let mut conversation = Conversation::new();
    assert_eq!(agent.run(&mut conversation, "Go.").await.unwrap().stop(), Stop::NeedsAnswer);
    (reloaded(&conversation), conversation.suspended()[0].key().to_owned())
}

#[tokio::test]
async fn the_run_pauses_with_validated_arguments_while_other_calls_finish() {
    let (conversation, _) =
        paused(&agent(script(&[&[plain("ask"), plain("write")]]), tools()).0).await;
    let asked = &conversation.suspended()[0];
    assert_eq!((asked.arguments(), asked.preview()), (&json!({"question": "Why?"}), None));
    assert_eq!(kinds(&conversation), [None, Some(Success)]);
}

#[tokio::test]
async fn the_answer_is_the_result_and_the_function_runs_once() {
    let (agent, log) = agent(script(&[&[plain("ask")]]), tools());
    let (mut conversation, key) = paused(&agent).await;
    assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), Stop::NeedsAnswer);
    conversation.answer(key, "Because.").unwrap();
    let mut conversation = reloaded(&conversation);
    assert_eq!(agent.resume(&mut conversation).await.unwrap().text(), Some("Done"));
    assert_eq!((texts(&conversation), log.all()), (vec!["Because."], vec!["ask".to_owned()]));
}

#[tokio::test]
async fn invalid_arguments_and_a_failed_start_are_results_at_once() {
    let calls = [("ask", json!({"question": ""})), ("ask", json!({"question": "Offline?"}))];
    let mut conversation = Conversation::new();
    agent(script(&[&calls]), tools()).0.run(&mut conversation, "Go.").await.unwrap();
    assert_eq!(kinds(&conversation), [Some(InvalidArguments), Some(Failed)]);
}

#[tokio::test]
async fn a_call_takes_one_answer() {
    let (mut conversation, key) = paused(&agent(script(&[&[plain("ask")]]), tools()).0).await;
    conversation.answer(&key, ToolError::new("The tab was closed.")).unwrap();
    assert_eq!(conversation.answer(&key, "Late.").unwrap_err().kind(), ErrorKind::AlreadyAnswered);
}

#[tokio::test]
async fn an_answer_passes_the_hooks_and_the_size_limit() {
    let shouting = tools().max_result_bytes(200).wrap(|_, next| async {
        let outcome = next.run().await;
        let loud = outcome.text().to_uppercase();
        outcome.with_text(loud)
    });
    let (agent, _) = agent(script(&[&[plain("ask")]]), shouting);
    let (mut conversation, key) = paused(&agent).await;
    conversation.answer(key, "a".repeat(5000)).unwrap();
    agent.resume(&mut conversation).await.unwrap();
    let result = texts(&conversation)[0];
    assert!(result.starts_with("AAA") && result.len() <= 200, "{result}");
}

#[tokio::test]
async fn a_hook_that_answers_in_place_of_the_tool_suspends_nothing() {
    let cached = tools().wrap(|_, _| async { Outcome::from("Cached.") });
    let mut conversation = Conversation::new();
    agent(script(&[&[plain("ask")]]), cached).0.run(&mut conversation, "Go.").await.unwrap();
    assert_eq!(texts(&conversation), ["Cached."]);
}

#[tokio::test]
async fn a_new_prompt_is_refused_until_the_answer_has_been_taken_in() {
    let (agent, _) = agent(script(&[&[plain("ask")]]), tools());
    let (mut conversation, key) = paused(&agent).await;
    let before = agent.run(&mut conversation, "Hello?").await.unwrap_err();
    conversation.answer(key, "Because.").unwrap();
    let after = agent.run(&mut conversation, "Hello?").await.unwrap_err();
    assert_eq!([before.kind(), after.kind()], [ErrorKind::AnswerPending; 2]);
}

#[tokio::test]
async fn approval_comes_before_the_function() {
    let (agent, log) = agent(script(&[&[plain("ask")]]), registry([ask_tool().confirm()]));
    let mut conversation = Conversation::new();
    agent.run(&mut conversation, "Go.").await.unwrap();
    assert!(log.all().is_empty());
    let key = conversation.pending()[0].key().to_owned();
    conversation.approve_edited(&key, json!({"question": "How?"})).unwrap();
    assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), Stop::NeedsAnswer);
    conversation.answer(&key, "So.").unwrap();
    agent.resume(&mut conversation).await.unwrap();
    let told = "[The approver changed the arguments to {\"question\":\"How?\"}.]\nSo.";
    assert_eq!(texts(&conversation), [told]);
}

#[tokio::test]
async fn calls_behind_an_exclusive_one_wait_for_its_answer() {
    let tools = registry([ask_tool().exclusive(), write_tool()]);
    let (agent, log) = agent(script(&[&[plain("ask"), plain("write")]]), tools);
    let (mut conversation, key) = paused(&agent).await;
    agent.resume(&mut conversation).await.unwrap();
    assert_eq!(log.all(), ["ask"]);
    conversation.answer(key, "Because.").unwrap();
    agent.resume(&mut conversation).await.unwrap();
    assert_eq!(log.all(), ["ask", "write"]);
}

#[tokio::test]
async fn a_fatal_call_beside_it_leaves_it_waiting() {
    let calls = [plain("ask"), ("fail", json!({"fatal": true}))];
    let mut conversation = Conversation::new();
    let error =
        agent(script(&[&calls]), tools()).0.run(&mut conversation, "Go.").await.unwrap_err();
    assert_eq!((error.kind(), conversation.suspended().len()), (ErrorKind::Fatal, 1));
}

#[tokio::test]
async fn a_suspended_call_counts_once_toward_a_limit() {
    let (agent, log) = agent(script(&[&[plain("ask")], &[plain("ask")]]), tools());
    let agent = agent.max_calls_of("ask", 1);
    let (mut conversation, key) = paused(&agent).await;
    conversation.answer(key, Outcome::denied("The user declined.")).unwrap();
    assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), Stop::CallLimit);
    assert_eq!((kinds(&conversation), log.all().len()), (vec![Some(Failed), Some(NotRun)], 1));
}

#[tokio::test]
async fn listeners_hear_that_the_call_waits_and_not_that_it_finished() {
    let (agent, events) = logging_events(agent(script(&[&[plain("ask")]]), tools()).0);
    paused(&agent).await;
    assert_eq!(["CallNeedsAnswer", "CallFinished"].map(|it| count_starting(&events, it)), [1, 0]);
}

#[tokio::test]
async fn where_nothing_can_wait_the_function_does_not_run() {
    let log = Log::default();
    let tools = tools().with_state(log.clone());
    assert_eq!(tools.call(Format::Mcp, "ask", "{}").await.kind(), NotRun);
    let mut turn = toolwright::Turn::calling([plain("ask")]);
    tools.run(&mut turn).await;
    assert_eq!(turn.calls()[0].outcome().unwrap().kind(), NotRun);

    let helper =
        Agent::new(script(&[&[plain("ask")]]), tools).into_tool("helper", "Helps.").unwrap();
    let caller = Agent::new(script(&[&[("helper", json!({"task": "Ask."}))]]), registry([helper]));
    assert_eq!(caller.run(&mut Conversation::new(), "Go.").await.unwrap().stop(), Stop::Done);
    assert!(log.all().is_empty());
}

#[tokio::test]
async fn the_preview_is_whatever_text_the_function_returned() {
    /// Ask the user.
    #[tool(answered_later)]
    async fn say(text: String) -> String {
        text
    }
    for (text, preview) in [("Done.", true), ("(no output)", true), (" ", false)] {
        let model = script(&[&[("say", json!({"text": text}))]]);
        let (conversation, _) = paused(&agent(model, registry([say_tool()])).0).await;
        assert_eq!(conversation.suspended()[0].preview(), preview.then_some(text));
    }
}
