#![allow(dead_code)]

use toolwright::tool;

/// Act.
#[tool(example)]
async fn act(_n: u8) {}

fn main() {}
