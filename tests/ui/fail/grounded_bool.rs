#![allow(dead_code)]

use toolwright::tool;

/// Send.
#[tool]
async fn send(#[arg(grounded)] _to: bool) {}

fn main() {}
