//! Cases with a history and with recorded results, and cases from saved conversations.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use test_support::registry;
use toolwright::{Agent, Conversation, Format, Message, Model, Registry, Turn, tool};
use toolwright_cli::eval::{Answer, Eval, case_from};

/// Find an invoice.
#[tool(read_only)]
async fn invoice(number: u32) -> Value {
    json!({"number": number, "cents": 4200})
}

/// Refund an invoice.
#[tool(confirm)]
async fn refund(cents: u32, notes: Option<BTreeMap<String, String>>) {
    drop((cents, notes));
}

fn tools() -> Registry {
    registry([invoice_tool(), refund_tool()])
}

fn case() -> Value {
    json!({
        "prompt": "Refund invoice 7.",
        "results": [{"name": "invoice", "arguments": {"number": 7}, "result": {"cents": 4200}}],
        "calls": [{"name": "refund", "arguments": {"cents": 4200}}],
    })
}

async fn answer(case: &Value, model: Model) -> Answer {
    let eval = Eval::new(&tools(), &case.to_string()).await.unwrap();
    eval.model("m", model).run().await.unwrap().models()[0].answers()[0].clone()
}

fn looking_up(number: impl Into<Value>) -> Turn {
    Turn::calling([("invoice", json!({"number": number.into()}))])
}

fn refunding() -> Turn {
    Turn::calling([("refund", json!({"cents": 4200}))])
}

/// Refunds what the last result says, or else looks invoice 7 up.
fn careful() -> Model {
    Model::from_fn(|history| {
        match history.iter().rev().filter_map(Message::turn).find(|it| !it.is_final()) {
            None => looking_up(7),
            Some(turn) => {
                let found: Value =
                    serde_json::from_str(turn.calls()[0].outcome().unwrap().text()).unwrap();
                Turn::calling([("refund", json!({"cents": found["cents"]}))])
            }
        }
    })
}

#[tokio::test]
async fn a_model_that_looks_up_first_gets_the_recorded_result_and_passes() {
    assert_eq!(answer(&case(), careful()).await.failure(), None);
}

#[tokio::test]
async fn only_a_recorded_lookup_is_not_graded() {
    let both =
        Turn::calling([("invoice", json!({"number": 7})), ("refund", json!({"cents": 4200}))]);
    let cases = [
        (vec![refunding()], None),
        (vec![both], None),
        (vec![looking_up("seven"), looking_up(7), refunding()], None),
        (vec![looking_up(8), refunding()], Some("wrong tool")),
        (vec![looking_up(7), Turn::saying("Done.")], Some("wrong tool")),
        (vec![looking_up(7); 50], Some("wrong tool")),
    ];
    for (turns, failure) in cases {
        assert_eq!(
            answer(&case(), Model::scripted(turns.clone())).await.failure(),
            failure,
            "{turns:?}"
        );
    }
}

#[tokio::test]
async fn the_history_reaches_the_model_with_its_results() {
    let history = json!([{"user": "Show invoice 9."}, {"calls": [{"name": "invoice", "result": {"cents": 900}}]}, {"assistant": "It is 9 euros."}]);
    let case = json!({"history": history, "prompt": "Refund it.", "calls": [{"name": "refund", "arguments": {"cents": 900}}]});
    assert_eq!(answer(&case, careful()).await.failure(), None);
}

#[tokio::test]
async fn a_bad_record_is_named_with_its_line() {
    for (key, value, words) in [
        ("results", json!([{"name": "invoice"}]), "either `result` or `error`"),
        ("results", json!([{"name": "invoce", "result": 1}]), "did you mean"),
        ("history", json!([{"role": "user"}]), "expected one of `user`"),
        ("history", json!([{"user": "a", "assistant": "b"}]), "either `user`"),
    ] {
        let mut case = case();
        case[key] = value;
        let error = Eval::new(&tools(), &case.to_string()).await.unwrap_err().to_string();
        assert!(error.starts_with("line 1") && error.contains(words), "{error}");
    }
}

#[tokio::test]
async fn a_saved_conversation_becomes_a_case_in_natural_json() {
    let in_wire_form = r#"{"cents": 4200, "notes": [{"key": "why", "value": "late"}]}"#;
    let refund = Turn::new(Format::Chat, "").with_call("1", "refund", in_wire_form);
    let turns = [Turn::saying("Hello."), looking_up("seven"), looking_up(7), refund];
    let (agent, mut conversation) =
        (Agent::new(Model::scripted(turns), tools()), Conversation::new());
    for prompt in ["Hi.", "Refund invoice 7."] {
        agent.run(&mut conversation, prompt).await.unwrap();
    }
    let line = case_from(&tools(), &conversation).await.unwrap();
    let mut made: Value = serde_json::from_str(&line).unwrap();
    let result: Value =
        serde_json::from_str(made["results"][0]["result"].take().as_str().unwrap()).unwrap();
    let expected = json!({
        "history": [{"user": "Hi."}, {"assistant": "Hello."}],
        "prompt": "Refund invoice 7.",
        "results": [{"name": "invoice", "arguments": {"number": 7}, "result": null}],
        "calls": [{"name": "refund", "arguments": {"cents": 4200, "notes": {"why": "late"}}}],
    });
    assert_eq!((made, &result["cents"]), (expected, &json!(4200)));
    Eval::new(&tools(), &line).await.unwrap();
}

#[tokio::test]
async fn cases_read_the_same_on_lines_indented_or_in_an_array() {
    let (one, both) = (case(), json!([case(), case()]));
    for text in [
        format!("{one}\r{one}\r"),
        format!("{one:#}\r\n\u{feff}{one:#}"),
        format!("\u{feff}{both:#}"),
    ] {
        let eval = Eval::new(&tools(), &text).await.unwrap().model("m", careful());
        let report = eval.run().await.unwrap();
        assert_eq!(report.models()[0].right_arguments(), 2, "{text}");
    }
}
