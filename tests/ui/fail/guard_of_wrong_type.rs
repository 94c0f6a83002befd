#![allow(dead_code)]

use toolwright::tool;

/// Pay.
#[tool(guard = may_pay)]
async fn pay(_euros: u32) {}

fn may_pay(_euros: &str) -> toolwright::Permission {
    toolwright::Permission::Ask
}

fn main() {}
