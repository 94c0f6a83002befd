//! Every way that a run ends, and that the conversation goes on after each.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use test_support::{
    Log,
    agent::{agent, kinds, plain, reloaded, script, tools},
    clock::{HOUR, skip, until},
    provider, registry, results,
};
use toolwright::{Agent, Conversation, ErrorKind, Format, Model, OutcomeKind::*, Stop, Turn};

#[tokio::test]
async fn a_run_that_cannot_begin_changes_nothing() {
    let (ready, mut conversation) = (agent(script(&[])).0, Conversation::new());
    let cases = [
        (Agent::new(script(&[]), tools()), "Hi", ErrorKind::MissingState),
        (ready.clone(), " \n", ErrorKind::Config),
        (ready.clone().max_calls_of("pya", 1), "Hi", ErrorKind::Config),
    ];
    for (agent, prompt, kind) in cases {
        assert_eq!(agent.run(&mut conversation, prompt).await.unwrap_err().kind(), kind);
    }
    assert!(ready.resume(&mut conversation).await.is_err() && conversation.revision() == 0);
}

#[tokio::test]
async fn the_step_limit_is_per_run() {
    let (agent, log) = agent(script(&[&[plain("look")], &[plain("look")], &[plain("write")]]));
    let (agent, mut conversation) = (agent.max_steps(2), Conversation::new());
    let reply = agent.run(&mut conversation, "Go.").await.unwrap();
    assert_eq!((reply.stop(), reply.steps(), log.all().len()), (Stop::StepLimit, 2, 2));
    assert_eq!(agent.resume(&mut conversation).await.unwrap().text(), Some("Done"));
    assert_eq!(agent.resume(&mut conversation).await.unwrap().steps(), 0);
}

#[tokio::test]
async fn call_limits_count_what_ran_in_the_conversation() {
    let model = script(&[&[plain("nope"), plain("look")], &[plain("look"), plain("write")]]);
    let agent = agent(model).0;
    let cases = [
        (agent.clone().max_calls(2), [Success, NotRun]),
        (agent.max_calls_of("look", 1), [NotRun, Success]),
    ];
    for (agent, [third, fourth]) in cases {
        let mut conversation = Conversation::new();
        agent.clone().max_steps(1).run(&mut conversation, "Go.").await.unwrap();
        assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), Stop::CallLimit);
        assert_eq!(kinds(&conversation), [UnknownTool, Success, third, fourth].map(Some));
        assert_eq!(agent.run(&mut conversation, "Sum up.").await.unwrap().stop(), Stop::Done);
    }
}

fn costly(name: &'static str, arguments: serde_json::Value) -> Model {
    let turn =
        Turn::read(Format::Chat, &provider::calling(Format::Chat, &[(name, arguments)])).unwrap();
    Model::from_fn(move |_| turn.clone())
}

#[tokio::test]
async fn tokens_of_sub_agents_count_toward_the_limit() {
    let helper =
        Agent::new(costly("look", json!({})), tools()).into_tool("helper", "Help.").unwrap();
    let registry = registry([helper]);
    assert_eq!(registry.check().unwrap_err().kind(), ErrorKind::MissingState);
    let agent =
        Agent::new(costly("helper", json!({"task": "Look."})), registry).with_state(Log::default());
    let mut conversation = Conversation::new();
    let reply = agent.max_total_tokens(300).run(&mut conversation, "Go.").await.unwrap();
    assert_eq!(
        (reply.stop(), reply.steps(), reply.usage().total_tokens()),
        (Stop::TokenLimit, 1, 330)
    );
    assert_eq!(conversation.usage(), reply.usage());
}

#[tokio::test]
async fn a_repeated_failure_and_a_fatal_error_end_the_run() {
    let looping = agent(costly("fail", json!({}))).0.max_repeated_failures(3);
    let reply = looping.run(&mut Conversation::new(), "Go.").await.unwrap();
    assert_eq!((reply.stop(), reply.steps()), (Stop::RepeatedFailure, 3));

    let (agent, mut conversation) = (
        agent(script(&[&[plain("look"), ("fail", json!({"fatal": true}))]])).0,
        Conversation::new(),
    );
    let error = agent.run(&mut conversation, "Go.").await.unwrap_err();
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::Fatal, "tool `fail` ended the run: the disk is gone")
    );
    assert_eq!(kinds(&conversation), [Some(Success), Some(Fatal)]);
    assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), Stop::Done);
}

