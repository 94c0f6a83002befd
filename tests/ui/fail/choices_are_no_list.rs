#![allow(dead_code)]

use toolwright::tool;

/// Pay.
#[tool]
async fn pay(#[arg(choices = accounts)] _account: u32) {}

fn accounts() -> u32 {
    7
}

fn main() {}
