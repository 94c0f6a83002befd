//! The examples, run as a user runs them.

use serde_json::{Value, json};
use test_support::{
    Running, check_definitions, example, pipe, provider, registry,
    server::{Answer, Server},
};
use toolwright::{Format, Registry, Severity};

#[allow(dead_code)]
#[path = "../../examples/approval"]
mod approval {
    mod orders;
    pub mod tools;
}
#[path = "../../examples/files"]
mod files {
    pub mod folder;
    pub mod tools;
}
#[path = "../../examples/many_tools/tools.rs"]
mod many_tools;
#[path = "../../examples/sandbox/tools.rs"]
mod sandbox;
#[path = "../../examples/toolbox/tools.rs"]
pub mod toolbox;

#[test]
fn the_examples_run_with_no_set_up() {
    let cases = [
        ("currency", "1 USD is 80.0 RUB. 1 EUR is 92.0 RUB. 1 CNY is 11.2 RUB."),
        ("travel", "Standard room in Lisbon for 2 nights"),
        ("many_tools", "<- show_parcel: Sample result: show parcel 3."),
    ];
    for (name, expected) in cases {
        let printed = pipe(&mut example(name), "");
        assert!(
            printed.starts_with("Using a scripted model") && printed.contains(expected),
            "{printed}"
        );
    }
}

#[test]
fn the_assistant_asks_before_it_sends() {
    for (input, files) in [("Plan it.\nn\n", 1), ("Plan it.\n", 1), ("Plan it.\r\n Yes \r\n", 2)] {
        let folder = tempfile::tempdir().unwrap();
        assert!(
            pipe(example("assistant").current_dir(&folder), input).contains("Run send_email with")
        );
        assert_eq!(folder.path().join("assistant-data").read_dir().unwrap().count(), files);
    }
}

