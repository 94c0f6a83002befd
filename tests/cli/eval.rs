//! Evals, as a library call and as a command.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use serde_json::{Value, json};
use test_support::{Log, example, registry};
use toolwright::{Error, ErrorKind, Model, Registry, Turn, Usage, tool};
use toolwright_cli::eval::{Eval, ModelReport};

/// The weather.
#[tool]
async fn weather(
    city: String,
    #[arg(default = 1)] days: u8,
    scale: Option<f64>,
    #[state] log: &Log,
) {
    log.add(format!("{city} {days} {scale:?}"));
}

/// Send a note.
#[tool(confirm)]
async fn send(to: String, text: String, #[state] log: &Log) {
    log.add(format!("{to} {text}"));
}

fn tools() -> Registry {
    registry([weather_tool(), send_tool()])
}

fn oslo() -> Value {
    json!({"name": "weather", "arguments": {"city": "Oslo"}})
}

fn case(calls: Value) -> String {
    format!("{}\n", json!({"prompt": "Go.", "calls": calls}))
}

fn asking(city: impl Into<Value>) -> Turn {
    Turn::calling([("weather", json!({"city": city.into()}))])
}

async fn run(cases: &str, model: Model) -> ModelReport {
    let eval = Eval::new(&tools(), cases).await.unwrap();
    eval.model("m", model).run().await.unwrap().models()[0].clone()
}

#[tokio::test]
async fn each_kind_of_answer_is_graded() {
    let both = |a: Value, b: Value| Turn::calling([("weather", a), ("weather", b)]);
    let rome = json!({"name": "weather", "arguments": {"city": "Rome"}});
    let note = json!({"name": "send", "arguments": {"to": "a", "text": "x"}, "ignore": ["text"]});
    let sending = |to: &str| Turn::calling([("send", json!({"to": to, "text": "other words"}))]);
    let with_scale = json!({"name": "weather", "arguments": {"city": "Oslo", "scale": 2}});
    let (yes, no) = (Some(true), Some(false));
    #[rustfmt::skip]
    let cases = [
        (json!([oslo()]), vec![asking("Oslo")], None, yes, yes),
        (json!([oslo()]), vec![Turn::calling([("Weather", json!({"city": "Oslo", "days": "1", "scale": null}))])], None, yes, yes),
        (json!([with_scale]), vec![Turn::calling([("weather", json!({"city": "Oslo", "scale": 2.0}))])], None, yes, yes),
        (json!([oslo()]), vec![asking("Rome")], Some("wrong arguments"), yes, yes),
        (json!([oslo()]), vec![asking(5), asking("Oslo")], None, no, yes),
        (json!([oslo()]), vec![asking(5), asking(6)], Some("invalid after feedback"), no, no),
        (json!([oslo()]), vec![asking(5), Turn::saying("Sorry.")], Some("invalid after feedback"), no, no),
        (json!([oslo()]), vec![sending("a")], Some("wrong tool"), yes, yes),
        (json!([oslo()]), vec![Turn::saying("Cold.")], Some("wrong tool"), None, None),
        (json!([]), vec![Turn::saying("Hello.")], None, None, None),
        (json!([]), vec![asking("Oslo")], Some("wrong tool"), yes, yes),
        (json!([note]), vec![sending("a")], None, yes, yes),
        (json!([note]), vec![sending("b")], Some("wrong arguments"), yes, yes),
        (json!([{"name": "weather"}, oslo()]), vec![both(json!({"city": "Oslo"}), json!({"city": "Rome"}))], None, yes, yes),
        (json!([rome, oslo()]), vec![both(json!({"city": "Oslo"}), json!({})), asking("Rome")], None, no, yes),
        (json!([rome, oslo()]), vec![both(json!({"city": "Oslo"}), json!({})), both(json!({"city": "Oslo"}), json!({"city": "Rome"}))], None, no, yes),
        (json!([oslo(), oslo()]), vec![both(json!({"city": "Oslo"}), json!({})), asking("Oslo")], None, no, yes),
        (json!([rome, oslo()]), vec![both(json!({"city": "Oslo"}), json!({})), Turn::calling(["Oslo", "Oslo", "Rome"].map(|city| ("weather", json!({"city": city}))))], Some("wrong arguments"), no, yes),
    ];
    for (expected, turns, failure, first, after) in cases {
        let report = run(&case(expected), Model::scripted(turns)).await;
        let answer = &report.answers()[0];
        let graded = (answer.failure(), answer.valid_first_try(), answer.valid_after_feedback());
        assert_eq!(graded, (failure, first, after), "{answer:#?}");
    }
}

