//! Tools that note their effects, and a model that follows the prompt as a script.

use serde_json::{Value, json};
use toolwright::{
    Agent, Call, Error, ErrorKind, Event, Message, Model, Output, Permission, Registry, ToolError,
    Turn, tool,
};

use crate::ledger::{note, pass, until_noted};

struct Customer(String);

pub fn agent(id: String) -> Result<Agent, Error> {
    match &*id {
        "stranger" => return Err(Error::new(ErrorKind::Config, "no such customer")),
        "unlucky"
            if std::fs::read_to_string(crate::setting("LEDGER")).is_ok_and(|it| it.is_empty()) =>
        {
            note("refused", &id, "-");
            return Err(Error::new(ErrorKind::Connection, "the key sk-secret was not fetched"));
        }
        "panicky"
            if std::fs::read_to_string(crate::setting("LEDGER")).is_ok_and(|it| it.is_empty()) =>
        {
            note("refused", &id, "-");
            panic!("the key sk-secret is invalid");
        }
        "hopeless" => {
            note("refused", &id, "-");
            return Err(Error::new(ErrorKind::Connection, "the customers' database is down"));
        }
        _ => {}
    }
    let tools = Registry::new([
        pay_tool(),
        pay_tool().with_name("look").read_only(),
        pay_tool().with_name("ask").answered_later(),
        pay_tool().with_name("render").tags(["gpu"]),
        pay_tool().with_name("audit").exclusive(),
        refund_tool(),
        hold_tool(),
        hold_tool().with_name("order").answered_later(),
        fail_tool(),
        send_tool(),
        draw_tool(),
    ])?;
    let agent = Agent::new(Model::from_fn(follow_script), tools).max_steps(1000);
    Ok(agent.with_state(Customer(id.clone())).on_event(move |event| {
        if let Event::CallFinished { call, .. } = event {
            note("finished", &id, call.key());
        }
        if let (Event::RunStopped(stop), "heard") = (event, &*id) {
            note("stopped", &id, &format!("{stop:?}"));
        }
    }))
}

/// The prompt `pay look; draw:5` makes two turns, the second with 5 bytes of text as its argument.
/// The answer lists the results.
fn follow_script(history: &[Message]) -> Turn {
    pass("in-model");
    let start = history.iter().rposition(|message| message.turn().is_none()).unwrap();
    // The lines after the first list the choices.
    let (script, turns) = (history[start].text().lines().next().unwrap(), &history[start + 1..]);
    match script.split("; ").nth(turns.len()) {
        Some(calls) => Turn::calling(calls.split(' ').map(call)),
        None => {
            let calls = turns.iter().filter_map(Message::turn).flat_map(Turn::calls);
            let results =
                calls.filter_map(|call| call.outcome()).map(|result| match result.is_error() {
                    true => format!("{:?}", result.kind()),
                    false => result.text().to_owned(),
                });
            Turn::saying(results.collect::<Vec<_>>().join(", "))
        }
    }
}

fn call(word: &str) -> (&str, Value) {
    match word.split_once(':') {
        Some(("send", to)) => ("send", json!({"to": to})),
        Some((name, bytes)) => (name, json!({"text": "x".repeat(bytes.parse().unwrap())})),
        None if word == "refund" => (word, json!({"cents": 500})),
        None => (word, json!({})),
    }
}

/// Pay.
#[tool]
async fn pay(#[state] customer: &Customer, #[state] call: &Call) -> String {
    pass("before-effect");
    note(call.name(), &customer.0, call.key());
    pass("after-effect");
    format!("{} for {}", call.name(), customer.0)
}

/// Refund.
#[tool(confirm)]
async fn refund(#[state] customer: &Customer, #[state] call: &Call, cents: u32) -> String {
    pay(customer, call).await;
    format!("{cents} cents")
}

/// Wait until the test lets go, or the run is cancelled.
#[tool]
async fn hold(#[state] customer: &Customer, #[state] call: &Call) -> &'static str {
    note("hold", &customer.0, call.key());
    tokio::select! {
        () = until_noted("release", &customer.0) => "released",
        () = call.cancelled() => "cancelled",
    }
}

/// Send. Each call of it is asked about, since its value is only a part of a word in the script.
#[tool(guard = may_send(to))]
async fn send(
    #[arg(grounded, choices = friends(customer))] to: String,
    #[state] customer: &Customer,
) -> String {
    to
}

fn friends(customer: &Customer) -> [String; 2] {
    [format!("friend-of-{}", customer.0), "blocked".to_owned()]
}

fn may_send(to: &str) -> Permission {
    if to == "blocked" { Permission::Deny(String::new()) } else { Permission::Allow }
}

/// Fail.
#[tool]
async fn fail(#[state] customer: &Customer, #[state] call: &Call) -> Result<String, ToolError> {
    Err(pay(customer, call).await.into())
}

/// Draw an image that is five thirds the size of the text.
#[tool]
async fn draw(text: &str) -> Output {
    Output::text(format!("{} bytes", text.len()))
        .with_image("image/png", vec![7; text.len() / 3 * 5])
}
