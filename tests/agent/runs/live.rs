//! The events of a call while it is written, and while it runs.

use std::{collections::BTreeMap, time::Duration};

use futures_util::StreamExt;
use serde_json::{Value, json};
use test_support::{
    Log,
    agent::{kinds, plain, script},
    partial::add_up,
    registry,
};
use toolwright::{
    Agent, Backend, Call, Conversation, Error, Event, EventSink, Format, Model, ModelRequest,
    OutcomeKind, Output, Progress, Turn, tool,
};

/// Label something.
#[tool]
async fn label(
    labels: BTreeMap<String, String>,
    #[arg(default = 1)] copies: u8,
    #[state] log: &Log,
) -> Output {
    log.add("ran");
    Output::json([labels.len(), copies.into()]).with_data(labels)
}

/// Writes each attempt of one call a character at a time, and answers with the last.
struct Writing {
    name: &'static str,
    attempts: Vec<String>,
    says_format: bool,
}

impl Backend for Writing {
    fn provider(&self) -> &str {
        "writing"
    }

    async fn ask(&self, _: &ModelRequest, events: &EventSink) -> Result<Turn, Error> {
        for (count, attempt) in self.attempts.iter().enumerate() {
            (count > 0).then(|| events.emit(&Event::retry("The line broke.")));
            let started = Event::call_started(0, self.name);
            events.emit(&if self.says_format { started.in_format(Format::Chat) } else { started });
            attempt.chars().for_each(|it| events.emit(&Event::call_arguments(0, it)));
        }
        Ok(Turn::new(Format::Chat, "").with_call("", self.name, self.attempts.last().unwrap()))
    }
}

fn writing(name: &'static str, attempts: &[&str], says_format: bool) -> (Agent, Log) {
    let (attempts, log) = (attempts.iter().map(|it| it.to_string()).collect(), Log::default());
    let agent = Agent::new(
        Model::custom(Writing { name, attempts, says_format }),
        registry([label_tool()]),
    );
    (agent.with_state(log.clone()).max_steps(1), log)
}

async fn events_of(agent: Agent) -> Vec<Event> {
    agent.run_stream(Conversation::new(), "Go.").collect().await
}

fn shown(events: &[Event]) -> Value {
    let changes = events.iter().flat_map(|event| match event {
        Event::CallArguments { changes, .. } => changes.clone(),
        _ => Vec::new(),
    });
    add_up(&Vec::from_iter(changes)).unwrap()
}

fn first(events: &[Event], kind: &str) -> Value {
    events.iter().map(|event| json!(event)).find(|event| event["type"] == kind).unwrap_or_default()
}

const WIRE: &str = r#"{"labels": [{"key": "to", "value": "Zo\u00eb"}], "copies": null}"#;

#[tokio::test]
async fn the_changes_add_up_to_the_natural_arguments_of_one_last_event() {
    for says_format in [true, false] {
        let events = events_of(writing("label", &[WIRE], says_format).0).await;
        assert_eq!(shown(&events), json!({"labels": {"to": "Zoë"}, "copies": 1}));
        assert_eq!(first(&events, "call_decoded")["arguments"], shown(&events));
        assert_eq!(
            first(&events, "call_arguments")["changes"] == json!([{"path": [], "value": {}}]),
            says_format
        );
    }
}

