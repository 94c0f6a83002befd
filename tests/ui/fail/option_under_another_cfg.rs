#![allow(dead_code)]

use toolwright::tool;

/// Act.
#[tool]
async fn act(#[cfg_attr(any(), arg(max = 9))] _n: u8) {}

fn main() {}
