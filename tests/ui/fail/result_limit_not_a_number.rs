#![allow(dead_code)]

use toolwright::tool;

/// Act.
#[tool(max_result_bytes = "8k")]
async fn act() {}

fn main() {}