#[tokio::test]
async fn a_retry_says_so_and_starts_afresh() {
    let events =
        events_of(writing("label", &[r#"{"labels": [{"key": "old", "value": "x"#, WIRE], true).0)
            .await;
    let (before, after) =
        events.split_at(events.iter().position(|it| matches!(it, Event::Retry { .. })).unwrap());
    assert_eq!(
        [&shown(before)["labels"], &shown(after)["labels"]],
        [&json!({"old": "x"}), &json!({"to": "Zoë"})]
    );
    assert_ne!(first(before, "call_started")["key"], first(after, "call_started")["key"]);
}

#[tokio::test]
async fn cut_off_arguments_are_shown_and_then_refused() {
    let (agent, log) = writing("label", &[&WIRE[..38]], true);
    let events = events_of(agent).await;
    assert_eq!(shown(&events), json!({"labels": {"to": "Zo"}}));
    assert_eq!(first(&events, "call_finished")["outcome"]["kind"], "invalid_arguments");
    assert!(first(&events, "call_decoded").is_null() && log.all().is_empty());
}

async fn until_idle() {
    tokio::time::sleep(Duration::from_secs(3600)).await;
}

#[tokio::test(start_paused = true)]
async fn a_slow_reader_gets_the_same_arguments_in_few_events() {
    let text = "é".repeat(5000);
    let agent = writing("label", &[&WIRE.replace(r"Zo\u00eb", &text)], true).0;
    let run = agent.run_stream(Conversation::new(), "Go.");
    until_idle().await;
    let events: Vec<_> = run.collect().await;
    assert!(shown(&events)["labels"]["to"] == text && events.len() < 100);
}

#[tokio::test]
async fn a_typed_answer_streams_as_its_own_value() {
    let agent = writing("final_answer", &[r#"{"arguments": ["Sogn", "Hardanger"]}"#], true).0;
    let mut run = agent.run_stream_for::<Vec<String>>(Conversation::new(), "Go.");
    let events: Vec<_> = run.by_ref().collect().await;
    assert_eq!(shown(&events[..20]), json!(["Sog"]));
    assert_eq!(run.finish().await.1.unwrap().value().unwrap(), &["Sogn", "Hardanger"]);
}

#[tokio::test]
async fn the_last_event_of_a_call_has_its_data_and_says_that_it_is_json() {
    let finished = first(&events_of(writing("label", &[WIRE], true).0).await, "call_finished");
    assert_eq!(
        (&finished["outcome"]["data"], &finished["is_json"]),
        (&json!({"to": "Zoë"}), &json!(true))
    );
}

#[tokio::test]
async fn clearing_a_result_keeps_its_data() {
    let model = Model::scripted([Turn::calling([plain("report")]), Turn::saying("Done.")]);
    /// Report.
    #[tool]
    async fn report() -> Output {
        Output::text("x".repeat(99)).with_data(7)
    }
    let mut conversation = Conversation::new();
    Agent::new(model, registry([report_tool()])).run(&mut conversation, "Go.").await.unwrap();
    conversation.clear_results(0);
    let outcome = conversation.messages()[1].turn().unwrap().calls()[0].outcome().unwrap();
    assert!(outcome.text().contains("cleared") && outcome.data() == Some(&json!(7)));
    assert_eq!(kinds(&conversation), [Some(OutcomeKind::Success)]);
}

/// Build.
#[tool]
async fn build(lines: usize, #[state] call: &Call) {
    for line in 0..lines {
        call.write_output(format!("{line:999}\n"));
        call.report_progress(Progress::new(line as f64));
    }
}

async fn unread_output(agent: Agent) -> String {
    let run = agent.run_stream(Conversation::new(), "Go.");
    until_idle().await;
    let events: Vec<_> = run.map(|event| json!(event)).collect().await;
    assert!(events.len() < 100, "{}", events.len());
    let inner = events.iter().map(|event| event.get("event").unwrap_or(event));
    inner.filter(|it| it["type"] == "call_output").map(|it| it["text"].as_str().unwrap()).collect()
}

fn building(lines: usize) -> Agent {
    Agent::new(script(&[&[("build", json!({"lines": lines}))]]), registry([build_tool()]))
}

#[tokio::test(start_paused = true)]
async fn a_slow_reader_gets_every_line_of_output_also_from_a_sub_agent() {
    let helper = registry([building(500).into_tool("helper", "Builds.").unwrap()]);
    for agent in
        [building(500), Agent::new(script(&[&[("helper", json!({"task": "Build."}))]]), helper)]
    {
        assert!(
            unread_output(agent).await
                == String::from_iter((0..500).map(|line| format!("{line:999}\n")))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn unread_output_is_bounded_and_a_mark_counts_what_is_left_out() {
    let output = unread_output(building(4000)).await;
    let (before, rest) = output.split_once("\n[").unwrap();
    let (count, after) = rest.split_once(" bytes of output are left out.]\n").unwrap();
    assert_eq!(before.len() + count.parse::<usize>().unwrap() + after.len(), 4_000_000);
    assert!(output.len() < 2_200_000 && output.ends_with("3999\n"));
}
