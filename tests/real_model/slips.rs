//! Right calls, each with three slips that both serde and our decoder refuse. Model-labelled.

#![expect(dead_code, reason = "the types are only decoded")]

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolwright::{Tool, tool};

pub struct Trial {
    pub tool: Tool,
    pub prompt: &'static str,
    pub right: Value,
    pub wrong: Value,
    pub serde_error: String,
}

/// Gives a trial for each slip alone, and for each pair. A slip is a JSON merge patch.
macro_rules! task {
    ($name:ident, $about:literal, {$($field:ident: $type:ty),*}, $prompt:literal, $right:tt, $slips:tt) => {{
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        struct Arguments { $($field: $type),* }
        #[tool(description = $about)]
        async fn take(#[arg(flatten)] _arguments: Arguments) {}
        let (right, slips) = (json!($right), json!($slips));
        [&[0][..], &[1], &[2], &[0, 1], &[0, 2], &[1, 2]].map(|chosen| {
            let mut wrong = right.clone();
            chosen.iter().for_each(|place| patch(&mut wrong, &slips[*place]));
            let error = serde_json::from_str::<Arguments>(&wrong.to_string()).err().unwrap();
            let tool = take_tool().with_name(stringify!($name));
            Trial { tool, prompt: $prompt, right: right.clone(), wrong, serde_error: error.to_string() }
        })
    }};
}

fn patch(value: &mut Value, change: &Value) {
    let (Some(members), Some(changes)) = (value.as_object_mut(), change.as_object()) else {
        return *value = change.clone();
    };
    for (name, change) in changes {
        match change {
            Value::Null => _ = members.remove(name),
            change => patch(members.entry(name).or_insert(Value::Null), change),
        }
    }
}

macro_rules! choices {
    ($($name:ident: $($variant:ident)*;)*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        enum $name { $($variant),* }
    )*};
}

choices! {
    Unit: Celsius Fahrenheit;
    Cabin: Economy Business First;
    Priority: Low Medium High;
    Size: Small Medium Large;
    Speed: Standard Express;
    Order: Ascending Descending;
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Address {
    city: String,
    postcode: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Range {
    min: u32,
    max: u32,
}

/// Each task's six trials follow in a row, and every other task starts one later, so that the even
/// and the odd trials hold the same kinds.
#[rustfmt::skip]
pub fn trials() -> Vec<Trial> {
    let tasks = [
        task!(get_forecast, "The weather forecast for a city.", {city: String, days: u8, unit: Unit},
            "What is the forecast for Oslo for the next 3 days, in Celsius?",
            {"city": "Oslo", "days": 3, "unit": "celsius"},
            [{"city": null, "town": "Oslo"}, {"days": "three"}, {"unit": "C"}]),
        task!(book_flight, "Book a flight.", {origin: String, destination: String, seats: u8, cabin: Cabin},
            "Book 2 business class seats from Lisbon to Vienna.",
            {"origin": "Lisbon", "destination": "Vienna", "seats": 2, "cabin": "business"},
            [{"origin": null}, {"seats": null, "seat": 2}, {"cabin": "business class"}]),
        task!(create_ticket, "Open a support ticket.", {title: String, priority: Priority, labels: Vec<String>},
            "Open a high priority ticket titled \"Login fails\" with the label auth.",
            {"title": "Login fails", "priority": "high", "labels": ["auth"]},
            [{"labels": "auth"}, {"priority": "urgent"}, {"title": null, "titel": "Login fails"}]),
        task!(transfer, "Send money to an account.", {account: String, amount: u32, instant: bool},
            "Send 250 to account DE44 instantly.",
            {"account": "DE44", "amount": 250, "instant": true},
            [{"instant": "yes"}, {"amount": "$250"}, {"currency": "USD"}]),
        task!(order_pizza, "Order pizzas.", {topping: String, size: Size, quantity: u8},
            "I want 4 large pizzas with mushroom.",
            {"topping": "mushroom", "size": "large", "quantity": 4},
            [{"size": "L"}, {"quantity": null}, {"topping": ["mushroom"]}]),
        task!(ship_parcel, "Ship a parcel.", {address: Address, kilograms: u32, speed: Speed},
            "Ship a 12 kg parcel by express to Leeds, postcode LS1.",
            {"address": {"city": "Leeds", "postcode": "LS1"}, "kilograms": 12, "speed": "express"},
            [{"address": {"postcode": null, "zip": "LS1"}}, {"kilograms": "12 kg"}, {"speed": null}]),
        task!(search_products, "Search the catalogue.", {query: String, price: Range, order: Order},
            "Search for lamp, priced from 20 to 80, in ascending order.",
            {"query": "lamp", "price": {"min": 20, "max": 80}, "order": "ascending"},
            [{"price": "20-80"}, {"order": "asc"}, {"query": null, "q": "lamp"}]),
        task!(set_alarm, "Set an alarm.", {hour: u8, minute: u8, label: String, repeat: bool},
            "Set a repeating alarm labelled gym for 6:45.",
            {"hour": 6, "minute": 45, "label": "gym", "repeat": true},
            [{"minute": null, "minutes": 45}, {"repeat": 1}, {"label": null}]),
    ];
    tasks.into_iter().enumerate().flat_map(|(place, mut task)| { task.rotate_left(place % 2); task }).collect()
}
