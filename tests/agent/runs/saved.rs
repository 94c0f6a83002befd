//! Saved conversations: the fixtures of each format version, and a real crash.

use std::{fs, path::Path};

use serde_json::{Value, json};
use test_support::{
    Log, Running,
    agent::{agent, kinds, plain, script, tools},
    child_test, is_child,
};
use toolwright::{Agent, Conversation, Model, OutcomeKind::*, Stop, Turn};

fn fixture(name: &str) -> String {
    fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../fixtures/v1")
            .join(name)
            .with_extension("json"),
    )
    .unwrap()
}

/// A saved conversation or run with only its version numbers changed.
pub fn in_newest_version(saved: &str) -> Value {
    let mut saved: Value = serde_json::from_str(saved).unwrap();
    saved["version"] = json!(3);
    if let Some(conversation) = saved.get_mut("conversation") {
        *conversation = in_newest_version(&conversation.to_string());
    }
    let messages = saved.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten();
    for turn in messages.filter_map(|message| message.get_mut("assistant")) {
        turn["version"] = json!(3);
    }
    saved
}

#[tokio::test]
async fn every_state_of_version_1_opens_whole_and_goes_on() {
    let states: [(_, _, &[&str]); 10] = [
        ("empty", None, &[]),
        ("prompted", Some(Stop::Done), &[]),
        ("pending", Some(Stop::NeedsApproval), &[]),
        ("approved", Some(Stop::Done), &["pay 5", "look"]),
        ("denied", Some(Stop::Done), &["look"]),
        ("started", Some(Stop::Done), &["look"]),
        ("every_outcome", Some(Stop::Done), &[]),
        ("every_provider", Some(Stop::Done), &[]),
        ("routed", Some(Stop::Done), &[]),
        ("refusals", Some(Stop::NeedsApproval), &[]),
    ];
    for (name, stop, runs) in states {
        let edited = format!("\u{feff}{}", fixture(name).replace('\n', "\r\n"));
        let mut conversation = Conversation::from_json(edited).unwrap();
        assert_eq!(json!(conversation), in_newest_version(&fixture(name)), "{name}");
        let log = Log::default();
        let registry = test_support::registry([
            test_support::agent::pay_tool().exclusive(),
            test_support::agent::look_tool(),
            test_support::agent::write_tool(),
        ]);
        let agent =
            Agent::new(Model::from_fn(|_| Turn::saying("Done")), registry).with_state(log.clone());
        assert_eq!(
            agent.resume(&mut conversation).await.ok().map(|reply| reply.stop()),
            stop,
            "{name}"
        );
        assert_eq!(log.all(), runs, "{name}");
    }
}

#[tokio::test]
async fn every_state_of_version_2_opens_whole_and_goes_on() {
    let states: [(_, _, &[&str]); 7] = [
        ("answered", Stop::Done, &[]),
        ("compacted", Stop::Done, &[]),
        ("converse", Stop::Done, &["look"]),
        ("documents", Stop::Done, &[]),
        ("edited", Stop::Done, &["pay 400"]),
        ("opaque", Stop::Done, &[]),
        ("suspended", Stop::NeedsAnswer, &[]),
    ];
    for (name, stop, runs) in states {
        let saved = fixture(&format!("../v2/{name}"));
        let mut conversation = Conversation::from_json(&saved).unwrap();
        assert_eq!(json!(conversation), in_newest_version(&saved), "{name}");
        let (agent, log) = agent(Model::from_fn(|_| Turn::saying("Done")));
        assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), stop, "{name}");
        assert_eq!(log.all(), runs, "{name}");
    }
}

#[test]
fn what_cannot_be_opened_says_why() {
    let cases = [
        (
            json!({"version": 99, "history": 1}),
            "format version 99, and this toolwright reads up to version 3; upgrade",
        ),
        (json!({"version": 1}), "damaged: missing field"),
        (json!([]), "not a saved conversation"),
    ];
    for (saved, expected) in cases {
        let error = Conversation::from_json(saved.to_string()).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[tokio::test]
async fn a_process_killed_in_a_tool_resumes_from_its_file() {
    let model = script(&[&[plain("write"), ("write", json!({"seconds": 600}))]]);
    if is_child() {
        let agent = Agent::new(model, tools()).with_state(Log::default()).on_save(
            |conversation, _| async move {
                fs::write("saved.json", serde_json::to_string(&conversation)?)?;
                if kinds(&conversation) == [Some(Success), None]
                    && json!(conversation).to_string().contains("started")
                {
                    println!("http://ready");
                }
                Ok(())
            },
        );
        agent.run(&mut Conversation::new(), "Go.").await.unwrap();
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let mut child = child_test("saved::a_process_killed_in_a_tool_resumes_from_its_file");
    drop(Running::server(child.current_dir(&folder), false));

    let mut conversation =
        serde_json::from_slice(&fs::read(folder.path().join("saved.json")).unwrap()).unwrap();
    let (agent, log) = agent(model);
    assert_eq!(agent.resume(&mut conversation).await.unwrap().steps(), 1);
    assert_eq!((kinds(&conversation), log.all()), (vec![Some(Success), Some(Interrupted)], vec![]));
}

fn version_3_tools() -> toolwright::Registry {
    use test_support::{
        agent::{pay_tool, write_tool},
        echo, registry,
    };
    use toolwright::{Output, Tool};
    let giving = |name: &str, text: &'static str| {
        let give = move |_, _| async move { Ok(Output::json([text]).with_data([1])) };
        Tool::dynamic(name, "Give.", json!({"properties": {}}), give).unwrap().read_only()
    };
    let text = json!({"type": "string", "pattern": "^.+$"});
    let mail =
        echo("mail", json!({"properties": {"to": text, "box": text, "tenant": text}})).unwrap();
    let mail = mail.grounded("to").choices("box", |_| async { Ok(["sent"]) }).bind("tenant", "t1");
    let address = giving("address", "a@example.com").trusted();
    registry([write_tool(), giving("read", "b@example.com"), address, mail, pay_tool()])
}

#[tokio::test]
async fn version_3_opens_whole_and_its_approvals_hold() {
    let saved = fixture("../v3/judged");
    let mut conversation = Conversation::from_json(&saved).unwrap();
    assert_eq!(json!(conversation), in_newest_version(&saved));
    conversation.pending().iter().for_each(|call| conversation.approve(call.key()).unwrap());
    let agent = Agent::new(Model::from_fn(|_| Turn::saying("Done")), version_3_tools());
    agent.with_state(Log::default()).resume(&mut conversation).await.unwrap();
    assert_eq!(kinds(&conversation), [Some(Success); 4]);
}
