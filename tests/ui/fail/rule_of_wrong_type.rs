#![allow(dead_code)]

use toolwright::tool;

/// Act.
#[tool(confirm_if = is_risky)]
async fn act(_cents: u32) {}

fn is_risky(cents: u8) -> bool {
    cents > 9
}

fn main() {}
