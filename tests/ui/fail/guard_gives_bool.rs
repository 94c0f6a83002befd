#![allow(dead_code)]

use toolwright::tool;

/// Pay.
#[tool(guard = may_pay)]
async fn pay(_euros: u32) {}

async fn may_pay(_euros: u32) -> bool {
    true
}

fn main() {}
