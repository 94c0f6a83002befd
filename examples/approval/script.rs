//! A stand-in for a model. Whatever it is asked, it checks the first order and offers a refund.

use std::time::Duration;

use serde_json::{Value, json};
use toolwright::{Backend, Error, Event, EventSink, Format, Message, ModelRequest, Turn};

pub struct Script;

impl Backend for Script {
    fn provider(&self) -> &str {
        "scripted"
    }

    async fn ask(&self, request: &ModelRequest, events: &EventSink) -> Result<Turn, Error> {
        let (text, calls) = next_turn(request.history());
        for word in text.split_inclusive(' ') {
            events.emit(&Event::Text(word.to_owned()));
            tokio::time::sleep(Duration::from_millis(40)).await;
        }
        let turn = Turn::new(Format::Mcp, text);
        Ok(calls
            .into_iter()
            .fold(turn, |turn, (name, arguments)| turn.with_call("", name, arguments.to_string())))
    }
}

fn next_turn(history: &[Message]) -> (String, Vec<(&'static str, Value)>) {
    let since_prompt = history.iter().rev().take_while(|message| message.turn().is_some()).count();
    let (before, turns) = history.split_at(history.len() - since_prompt);
    // The agent adds the allowed orders to the prompt, in brackets.
    let prompt = before.last().and_then(|prompt| prompt.text().split("\n\n[").next()).unwrap_or("");
    let listed = support::last_results(turns.get(..1).unwrap_or_default()).concat();
    let first = &serde_json::from_str::<Value>(&listed).unwrap_or_default()[0];
    let order = json!({"order": first["order"]});
    match turns.len() {
        0 => (
            format!("You wrote: “{prompt}” Let me find your order."),
            vec![("list_orders", json!({}))],
        ),
        _ if first.is_null() => ("There is no order to refund.".to_owned(), vec![]),
        1 => (
            "I will check the parcel and the payment.".to_owned(),
            vec![("track_parcel", order.clone()), ("check_payment", order)],
        ),
        2 => (
            "I can refund this order, once a colleague approves.".to_owned(),
            vec![(
                "refund",
                json!({"order": first["order"], "cents": first["cents"], "reason": "Asked for.", "mail": first["mail"]}),
            )],
        ),
        _ => {
            let result = support::last_results(history).concat();
            (result.lines().last().unwrap_or_default().to_owned(), vec![])
        }
    }
}
