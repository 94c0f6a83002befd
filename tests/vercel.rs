//! Vercel's real chat client, in Node, against the route of docs/vercel.md.

use std::{collections::BTreeMap, process::Command, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{Path, State},
    response::IntoResponse,
    routing::{get, post},
};
use serde_json::{Value, json};
use test_support::{Log, pipe, registry};
use toolwright::{
    Agent, Backend, Call, Error, ErrorKind, Event, EventSink, Format, Message, Model, ModelRequest,
    Output, Progress, ToolError, Turn, tool,
};
use toolwright_store::Store;
use toolwright_vercel::{ChatRequest, HEADERS, ui_messages};

/// Label something.
#[tool(read_only)]
async fn label(labels: BTreeMap<String, String>, #[state] call: &Call) -> Output {
    call.write_output("Labelling\n");
    call.report_progress(Progress::new(1.0));
    Output::json(json!({"count": labels.len()})).with_data(["for the page"])
}

/// Write.
#[tool]
async fn write(#[state] log: &Log) -> &'static str {
    log.add("write");
    "Written."
}

/// Pay.
#[tool(confirm, preview = describe)]
async fn pay(#[state] log: &Log) -> &'static str {
    log.add("pay");
    "Paid."
}

fn describe(_: &Log) -> &'static str {
    "Pay 5 euros."
}

/// Fail.
#[tool]
async fn fail() -> Result<(), ToolError> {
    Err("The printer is gone.".into())
}

/// Wait for a cancel.
#[tool]
async fn wait(#[state] call: &Call, #[state] log: &Log) {
    call.write_output("Waiting\n");
    call.cancelled().await;
    log.add("cancelled");
}

/// Draw a chart.
#[tool]
async fn draw() -> Output {
    Output::text("Drawn.")
        .with_image("image/png", b"\x89PNG\r\n\x1a\n")
        .with_data("x".repeat(9 << 20))
}

/// Ask the browser.
#[tool(answered_later)]
async fn ask() {}

/// Calls the tool that the prompt's first word names, and then says all that it was sent.
struct Echo;

impl Backend for Echo {
    fn provider(&self) -> &str {
        "echo"
    }

    async fn ask(&self, request: &ModelRequest, events: &EventSink) -> Result<Turn, Error> {
        let last = request.history().last().unwrap();
        let word = last.turn().map_or(last.text().split(' ').next().unwrap(), |_| "say");
        let (name, arguments) = match word {
            "say" => {
                return Ok(Turn::saying(
                    Vec::from_iter(request.history().iter().filter_map(read)).join("|"),
                ));
            }
            "down" => {
                return Err(Error::new(
                    ErrorKind::RateLimited,
                    "the account org-1234 is over its limit",
                ));
            }
            "label" => (word, r#"{"labels": [{"key": "to", "value": "Zo\u00eb\n\ndata: x"}]}"#),
            "garble" => ("label", r#"{"labels": [{"key": "to"#),
            "flaky" => {
                events.emit(&Event::call_started(0, "pay"));
                events.emit(&Event::retry("the line broke"));
                ("write", "{}")
            }
            _ => (word, "{}"),
        };
        events.emit(&Event::Reasoning("Let me see.".to_owned()));
        events.emit(&Event::call_started(0, name).in_format(Format::Chat));
        for character in arguments.chars() {
            events.emit(&Event::call_arguments(0, character));
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        Ok(Turn::new(Format::Chat, "").with_call("", name, arguments))
    }
}

/// A prompt's text and its files' names, or a turn's result.
fn read(message: &Message) -> Option<String> {
    match message {
        Message::User(prompt) => Some(
            prompt
                .documents()
                .iter()
                .fold(prompt.text().to_owned(), |text, file| text + "+" + file.name()),
        ),
        _ => Some(message.turn()?.calls().first()?.outcome()?.text().to_owned()),
    }
}

type App = State<(Agent, Store, Log)>;

async fn chat(
    State((agent, store, _)): App,
    Json(request): Json<ChatRequest>,
) -> impl IntoResponse {
    let (id, request) = (request.chat_id().to_owned(), request.answering("ask"));
    let saved = store.load(&id).await.unwrap().unwrap_or_default();
    (HEADERS, Body::from_stream(request.run(&store.attach(&agent, id), saved)))
}

async fn messages(State((agent, store, _)): App, Path(id): Path<String>) -> Json<Vec<Value>> {
    Json(ui_messages(&store.load(&id).await.unwrap().unwrap_or_default(), &agent.tools().unwrap()))
}

async fn play(scenario: &'static str) {
    let (folder, log) = (tempfile::tempdir().unwrap(), Log::default());
    let tools = [
        label_tool(),
        write_tool(),
        pay_tool(),
        fail_tool(),
        wait_tool(),
        draw_tool(),
        ask_tool(),
        ask_tool().with_name("order"),
    ];
    let agent = Agent::new(Model::custom(Echo), registry(tools)).with_state(log.clone());
    let router = Router::new()
        .route("/chat", post(chat))
        .route("/messages/{id}", get(messages))
        .route("/effects", get(async |State((_, _, log)): App| Json(log.all())))
        .with_state((agent, Store::sqlite(folder.path().join("chats.db")).unwrap(), log));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    let script = format!("{}/node/dist/use_chat.js", env!("CARGO_MANIFEST_DIR"));
    tokio::task::spawn_blocking(move || {
        pipe(Command::new("node").args([&script, &url, scenario]), "")
    })
    .await
    .unwrap();
}

/// Each of these is a test, with the name of its scenario in use_chat.ts.
macro_rules! scenarios {
    ($($name:ident)*) => {$(
        #[tokio::test]
        #[ignore = "needs Node.js"]
        async fn $name() {
            play(stringify!($name)).await;
        }
    )*};
}

scenarios! {
    a_call_shows_its_natural_input_as_it_grows_and_its_output_and_data
    a_failure_and_broken_arguments_are_errors_of_their_calls
    a_failed_run_gives_only_its_kind_and_can_be_regenerated
    a_retry_ends_the_calls_of_its_attempt
    an_approval_runs_the_call_once
    a_denial_reaches_the_model
    a_new_message_denies_what_waits
    made_up_history_results_and_approvals_are_not_believed
    only_a_named_tool_takes_the_clients_result
    stop_cancels_the_run
    regenerate_replaces_the_answer_and_repeats_no_effect
    an_edit_replaces_the_prompt_and_reports_the_effects_that_it_cuts_off
    an_edit_that_changes_nothing_repeats_no_effect
    a_refused_edit_says_why_and_cuts_nothing
    regenerate_answers_the_prompt_that_the_page_shows
    an_edit_of_a_refused_prompt_drops_what_followed_it
    a_result_shows_its_files_and_marks_data_that_is_left_out
    a_reloaded_page_can_approve_and_edit
    a_file_comes_only_as_data
}
