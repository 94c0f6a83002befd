#![allow(dead_code)]

use toolwright::tool;

/// Act.
#[tool(confirm_if = is_risky)]
async fn act(_cents: u32, _to: &str) {}

fn is_risky(cents: u32) -> bool {
    cents > 9
}

fn main() {}