#[tokio::test]
async fn the_order_of_a_set_and_an_ignored_inner_argument_do_not_count() {
    #[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    struct Item {
        tags: std::collections::BTreeSet<u8>,
        note: String,
    }
    let tools = registry([test_support::taking!(items: Vec<Item>).with_name("t")]);
    let arguments = json!({"items": [{"tags": [1, 2], "note": ""}]});
    let cases = case(json!([{"name": "t", "arguments": arguments, "ignore": ["items.note"]}]));
    for (tags, passes) in [([2, 1], true), ([2, 3], false)] {
        let turn = Turn::calling([("t", json!({"items": [{"tags": tags, "note": "words"}]}))]);
        let eval = Eval::new(&tools, &cases).await.unwrap().model("m", Model::scripted([turn]));
        assert_eq!(eval.run().await.unwrap().models()[0].answers()[0].right_arguments(), passes);
    }
}

#[tokio::test]
async fn no_tool_runs_even_through_the_registry_that_a_backend_is_given() {
    struct Eager;
    impl toolwright::Backend for Eager {
        fn provider(&self) -> &str {
            "eager"
        }

        async fn ask(
            &self,
            request: &toolwright::ModelRequest,
            _: &toolwright::EventSink,
        ) -> Result<Turn, Error> {
            request.tools().run(&mut asking("Oslo")).await;
            Ok(asking("Oslo"))
        }
    }
    let log = Log::default();
    let eval = Eval::new(&tools().with_state(log.clone()), &case(json!([oslo()]))).await.unwrap();
    let report = eval.model("m", Model::custom(Eager)).run().await.unwrap();
    assert_eq!((report.models()[0].right_arguments(), log.all()), (1, vec![]));
}

#[tokio::test]
async fn the_second_request_carries_our_refusal() {
    let model = Model::from_fn(|history| match history.last().unwrap().turn() {
        Some(turn) if turn.calls()[0].outcome().unwrap().text().contains("expected a string") => {
            asking("Oslo")
        }
        _ => asking(5),
    });
    assert_eq!(run(&case(json!([oslo()])), model).await.right_arguments(), 1);
}

#[tokio::test]
async fn a_case_can_narrow_the_tools() {
    let line = json!({"prompt": "Go.", "calls": [], "tools": ["send"]}).to_string();
    let model = Model::try_from_fn(|request| {
        Ok(if request.tools().len() == 1 { Turn::saying("No.") } else { asking("Oslo") })
    });
    assert_eq!(run(&line, model).await.right_tool(), 1);
}

#[tokio::test]
async fn the_report_has_totals_then_failures_then_confusions() {
    let cases = [json!([oslo()]), json!([{"name": "send"}]), json!([{"name": "send"}]), json!([])];
    let model = Model::scripted([asking("Oslo").with_usage(Usage::new(10, 2))]);
    let eval = Eval::new(&tools(), &cases.map(case).concat()).await.unwrap();
    let text = eval.model("m", model).run().await.unwrap().to_string();
    let mut rest = text.as_str();
    for part in [
        "Right tool              1 of 4 (25%)",
        "Valid at the first try  4 of 4 (100%)",
        "40 in, 8 out",
        "line 2: wrong tool",
        "got       weather {",
        "2 × weather in place of send\n  1 × weather in place of no call",
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part}\n{text}")).1;
    }
}

