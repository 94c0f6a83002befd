#![allow(dead_code)]

use toolwright::tool;

/// Act.
#[tool(confirm_if = "is_risky")]
async fn act() {}

fn main() {}
