//! The types, bodies and arguments that every contender shares.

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

pub struct Workload {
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

pub fn workloads() -> [Workload; 6] {
    let to = r#"{"street":"Storgata 1","city":"Oslo","floor":3}"#;
    let strings: Value = json!({"base": "USD", "quote": "RUB"});
    let all = [
        ("Two strings", "rate", strings.to_string()),
        ("A nested struct and a list of 3", "ship", format!(r#"{{"to":{to},"rows":{}}}"#, rows(3))),
        ("1,000 rows", "import", format!(r#"{{"rows":{}}}"#, rows(1000))),
        ("10,000 rows", "import", format!(r#"{{"rows":{}}}"#, rows(10_000))),
        ("1,000 tagged enums with defaults and bounds", "apply", changes(1000)),
        ("10,000 of those", "apply", changes(10_000)),
    ];
    all.map(|(title, tool, arguments)| Workload { title, tool, arguments })
}
