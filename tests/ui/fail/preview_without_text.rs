#![allow(dead_code)]

use toolwright::tool;

/// Act.
#[tool(confirm, preview = describe)]
async fn act() {}

fn describe() {}

fn main() {}