#[tokio::test]
async fn the_approval_service_resumes_after_a_restart_and_refunds_once() {
    let (folder, http) =
        (tempfile::tempdir().unwrap(), reqwest::Client::builder().no_proxy().build().unwrap());
    let start = || {
        Running::server(
            example("approval").arg("0").env("DESK_PACE_MS", "0").current_dir(&folder),
            false,
        )
    };
    let post = async |url: String, body: Value| {
        let request = http.post(url).header("content-type", "application/json");
        request.body(body.to_string()).send().await.unwrap().status().is_success()
    };
    // The events of this type, once the run has stopped.
    let events = async |url: &str, kind: &str| loop {
        let update = http.get(format!("{url}/user1/events?edition=&count=0")).send().await.unwrap();
        let update: Value = update.text().await.unwrap().parse().unwrap();
        if update["running"] == false {
            break Vec::from_iter(
                update["events"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .filter(|it| it["type"] == kind)
                    .cloned(),
            );
        }
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    };
    let (service, url) = start();
    assert!(post(format!("{url}/user1/chat"), json!("Refund.")).await);
    let question = events(&url, "call_needs_approval").await.remove(0);
    assert_eq!(question["preview"], "Refund 4200 cents for order 1.");
    drop(service);

    let (_service, url) = start();
    let approve = |user: &str| {
        post(
            format!("{url}/{user}/approve/{}", question["card"].as_str().unwrap()),
            question["arguments"].clone(),
        )
    };
    assert!(!approve("user2").await);
    let answers = futures_util::future::join_all([(); 4].map(|()| approve("user1"))).await;
    assert_eq!(answers.iter().filter(|was_taken| **was_taken).count(), 1);
    assert_eq!(
        events(&url, "call_finished").await.last().unwrap()["outcome"]["text"],
        "Refunded 4200 cents."
    );
}

mod the_support_desk_in_a_browser {
    use test_support::{example, pipe, python};

    fn play(scenario: &str) {
        let mut script = python("support_desk.py");
        script.arg(example("approval").get_program()).arg(scenario).env_remove("TOOLWRIGHT_MODEL");
        pipe(&mut script, "");
    }

    /// Each of these is a test, with the name of its scenario.
    macro_rules! scenarios {
        ($($name:ident)*) => {$(
            #[test]
            #[ignore = "needs Chromium"]
            fn $name() {
                play(stringify!($name));
            }
        )*};
    }

    scenarios! {
        shows_arguments_as_they_are_written
        shows_output_a_retry_and_a_failure
        keeps_a_typed_amount
        approves_only_the_card_on_screen
        loses_nothing_while_away
        serves_many_tabs
        drops_a_notice_that_no_longer_holds
        explains_an_amount_of_zero
        gives_a_stopped_card_a_status
        keeps_the_readers_place
        works_by_keyboard_at_a_phones_width
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn streams_text_and_shows_two_tools_side_by_side() {
        play("streams");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn refunds_the_edited_amount_once_it_is_valid() {
        play("edits");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn stops_and_keeps_the_results() {
        play("stops");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn loses_nothing_to_a_reload_or_a_restart() {
        play("survives");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn shows_markup_as_text() {
        play("escapes");
    }
}

fn as_the_sdk_reads(text: &str, calls: &[(&str, Value)]) -> Answer {
    let mut body = provider::whole(Format::Chat, text, calls);
    let head =
        json!({"id": "1", "created": 1, "model": "m", "object": "chat.completion", "usage": null});
    body.as_object_mut().unwrap().extend(head.as_object().unwrap().clone());
    Answer::ok(body.to_string())
}

fn with_key_for(server: &Server, name: &str) -> tokio::process::Command {
    let mut program = example(name);
    program.env_clear().env("OPENAI_BASE_URL", &server.url).env("OPENAI_API_KEY", "k");
    program.into()
}

#[tokio::test]
async fn the_loop_with_an_sdk_completes() {
    let call = [("get_currency_rate", json!({"base": "USD", "quote": null}))];
    let server = Server::new(move |step, _| as_the_sdk_reads("80 roubles.", &call[step..]));
    let output = with_key_for(&server, "with_sdk").output().await.unwrap();
    assert_eq!(output.stdout, b"80 roubles.\n", "{output:?}");
    assert!(server.requests()[1].json["messages"][2].to_string().contains("sample table"));
}

#[tokio::test]
async fn a_backend_over_an_sdk_pauses_saves_and_resumes_in_another_process() {
    let call = [("refund", json!({"order": 7}))];
    let server = Server::new(move |step, _| as_the_sdk_reads("All done.", &call[step..]));
    let folder = tempfile::tempdir().unwrap();
    let mut printed = Vec::new();
    for input in ["Refund order 7.", "yes"] {
        let mut program = with_key_for(&server, "own_backend");
        let output = program.arg(input).current_dir(&folder).output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
        printed.push(String::from_utf8(output.stdout).unwrap());
    }
    assert!(printed[0].contains(r#"Run refund with {"order":7}?"#), "{printed:?}");
    assert!(!printed[0].contains("is refunded") && printed[1].contains("All done."), "{printed:?}");
    let sent = &server.requests()[1].json;
    assert_eq!(sent["messages"][2]["content"], "Sample result: order 7 is refunded.");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_sandbox_stops_a_write_outside_its_folder() {
    let printed = pipe(&mut example("sandbox"), "");
    assert!(
        printed.contains("Read-only file system") && printed.contains("in the folder: 1."),
        "{printed}"
    );
}

fn file_tools(folder: impl AsRef<std::path::Path>) -> Registry {
    use files::tools::Files;
    registry(std::sync::Arc::new(files::folder::Folder::new(folder).unwrap()).tools())
}

#[test]
fn the_files_example_edits_its_sample_project() {
    let folder = tempfile::tempdir().unwrap();
    let printed = pipe(example("files").current_dir(&folder), "");
    assert!(printed.contains("2\tretries = 5"), "{printed}");
}

#[test]
fn the_dump_of_the_file_tools_is_current() {
    let dump =
        serde_json::to_string_pretty(&file_tools(".").definitions(Format::Anthropic)).unwrap();
    toolwright::assert_current(
        concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/files/tools.json"),
        dump + "\n",
    );
}

#[cfg(unix)]
#[tokio::test]
async fn the_file_tools_stay_in_their_folder() {
    let outer = tempfile::tempdir().unwrap();
    let (inner, secret) = (outer.path().join("inner"), outer.path().join("secret"));
    std::fs::create_dir(&inner).and(std::fs::write(&secret, "key")).unwrap();
    std::os::unix::fs::symlink(&secret, inner.join("link")).unwrap();
    let calls =
        ["../secret", "link", secret.to_str().unwrap()].map(|path| ("read", json!({"path": path})));
    for (name, arguments) in calls.into_iter().chain([("grep", json!({"pattern": "key"}))]) {
        let outcome = file_tools(&inner).call(Format::Mcp, name, &arguments.to_string()).await;
        assert!(!outcome.text().contains("key"), "{arguments}: {outcome:?}");
    }
}

fn every_example() -> [Registry; 5] {
    let annotated = [many_tools::sum_tool(), many_tools::percent_of_tool()];
    [
        toolbox::registry().unwrap(),
        file_tools("."),
        approval::tools::registry().unwrap(),
        registry([sandbox::read_file_tool(), sandbox::write_file_tool()]),
        registry(many_tools::back_office().unwrap().into_iter().chain(annotated)),
    ]
}

#[test]
fn a_well_written_toolbox_gets_no_warning() {
    for (registry, format) in
        every_example()[..3].iter().flat_map(|r| Format::ALL.iter().map(move |f| (r, f)))
    {
        let lints = registry.lint(*format);
        assert!(lints.iter().all(|lint| lint.severity() == Severity::Note), "{lints:#?}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_independent_judge_accepts_every_examples_tools() {
    for (registry, format) in
        every_example().iter().flat_map(|r| Format::ALL.iter().map(move |f| (r, *f)))
    {
        check_definitions(
            format,
            matches!(format, Format::Chat | Format::Responses),
            &registry.definitions(format),
        );
    }
}

#[test]
fn the_page_of_the_examples_is_current() {
    let page = toolbox::registry().unwrap().markdown();
    toolwright::assert_current(
        concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/example-tools.md"),
        page,
    );
}
