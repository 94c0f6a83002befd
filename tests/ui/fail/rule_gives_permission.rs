#![allow(dead_code)]

use toolwright::tool;

/// Pay.
#[tool(confirm_if = may_pay)]
async fn pay() {}

fn may_pay() -> toolwright::Permission {
    toolwright::Permission::Ask
}

fn main() {}
