#![allow(dead_code)]

use toolwright::tool;

/// Act.
#[tool(confirm, confirm_if = is_risky)]
async fn act() {}

fn is_risky() -> bool {
    true
}

fn main() {}
