#![allow(dead_code)]

use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(with = toolwright::with::Seconds)] _wait: u32) {}

fn main() {}
