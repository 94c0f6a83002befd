//! 120 sample tools made at run time, as from an API's description, and two annotated ones.

use serde_json::json;
use toolwright::{Error, Output, Tool, tool};

const RECORDS: [&str; 30] = [
    "invoice",
    "customer",
    "supplier",
    "contract",
    "shipment",
    "warehouse",
    "product",
    "coupon",
    "ticket",
    "employee",
    "payslip",
    "vehicle",
    "meeting",
    "project",
    "budget",
    "campaign",
    "lead",
    "survey",
    "licence",
    "server",
    "domain",
    "backup",
    "incident",
    "receipt",
    "quote",
    "course",
    "badge",
    "desk",
    "visitor",
    "parcel",
];

const ACTIONS: [(&str, &str); 4] = [
    ("show", "Show the details and status of one"),
    ("archive", "Move out of the active list one"),
    ("copy", "Make a draft duplicate of one"),
    ("export", "Write to a PDF file one"),
];

pub fn back_office() -> Result<Vec<Tool>, Error> {
    let make = |record: &'static str, (action, about): (&'static str, &str)| {
        let id = json!({"type": "integer", "minimum": 1, "description": format!("The {record}'s number.")});
        let schema = json!({"properties": {"id": id}, "required": ["id"]});
        let run = move |arguments: serde_json::Value, _| async move {
            Ok(Output::text(format!("Sample result: {action} {record} {}.", arguments["id"])))
        };
        Tool::dynamic(format!("{action}_{record}"), format!("{about} {record}."), schema, run)
    };
    RECORDS.into_iter().flat_map(|record| ACTIONS.map(|action| make(record, action))).collect()
}

/// Add up amounts.
#[tool(read_only)]
pub async fn sum(amounts: &[f64]) -> f64 {
    amounts.iter().sum()
}

/// Take a percentage of an amount.
#[tool(read_only)]
pub async fn percent_of(amount: f64, #[arg(min = 0, max = 100)] percent: f64) -> f64 {
    amount * percent / 100.0
}
