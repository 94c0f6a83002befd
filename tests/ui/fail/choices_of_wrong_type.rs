#![allow(dead_code)]

use toolwright::tool;

/// Pay.
#[tool]
async fn pay(#[arg(choices = accounts)] _account: &str) {}

fn accounts() -> Vec<(u32, String)> {
    Vec::new()
}

fn main() {}
