//! The types, bodies and arguments that every contender shares.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
pub struct Address {
    street: String,
    city: String,
    floor: Option<u8>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Row {
    id: u64,
    name: String,
    price: f64,
    active: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Change {
    Rename {
        #[schemars(length(max = 40))]
        name: String,
    },
    Restock {
        #[schemars(range(min = 1, max = 1000))]
        count: u32,
        #[serde(default)]
        urgent: bool,
    },
    Retire,
}

/// One entry of a map, in the form that strict mode needs.
#[derive(Deserialize, JsonSchema)]
pub struct Entry {
    pub key: String,
    pub value: u32,
}

#[derive(Serialize)]
pub struct Summary {
    count: usize,
    total: f64,
}

pub fn rate(base: &str, quote: &str) -> Summary {
    Summary { count: base.len() + quote.len(), total: 91.5 }
}

pub fn import(rows: &[Row]) -> Summary {
    let value =
        |row: &Row| row.price + (row.id + row.name.len() as u64 + u64::from(row.active)) as f64;
    Summary { count: rows.len(), total: rows.iter().map(value).sum() }
}

pub fn ship(to: &Address, rows: &[Row]) -> Summary {
    Summary {
        count: to.street.len() + to.city.len() + usize::from(to.floor.unwrap_or(0)),
        ..import(rows)
    }
}

pub fn apply(changes: &[Change]) -> Summary {
    let value = |change: &Change| match change {
        Change::Rename { name } => name.len() as f64,
        Change::Restock { count, urgent } => f64::from(count + u32::from(*urgent)),
        Change::Retire => 1.0,
    };
    Summary { count: changes.len(), total: changes.iter().map(value).sum() }
}

pub fn stock(counts: &HashMap<String, u32>) -> Summary {
    Summary { count: counts.len(), total: counts.values().sum::<u32>().into() }
}

pub fn count(rows: &Value) -> Summary {
    Summary { count: rows.as_array().map_or(0, Vec::len), total: 0.0 }
}

pub fn needs_approval(arguments: &Value) -> bool {
    arguments["rows"].as_array().is_some_and(|rows| rows.len() > 100_000)
}

/// What our registry has around its tools. The peers have none of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Setup {
    Bare,
    Hook,
    /// The hand-written code then also builds a `Value`, and asks the rule.
    Rule,
    /// A hook, a timeout, and a subscriber that keeps each span but none of its fields.
    Traced,
    /// The same with tracing-subscriber's `fmt`, which formats each field.
    Logged,
}

pub struct Workload {
    pub setup: Setup,
    pub title: &'static str,
    pub tool: &'static str,
    pub arguments: String,
}

/// Written by hand, since a model keeps the schema's order and `json!` would sort.
pub fn rows(count: usize) -> String {
    let row = |at: usize| {
        format!(r#"{{"id":{at},"name":"Item {at}","price":{}.25,"active":true}}"#, at % 90)
    };
    format!("[{}]", (0..count).map(row).collect::<Vec<_>>().join(","))
}

fn changes(count: usize) -> String {
    let change = |at: usize| match at % 4 {
        0 => format!(r#"{{"kind":"rename","name":"Item {at}"}}"#),
        1 => format!(r#"{{"kind":"restock","count":{},"urgent":true}}"#, at % 90 + 1),
        2 => format!(r#"{{"kind":"restock","count":{}}}"#, at % 90 + 1),
        _ => r#"{"kind":"retire"}"#.to_owned(),
    };
    format!(r#"{{"changes":[{}]}}"#, (0..count).map(change).collect::<Vec<_>>().join(","))
}

fn entries(count: usize) -> String {
    let entry = |at: usize| format!(r#"{{"key":"Item {at}","value":{}}}"#, at % 90);
    format!(r#"{{"counts":[{}]}}"#, (0..count).map(entry).collect::<Vec<_>>().join(","))
}

pub fn workloads() -> Vec<Workload> {
    use Setup::{Bare, Hook, Logged, Rule, Traced};

    let to = r#"{"street":"Storgata 1","city":"Oslo","floor":3}"#;
    let nested = format!(r#"{{"to":{to},"rows":{}}}"#, rows(3));
    let strings = || json!({"base": "USD", "quote": "RUB"}).to_string();
    let listed = |count: usize| format!(r#"{{"rows":{}}}"#, rows(count));
    let all = [
        ("Two strings", Bare, "rate", strings()),
        ("A nested struct and a list of 3", Bare, "ship", nested),
        ("1,000 rows", Bare, "import", listed(1000)),
        ("The same behind a hook", Hook, "import", listed(1000)),
        ("The same with an approval rule", Rule, "import", listed(1000)),
        ("The same for a dynamic tool", Bare, "count", listed(1000)),
        ("A map of 1,000 entries", Bare, "stock", entries(1000)),
        ("1,000 tagged enums with defaults and bounds", Bare, "apply", changes(1000)),
        ("10,000 rows", Bare, "import", listed(10_000)),
        ("10,000 tagged enums", Bare, "apply", changes(10_000)),
        ("Two strings with a hook, a timeout and a bare subscriber", Traced, "rate", strings()),
        ("The same with the `fmt` subscriber", Logged, "rate", strings()),
    ];
    all.map(|(title, setup, tool, arguments)| Workload { setup, title, tool, arguments }).into()
}