#[tokio::test(start_paused = true)]
async fn after_a_dropped_run_only_a_read_only_call_runs_again() {
    let slow = |name| (name, json!({"seconds": 9}));
    let (agent, log) = agent(script(&[&[plain("write"), slow("write"), slow("look")]]));
    let mut conversation = Conversation::new();
    assert!(
        tokio::time::timeout(Duration::from_secs(1), agent.run(&mut conversation, "Go."))
            .await
            .is_err()
    );

    let mut prompted = reloaded(&conversation);
    agent.run(&mut prompted, "Never mind.").await.unwrap();
    assert_eq!(
        (kinds(&prompted), log.all().len()),
        ([Success, Interrupted, Interrupted].map(Some).to_vec(), 3)
    );

    agent.resume(&mut conversation).await.unwrap();
    assert_eq!(kinds(&conversation), [Success, Interrupted, Success].map(Some));
    assert!(results(conversation.messages()[1].turn().unwrap())[1].contains("outcome unknown"));
    assert_eq!(log.all()[3..], ["look"]);
}

#[tokio::test]
async fn a_run_can_end_in_a_typed_value() {
    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Verdict {
        #[schemars(range(max = 5))]
        stars: u8,
    }
    let answer = |stars: u8| Turn::calling([("final_answer", json!({"stars": stars}))]);
    let (rater, mut conversation) = (
        agent(Model::scripted([Turn::saying("Four."), answer(9), answer(4)])).0,
        Conversation::new(),
    );
    let reply =
        rater.clone().max_steps(2).run_for::<Verdict>(&mut conversation, "Rate.").await.unwrap();
    assert_eq!((reply.stop(), reply.value()), (Stop::StepLimit, None));
    let reply = rater.resume_for(&mut reloaded(&conversation)).await.unwrap();
    assert_eq!(reply.into_value(), Some(Verdict { stars: 4 }));

    let lister = agent(script(&[&[("final_answer", json!({"arguments": [1, 2]}))]])).0;
    let reply = lister.run_for::<Vec<u8>>(&mut Conversation::new(), "List.").await.unwrap();
    assert_eq!(reply.value(), Some(&vec![1, 2]));
}

#[tokio::test]
async fn an_own_tool_named_final_answer_counts_toward_call_limits() {
    let own = test_support::echo("final_answer", json!({})).unwrap();
    let model = script(&[&[plain("final_answer")], &[plain("final_answer")]]);
    let agent = toolwright::Agent::new(model, registry([own])).max_calls(1);
    let reply = agent.run(&mut Conversation::new(), "Go.").await.unwrap();
    assert_eq!(reply.stop(), Stop::CallLimit);
}

#[tokio::test]
async fn a_call_that_waits_behind_timed_out_blocking_code_has_not_started() {
    /// Block.
    #[toolwright::tool]
    fn block(#[state] log: &Log) {
        log.add("blocked");
        while !log.all().contains(&"release".to_owned()) {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    let log = Log::default();
    let tools =
        registry([block_tool().timeout(HOUR), test_support::agent::write_tool().exclusive()]);
    let events = log.clone();
    let agent =
        Agent::new(script(&[&[plain("block"), plain("write")]]), tools.with_state(log.clone()));
    let agent = agent.on_event(move |event| {
        if matches!(event, toolwright::Event::CallFinished { .. }) {
            events.add("finished");
        }
    });
    let mut conversation = Conversation::new();
    let time_out = async {
        until(|| log.all().len() == 1).await;
        skip(2 * HOUR).await;
        until(|| log.all().len() == 2).await;
    };
    tokio::select! {
        reply = agent.run(&mut conversation, "Go.") => panic!("{reply:?}"),
        () = time_out => log.add("release"),
    }
    agent.resume(&mut conversation).await.unwrap();
    assert_eq!(kinds(&conversation), [TimedOut, Success].map(Some));
}