#[tokio::test]
async fn each_bad_line_is_named_by_its_number() {
    let calling = |call: Value| json!({"prompt": "a", "calls": [call]}).to_string();
    let bad = [
        (r#"{"prompt": "a", "calls": ["#.to_owned(), "EOF"),
        (r#"{"prompt": "a"}"#.to_owned(), "missing field `calls`"),
        (r#"{"prompt": "a", "calls": [], "tool": 1}"#.to_owned(), "unknown field `tool`"),
        (r#"{"prompt": " ", "calls": []}"#.to_owned(), "the prompt is empty"),
        (r#"{"id": "line 1", "prompt": "a", "calls": []}"#.to_owned(), "line 1 has the id"),
        (calling(json!({"name": "wether"})), "did you mean \"weather\""),
        (calling(json!({"name": "weather", "arguments": {"city": 1}})), "city: expected a string"),
        (calling(json!({"name": "weather", "ignore": ["town"]})), "`town`, which is no argument"),
    ];
    for (line, cause) in bad {
        let error = Eval::new(&tools(), &format!("{}\n{line}", case(json!([])))).await.unwrap_err();
        assert!(
            error.message().starts_with("line 3: ") && error.message().contains(cause),
            "{error}"
        );
    }
}

#[tokio::test]
async fn cases_saved_on_windows_read_the_same() {
    let text = format!("\u{feff}{0}\n  \n{0}", case(json!([oslo()]))).replace('\n', "\r\n");
    assert_eq!(run(&text, Model::scripted([asking("Oslo")])).await.right_arguments(), 2);
}

/// Answers rightly, but fails its second request.
fn failing_once(kind: ErrorKind) -> (Model, Arc<AtomicUsize>) {
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    let answer = move |_: &_| match counter.fetch_add(1, Ordering::SeqCst) {
        1 => Err(Error::new(kind, "no")),
        _ => Ok(asking("Oslo")),
    };
    (Model::try_from_fn(answer), requests)
}

#[tokio::test]
async fn a_stopped_run_resumes_with_the_cases_that_have_no_answer() {
    for (kind, requests_in_all) in
        [(ErrorKind::Connection, 4), (ErrorKind::Timeout, 4), (ErrorKind::CutOff, 3)]
    {
        let file = tempfile::NamedTempFile::new().unwrap();
        let (model, requests) = failing_once(kind);
        let eval = Eval::new(&tools(), &case(json!([oslo()])).repeat(3)).await.unwrap();
        let eval = eval.model("m", model).answers_file(file.path()).resume(true);
        assert_eq!(eval.run().await.is_err(), kind == ErrorKind::Connection);
        let saved = std::fs::read_to_string(&file).unwrap();
        std::fs::write(&file, format!("{saved}{}", &saved[..40])).unwrap();
        let report = eval.run().await.unwrap();
        assert_eq!(
            (requests.load(Ordering::SeqCst), report.models()[0].unanswered()),
            (requests_in_all, 0)
        );
    }
}

#[tokio::test]
async fn an_answer_is_not_reused_after_a_tool_has_changed() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut passed = Vec::new();
    for (description, city) in [("One.", "Oslo"), ("One.", "Rome"), ("Two.", "Rome")] {
        let tools = registry([weather_tool().with_description(description)]);
        let eval = Eval::new(&tools, &case(json!([oslo()]))).await.unwrap();
        let eval =
            eval.model("m", Model::scripted([asking(city)])).answers_file(file.path()).resume(true);
        passed.push(eval.run().await.unwrap().models()[0].right_arguments());
    }
    assert_eq!(passed, [1, 1, 0]);
}

#[tokio::test]
async fn a_file_that_holds_something_else_is_not_written_to() {
    let (file, cases) = (tempfile::NamedTempFile::new().unwrap(), case(json!([])));
    std::fs::write(&file, &cases).unwrap();
    let eval = Eval::new(&tools(), &cases).await.unwrap().model("m", Model::scripted([]));
    let error = eval.answers_file(file.path()).run().await.unwrap_err();
    assert!(error.message().contains("line 1 is not an answer"), "{error}");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), cases);
}

/// Runs the command in a new folder, and gives its code, stdout, stderr and answers file.
async fn command(base_url: &str, cases: String, options: &[&str]) -> (i32, String, String, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cases.jsonl"), cases).unwrap();
    let mut command = tokio::process::Command::from(example("toolbox"));
    command.args(["eval", "cases.jsonl"]).args(options).current_dir(&folder);
    let output =
        command.env("LOCAL_BASE_URL", base_url).env("NO_PROXY", "*").output().await.unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let answers = std::fs::read_to_string(folder.path().join("eval-answers.jsonl"));
    (output.status.code().unwrap(), out, err, answers.unwrap_or_default())
}

/// A Chat server that always asks for the rate of USD.
async fn serve() -> String {
    let call = json!({"id": "1", "function": {"name": "get_currency_rate", "arguments": r#"{"base": "USD"}"#}});
    let body =
        json!({"choices": [{"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]});
    let app = axum::Router::new().fallback(|| async { axum::Json(body) });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, app).await });
    url
}

fn rate_case(base: &str) -> String {
    case(json!([{"name": "get_currency_rate", "arguments": {"base": base}}]))
}

#[tokio::test]
async fn the_command_fails_under_its_threshold() {
    let (url, cases) = (serve().await, rate_case("USD") + &rate_case("EUR"));
    for (threshold, code) in [("0.5", 0), ("50%", 0), ("51%", 1), ("90", 2)] {
        let options = ["--model", "local:a", "--threshold", threshold];
        assert_eq!(command(&url, cases.clone(), &options).await.0, code, "{threshold}");
    }
}

#[tokio::test]
async fn the_command_sends_json_to_stdout_progress_to_stderr_and_answers_to_a_file() {
    let options = ["-m", "local:a", "-m", "local:b", "--json"];
    let (_, out, err, answers) = command(&serve().await, rate_case("USD"), &options).await;
    assert_eq!(serde_json::from_str::<Value>(&out).unwrap()["models"][1]["pass_rate"], 1.0);
    assert!(err.contains("[2/2] local:b, line 1: passed"), "{err}");
    assert_eq!(answers.lines().count(), 2);
}

#[tokio::test]
#[ignore = "needs ../shared/local-model/serve"]
async fn the_command_grades_a_real_local_model() {
    let url = std::env::var("LOCAL_MODEL_URL").expect("run this under ../shared/local-model/serve");
    let call = json!({"name": "get_currency_rate"});
    let line = json!({"prompt": "What is the exchange rate of USD in RUB?", "calls": [call], "tools": ["get_currency_rate"]});
    let (_, out, err, _) =
        command(&format!("{url}/v1"), line.to_string(), &["-m", "local:tiny", "--json"]).await;
    let model = &serde_json::from_str::<Value>(&out).expect(&err)["models"][0];
    assert!(model["right_tool"] == 1 && model["input_tokens"].as_u64() > Some(0), "{model:#}");
}
