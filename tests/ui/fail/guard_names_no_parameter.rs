#![allow(dead_code)]

use toolwright::tool;

/// Pay.
#[tool(guard = may_pay(euro))]
async fn pay(euros: u32) -> u32 {
    euros
}

fn may_pay(_euros: u32) -> toolwright::Permission {
    toolwright::Permission::Ask
}

fn main() {}
