//! A stand-in for a model. Whatever it is asked, it checks the first order and offers a refund.
//!
//! With "flaky" in the prompt, its first answer breaks off. With "slowly", it skips the checks and
//! pauses while it writes the refund.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;
use toolwright::{Backend, Error, Event, EventSink, Format, Message, ModelRequest, Turn};

const BETWEEN_WORDS: Duration = Duration::from_millis(40);
const PAUSE_AFTER: &str = "parcel ";

pub struct Script {
    pub pause: Duration,
}

impl Backend for Script {
    fn provider(&self) -> &str {
        "scripted"
    }

    async fn ask(&self, request: &ModelRequest, events: &EventSink) -> Result<Turn, Error> {
        let history = request.history();
        let since_prompt =
            history.iter().rev().take_while(|message| message.turn().is_some()).count();
        let (before, turns) = history.split_at(history.len() - since_prompt);
        // The agent adds the allowed orders to the prompt, in brackets.
        let prompt =
            before.last().and_then(|prompt| prompt.text().split("\n\n[").next()).unwrap_or("");
        if turns.is_empty() && prompt.contains("flaky") {
            events.emit(&Event::Text("This answer will br".to_owned()));
            events.emit(&Event::retry("the connection broke"));
        }
        let (text, calls) = next_turn(prompt, turns);
        for word in text.split_inclusive(' ') {
            events.emit(&Event::Text(word.to_owned()));
            sleep(BETWEEN_WORDS).await;
        }
        let mut turn = Turn::new(Format::Mcp, text);
        for (index, (name, arguments)) in calls.into_iter().enumerate() {
            events.emit(&Event::call_started(index, name).in_format(Format::Mcp));
            for word in arguments.to_string().split_inclusive(' ') {
                events.emit(&Event::call_arguments(index, word));
                let is_slow = word == PAUSE_AFTER && prompt.contains("slowly");
                sleep(if is_slow { self.pause } else { BETWEEN_WORDS }).await;
            }
            turn = turn.with_call("", name, arguments.to_string());
        }
        Ok(turn)
    }
}

/// `turns` are those since the prompt.
fn next_turn(prompt: &str, turns: &[Message]) -> (String, Vec<(&'static str, Value)>) {
    let listed = support::last_results(turns.get(..1).unwrap_or_default()).concat();
    let first = &serde_json::from_str::<Value>(&listed).unwrap_or_default()[0];
    let order = json!({"order": first["order"]});
    let skipped = usize::from(!turns.is_empty() && prompt.contains("slowly"));
    match turns.len() + skipped {
        0 => (
            format!("You wrote: “{prompt}” Let me find your order."),
            vec![("list_orders", json!({}))],
        ),
        _ if first.is_null() => ("There is no order to refund.".to_owned(), vec![]),
        1 => (
            "I will check the parcel and the payment.".to_owned(),
            vec![("track_parcel", order.clone()), ("check_payment", order)],
        ),
        2 => {
            let mut refund = first.clone();
            refund["reason"] = "The parcel did not reach the customer.".into();
            (
                "I can refund this order, once a colleague approves.".to_owned(),
                vec![("refund", refund)],
            )
        }
        _ => {
            let result = support::last_results(turns).concat();
            (result.lines().last().unwrap_or_default().to_owned(), vec![])
        }
    }
}
